"""The answers that Ubuntu's installer would ask for. They hold no secret: anybody may fetch the medium."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import yaml

from . import in_installer
from .settings import Settings

_DIRECTORY = "/gpufleet"
_MOUNTED = f"/cdrom{_DIRECTORY}"
# Without the bare word autoinstall, the installer waits for a yes. GRUB would take a bare ; for the end of the line.
KERNEL_ARGUMENTS = rf"autoinstall ds=nocloud\;s={_MOUNTED}/"


def medium_files(settings: Settings) -> dict[str, str]:
    """By their paths on the medium. As a cloud-init seed, they suit every installer of 22.04 and 24.04."""
    return {
        f"{_DIRECTORY}/user-data": user_data(settings),
        f"{_DIRECTORY}/meta-data": "",
        f"{_DIRECTORY}/prepare.py": Path(in_installer.__file__).read_text(encoding="utf-8"),
    }


def user_data(settings: Settings) -> str:
    wanted = json.dumps({"mac": settings.mac, "root_disk": settings.root_disk})
    answers = {
        "version": 1,
        "refresh-installer": {"update": False},
        "early-commands": [["python3", f"{_MOUNTED}/prepare.py", wanted, "/autoinstall.yaml"]],
        "network": {"version": 2, "ethernets": {"provisioning": _port(settings)}},
        "apt": _apt(settings),
        "storage": {"layout": {"name": "direct", "match": {"path": in_installer.NO_DISK_YET}}},
        "ssh": {"install-server": True, "allow-pw": False},
        "user-data": _first_boot(settings),
        # The BMC shows this, and a server that is off cannot start the installer a second time.
        "shutdown": "poweroff",
    }
    return "#cloud-config\n" + yaml.safe_dump({"autoinstall": answers}, sort_keys=False, width=4096)


def _port(settings: Settings) -> dict[str, Any]:
    port: dict[str, Any] = {"match": {"macaddress": settings.mac}, "addresses": [settings.address]}
    if settings.gateway:
        port["routes"] = [{"to": "default", "via": settings.gateway}]
    if settings.dns_servers:
        port["nameservers"] = {"addresses": settings.dns_servers}
    return port


def _apt(settings: Settings) -> dict[str, Any]:
    mirror = {"primary": [{"arches": ["default"], "uri": settings.apt_mirror}]} if settings.apt_mirror else {}
    return {"geoip": False, "fallback": "offline-install", **mirror}


def _first_boot(settings: Settings) -> dict[str, Any]:
    account = {
        "name": settings.username,
        "shell": "/bin/bash",
        "lock_passwd": True,
        "sudo": "ALL=(ALL) NOPASSWD:ALL",
        "ssh_authorized_keys": settings.ssh_keys,
    }
    short_name, _, domain = settings.hostname.partition(".")
    return {
        "hostname": short_name,
        **({"fqdn": settings.hostname} if domain else {}),
        "preserve_hostname": False,
        "manage_etc_hosts": "localhost",
        "disable_root": True,
        "ssh_pwauth": False,
        "users": [account],
    }
