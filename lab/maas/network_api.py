"""Fabrics, VLANs and their DHCP, and the one rack controller, which is on the first VLAN only."""

from typing import Any

from .documents import Document
from .messages import Request, invalid
from .region import Region
from .site_records import Routes, Table
from .spec import Fault

RACK = {"system_id": "kf4rtw", "hostname": "maas01", "fqdn": "maas01.maas"}
RACK_VLAN_ID = 5001


class NetworkApi:
    def __init__(self, region: Region) -> None:
        self._region = region
        self.fabrics, self.vlans = Table("Fabric", first_id=0), Table("VLAN", first_id=RACK_VLAN_ID)
        self.subnets, self.ranges = Table("Subnet"), Table("IPRange")
        self._add_fabric("fabric-0")
        if not region.spec.fresh:
            self.vlans.rows[0].update(dhcp_on=True, primary_rack=RACK["system_id"])

    def routes(self) -> Routes:
        return {
            "rackcontrollers/": {("GET", None): self.racks},
            "fabrics/": {("GET", None): self.list_fabrics, ("POST", None): self.create_fabric},
            r"fabrics/(\d+)/vlans/": {("POST", None): self.create_vlan},
            r"fabrics/(\d+)/vlans/(\d+)/": {("PUT", None): self.update_vlan},
        }

    def vlan_document(self, vlan_id: int | str) -> Document:
        vlan = self.vlans.get(id=vlan_id)
        return {**vlan, "relay_vlan": vlan["relay_vlan"] and self.vlan_document(vlan["relay_vlan"])}

    def racks(self, request: Request) -> Any:
        if self._region.spec.fresh and self._region.has_fault(Fault.RACK_DISCONNECTED):
            return []
        interfaces = [{"name": "eno1", "vlan": self.vlan_document(RACK_VLAN_ID)}, {"name": "eno2", "vlan": None}]
        return [{**RACK, "interface_set": interfaces}]

    def list_fabrics(self, request: Request) -> Any:
        return [self._fabric_document(fabric) for fabric in self.fabrics.rows]

    def create_fabric(self, request: Request) -> Any:
        if self.fabrics.where(name=request.value("name")):
            raise invalid(name="Fabric with this Name already exists.")
        return self._fabric_document(self._add_fabric(request.value("name")))

    def create_vlan(self, request: Request, fabric_id: str) -> Any:
        fabric, vid = self.fabrics.get(id=fabric_id), int(request.value("vid"))
        if self.vlans.where(fabric_id=fabric_id, vid=vid):
            raise invalid(__all__="A VLAN with the specified VID already exists in the destination fabric.")
        return self._add_vlan(fabric, vid)

    def update_vlan(self, request: Request, fabric_id: str, vid: str) -> Any:
        vlan = self.vlans.get(fabric_id=fabric_id, vid=vid)
        fields = ("primary_rack", "secondary_rack", "relay_vlan")
        new = {**vlan, **{name: request.value(name) or None for name in fields if name in request.form}}
        new["dhcp_on"] = request.flag("dhcp_on", vlan["dhcp_on"])
        for name in ("primary_rack", "secondary_rack"):
            if new[name] not in (None, RACK["system_id"]):
                raise invalid(**{name: "Select a valid choice. That choice is not one of the available choices."})
        if new["relay_vlan"] and (vlan["dhcp_on"] or not self.vlans.where(id=new["relay_vlan"])):
            raise invalid(relay_vlan="Select a valid choice. That choice is not one of the available choices.")
        if new["secondary_rack"] and new["secondary_rack"] == new["primary_rack"]:
            raise invalid(__all__="The primary and secondary rack must be different")
        if new["dhcp_on"]:
            self._check_dhcp(new)
            new["relay_vlan"] = None
        vlan.update(new)
        return self.vlan_document(vlan["id"])

    def _check_dhcp(self, vlan: Document) -> None:
        subnets = self.subnets.where(vlan=vlan["id"])
        if not any(self.ranges.where(type="dynamic", subnet=subnet["id"]) for subnet in subnets):
            raise invalid(dhcp_on="dhcp can only be turned on when a dynamic IP range is defined.")
        if not vlan["primary_rack"]:
            raise invalid(__all__="dhcp can only be turned on when a primary rack controller is set.")

    def _fabric_document(self, fabric: Document) -> Document:
        vlans = self.vlans.where(fabric_id=fabric["id"])
        return {**fabric, "vlans": [self.vlan_document(vlan["id"]) for vlan in vlans]}

    def _add_fabric(self, name: str) -> Document:
        fabric = self.fabrics.add(name=name)
        self._add_vlan(fabric, 0)
        return fabric

    def _add_vlan(self, fabric: Document, vid: int) -> Document:
        unset = dict.fromkeys(("primary_rack", "secondary_rack", "relay_vlan", "external_dhcp"))
        where = {"fabric": fabric["name"], "fabric_id": fabric["id"], "vid": vid}
        return self.vlans.add(name=None if vid else "untagged", mtu=1500, dhcp_on=False, **where, **unset)
