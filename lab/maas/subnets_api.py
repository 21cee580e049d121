"""Subnets and their ranges. Machines are only ever on the first subnet, which is the rack controller's own."""

from ipaddress import ip_address, ip_network
from typing import Any

from . import documents
from .documents import Document
from .messages import API_ROOT, Request, invalid, refusal
from .network_api import RACK_VLAN_ID, NetworkApi
from .region import Region
from .site_records import Routes, sent, sent_lists


class SubnetsApi:
    def __init__(self, region: Region, network: NetworkApi) -> None:
        self._region, self._network = region, network
        self._subnets, self._ranges = network.subnets, network.ranges
        own = self._add(str(region.subnet), gateway_ip=None if region.spec.fresh else str(region.subnet[1]))
        if region.spec.dynamic_range and not region.spec.fresh:
            start, end = region.spec.dynamic_range
            self._ranges.add(type="dynamic", start_ip=start, end_ip=end, comment="", subnet=own["id"])

    def routes(self) -> Routes:
        return {
            "subnets/": {("GET", None): self.list_subnets, ("POST", None): self.create_subnet},
            r"subnets/(\d+)/": {
                ("PUT", None): self.update_subnet,
                ("DELETE", None): self.delete_subnet,
                ("GET", "ip_addresses"): self.addresses,
            },
            "ipranges/": {("GET", None): self.list_ranges, ("POST", None): self.create_range},
            r"ipranges/(\d+)/": {("PUT", None): self.update_range, ("DELETE", None): self.delete_range},
        }

    def list_subnets(self, request: Request) -> Any:
        return [self._subnet_document(subnet["id"]) for subnet in self._subnets.rows]

    def create_subnet(self, request: Request) -> Any:
        cidr = request.value("cidr")
        if self._subnets.where(cidr=cidr):
            raise invalid(cidr="Subnet with this Cidr already exists.")
        return self._subnet_document(self._add(cidr, **self._subnet_fields(request, cidr))["id"])

    def update_subnet(self, request: Request, subnet_id: str) -> Any:
        subnet = self._subnets.get(id=subnet_id)
        subnet.update(self._subnet_fields(request, subnet["cidr"]))
        return self._subnet_document(subnet_id)

    def delete_subnet(self, request: Request, subnet_id: str) -> Any:
        subnet = self._subnets.get(id=subnet_id)
        if self._network.vlan_document(subnet["vlan"])["dhcp_on"] and self._dynamic_ranges(subnet_id):
            raise refusal(400, "Cannot delete a subnet that is actively servicing a dynamic IP range.")
        for row in self._ranges.where(subnet=subnet_id):
            self._ranges.delete(row)
        return self._subnets.delete(subnet)

    def addresses(self, request: Request, subnet_id: str) -> Any:
        network = ip_network(self._subnets.get(id=subnet_id)["cidr"])
        return [{"ip": address, "alloc_type": 1} for address in self._in_use() if ip_address(address) in network]

    def list_ranges(self, request: Request) -> Any:
        return [self._range_document(row) for row in self._ranges.rows]

    def create_range(self, request: Request) -> Any:
        fields = {"comment": "", **sent(request, "type", "start_ip", "end_ip", "comment", "subnet")}
        holding = [row for row in self._subnets.rows if ip_address(fields["start_ip"]) in ip_network(row["cidr"])]
        if not holding:
            raise invalid(subnet="This field is required.")
        fields.setdefault("subnet", holding[0]["id"])
        self._check_range(fields)
        return self._stored(self._ranges.add(**fields))

    def update_range(self, request: Request, range_id: str) -> Any:
        row, fields = self._ranges.get(id=range_id), sent(request, "start_ip", "end_ip", "comment")
        self._check_range({**row, **fields})
        row.update(fields)
        return self._stored(row)

    def delete_range(self, request: Request, range_id: str) -> Any:
        row = self._ranges.get(id=range_id)
        reply = self._ranges.delete(row)
        self._stored(row)
        return reply

    def _add(self, cidr: str, **fields: Any) -> Document:
        defaults: Document = {
            "name": cidr,
            "gateway_ip": None,
            "dns_servers": [],
            "managed": True,
            "vlan": RACK_VLAN_ID,
        }
        return self._subnets.add(cidr=cidr, **{**defaults, **fields})

    def _subnet_fields(self, request: Request, cidr: str) -> Document:
        fields = sent(request, "name", "gateway_ip", "vlan") | sent_lists(request, "dns_servers")
        if "gateway_ip" in fields and ip_address(fields["gateway_ip"]) not in ip_network(cidr):
            raise invalid(gateway_ip="Gateway IP must be within CIDR range.")
        if "vlan" in fields and not self._network.vlans.where(id=fields["vlan"]):
            raise invalid(vlan="Select a valid choice. That choice is not one of the available choices.")
        return fields

    def _check_range(self, new: Document) -> None:
        subnet = self._subnets.get(id=new["subnet"])
        network, (start, end) = ip_network(subnet["cidr"]), _limits(new)
        if end < start:
            raise invalid(end_ip="End IP address must not be less than Start IP address.")
        if end > int(network.broadcast_address):
            raise invalid(end_ip=f"End IP address must be within subnet: {network}.")
        if start == int(network.network_address):
            raise invalid(start_ip="Reserved network address cannot be included in IP range.")
        if end == int(network.broadcast_address):
            raise invalid(end_ip="Broadcast address cannot be included in IP range.")
        taken = [_limits(row) for row in self._ranges.where(subnet=subnet["id"]) if row["id"] != new.get("id")]
        if is_dynamic := new["type"] == "dynamic":
            addresses = filter(None, [subnet["gateway_ip"], *subnet["dns_servers"], *self._in_use()])
            taken += [(int(ip_address(address)),) * 2 for address in addresses]
        if any(first <= end and start <= last for first, last in taken):
            what = "IP address or range" if is_dynamic else "range"
            problem = f"Requested {new['type']} range conflicts with an existing {what}."
            raise invalid(start_ip=problem, end_ip=problem)

    def _stored(self, row: Document) -> Document:
        """Machines are refused static addresses in the first dynamic range of their subnet."""
        own = self._dynamic_ranges(documents.SUBNET_ID)
        self._region.spec.dynamic_range = (own[0]["start_ip"], own[0]["end_ip"]) if own else None
        return self._range_document(row)

    def _dynamic_ranges(self, subnet_id: int | str) -> list[Document]:
        return self._ranges.where(type="dynamic", subnet=subnet_id)

    def _in_use(self) -> list[str]:
        return [address for machine in self._region.machines.values() for address in machine.addresses]

    def _subnet_document(self, subnet_id: int | str) -> Document:
        subnet = self._subnets.get(id=subnet_id)
        vlan = self._network.vlan_document(subnet["vlan"])
        return {**subnet, "vlan": vlan, "resource_uri": f"{API_ROOT}subnets/{subnet_id}/"}

    def _range_document(self, row: Document) -> Document:
        return {**row, "subnet": self._subnet_document(row["subnet"])}


def _limits(row: Document) -> tuple[int, int]:
    return int(ip_address(row["start_ip"])), int(ip_address(row["end_ip"]))
