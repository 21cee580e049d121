"""What the inventory says about a server, and what it leaves to be found."""

from __future__ import annotations

from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables
from .matching import Row


def lacks_address(host: HostVariables, has_subnets: bool = False) -> bool:
    """A serial alone may be a rented server's, whose BMC is not ours to look for."""
    if host.own("bmc_address") is not None:
        return False
    if host.get("bmc_mac") is not None or host.get("bmc_address") is not None:
        return True
    can_probe = has_subnets or bool(host.get("bmc_discovery_subnets"))
    return can_probe and host.get("node_serial") is not None and host.get("bmc_username") is not None


def has_bmc(host: HostVariables) -> bool:
    return host.own("bmc_address") is not None or lacks_address(host)


def wants_node_mac(host: HostVariables) -> bool:
    return host.own("node_mac") is None and host.flag("node_mac_from_bmc", default=False)


def row_of(host: HostVariables) -> Row:
    return Row(host.text("node_serial"), host.mac("bmc_mac"), host.text("bmc_address"))


def texts(host: HostVariables, key: str) -> list[str]:
    """A list, of which a single entry may stand alone."""
    value = host.get(key, [])
    if not isinstance(value, (str, list)):
        raise FleetError(f"{key} must be a list.")
    return [value] if isinstance(value, str) else list(map(str, value))
