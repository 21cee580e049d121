"""IPoIB addresses that follow from the host alone, so that adding a host never renumbers another."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.errors import FleetError


def ipoib_addresses(subnets: Any, host_number: int | str) -> list[str]:
    """Give one address in each subnet. An IP address as `host_number` lends its last bits."""
    try:
        import netaddr
    except ImportError:
        raise FleetError("IPoIB addresses need the Python package netaddr on the controller.") from None
    if isinstance(subnets, str):
        raise FleetError("infiniband_ipoib_subnets must be a list, with one subnet for each rail.")

    addresses = []
    for subnet in subnets:
        try:
            network = netaddr.IPNetwork(str(subnet))
        except (netaddr.AddrFormatError, ValueError):
            raise FleetError(f"{subnet} in infiniband_ipoib_subnets is not a subnet.") from None
        try:
            number = (
                int(host_number) if str(host_number).isdigit() else int(netaddr.IPAddress(host_number)) % network.size
            )
        except (netaddr.AddrFormatError, ValueError):
            raise FleetError(
                "ansible_host is not an IP address, so infiniband_ipoib_host_number must be set."
            ) from None
        if not 0 < number < network.size - 1:
            raise FleetError(f"{subnet} has no host number {number}. Widen it, or set infiniband_ipoib_host_number.")
        addresses.append(f"{network[number]}/{network.prefixlen}")
    return addresses
