"""What the `ufm_*_info` modules return. The filters are applied here, because UFM's differ between versions."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ..._core.errors import FleetError
from ..model import ACTIVE, INACTIVE, ISOLATED, End
from .client import NoDataError, UfmClient
from .notices import alarm_from, event_from, time_from
from .ports import Isolation, PortNames, guid_from, isolated_ports
from .resources import DISABLED, DOWN, Port, System, port_from, system_from
from .selection import Systems, bounded, is_severe, severity_rank

Resource = TypeVar("Resource")
Options = Mapping[str, Any]

PORT_STATES = [ACTIVE, INACTIVE, ISOLATED, DOWN, DISABLED]
_NAME_IN_PATH = re.compile(r"(?:Switch|Computer|Gateway|Router): (.+?)(?= / |\]|$)")
_GUID_IN_OBJECT = re.compile(r"[0-9a-f]{16}", re.IGNORECASE)


def read_systems(client: UfmClient) -> list[System]:
    return _read_all(client, "systems", system_from)


def list_systems(client: UfmClient, options: Options) -> dict[str, Any]:
    wanted, names = Systems(options["systems"]), PortNames()
    entries = [
        {**system._asdict(), "ports": [names.name(end) for end in sorted(system.ports)]}
        for system in read_systems(client)
        if wanted.include(system.name, system.guid) and options["type"] in (None, system.type)
    ]
    chosen = [entry for entry in entries if is_severe(entry, options["min_severity"])]
    chosen.sort(key=lambda entry: (-severity_rank(entry), entry["name"], entry["guid"]))
    return bounded("systems", chosen, options["limit"], "worst")


def list_ports(client: UfmClient, options: Options) -> dict[str, Any]:
    wanted, names = Systems(options["systems"]), PortNames()
    named = None if options["ports"] is None else {names.end(name) for name in options["ports"]}
    ports = _read_all(client, "ports", port_from)
    isolations = isolated_ports(client, names)
    entries = (
        _port_entry(port, isolations.get(port.end), names)
        for port in ports
        if wanted.include(port.system_name, port.system_guid, port.end.guid) and (named is None or port.end in named)
    )
    states = PORT_STATES if options["states"] is None else options["states"]
    chosen = [entry for entry in entries if entry["state"] in states and is_severe(entry, options["min_severity"])]
    chosen.sort(key=lambda entry: (-severity_rank(entry), entry["system"] or "", entry["guid"], entry["number"]))
    absent: set[End] = (named or set()) - {port.end for port in ports}
    return {**bounded("ports", chosen, options["limit"], "worst"), "not_listed": sorted(map(names.name, absent))}


def list_events(client: UfmClient, options: Options) -> dict[str, Any]:
    events = _notices(client, "/app/events", event_from, options)
    # UFM's clock goes back in autumn, and its numbers do not.
    events.sort(key=lambda event: (event["id"] or 0, event["time"] or ""), reverse=True)
    return bounded("events", events, options["limit"], "newest")


def list_alarms(client: UfmClient, options: Options) -> dict[str, Any]:
    alarms = _notices(client, "/app/alarms", alarm_from, options)
    # An alarm that is raised again keeps its number.
    alarms.sort(key=lambda alarm: (alarm["time"] or "", alarm["id"] or 0), reverse=True)
    return bounded("alarms", alarms, options["limit"], "newest")


def _read_all(client: UfmClient, what: str, parse: Callable[[Mapping[str, Any]], Resource | None]) -> list[Resource]:
    """UFM's own host is always there, so an empty list is not the truth."""
    records = client.read_records(f"/resources/{what}")
    resources = [resource for resource in map(parse, records) if resource]
    if not records:
        raise NoDataError(f"UFM lists no {what}. It may be starting, or its own link may be down.")
    if len(resources) < len(records):
        raise NoDataError(f"{len(records) - len(resources):,} of UFM's {what} have no GUID. Check that url is UFM's.")
    return resources


def _port_entry(port: Port, isolation: Isolation | None, names: PortNames) -> dict[str, Any]:
    has_link = port.physical_state not in (DOWN, DISABLED)
    state = (ACTIVE if port.logical_state == ACTIVE else INACTIVE) if has_link else port.physical_state
    is_isolated = isolation is not None and (isolation.was_ordered or state != ACTIVE)
    return {
        "name": names.name(port.end),
        "guid": port.end.guid,
        "number": port.end.port,
        "label": port.label,
        "description": port.description,
        "system": port.system_name,
        "system_guid": port.system_guid,
        "state": ISOLATED if is_isolated else state,
        "isolated_for": list(isolation.conditions) if isolation else [],
        "severity": port.severity,
        "lid": port.lid,
        "width": (port.width or None) if has_link else None,
        "speed": (port.speed or None) if has_link else None,
        "peer": names.name(port.peer) if port.peer else None,
        "peer_system": port.peer_system_name,
        "peer_label": port.peer_label,
    }


def _notices(
    client: UfmClient, path: str, parse: Callable[[Mapping[str, Any]], dict[str, Any]], options: Options
) -> list[dict[str, Any]]:
    since = time_from(options["since"]) if options["since"] else ""
    if since is None:
        raise FleetError("since must be a time by UFM's clock, without a zone, such as 2026-03-01 14:30:00.")
    wanted = Systems(options["systems"])
    # A port's notice has the port's GUID, and the name that its system had then.
    known = read_systems(client) if options["systems"] else []
    chosen = [system for system in known if wanted.include(system.name, system.guid)]
    guids = {guid for system in chosen for guid in (system.guid, *(end.guid for end in system.ports))}

    def is_about_wanted(notice: Mapping[str, Any]) -> bool:
        about = [guid_from(digits) for digits in _GUID_IN_OBJECT.findall(notice["object"] or "")]
        names = _NAME_IN_PATH.findall(notice["path"] or "") or [None]
        return not guids.isdisjoint(about) or any(wanted.include(name, *about) for name in names)

    return [
        notice
        for notice in map(parse, client.read_records(path))
        if is_severe(notice, options["min_severity"]) and (notice["time"] or since) >= since
        if (options["codes"] is None or notice["code"] in options["codes"]) and is_about_wanted(notice)
    ]
