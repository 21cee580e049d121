"""DHCP on a subnet's VLAN, from a rack controller on it or through a relay."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.deadline import Deadline
from ..._core.errors import FleetError, did_you_mean
from ..client import MaasClient
from .networks import dynamic_ranges_on, find_subnet, parse_network, require_subnet, serves_dhcp
from .plan import Document, NotYetError, Plan, SiteObject, Write, differences


@dataclass(frozen=True)
class Dhcp(SiteObject):
    subnet: str
    state: str = "present"
    primary_rack: str | None = None
    secondary_rack: str | None = None
    relay_to: str | None = None
    allow_other_server: bool = False
    wait_timeout: float = 300
    poll_interval: float = 5

    def plan(self, client: MaasClient) -> Plan:
        network = parse_network(self.subnet, "subnet")
        subject = f"DHCP on {network}"
        subnets = client.read("subnets/")
        if self.state == "absent" and not find_subnet(subnets, network):
            return Plan(subject, {}, {})
        vlan = require_subnet(subnets, network)["vlan"]
        before = {
            **{name: vlan[name] for name in ("dhcp_on", "primary_rack", "secondary_rack")},
            "relay_vlan": vlan["relay_vlan"]["id"] if vlan["relay_vlan"] else None,
        }
        if self.state == "absent":
            wanted: Document = {"dhcp_on": False, "relay_vlan": None}
        else:
            self._check_vlan(client, vlan)
            wanted = _relayed(subnets, vlan, self.relay_to) if self.relay_to else self._served(client, vlan)
        form = {name: "" if value is None else value for name, value in differences(before, wanted).items()}
        # The path takes the VLAN's tag. Its id there would name another VLAN, or none.
        write = Write("PUT", f"fabrics/{vlan['fabric_id']}/vlans/{vlan['vid']}/", form)
        return Plan(subject, before, {**before, **wanted}, write if form else None)

    def _check_vlan(self, client: MaasClient, vlan: Document) -> None:
        if vlan["external_dhcp"] and not serves_dhcp(vlan) and not self.allow_other_server:
            raise FleetError(
                f"MAAS has seen another DHCP server, {vlan['external_dhcp']}, on the VLAN of {self.subnet}. Machines "
                "would boot from whichever answers first. Stop that server. If it has stopped, or ignores these "
                "machines, set allow_other_server."
            )
        if not dynamic_ranges_on(client, vlan):
            raise NotYetError(
                f"DHCP on {self.subnet} would have no addresses to lend. Add a dynamic range with maas_ip_range."
            )

    def _served(self, client: MaasClient, vlan: Document) -> Document:
        wanted: Document = {"dhcp_on": True, "relay_vlan": None}
        if vlan["dhcp_on"] and not self.primary_rack and not self.secondary_rack:
            return wanted
        racks = [rack for rack in self._racks(client) if vlan["id"] in _vlan_ids(rack)]
        if not racks:
            raise FleetError(
                f"No rack controller has an interface on the VLAN of {self.subnet}. Give the MAAS server an address "
                "there. Or have the router relay DHCP to it, and set relay_to to the subnet that the server is on."
            )
        if self.secondary_rack:
            wanted["secondary_rack"] = self._named(racks, self.secondary_rack)
        if self.primary_rack:
            return {**wanted, "primary_rack": self._named(racks, self.primary_rack)}
        if len(racks) > 1 and not vlan["primary_rack"]:
            names = ", ".join(rack["hostname"] for rack in racks)
            raise FleetError(f"Several rack controllers reach {self.subnet}: {names}. Name one in primary_rack.")
        return {**wanted, "primary_rack": vlan["primary_rack"] or racks[0]["system_id"]}

    def _racks(self, client: MaasClient) -> list[Document]:
        """A new MAAS answers before its rack controller has registered and reported its interfaces."""
        deadline = Deadline(self.wait_timeout)
        while not (racks := [rack for rack in client.read("rackcontrollers/") if _vlan_ids(rack)]):
            if deadline.expired:
                raise FleetError(
                    f"No rack controller registered with MAAS within {deadline.seconds:g} s, so nothing can serve "
                    "DHCP. See `maas status` on the MAAS server."
                )
            deadline.pause(self.poll_interval)
        return racks

    def _named(self, racks: list[Document], name: str) -> str:
        for rack in racks:
            if name in (rack["system_id"], rack["hostname"], rack["fqdn"]):
                return str(rack["system_id"])
        names = [rack["hostname"] for rack in racks]
        raise FleetError(
            f"{name} is not among the rack controllers that reach {self.subnet}: {', '.join(names)}."
            f"{did_you_mean(name, names)}"
        )


def _relayed(subnets: list[Document], vlan: Document, relay_to: str) -> Document:
    target = require_subnet(subnets, parse_network(relay_to, "relay_to"))["vlan"]
    if target["id"] == vlan["id"]:
        raise NotYetError(f"A relayed subnet cannot share the VLAN of {relay_to}. Give it a vid or fabric of its own.")
    if not target["dhcp_on"]:
        raise NotYetError(f"Nothing would answer the relay, as DHCP is off on {relay_to}. Turn it on there first.")
    # MAAS refuses a relay for a VLAN that has DHCP on, even in the request that turns it off.
    return {"dhcp_on": False} if vlan["dhcp_on"] else {"relay_vlan": target["id"]}


def _vlan_ids(rack: Document) -> set[int]:
    return {interface["vlan"]["id"] for interface in rack["interface_set"] if interface["vlan"]}
