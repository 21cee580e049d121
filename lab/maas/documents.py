"""The JSON that MAAS returns. A real machine has some fifty more fields."""

import base64
import time
from typing import Any

from .machines import BlockDevice, Event, Link, Machine, ScriptStatus
from .messages import API_ROOT
from .region import Region

Document = dict[str, Any]

SUBNET_ID = 1
ARCHITECTURE = "amd64/generic"
_VLAN = {"id": 5001, "vid": 0, "name": "untagged", "mtu": 1500, "dhcp_on": True, "fabric": "fabric-0", "fabric_id": 0}


def subnet(region: Region) -> Document:
    return {
        "id": SUBNET_ID,
        "name": str(region.subnet),
        "cidr": str(region.subnet),
        "gateway_ip": str(region.subnet[1]),
        "dns_servers": [],
        "managed": True,
        "vlan": _VLAN,
        "resource_uri": f"{API_ROOT}subnets/{SUBNET_ID}/",
    }


def interface(region: Region, machine: Machine) -> Document:
    return {
        "id": machine.interface_id,
        "system_id": machine.system_id,
        "name": "eth0",
        "type": "physical",
        "enabled": True,
        # As commissioning last saw it, and true until then.
        "link_connected": True,
        "mac_address": machine.mac,
        "parents": [],
        "children": [],
        "vlan": _VLAN if machine.links else None,
        "links": [_link(region, link) for link in machine.links],
        "resource_uri": f"{API_ROOT}nodes/{machine.system_id}/interfaces/{machine.interface_id}/",
    }


def _link(region: Region, link: Link) -> Document:
    address = {"ip_address": link.address} if link.address else {}
    return {"id": link.id, "mode": link.mode, **address, "subnet": subnet(region)}


def _disk(machine: Machine, disk: BlockDevice) -> Document:
    flat = {"fstype": "ext4", "mount_point": "/"}
    filesystem = flat if machine.layout == "flat" else {"fstype": "lvm-pv", "mount_point": None}
    is_root = disk == machine.root_disk
    return {
        "id": disk.id,
        "type": "physical",
        "name": disk.drive.name,
        "model": disk.drive.model,
        "serial": disk.drive.serial,
        "size": disk.drive.size,
        "filesystem": None,
        "partitions": [{"type": "partition", "filesystem": filesystem}] if is_root else [],
        "used_for": "GPT partitioned with 1 partition" if is_root else "Unused",
    }


def machine(region: Region, machine: Machine) -> Document:
    boot_interface = interface(region, machine)
    return {
        "system_id": machine.system_id,
        "hostname": machine.hostname,
        "fqdn": f"{machine.hostname}.maas",
        "architecture": ARCHITECTURE,
        "node_type": 0,
        "node_type_name": "Machine",
        "status": int(machine.status),
        "status_name": machine.status.label,
        "status_message": machine.status_message,
        "owner": machine.owner,
        "locked": machine.locked,
        "power_type": machine.power_type,
        "power_state": machine.power_state,
        "osystem": "ubuntu" if machine.distro_series else "",
        "distro_series": machine.distro_series,
        "hwe_kernel": machine.hwe_kernel,
        "current_installation_result_id": machine.installation_id,
        "ip_addresses": machine.addresses,
        "boot_interface": boot_interface,
        "interface_set": [boot_interface],
        "boot_disk": machine.boot_disk and _disk(machine, machine.boot_disk),
        "physicalblockdevice_set": [_disk(machine, disk) for disk in machine.disks],
        "hardware_info": {"system_serial": machine.serial},
        "tag_names": [],
        "resource_uri": f"{API_ROOT}machines/{machine.system_id}/",
    }


def event(machine: Machine, event: Event) -> Document:
    return {
        "id": event.id,
        "node": machine.system_id,
        "hostname": machine.hostname,
        "username": "unknown",
        "level": event.level,
        "created": time.strftime("%a, %d %b. %Y %H:%M:%S", time.gmtime(event.created)),
        "type": event.type,
        "description": event.description,
    }


def script_set(machine: Machine, kind: str, names: list[str], with_output: bool) -> Document:
    scripts = machine.scripts[kind]
    exit_statuses = {ScriptStatus.PASSED: 0, ScriptStatus.FAILED: 1}
    results = [
        {"name": name, **_script_status(status), "exit_status": exit_statuses.get(status), "suppressed": False}
        for name, status in scripts.items()
        if name in names
    ]
    for result in results if with_output else []:
        result["output"] = base64.b64encode(machine.outputs.get(result["name"], "").encode()).decode()
    overall = _script_status(max(scripts.values()))
    return {"system_id": machine.system_id, "type_name": kind.capitalize(), **overall, "results": results}


def _script_status(status: ScriptStatus) -> Document:
    return {"status": int(status), "status_name": status.name.capitalize()}
