"""Read ibstat's output into what sysfs would have shown."""

from __future__ import annotations

import re

from ...._core.names import natural_key
from ...adapters import Adapter
from ...pci import MELLANOX
from .sources import Listing

HEADING = re.compile(r"^[ \t]*CA:? '([^'\n]+)'[ \t]*$", re.MULTILINE)
_STATES = {"Initializing": "INIT"}
_LINK_LAYER = r"(InfiniBand|Ethernet|Unknown)\b"


def parse_ibstat(text: str) -> Listing:
    _, *pieces = HEADING.split(text)
    bodies = dict(zip(pieces[::2], pieces[1::2]))
    adapters = [_adapter(name, bodies[name]) for name in sorted(bodies, key=natural_key)]
    panic = re.search(r"^ibpanic: (?:\[[0-9]+\] )?(.*)", text, re.MULTILINE)
    if panic:
        return Listing(adapters, f"ibstat stopped before the end: {panic[1]}")
    # The link layer is the last line of a port.
    last_line = text.rstrip().rpartition("\n")[2].strip()
    if any(port.link_layer is None for port in adapters) or re.fullmatch(r"C|CA|CA '[^']*", last_line):
        return Listing(adapters, "ibstat's output is cut off.")
    return Listing(adapters)


def _adapter(name: str, body: str) -> Adapter:
    def field(label: str, value: str = r"(\S+)[ \t]*\n") -> str | None:
        match = re.search(rf"^[ \t]*{label}: {value}", body, re.MULTILINE)
        return match[1] if match else None

    state, rate = field("State"), field("Rate", r"([0-9]{1,5}(?:\.[0-9])?)[ \t\n]")
    card = field("System image GUID")
    # The number in MT4129 is the PCI device's.
    model = field("CA type", r"MT([0-9]{4,5})\s")
    return Adapter(
        name=name,
        state=state and _STATES.get(state, state.upper()),
        physical_state=field("Physical state"),
        rate_gbps=None if rate is None else float(rate),
        link_layer=field("Link layer", _LINK_LAYER),
        chip=field("CA type"),
        firmware=field("Firmware version"),
        card=card if card and card.strip("0x") else None,
        vendor=MELLANOX if model else None,
        model=int(model) if model else None,
    )
