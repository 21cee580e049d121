"""Read the counters of the compute adapters, and of no others."""

from __future__ import annotations

import errno
from dataclasses import dataclass, field

from ...adapters import DIRECTORY, NETWORK, Adapter
from ..node import Probe
from . import sources

_OF_THE_PORT = {
    "infiniband": (
        "counters/link_downed",
        "counters/symbol_error",
        "counters/port_rcv_errors",
        "counters/link_error_recovery",
        "counters/local_link_integrity_errors",
    ),
    "roce": ("hw_counters/rx_icrc_encapsulated", "hw_counters/local_ack_timeout_err"),
    "efa": ("hw_counters/rx_drops", "hw_counters/retrans_timeout_events"),
}
_OF_THE_INTERFACE = ("carrier_down_count", "statistics/rx_crc_errors")
_NOTE = "fabric_counters"
# Firmware restricts some ports, such as those to a B200's NVSwitches. Each read of one adds a line to the kernel log.
_SECONDS_TO_LEAVE_ALONE = 3600


@dataclass(frozen=True)
class Counters:
    values: dict[str, int] = field(default_factory=dict)
    """By the name of the file. Those that the adapter does not have are left out."""
    failure: str | None = None


def counters(probe: Probe) -> dict[str, Counters]:
    now = probe.memory.now
    earlier = probe.memory.notes.get(_NOTE, {})
    refused = {name: at for name, at in earlier.items() if 0 <= now - at < _SECONDS_TO_LEAVE_ALONE}
    readings = {}
    for adapter in sources.compute_of(probe).adapters:
        try:
            if adapter.name not in refused:
                readings[adapter.name] = _read(probe, adapter)
        except OSError as error:
            readings[adapter.name] = Counters(failure=error.strerror)
            if error.errno == errno.EINVAL:
                refused[adapter.name] = now
    probe.memory.note(_NOTE, refused)
    return readings | dict.fromkeys(refused, Counters(failure="its firmware refuses, and is asked only once an hour"))


def _read(probe: Probe, adapter: Adapter) -> Counters:
    paths = [f"{DIRECTORY}/{adapter.name}/ports/1/{file}" for file in _OF_THE_PORT.get(adapter.kind or "", ())]
    if adapter.kind == "roce" and (interface := probe.read(sources.roce_ports)[adapter.name].interface):
        paths += [f"{NETWORK}/{interface}/{file}" for file in _OF_THE_INTERFACE]
    values = {}
    for path in map(probe.system.path, paths):
        try:
            text = path.read_text(errors="replace").strip()
        except FileNotFoundError:
            continue
        if text.isdecimal():
            values[path.name] = int(text)
        elif not text.startswith("N/A"):
            return Counters(values, failure=f"{path.name} is not a number")
    return Counters(values)
