"""Decide which of the services that were seen is a host's BMC. Only that one is sent the host's password."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils._bmc.address import parse_address
from ...module_utils._bmc.identity import Identity
from ...module_utils._bmc.search import Sightings
from ...module_utils._core.errors import FleetError


@dataclass(frozen=True)
class Row:
    serial: str | None
    mac: str | None
    address: str | None = None
    """The inventory's, or where it was last found."""


class Matcher:
    def __init__(self, seen: Sightings, inventory: Iterable[Row]) -> None:
        self._seen = seen
        self._inventory = list(inventory)
        self._listed_macs = {row.mac for row in self._inventory} - {None}
        self._leased: dict[str | None, list[str]] = defaultdict(list)
        for address, mac in seen.leases.items():
            self._leased[mac].append(address)
        self._naming: dict[str | None, list[str]] = defaultdict(list)
        for address, identity in seen.services.items():
            for name in filter(None, (_folded(identity.serial), identity.mac)):
                self._naming[name].append(address)

    def address_of(self, row: Row) -> str | None:
        """What a BMC says of itself outranks a lease, and a lease outranks our memory."""
        named = dict.fromkeys([*self._naming[_folded(row.serial)], *self._naming[row.mac]])
        own = [address for address in named if self._seen.services[address].is_of(row.serial, row.mac)]
        leased = self._leased[row.mac]
        if own:
            expected = [address for address in (*leased, row.address) if address in own]
            if len(own) > 1 and not expected:
                raise FleetError(f"The BMCs at {' and '.join(own)} each claim to be this server's. Set bmc_address.")
            return (expected or own)[0]
        for address in (*leased, row.address):
            if address in self._seen.services and not self.is_anothers(str(address), row):
                return address
        return None

    def is_anothers(self, address: str, row: Row) -> bool:
        identity = self._seen.services.get(address, Identity())
        if identity.is_of(row.serial, row.mac):
            return False
        is_leased_to_another = row.mac is not None and self._seen.leases.get(address, row.mac) != row.mac
        return identity.serial is not None or identity.mac in self._listed_macs or is_leased_to_another

    def why_not_found(self, row: Row, has_leases: bool, has_subnets: bool) -> str:
        reasons = [self._what_is_at(address, f"{row.mac} has a lease for") for address in self._leased[row.mac]]
        if row.mac and has_leases and not reasons:
            reasons.append(f"{row.mac} has no lease")
        if row.address and row.address not in self._leased[row.mac]:
            reasons.append(self._what_is_at(row.address, "it was last at"))
        if has_subnets:
            reasons.append(f"nothing in bmc_discovery_subnets says that it is {row.serial or row.mac}")
        if not reasons:
            return "It has no bmc_address. Set that, or set bmc_lease_files or bmc_discovery_subnets to find it."
        advice = "Check the BMC's cable and power, and this host's node_serial and bmc_mac."
        return " ".join([f"Its BMC was not found: {'; '.join(reasons)}.", *(self._seen.problems or [advice])])

    def unlisted(self, taken: Iterable[str]) -> dict[str, Identity]:
        serials = {_folded(row.serial) for row in self._inventory} - {None}
        addresses = [*taken, *(row.address for row in self._inventory if row.address)]
        endpoints = {parse_address(address).endpoint for address in addresses}
        return {
            address: identity
            for address, identity in self._seen.services.items()
            if parse_address(address).endpoint not in endpoints
            and _folded(identity.serial) not in serials
            and (identity.serial or not {identity.mac, self._seen.leases.get(address)} & self._listed_macs)
        }

    def _what_is_at(self, address: str, why_there: str) -> str:
        identity = self._seen.services.get(address)
        if identity is None:
            return f"{why_there} {address}, where no Redfish service answers"
        return f"{why_there} {address}, but that is the BMC of {identity.serial or identity.mac or 'another server'}"


def _folded(serial: str | None) -> str | None:
    return serial and serial.strip().casefold()
