"""The controller's side of the bmc_* modules: credentials from the inventory, and pinned certificates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...module_utils._bmc.address import parse_address
from ...module_utils._bmc.visit import LOGIN_REFUSED
from ...module_utils._core.errors import FleetError, did_you_mean
from ...module_utils._core.steps import Target
from ...module_utils._core.wording import counted
from .._access.login_book import LoginBook
from .._access.logins import Logins, endpoint_of
from .._access.passwords import FACTORY, required_passwords
from .awx import is_in_awx
from .fleet_action import FleetAction
from .passes import FleetRun, Pass
from .pins import Pins, rehearse
from .variables import HostVariables


class BmcAction(FleetAction):
    secret_options: tuple[str, ...] = ("password",)

    def perform(self) -> dict[str, Any]:
        if self._task.args.get("hosts") is not None and (self.text("address") or self.text("serial")):
            raise FleetError("address and serial are for one BMC. With hosts, they come from the inventory.")
        self._refuse_unknown_held_hosts()
        _ = self._pins  # A damaged file is the task's failure, not each host's.
        self.refuse_unknown_repins()
        return super().perform()

    def single_target(self) -> Target:
        address, username, password = (self.text(option) for option in ("address", "username", "password"))
        if not (address and username and password):
            raise FleetError("Give address, username and password for one BMC, or hosts for many.")
        return self._target(
            address,
            address=address,
            username=username,
            password=password,
            serial=self.text("serial"),
            validate_certs=self.flag("validate_certs", default=True),
            ca_path=self.text("ca_path"),
        )

    def fleet_target(self, host: HostVariables) -> Target:
        if host.get("bmc_address") is None and host.get("bmc_mac") is not None:
            raise FleetError("bmc_address is not set for this host, and its BMC is not found yet. Run bmc_discovery.")
        return self.target_at(host, host.required_text("bmc_address"))

    def target_at(self, host: HostVariables, address: str) -> Target:
        username, password = self.text("username") or host.required_text("bmc_username"), self.text("password")
        return self._target(
            host.name,
            address=address,
            username=username,
            passwords={FACTORY: password} if password else required_passwords(host),
            serial=host.text("node_serial"),
            validate_certs=self.flag("validate_certs", default=host.flag("bmc_validate_certs", default=True)),
            ca_path=self.text("ca_path") or host.text("bmc_ca_path"),
        )

    def run_targets(self, targets: dict[str, Target], racks: dict[str, str | None]) -> FleetRun:
        clashes = clashes_among(targets.values())
        run = super().run_targets({name: target for name, target in targets.items() if name not in clashes}, racks)
        run.failed.update(clashes)
        return run

    def call_module(self, targets: list[Target]) -> Pass:
        return self.logins.call(targets)

    @cached_property
    def logins(self) -> Logins:
        # AWX gives each job a new container, so a state directory on no volume is always empty.
        in_awx = is_in_awx(self.task_vars)
        return Logins(LoginBook(self.state_dir), self._call_and_pin, self.show, may_have_lost_book=in_awx)

    def _call_and_pin(self, targets: list[Target]) -> Pass:
        """Store new pins after each pass, so that they outlast a run that is killed during a long wait."""
        outcome = super().call_module(targets)
        new_pins, to_replace = {}, set()
        for target in targets:
            step, endpoint = outcome.steps.get(target.name), endpoint_of(target)
            if step and LOGIN_REFUSED not in step.memo and step.memo["pin"] not in (None, self._pins.get(endpoint)):
                new_pins[endpoint] = str(step.memo["pin"])
                step.changed = True
                if target.fields["pin"] != self._pins.get(endpoint):
                    to_replace.add(endpoint)  # It was repinned, or another BMC has moved to this address.
        if new_pins:
            self._pins.update(new_pins)
            if self.check_mode:
                verb, count = "Would pin", rehearse(new_pins)
            else:
                self._pin_file.add(new_pins, replace=to_replace)
                verb, count = "Pinned", len(new_pins)
            if count:
                self.show(f"{verb} {counted(count, 'BMC certificate')} in {self._pin_file.path}")
        return outcome

    def _refuse_unknown_held_hosts(self) -> None:
        """A slip in that list would restart the very host that was to be spared."""
        inventory = self.task_vars["hostvars"]
        for name in self.names("held_hosts"):
            if name not in inventory:
                raise FleetError(
                    f"held_hosts names {name}, which is not in the inventory.{did_you_mean(name, inventory)}"
                )

    def refuse_unknown_repins(self) -> None:
        """A misspelt name would pass for an address, and replace no pin."""
        inventory = self.task_vars["hostvars"]
        for entry in self.names("repin"):
            if entry not in inventory and not self._is_known_bmc(parse_address(entry).endpoint):
                raise FleetError(
                    f"repin (bmc_repin) names {entry}, which is neither a host in the inventory nor the address of a "
                    f"known BMC.{did_you_mean(entry, inventory)}"
                )

    def _is_known_bmc(self, endpoint: str) -> bool:
        own = self.text("address")
        if endpoint in self._pins or (own and parse_address(own).endpoint == endpoint):
            return True
        return endpoint in self._endpoints_in_inventory

    @cached_property
    def _endpoints_in_inventory(self) -> set[str]:
        endpoints = set()
        for name in self.task_vars["hostvars"]:
            with suppress(FleetError):
                endpoints.add(parse_address(self.host(name).required_text("bmc_address")).endpoint)
        return endpoints

    def _target(self, name: str, **fields: Any) -> Target:
        endpoint = parse_address(fields["address"]).endpoint
        repin = endpoint in self._endpoints_to_repin
        pin = None if repin else self._pins.get(endpoint)
        may_pin = self.flag("pin_new_certs", default=False)
        return Target(name, {**fields, "pin": pin, "may_pin": may_pin, "must_pin": repin})

    @cached_property
    def _pin_file(self) -> Pins:
        return Pins(self.state_dir)

    @cached_property
    def _pins(self) -> dict[str, str]:
        pins = self._pin_file.read()
        for found in self.discovered.rehearsed() if self.check_mode else ():
            if found.bmc_address and found.pin:
                pins[parse_address(found.bmc_address).endpoint] = found.pin
        return pins

    @cached_property
    def _endpoints_to_repin(self) -> set[str]:
        inventory = self.task_vars["hostvars"]
        addresses = [
            (self.host(entry).text("bmc_address") if entry in inventory else None) or entry
            for entry in self.names("repin")
        ]
        return {parse_address(address).endpoint for address in addresses}


def clashes_among(targets: Iterable[Target]) -> dict[str, str]:
    """One server under two names would get every write twice. Only serials tell the servers of one BMC apart."""
    serials: dict[str, dict[str, str]] = defaultdict(dict)
    for target in targets:
        serials[endpoint_of(target)][target.name] = (target.fields["serial"] or "").strip().casefold()
    return {
        name: f"{' and '.join(by_name)} have the same BMC, {endpoint}, so it was left alone. Correct bmc_address."
        for endpoint, by_name in serials.items()
        if len(by_name) > 1 and len(set(by_name.values()) - {""}) < len(by_name)
        for name in by_name
    }
