"""UFM Telemetry: every port's counters as CSV, over plain HTTP on a port of its own and without a password."""

import csv
import io
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import sensors
from .state import State

_PATHS = ("/csv/metrics", "/labels/csv/metrics", "/csv/xcset/low_freq_debug")
# By column, the counter as the diagnostic tools call it.
_COUNTERS = {
    "PortXmitDataExtended": "PortXmitData",
    "PortRcvDataExtended": "PortRcvData",
    "PortXmitPktsExtended": "PortXmitPkts",
    "PortRcvPktsExtended": "PortRcvPkts",
    "Symbol_Errors": "SymbolErrorCounter",
    "Link_Down_IB": "LinkDownedCounter",
    **{
        name: name
        for name in (
            "SymbolErrorCounter",
            "LinkErrorRecoveryCounter",
            "LinkDownedCounter",
            "PortRcvErrors",
            "PortRcvRemotePhysicalErrors",
            "PortRcvSwitchRelayErrors",
            "PortXmitDiscards",
            "LocalLinkIntegrityErrors",
            "ExcessiveBufferOverrunErrors",
            "PortXmitWait",
        )
    },
}
_SYMBOL_BER = {"N/A": "1.5e-254", "Warning": "7e-15", "Critical": "3e-12"}


def page(state: State) -> str:
    state.poll()
    traffic = state.traffic()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        [
            "timestamp",
            "Node_GUID",
            "Port_GUID",
            "Port_Number",
            "node_description",
            *_COUNTERS,
            "Symbol_BER",
            "Module_Temperature",
        ]
    )
    microseconds = time.time_ns() // 1000
    for port in state.picture.ports.values():
        if port.peer:
            guid, values = f"0x{port.id.guid}", state.counters.get(port.id, {}) | traffic.get(port.id, {})
            counters = [values.get(name, 0) for name in _COUNTERS.values()]
            readings = [_SYMBOL_BER[sensors.ber_severity(state, port)], sensors.transceiver_temperature(state, port)]
            writer.writerow([microseconds, guid, guid, port.id.number, port.node_description, *counters, *readings])
    return text.getvalue()


class TelemetryServer(ThreadingHTTPServer):
    def __init__(self, address: str, read_page: Callable[[], str]) -> None:
        super().__init__((address, 0), _Handler)
        self.read_page = read_page


class _Handler(BaseHTTPRequestHandler):
    server: TelemetryServer

    def do_GET(self) -> None:
        if self.path not in _PATHS:
            self.send_error(404)
            return
        body = self.server.read_page().encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/csv")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""
