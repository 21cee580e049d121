"""What the operator asked for, checked and put into MAAS's terms."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from ipaddress import ip_address
from typing import Any

from .._core.errors import FleetError
from .._core.identifiers import normalize_mac
from .disks import DiskChoice, read_disk_choice
from .machine import Machine, Status

_BMC_LOGIN = {"power_address": "bmc_address", "power_user": "bmc_username", "power_pass": "bmc_password"}


class State(Enum):
    ENLISTED = "enlisted"
    COMMISSIONED = "commissioned"
    DEPLOYED = "deployed"
    RELEASED = "released"
    PASSWORD_SYNCED = "password_synced"


@dataclass(frozen=True)
class Wanted:
    """Whatever is `None` or empty is left as MAAS has it."""

    state: State
    mac: str
    architecture: str
    distro_series: str
    hostname: str | None = None
    power: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Parameters of MAAS's Redfish driver."""
    ip_address: str | None = None
    hwe_kernel: str | None = None
    user_data: str | None = field(default=None, repr=False)
    ssh_authorized_keys: tuple[str, ...] = ()
    root_disk: DiskChoice | None = None
    storage_layout: str = "flat"
    keep_other_disks: bool = False
    former_os_disks: list[str] | None = None
    """The serials of those that held the OS before a reimage released the machine. Empty if that is not known."""
    replace_installation: int | None = None
    retries: int = 0

    def replaces(self, machine: Machine) -> bool:
        """Each deployment has a new id, so asking twice reinstalls once."""
        is_that_one = self.replace_installation is not None and self.replace_installation == machine.installation_id
        return self.state is State.DEPLOYED and machine.status is Status.DEPLOYED and is_that_one

    @property
    def release(self) -> str:
        """As a machine reports it: `jammy` for `ubuntu/jammy`."""
        return self.distro_series.rpartition("/")[2]


def read_wanted(options: Mapping[str, Any]) -> Wanted:
    state = State(options["state"])
    address = options.get("ip_address")
    if address and not is_ip_address(address):
        raise FleetError(f"ip_address '{address}' is not an IP address.")
    return Wanted(
        state=state,
        mac=normalize_mac(options["mac"]),
        architecture=options["architecture"],
        distro_series=options["distro_series"],
        hostname=_short_hostname(options["hostname"]) if options.get("hostname") else None,
        power=_power_parameters(options),
        ip_address=str(ip_address(address)) if address else None,
        hwe_kernel=options.get("hwe_kernel"),
        user_data=options.get("user_data"),
        ssh_authorized_keys=tuple(key.strip() for key in options.get("ssh_authorized_keys") or ()),
        root_disk=read_disk_choice(options.get("root_disk")),
        storage_layout=options.get("storage_layout") or "flat",
        keep_other_disks=bool(options.get("keep_other_disks")),
        former_os_disks=options.get("former_os_disks"),
        replace_installation=options.get("replace_installation"),
        retries=options.get("retries") or 0,
    )


def is_ip_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


def _short_hostname(name: str) -> str:
    """MAAS would read the rest of a full name as one of its own DNS domains."""
    label = name.split(".")[0].lower()
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", label):
        raise FleetError(f"'{label}' cannot be a host name. Use up to 63 letters, digits and inner hyphens.")
    return label


def _power_parameters(options: Mapping[str, Any]) -> dict[str, str]:
    if not options.get("bmc_address"):
        return {}
    missing = [option for option in _BMC_LOGIN.values() if not options.get(option)]
    if missing:
        raise FleetError(f"MAAS needs {' and '.join(missing)} to go with bmc_address.")
    power = {parameter: str(options[option]) for parameter, option in _BMC_LOGIN.items()}
    power["power_address"] = _bare_address(power["power_address"])
    if options.get("bmc_system_id"):
        power["node_id"] = str(options["bmc_system_id"])
    return power


def _bare_address(address: str) -> str:
    """MAAS adds https:// itself, and answers 500 to an address with a slash in it."""
    scheme, _, rest = address.strip().rpartition("://")
    if scheme not in ("", "https"):
        raise FleetError("MAAS reaches a BMC over HTTPS only. Correct bmc_address.")
    host = rest.split("/")[0]
    if "@" in rest:
        raise FleetError("bmc_address must not hold a user name or password.")
    return f"[{host}]" if ":" in host and is_ip_address(host) else host
