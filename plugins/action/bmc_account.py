# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._core.errors import FleetError
from ..module_utils._core.steps import Target
from ..plugin_utils._access.passwords import NEW, distinct_passwords, passwords_of
from ..plugin_utils._access.rotation import Rotation
from ..plugin_utils._fleet.bmc_action import BmcAction, clashes_among
from ..plugin_utils._fleet.passes import FleetRun, LostDelegateError
from ..plugin_utils._fleet.variables import HostVariables


class ActionModule(BmcAction):
    secret_options = ("password", "new_password")

    def perform(self) -> dict[str, Any]:
        if self._task.args.get("hosts") is not None:
            if any(map(self.text, self.secret_options)):
                raise FleetError("With hosts, the passwords come from the inventory, where other tasks find them too.")
            self._task.args["hosts"] = list(filter(self._has_new_password, self.names("hosts")))
        return super().perform()

    def single_target(self) -> Target:
        target, new_password = super().single_target(), self.text("new_password")
        if not new_password:
            raise FleetError("Give new_password for one BMC.")
        passwords = distinct_passwords(new=new_password, old=None, factory=self.text("password"))
        target.fields.update(passwords=passwords, new_password=new_password, is_derived=False, bmc_mac=None)
        return target

    def fleet_target(self, host: HostVariables) -> Target:
        target = super().fleet_target(host)
        if passwords_of(host)[NEW] != target.fields["passwords"][NEW]:
            raise FleetError(
                "bmc_new_password or bmc_password_secret has another value each time it is read, so the password "
                "would be lost. Keep a fixed value in your vault."
            )
        target.fields.update(
            new_password=target.fields["passwords"][NEW],
            is_derived=host.get("bmc_new_password") is None,
            bmc_mac=host.mac("bmc_mac"),
        )
        return target

    def run_targets(self, targets: dict[str, Target], racks: dict[str, str | None]) -> FleetRun:
        clashes = clashes_among(targets.values())
        rotation = Rotation({name: target for name, target in targets.items() if name not in clashes}, self.logins)
        rotation.run.failed.update(clashes)
        try:
            rotation.carry_out(self.check_mode)
        except LostDelegateError as error:
            for name in targets.keys() - rotation.run.finished.keys():
                rotation.run.failed.setdefault(name, str(error))
        return rotation.run

    def _has_new_password(self, name: str) -> bool:
        try:
            return self.host(name).first_text("bmc_new_password", "bmc_password_secret") is not None
        except FleetError:
            return True  # It fails by itself when its target is built.
