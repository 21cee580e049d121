"""Turn a sweep's report into what the policy takes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from ...module_utils._core.findings import Action, Finding, Verdict
from ...module_utils._core.identifiers import unless_placeholder
from ...module_utils._node.repair.details import details_of
from .._repair.observations import OTHER_SERIAL, Sighting
from .._report.document import LONGEST_NAME
from .._report.fabric_state import FabricState
from .._report.gathered import Gathered
from .._report.hosts import SWEEP, Host
from .._report.text import printable

_SILENT = ("unreachable", "no answer")


def sighting_of(
    host: Host, gathered: Gathered, serial: str | None, started_at: float, switches: Collection[str] = ()
) -> Sighting:
    """`serial` is the one that `serial_of` has chosen, and `started_at` is when the sweep began."""
    is_current = gathered.problem is None and gathered.seen_at is not None
    sighting = Sighting(
        name=host.name,
        serial=serial,
        seen_at=gathered.seen_at if is_current and gathered.seen_at else started_at,
        findings=tuple(host.findings),
        is_reachable=gathered.problem is None or gathered.problem[0] not in _SILENT,
        boot_id=printable(gathered.boot_id, LONGEST_NAME) if isinstance(gathered.boot_id, str) else None,
        has_bmc=host.bmc is not None,
        power=_power(host),
        rack=host.rack,
        unit=host.unit,
        switches=tuple(sorted(switches)),
        details={**({"Service tag": serial} if serial else {}), **details_of(host.document.facts)},
        parts={**_of_the_bmc(gathered.bmc_parts), **host.document.parts},
    )
    if doubt := _other_serial(host, serial):
        # Its name may lead to one machine in the scheduler, to another over SSH and to a third at the BMC.
        return replace(sighting, findings=(doubt,), has_bmc=False, power=None, switches=(), details={}, parts={})
    return sighting


def serial_of(host: Host, in_inventory: str | None, is_in_ledger: bool) -> str | None:
    """None leaves a host the serial that the ledger knows it by."""
    said = _serials_said(host)
    return in_inventory or said.get("The host") or (None if is_in_ledger else said.get("Its BMC"))


def switches_by_host(fabric: FabricState | None) -> dict[str, set[str]]:
    """The switches at the far end of each host's faulty links."""
    switches: dict[str, set[str]] = {}
    if fabric is None or fabric.fabric is None:
        return switches
    nodes = fabric.fabric.nodes
    for found in fabric.section.findings:
        if found.finding.verdict is not Verdict.FAULTY:
            continue
        ends = [nodes[end.guid] for cable in found.cables for end in cable if end.guid in nodes]
        names = {node.name or node.guid for node in ends if node.is_switch}
        # A switch that is down is not in the graph.
        names.update(guid for guid in found.switches if guid not in nodes)
        for name in found.hosts:
            switches.setdefault(name, set()).update(names)
    return switches


def _serials_said(host: Host) -> dict[str, str]:
    # A host that has said nothing has its BMC's facts.
    own = host.last_heard.facts.get("serial") if host.last_heard.checked_at is not None else None
    said = {"The host": own, "Its BMC": host.bmc.facts.get("serial") if host.bmc else None}
    return {who: serial for who, text in said.items() if (serial := unless_placeholder(text))}


def _other_serial(host: Host, expected: str | None) -> Finding | None:
    for who, serial in _serials_said(host).items():
        if expected and serial.casefold() != expected.strip().casefold():
            message = (
                f"{who} has the serial {serial}, not {expected}, so it is neither judged nor fixed. If the server was "
                "replaced, correct node_serial. Otherwise check ansible_host and bmc_address."
            )
            return Finding(SWEEP, OTHER_SERIAL, "node", Verdict.UNKNOWN, Action.NONE, message)
    return None


def _power(host: Host) -> str | None:
    state = host.bmc.facts.get("power") if host.bmc else None
    return {"on": "on", "powering_on": "on", "powering_off": "on", "off": "off"}.get(state or "")


def _of_the_bmc(parts: Mapping[str, str]) -> dict[str, str]:
    return {printable(slot, LONGEST_NAME): printable(serial, LONGEST_NAME) for slot, serial in parts.items()}
