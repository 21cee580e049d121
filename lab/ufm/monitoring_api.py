"""The monitoring session that UFM keeps for itself, in the shape in which NVIDIA's PDR plugin reads it."""

import time

from .routes import Call, route
from .state import State

# By attribute, the counter as the diagnostic tools call it. `MB` is a misnomer: the unit is 4 bytes.
_ATTRIBUTES = {
    "Infiniband_MBOut": "PortXmitData",
    "Infiniband_MBIn": "PortRcvData",
    "Infiniband_PckOut": "PortXmitPkts",
    "Infiniband_PckIn": "PortRcvPkts",
    "Infiniband_SymbolErrors": "SymbolErrorCounter",
    "Infiniband_LinkRecovers": "LinkErrorRecoveryCounter",
    "Infiniband_LinkDowned": "LinkDownedCounter",
    "Infiniband_RcvErrors": "PortRcvErrors",
    "Infiniband_RcvRemotePhysErrors": "PortRcvRemotePhysicalErrors",
    "Infiniband_RcvSwRelayErrors": "PortRcvSwitchRelayErrors",
    "Infiniband_XmtDiscards": "PortXmitDiscards",
    "Infiniband_LinkIntegrityErrors": "LocalLinkIntegrityErrors",
    "Infiniband_XmitWait": "PortXmitWait",
}


@route("GET", "/monitoring/session/0/data")
def _default_session(state: State, _: Call) -> object:
    state.poll()
    traffic = state.traffic()
    ports = {}
    for port in state.picture.ports.values():
        if port.peer:
            values = state.counters.get(port.id, {}) | traffic.get(port.id, {})
            ports[str(port.id)] = {"statistics": {key: values.get(name, 0) for key, name in _ATTRIBUTES.items()}}
    return {str(int(time.time())): {"Ports": ports}}
