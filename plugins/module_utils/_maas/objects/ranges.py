"""A dynamic or reserved range, and what a dynamic one must leave alone and have room for."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address

from ..._core.errors import FleetError
from ..client import MaasClient
from .networks import Address, Span, dynamic_ranges_on, listing, network_of, serves_dhcp
from .plan import Document, NotYetError, Plan, SiteObject, Write, differences, given

_HOSTS_NAMED = 5


@dataclass(frozen=True)
class IpRange(SiteObject):
    start_ip: str
    end_ip: str
    type: str = "dynamic"
    state: str = "present"
    comment: str | None = None
    static_addresses: Mapping[str, str] = field(default_factory=dict)
    machines_at_once: int | None = None

    @cached_property
    def _span(self) -> Span:
        return Span.of({"start_ip": self.start_ip, "end_ip": self.end_ip})

    @cached_property
    def _static(self) -> dict[str, Address]:
        addresses = {}
        for host, address in self.static_addresses.items():
            # A host that goes by a DNS name has no address that we know.
            with suppress(ValueError):
                addresses[host] = ip_address(str(address or host))
        return addresses

    def plan(self, client: MaasClient) -> Plan:
        subject = f"{self.type} range {self._span}"
        ranges = client.read("ipranges/")
        if self.state == "absent":
            same = (other for other in ranges if (other["type"], Span.of(other)) == (self.type, self._span))
            found: Document = next(same, {})
            return Plan(subject, _shown(found), {}, _removal(client, found) if found else None)

        if self.type == "dynamic":
            self._refuse_static_addresses_in(self._span, "Move the range, or give these hosts other addresses.")
        subnet = self._subnet(client)
        ranges = [other for other in ranges if other["subnet"]["id"] == subnet["id"]]
        found = self._same_range(ranges)
        if self.type == "dynamic":
            others = [Span.of(other) for other in ranges if other["type"] == "dynamic" and other is not found]
            self._check_pool(subnet, others)

        before = _shown(found)
        limits = {"start_ip": str(self._span.start), "end_ip": str(self._span.end)}
        after = {**before, "type": self.type, **limits, **given(comment=self.comment)}
        if not found:
            return Plan(subject, before, after, Write("POST", "ipranges/", {**after, "subnet": subnet["id"]}))
        changed = differences(before, after)
        return Plan(subject, before, after, Write("PUT", f"ipranges/{found['id']}/", changed) if changed else None)

    def _subnet(self, client: MaasClient) -> Document:
        subnets: list[Document] = client.read("subnets/")
        holding = [subnet for subnet in subnets if self._span.start in network_of(subnet)]
        if not holding:
            raise NotYetError(
                f"{self._span.start} is in none of MAAS's subnets ({listing(subnets)}). Correct it, or add its subnet."
            )
        subnet = max(holding, key=lambda subnet: network_of(subnet).prefixlen)
        if self._span.end not in network_of(subnet):
            raise FleetError(f"{self._span} runs past the end of {subnet['cidr']}. Correct end_ip.")
        return subnet

    def _same_range(self, ranges: list[Document]) -> Document:
        """A range has no name, so one of the same type that overlaps ours is ours with other limits."""
        overlapping = [other for other in ranges if Span.of(other).overlaps(self._span)]
        if len(overlapping) > 1 or any(other["type"] != self.type for other in overlapping):
            named = " and ".join(f"the {other['type']} range {Span.of(other)}" for other in overlapping)
            raise FleetError(f"{self._span} overlaps {named}. Choose other limits, or remove what is in the way.")
        return overlapping[0] if overlapping else {}

    def _check_pool(self, subnet: Document, others: list[Span]) -> None:
        if subnet["gateway_ip"] and ip_address(subnet["gateway_ip"]) in self._span:
            raise FleetError(f"{self._span} holds the gateway {subnet['gateway_ip']}. Choose other limits.")
        for other in others:
            self._refuse_static_addresses_in(other, "MAAS has that range already: remove it with maas_ip_range.")
        network = network_of(subnet)
        residents = sum(address in network for address in self._static.values())
        needed = residents if self.machines_at_once is None else self.machines_at_once
        size = sum(span.size for span in (self._span, *others))
        if size < needed:
            raise FleetError(
                f"{network} would have {size} dynamic addresses, but {needed} machines may commission at once and "
                "each needs one. Widen the range. Or bring up fewer at a time with --limit, and say how many in "
                "machines_at_once (the role's maas_machines_at_once)."
            )

    def _refuse_static_addresses_in(self, span: Span, next_step: str) -> None:
        inside = [f"{host} ({address})" for host, address in self._static.items() if address in span]
        if inside:
            more = f" and {len(inside) - _HOSTS_NAMED} more" if len(inside) > _HOSTS_NAMED else ""
            raise FleetError(
                f"The dynamic range {span} holds the static address of {', '.join(inside[:_HOSTS_NAMED])}{more}. "
                f"MAAS would lend those addresses to other machines, and refuse them to their owners. {next_step}"
            )


def _shown(found: Document) -> Document:
    return {name: found[name] or "" for name in ("type", "start_ip", "end_ip", "comment")} if found else {}


def _removal(client: MaasClient, found: Document) -> Write:
    vlan = found["subnet"]["vlan"]
    if serves_dhcp(vlan) and [other["id"] for other in dynamic_ranges_on(client, vlan)] == [found["id"]]:
        raise FleetError(
            f"{Span.of(found)} is the last dynamic range of a VLAN that has DHCP on, so no machine could "
            "network-boot there. Add another first, or turn DHCP off with maas_dhcp."
        )
    return Write("DELETE", f"ipranges/{found['id']}/")
