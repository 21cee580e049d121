# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The action behind maas_machine and maas_machine_info."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..module_utils._core.errors import FleetError
from ..module_utils._core.identifiers import normalize_mac
from ..module_utils._core.schema import whole_number
from ..module_utils._core.steps import Target
from ..module_utils._maas.wanted import State, is_ip_address
from ..plugin_utils._access.in_force import password_in_force
from ..plugin_utils._firmware.book import BookFile
from ..plugin_utils._fleet.fleet_action import FleetAction
from ..plugin_utils._fleet.variables import HostVariables
from ..plugin_utils._reimage.progress import INSTALLING, read_progress

_ONE_MACHINE_OPTIONS = ("mac", "hostname", "ip_address", "bmc_address", "bmc_system_id", "replace_installation")


class ActionModule(FleetAction):
    secret_options = ("api_key", "bmc_password")
    timeout_variable = "os_deploy_timeout"

    def perform(self) -> dict[str, Any]:
        if self._task.args.get("hosts") is not None:
            misplaced = [option for option in _ONE_MACHINE_OPTIONS if self.text(option)]
            if misplaced:
                raise FleetError(f"With hosts, {', '.join(misplaced)} cannot be set: each host has its own.")
            if not isinstance(self._system_ids, Mapping):
                raise FleetError("bmc_system_ids must be a dictionary from inventory name to Redfish system id.")
            if not isinstance(self._installations, Mapping):
                raise FleetError("replace_installations must be a dictionary from inventory name to installation id.")
        result = super().perform()
        if not self._task.diff:
            # It names every disk again, which would take a delivery of 511 over what AWX keeps of a result.
            result.pop("diff", None)
        return result

    def single_target(self) -> Target:
        if not self.text("mac"):
            raise FleetError("Set mac for one machine, or hosts for many.")
        mac = normalize_mac(self._task.args["mac"])
        secrets = {option: self.text(option) for option in self.secret_options}
        return Target(self.text("hostname") or mac, {"mac": mac, **secrets})

    def fleet_target(self, host: HostVariables) -> Target:
        host.required_text("node_mac")
        fields: dict[str, Any] = {"mac": normalize_mac(host.get("node_mac")), "api_key": self.text("api_key")}
        if self._task.action.endswith("_info"):
            fields["serial"] = host.text("node_serial")
        else:
            self._refuse_during_firmware_update(host.name)
            fields.update(self._wanted_of(host))
        return Target(host.name, {name: value for name, value in fields.items() if value is not None})

    def _refuse_during_firmware_update(self, name: str) -> None:
        """MAAS cuts the power without looking for a flash."""
        touches_power = self.text("state") not in (State.ENLISTED.value, State.PASSWORD_SYNCED.value)
        if touches_power and name in self._updating:
            raise FleetError(
                "Its firmware update is not finished, and MAAS would cut its power. Run site.yml with the tag firmware "
                f"first. If its BMC shows no update, remove the host from `servers` in {self._firmware.path}."
            )

    @cached_property
    def _firmware(self) -> BookFile:
        return BookFile(self.state_dir, read_only=True)

    @cached_property
    def _updating(self) -> set[str]:
        # A rehearsal of the firmware step has finished nothing.
        return set() if self.check_mode else set(self._firmware.read().under_way)

    def _wanted_of(self, host: HostVariables) -> dict[str, Any]:
        address = host.text("ansible_host") or host.name
        system_id = self._system_ids.get(host.name)
        return {
            "hostname": None if is_ip_address(host.name) else host.name,
            "ip_address": address if is_ip_address(address) else None,
            "distro_series": host.text("os_distro_series"),
            "bmc_address": host.text("bmc_address"),
            "bmc_username": self.text("bmc_username") or host.text("bmc_username"),
            "bmc_password": self.text("bmc_password") or password_in_force(host),
            "bmc_system_id": str(system_id) if system_id else None,
            "root_disk": host.get("os_root_disk") or None,
            "replace_installation": self._installation_to_replace(host.name),
            **self._care_for_data_drives(host.name),
        }

    def _care_for_data_drives(self, name: str) -> dict[str, Any]:
        """Whichever playbook finishes a reimage must keep what the reimage promised to keep."""
        deploys = self.text("state") in (None, State.DEPLOYED.value)
        progress = read_progress(self.state_dir, name) if deploys else None
        if progress is None or progress.stage != INSTALLING:
            return {}
        return {"keep_other_disks": True, "former_os_disks": progress.os_disks}

    def _installation_to_replace(self, name: str) -> int | None:
        installation = self._installations.get(name)
        return None if installation is None else whole_number(installation, "Its entry in replace_installations")

    @property
    def _installations(self) -> Any:
        return self._task.args.get("replace_installations") or {}

    @property
    def _system_ids(self) -> Any:
        return self._task.args.get("bmc_system_ids") or {}
