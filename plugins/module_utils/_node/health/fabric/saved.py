"""The saved output that the checks of PCIe and of the adapters can judge."""

from __future__ import annotations

import re

from ...._core.errors import FleetError
from ...._core.fanout import Outcomes
from ...._core.saved_text import SavedText
from ..saved import Readings, SavedKind
from . import bus, cables, gpudirect, ibstat_text, lspci_text, pcie_devices, pcie_links, ports, sources, tools
from .paths import peer_bridges
from .tool_answers import Fields, cable_fields, parse_mlxlink

# Room for a prompt, a comment and a warning. Further down, it is a quotation in a file of another kind.
_OPENING_LINES = 6
_MLXLINK_START = re.compile(r'\{\s*"result"\s*:\s*\{\s*"output"\s*:\s*\{\s*"(?:Module|Operational) Info"')
_MLXLINK_END = re.compile(r'"status"\s*:\s*\{[^{}]*\}\s*\}')


def _lspci(saved: SavedText) -> Readings | None:
    if not lspci_text.HEADING.search(_opening(saved)):
        return None
    found = lspci_text.parse_lspci(saved.whole())
    redirecting = {bridge.address: found.redirecting[bridge.address] for bridge in peer_bridges(found.bus)}
    # Below -vv, lspci shows the bridges and not their settings.
    has_settings = any(device.link.width for device in found.bus.devices.values())
    return {bus.pci_bus: found.bus, **({bus.redirecting: redirecting} if has_settings else {})}


def _ibstat(saved: SavedText) -> Readings | None:
    if not ibstat_text.HEADING.search(_opening(saved)):
        return None
    return {sources.listing: ibstat_text.parse_ibstat(saved.whole())}


def _mlxlink(saved: SavedText) -> Readings | None:
    if not _MLXLINK_START.search(saved.head):
        return None
    text = saved.whole()
    starts = [match.start() for match in _MLXLINK_START.finditer(text)]
    answers: Outcomes[Fields] = Outcomes()
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], len(text)]), start=1):
        # The answer does not name its adapter.
        name, answer = f"port {number}" if len(starts) > 1 else "the port", text[start:stop]
        end = _MLXLINK_END.search(answer)
        try:
            answers.results[name] = parse_mlxlink(answer[: end.end()] if end else answer)
        except FleetError as error:
            answers.results[name], answers.failures[name] = cable_fields(answer), str(error)
    return {tools.cables: answers}


def _opening(saved: SavedText) -> str:
    return "\n".join([line for line in saved.head.splitlines() if line.strip()][:_OPENING_LINES])


SAVED_KINDS = (
    SavedKind("lspci -vvv", _lspci, (pcie_devices.DEVICES, pcie_links.LINKS, gpudirect.ACS)),
    SavedKind("ibstat", _ibstat, (ports.PORTS,)),
    SavedKind("mlxlink --json", _mlxlink, (cables.CABLES,)),
)
