"""Read the current faults, and the newest entries of the hardware log."""

from __future__ import annotations

import re
from functools import cached_property

from ..._core.errors import FleetError
from ..documents import Json, dig, last_segment, link, text
from ..errors import RefusedError
from ..server import Server
from .readings import Entry, Log, fitted, number, parse_time

# Of Lenovo, HPE, Supermicro, Dell, AMI and OpenBMC. Dell's Lclog holds 500,000 entries, and gains one at each login.
_HARDWARE_LOGS = ("platformlog", "iml", "log1", "sel", "eventlog")
_FAULT_LISTS = ("faultlist", "activelog")
_MOST_PAGES = 40
_MOST_FETCHED_SINGLY = 50
_LONGEST_MESSAGE = 400
# AMI's message is a dump of the record, in which this field says what happened.
_EVENT_IN_A_DUMP = re.compile(r"^Event_Data_1 : .*\bEvent_Type : ([^,]+)")


class Logs:
    def __init__(self, server: Server) -> None:
        self._server = server

    def faults(self) -> list[Entry]:
        server = self._server
        conditions = [each for system in server.own_systems for each in fitted(dig(system, "Status", "Conditions"))]
        entries = link(self._service(_FAULT_LISTS), "Entries")
        return list(map(_entry, [*conditions, *(server.client.members(entries, expand=False) if entries else [])]))

    def newest(self, count: int) -> Log:
        service = self._service(_HARDWARE_LOGS)
        uri = link(service, "Entries")
        if not uri:
            raise FleetError("The BMC has no hardware log under a name that is known. Skip the check bmc_events.")
        first = self._server.client.get(uri)
        total = int(number(first, "Members@odata.count") or 0)
        if _is_newest_first(_members(first)):
            members, has_more = self._pages_from(first, enough=count)
        else:
            members, has_more = self._last_pages(uri, first, total - count)[::-1], False
        if members and "Id" not in members[0]:
            count = min(count, _MOST_FETCHED_SINGLY)
        entries = [_entry(each if "Id" in each else self._server.follow(each)) for each in members[:count]]
        room = number(service, "MaxNumberOfRecords")
        return Log(
            entries,
            has_older=has_more or max(total, len(members)) > len(entries),
            is_full=bool(room and total >= room and service.get("OverWritePolicy") == "NeverOverWrites"),
        )

    @cached_property
    def _services(self) -> dict[str, Json]:
        """Links by name. Supermicro has two called Log1, and the system's is the one about hardware."""
        uris = (link(owner, "LogServices") for owner in (self._server.manager, self._server.system))
        services = [service for uri in uris if uri for service in self._server.client.member_links(uri)]
        return {last_segment(service["@odata.id"]).lower(): service for service in services}

    def _service(self, names: tuple[str, ...]) -> Json:
        return next((self._server.follow(self._services[name]) for name in names if name in self._services), {})

    def _last_pages(self, uri: str, first: Json, skipped: int) -> list[Json]:
        start = first
        if first.get("Members@odata.nextLink") and skipped > 0:
            try:
                start = self._server.client.get(f"{uri}?$skip={skipped}")
            except RefusedError:
                start = first
        members, has_more = self._pages_from(start if _members(start) else first, enough=None)
        if has_more:
            raise FleetError(f"The log's end is more than {_MOST_PAGES} pages away. Save the log and clear it.")
        return members

    def _pages_from(self, page: Json, enough: int | None) -> tuple[list[Json], bool]:
        """Their members, and whether more follow."""
        members: dict[str | None, Json] = {}
        for _ in range(_MOST_PAGES):
            known = len(members)
            members.update((link(member) or text(member, "Id"), member) for member in _members(page))
            following = text(page, "Members@odata.nextLink") if len(members) > known else None
            if not following or (enough is not None and len(members) >= enough):
                break
            page = self._server.client.get(following)
        return list(members.values()), bool(following)


def _members(page: Json) -> list[Json]:
    if not isinstance(page.get("Members"), list) and number(page, "Members@odata.count") != 0:
        raise FleetError("The BMC's log has no list of entries. Run again, or restart the BMC.")
    return fitted(page.get("Members"))


def _is_newest_first(members: list[Json]) -> bool:
    """Most neighbours decide, since ids wrap around and clocks jump."""
    ids = [text(member, "Id") or last_segment(link(member) or "") for member in members]
    if all(id_.isdecimal() for id_ in ids):
        order = [float(id_) for id_ in ids]
    else:
        order = [parse_time(text(member, "Created")) or 0 for member in members]
    pairs = list(zip(order, order[1:]))
    return sum(earlier > later for earlier, later in pairs) > sum(earlier < later for earlier, later in pairs)


def _entry(document: Json) -> Entry:
    message, sensor = text(document, "Message") or text(document, "MessageId") or "", number(document, "SensorNumber")
    if dump := _EVENT_IN_A_DUMP.match(message):
        message = f"{text(document, 'SensorType')} {sensor}: {dump[1]}"
    return Entry(
        id=text(document, "Id") or "",
        time=text(document, "Created") or text(document, "Timestamp"),
        severity=(text(document, "Severity") or "").lower() or None,
        message=message[:_LONGEST_MESSAGE],
        sensor_type=text(document, "SensorType"),
        sensor_number=None if sensor is None else int(sensor),
        is_asserted=text(document, "EntryCode") != "Deassert",
    )
