"""The events and alarms that come with a planted fault."""

from lab.errors import LabError
from lab.fabric import faults as fabric_faults

from .faults import OF_PORTS, OF_SWITCHES
from .journal import GRID, about_port, about_switch
from .picture import Port, System
from .state import State

HOT_SWITCH_CELSIUS = 92
HOT_TRANSCEIVER_CELSIUS = 78
BROKEN_MODULES = {"failed-fan": ("FAN", 2), "failed-supply": ("PS", 2)}
ALARM_CODES = {
    "hot-switch": 392,
    "failed-fan": 394,
    "failed-supply": 394,
    "hot-transceiver": 919,
    "high-ber": 917,
    "raised-ber": 918,
    "reported-port": 702,
}


def befall(state: State, fault: str, target: str | None) -> None:
    if fault in OF_SWITCHES and (switch := state.picture.systems.get(str(target))):
        _befall_switch(state, fault, switch)
    elif fault in OF_PORTS and (port := state.picture.port_named(target)):
        _befall_port(state, fault, port)
    elif fault in (*OF_SWITCHES, *OF_PORTS):
        raise LabError(f"UFM does not see {target}, so it cannot show {fault} there.")
    elif fault == "manager-failover":
        state.subnet.lab.start_manager()
        host = state.manager
        state.journal.record(510, GRID, f"SM Failover. New SM is running on {host.name}, GUID {host.guid}")


def _befall_switch(state: State, fault: str, switch: System) -> None:
    subject = about_switch(switch)
    if fault == "hot-switch":
        text = f"Module Temperature threshold was exceeded. Threshold is 60, received value is {HOT_SWITCH_CELSIUS}."
        state.journal.record(392, subject._replace(type="Module"), text)
    elif fault in BROKEN_MODULES:
        kind, index = BROKEN_MODULES[fault]
        state.journal.record(394, subject, f"Module {kind} {index} on {switch.name}({switch.ip}) status is fatal")
    elif fault == "switch-reboot":
        _reboot(state, switch)


def _befall_port(state: State, fault: str, port: Port) -> None:
    texts = {
        "hot-transceiver": f"Cable High Temperature Alarm reported, current temperature: {HOT_TRANSCEIVER_CELSIUS}C",
        "high-ber": f"Symbol BER Error on Port ({port.id})  exceeded critical threshold (1e-14)",
        "raised-ber": f"Symbol BER Warning  on Port ({port.id})  exceeded warning  threshold (5e-15)",
        "reported-port": f"Peer Port {port.description} is considered by SM as unhealthy due to FLAPPING.",
    }
    state.journal.record(ALARM_CODES[fault], about_port(port), texts[fault])


def _reboot(state: State, switch: System) -> None:
    """Its neighbours also drop what they had for it."""
    lab, lab_port = state.subnet.lab, state.subnet.lab_port
    fabric_faults.FAULTS["rebooted-switch"].plant(lab, lab_port(switch.ports[0].id).node)
    for port in switch.ports:
        if port.peer:
            lab.counters.add(lab_port(port.peer), PortXmitDiscards=4096)
    state.poll()
