"""Tell apart the reasons for which MAAS never hears from a server that is on."""

from __future__ import annotations

from collections.abc import Sequence

from .causes import Diagnosis
from .evidence import Evidence


def why_no_network_boot(seen: Evidence, booted: Sequence[Evidence]) -> Diagnosis:
    """`booted` are the servers that did come up, which show what a BMC says of ports that work."""
    for stranger in seen.machine.get("enlisted_as", []):
        return Diagnosis(
            "wrong_cable",
            f"It booted from {stranger['mac']}, not {seen.mac}, and MAAS enlisted it as {stranger['hostname']}. "
            "Delete that machine in MAAS.",
        )

    port = seen.boot_port
    if port is None:
        unlisted = f", and the BMC lists no port with {seen.mac}" if seen.links else ""
        return Diagnosis("no_pxe_offer", f"MAAS saw no network boot{unlisted}.")
    if seen.links[port] == "up":
        return Diagnosis("no_pxe_offer", f"{port} ({seen.mac}) has a link, and MAAS saw no network boot.")

    alike = [peer for peer in booted if peer.bmc.get("model") == seen.bmc.get("model")]
    says_down_of_working_ports = any(peer.links.get(peer.boot_port or "") == "down" for peer in alike)
    if seen.links[port] is None or seen.bmc.get("power_state") != "on" or says_down_of_working_ports:
        return Diagnosis("no_pxe_offer", f"MAAS saw no network boot. The BMC cannot tell whether {port} has a link.")

    for other, link in seen.links.items():
        if link == "up" and alike and all(peer.links.get(other) == "down" for peer in alike):
            return Diagnosis("wrong_cable", f"{port} ({seen.mac}) has no link. {other} has one, as on no other server.")
    return Diagnosis("no_link", f"{port} ({seen.mac}) has no link, and MAAS saw no network boot.")
