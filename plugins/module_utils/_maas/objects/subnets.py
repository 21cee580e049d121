"""A subnet, and the VLAN that it is on."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.errors import FleetError
from ..client import MaasClient
from .networks import Network, dynamic_ranges_on, find_subnet, network_of, parse_address, parse_network, serves_dhcp
from .plan import Document, Plan, SiteObject, Write, differences, given

_HIGHEST_VID = 4094


@dataclass(frozen=True)
class Subnet(SiteObject):
    cidr: str
    state: str = "present"
    name: str | None = None
    gateway_ip: str | None = None
    dns_servers: list[str] | None = None
    fabric: str | None = None
    vid: int | None = None

    def plan(self, client: MaasClient) -> Plan:
        network = parse_network(self.cidr, "cidr")
        wanted = self._fields(network)
        subnets = client.read("subnets/")
        found = find_subnet(subnets, network)
        subject, before = f"subnet {network}", _shown(found) if found else {}
        if self.state == "absent":
            return Plan(subject, before, {}, _removal(client, found) if found else None)
        if not found:
            _refuse_overlap(network, subnets)
        after = {**before, **wanted}
        changed = differences(before, after)
        return Plan(subject, before, after, self._write(client, found, changed) if changed else None)

    def _fields(self, network: Network) -> Document:
        fields = given(cidr=str(network), name=self.name, fabric=self.fabric, vid=self.vid)
        if self.vid is not None and not 0 <= self.vid <= _HIGHEST_VID:
            raise FleetError(f"vid must be from 0 (untagged) to {_HIGHEST_VID}, not {self.vid}.")
        if self.gateway_ip is not None:
            gateway = parse_address(self.gateway_ip, "gateway_ip")
            if gateway not in network and not gateway.is_link_local:
                raise FleetError(f"The gateway {gateway} is outside {network}. Correct gateway_ip or cidr.")
            fields["gateway_ip"] = str(gateway)
        if self.dns_servers is not None:
            fields["dns_servers"] = [str(parse_address(server, "Each of dns_servers")) for server in self.dns_servers]
        return fields

    def _write(self, client: MaasClient, found: Document | None, changed: Document) -> Write:
        form = {name: value for name, value in changed.items() if name not in ("fabric", "vid")}
        if "dns_servers" in form:
            form["dns_servers"] = ",".join(form["dns_servers"])
        if len(form) < len(changed):
            if found and serves_dhcp(found["vlan"]):
                raise FleetError(
                    f"{found['cidr']} is on VLAN {found['vlan']['vid']} of {found['vlan']['fabric']}, which has DHCP "
                    "on. Moving it would cut its machines off. Correct fabric and vid, or turn DHCP off there first."
                )
            vlan = self._vlan(client, found)
            if isinstance(vlan, Write):
                return vlan
            form["vlan"] = vlan["id"]
        return Write("PUT", f"subnets/{found['id']}/", form) if found else Write("POST", "subnets/", form)

    def _vlan(self, client: MaasClient, found: Document | None) -> Document | Write:
        """The wanted VLAN, or the write that comes next on the way to it."""
        fabrics = sorted(client.read("fabrics/"), key=lambda fabric: fabric["id"])
        name = self.fabric or (found["vlan"]["fabric"] if found else None)
        fabric = next((fabric for fabric in fabrics if name in (None, fabric["name"])), None)
        if fabric is None:
            return Write("POST", "fabrics/", given(name=name))
        vid = found["vlan"]["vid"] if found and self.vid is None else self.vid or 0
        vlans: list[Document] = [vlan for vlan in fabric["vlans"] if vlan["vid"] == vid]
        return vlans[0] if vlans else Write("POST", f"fabrics/{fabric['id']}/vlans/", {"vid": vid})


def _shown(subnet: Document) -> Document:
    return {
        "cidr": str(network_of(subnet)),
        **{name: subnet[name] for name in ("name", "gateway_ip", "dns_servers")},
        **{name: subnet["vlan"][name] for name in ("fabric", "vid")},
    }


def _refuse_overlap(network: Network, subnets: list[Document]) -> None:
    for other in map(network_of, subnets):
        if other.network_address in network or network.network_address in other:
            raise FleetError(
                f"{network} overlaps {other}, which MAAS has already, perhaps from its own host's interfaces. "
                "Correct cidr, or remove the other subnet."
            )


def _removal(client: MaasClient, subnet: Document) -> Write:
    path = f"subnets/{subnet['id']}/"
    if used := client.read(path, op="ip_addresses"):
        raise FleetError(
            f"{subnet['cidr']} has addresses in use, such as {used[0]['ip']}. Release or move their holders first."
        )
    ranges = dynamic_ranges_on(client, subnet["vlan"])
    if serves_dhcp(subnet["vlan"]) and any(found["subnet"]["id"] == subnet["id"] for found in ranges):
        raise FleetError(f"MAAS serves DHCP on {subnet['cidr']}. Turn that off first, with maas_dhcp.")
    return Write("DELETE", path)
