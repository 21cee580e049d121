"""The hub's side of the lab's networks."""

from lab.commands import call
from lab.topology import HUB_ADDRESS, MACHINES, PREFIX_LENGTH

ETHERNET_BRIDGE = "ethernet"
FABRIC_BRIDGE = "fabric"


def create() -> None:
    commands = [
        "link set lo up",
        # Without an address of its own, a bridge changes it as nodes come and go.
        f"link add name {ETHERNET_BRIDGE} address 02:77:00:00:00:01 up type bridge",
        f"link add name {FABRIC_BRIDGE} up type bridge",
        f"address add {HUB_ADDRESS}/{PREFIX_LENGTH} dev {ETHERNET_BRIDGE}",
        *(f"address add {machine.bmc_address}/32 dev lo" for machine in MACHINES),
    ]
    call("ip", "-batch", "-", stdin="\n".join(commands) + "\n")
