# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import contextlib
from dataclasses import asdict, replace
from typing import Any

from ..module_utils._bmc.address import parse_address
from ..module_utils._bmc.identity import Identity
from ..module_utils._bmc.search import Search, Sightings, parse_subnets
from ..module_utils._core.errors import FleetError
from ..module_utils._core.steps import Step, Target
from ..plugin_utils._access.discovered import Found
from ..plugin_utils._access.locating import Whereabouts, locate
from ..plugin_utils._access.matching import Row
from ..plugin_utils._access.rows import lacks_address, row_of, texts, wants_node_mac
from ..plugin_utils._fleet.bmc_action import BmcAction
from ..plugin_utils._fleet.fleet_action import FleetAction
from ..plugin_utils._fleet.passes import FleetRun, LostDelegateError
from ..plugin_utils._fleet.results import fleet_result
from ..plugin_utils._fleet.variables import HostVariables
from ..plugin_utils._fleet.warning import warn

_FOUND_VARIABLES = ("bmc_address", "node_mac", "node_serial")
_UNLISTED_SHOWN = 20


class ActionModule(BmcAction):
    def perform(self) -> dict[str, Any]:
        if self._task.args.get("hosts") is None:
            raise FleetError("Give hosts: the inventory names of the servers to look for.")
        if not self.check_mode:
            self.discovered.end_rehearsal()
        self.refuse_unknown_repins()
        self._run = FleetRun()
        self._hosts: dict[str, HostVariables] = {}
        self._rows: dict[str, Row] = {}
        """Of the hosts whose address is sought."""
        self._finds: list[Found] = []
        self._choose_hosts()
        self._where = self._locate() if self._rows else Whereabouts()
        for problem in self._where.problems:
            warn(problem)
        self._run.failed.update(self._where.failures)
        self._confirm()
        if self._finds:
            self.discovered.store(self._finds, self.check_mode)
        return {**fleet_result(self._run), "unlisted": self._report_unlisted()}

    def _choose_hosts(self) -> None:
        for name in self.names("hosts"):
            try:
                host = self.host(name)
                if lacks_address(host, has_subnets=bool(self.names("subnets"))):
                    self._rows[name] = row_of(host)
                if name in self._rows or (host.own("bmc_address") is not None and wants_node_mac(host)):
                    self._hosts[name] = host
            except FleetError as error:
                self._run.failed[name] = str(error)

    def _locate(self) -> Whereabouts:
        first = self._hosts[next(iter(self._rows))]
        port = self.text("port") or first.text("bmc_discovery_port") or "443"
        if not port.isdigit() or not 0 < int(port) < 2**16:
            raise FleetError(f"bmc_discovery_port (port) is {port}, which is not a port number.")
        sources = Search(
            int(port),
            subnets=self._gathered("subnets", "bmc_discovery_subnets"),
            lease_files=self._gathered("lease_files", "bmc_lease_files"),
        )
        parse_subnets(sources.subnets)
        try:
            return locate(self._rows, self._inventory(), sources, self._look, self.flag("refresh", default=False))
        except LostDelegateError as error:
            return Whereabouts(failures=dict.fromkeys(self._rows, str(error)))

    def _gathered(self, option: str, variable: str) -> list[str]:
        in_inventory = (text for name in self._rows for text in texts(self._hosts[name], variable))
        return self.names(option) or list(dict.fromkeys(in_inventory))

    def _inventory(self) -> list[Row]:
        """Whatever --limit says, since a BMC of a host outside it is no stranger."""
        rows = []
        for name in self.task_vars["groups"]["all"]:
            with contextlib.suppress(FleetError):
                row = self._rows.get(name) or row_of(self.host(name))
                if row.address:
                    parse_address(row.address)
                rows.append(row)
        return rows

    def _look(self, search: Search) -> Sightings:
        if search.subnets:
            self.show(f"Probing {', '.join(search.subnets)}")
        outcome = FleetAction.call_module(self, [Target("search", {"search": asdict(search)})])
        if outcome.failures:
            raise FleetError(outcome.failures["search"])
        seen = outcome.steps["search"].result
        services = {address: Identity(**identity) for address, identity in seen["services"].items()}
        return Sightings(services, dict(seen["leases"]), list(seen["problems"]))

    def _confirm(self) -> None:
        """Log in only where there is news: another address, or a PXE port to read."""
        targets = {}
        self._pins_at_start = dict(self._pins)
        self._travelling_pins = {found.pin for found in self.discovered.all()} - {None}
        for name, host in self._hosts.items():
            try:
                if name not in self._run.failed and (target := self._login_target(host)):
                    targets[name] = target
            except FleetError as error:
                self._run.failed[name] = str(error)
        logins = self.run_targets(targets, racks={})
        self._run.failed.update(logins.failed)
        self._run.changed.update(logins.changed)
        for name, host in self._hosts.items():
            if name not in self._run.failed:
                self._record(host, logins.finished.get(name))
            elif name in self._where.displaced and host.found:
                self._finds.append(replace(host.found, bmc_address=None, pin=self._pin_of(host.found)))
                self._run.changed.add(name)

    def _login_target(self, host: HostVariables) -> Target | None:
        known = host.found or Found("")
        address = self._where.addresses.get(host.name) or host.required_text("bmc_address")
        has_moved = host.name in self._rows and address != known.bmc_address
        reads_pxe = wants_node_mac(host) and (not known.node_mac or self.flag("refresh", default=False))
        if not (has_moved or reads_pxe):
            return None
        target = self.target_at(host, address)
        question = {"interface": host.text("node_pxe_interface"), "bios": host.bios_settings} if reads_pxe else None
        target.fields["pxe"] = question
        if host.name in self.names("repin"):
            target.fields.update(pin=None, must_pin=True)
        elif has_moved and not target.fields["must_pin"]:
            # The pin under this address may be that of the BMC that had it before.
            is_left_behind = target.fields["pin"] in self._travelling_pins
            target.fields["pin"] = self._pin_of(known) or (None if is_left_behind else target.fields["pin"])
        return target

    def _pin_of(self, found: Found) -> str | None:
        """The one on record, unless the operator has replaced or removed it since."""
        if found.bmc_address is None:
            return found.pin
        pin = self._pins_at_start.get(parse_address(found.bmc_address).endpoint)
        return found.pin if pin in self._travelling_pins else pin

    def _record(self, host: HostVariables, login: Step | None) -> None:
        name, known, read = host.name, host.found, login.result if login else {}
        address = self._where.addresses.get(name)
        serial = host.text("node_serial") or read.get("serial") or self._where.identities.get(name, Identity()).serial
        if not serial:
            self._run.failed[name] = "Its BMC does not tell the server's serial. Set node_serial."
            return
        node_mac = read.get("node_mac") or (known.node_mac if known else None)
        pin = self._pins.get(parse_address(address).endpoint) if address else None
        found = Found(serial, address, host.mac("bmc_mac"), node_mac, pin)
        if found != known and (address or node_mac):
            self._finds.append(found)
        before, after = _variables(known), _variables(found if address or node_mac else known)
        if before != after:
            self._run.changed.add(name)
            self._run.diffs[name] = (before, after)

        pending = []
        if "problem" in read and host.get("maas_url") is not None:
            self._run.failed[name] = read["problem"]
            return
        if wants_node_mac(host) and not node_mac:
            pending = [f"read node_mac ({read.get('problem', 'the BMC wants its password changed first')})"]
        result = {variable: host.own(variable) or getattr(found, variable) for variable in _FOUND_VARIABLES}
        self._run.finished[name] = Step(result=result, pending=pending)

    def _report_unlisted(self) -> list[dict[str, Any]]:
        unlisted = [{"address": address, **asdict(identity)} for address, identity in self._where.unlisted.items()]
        for entry in unlisted[:_UNLISTED_SHOWN]:
            details = " ".join(filter(None, (entry["vendor"], entry["serial"], entry["mac"])))
            self.show(f"The Redfish service at {entry['address']} matches no host: {details!r}")
        if len(unlisted) > _UNLISTED_SHOWN:
            self.show(f"{len(unlisted) - _UNLISTED_SHOWN} more are in the result, under unlisted")
        return unlisted


def _variables(found: Found | None) -> dict[str, Any]:
    return {variable: value for variable in _FOUND_VARIABLES if (value := getattr(found, variable, None))}
