"""The System Event Log, and the list of current faults."""

from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime

from .hardware_faults import Event
from .https import Json
from .resources import MANAGER, collection, link

LOG_SERVICES = f"{MANAGER}/LogServices"
_SEL_RECORDS = 1024
_FAULT_RECORDS = 500_000
_CLEARED = Event("SEL0004", "Event Logging Disabled", 114, "6f02ffff", "Log cleared.", "OK")


class EventLog:
    def __init__(self) -> None:
        self.changes = 0
        self._entries: deque[Json] = deque(maxlen=_SEL_RECORDS)
        self._last_id = 0
        self._current: dict[Event, str] = {}
        self.clear()

    def add(self, event: Event, created: str | None = None, asserted: bool = True) -> None:
        self.changes += 1
        self._last_id += 1
        # The newest comes first, and the oldest goes when the log is full.
        self._entries.appendleft(
            {
                **_entry(str(self._last_id), event, created or _now()),
                "EntryCode": "Assert" if asserted else "Deassert",
                "MessageId": event.event_data,
                **({} if asserted else {"Message": event.recovery, "Severity": "OK"}),
            }
        )

    def clear(self) -> None:
        """The ids start again."""
        self._entries.clear()
        self._last_id = 0
        self.add(_CLEARED)

    def follow(self, current: Iterable[Event]) -> None:
        """Log what has begun and what has ended since the last call."""
        before, self._current = self._current, {event: self._current.get(event) or _now() for event in current}
        for event in before:
            if event not in self._current and event.recovery:
                self.add(event, asserted=False)
        for event in self._current:
            if event not in before:
                self.add(event)

    def resources(self) -> dict[str, Json]:
        faults = [
            {**_entry(f"Fault_{number}", event, since), "MessageId": f"IDRAC.2.9.{event.code}"}
            for number, (event, since) in enumerate(self._current.items(), start=1)
        ]
        services = {"Sel": _service("Sel", _SEL_RECORDS), "FaultList": _service("FaultList", _FAULT_RECORDS)}
        return {
            MANAGER: {"LogServices": link(LOG_SERVICES)},
            **collection(LOG_SERVICES, services),
            **_entries("Sel", self._entries),
            **_entries("FaultList", faults),
        }


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _entry(id_: str, event: Event, created: str) -> Json:
    return {
        "Id": id_,
        "Created": created,
        "EntryType": "SEL",
        "Message": event.message,
        "SensorNumber": event.sensor_number,
        "SensorType": event.sensor_type,
        "Severity": event.severity,
    }


def _service(name: str, records: int) -> Json:
    entries = link(f"{LOG_SERVICES}/{name}/Entries")
    return {"Entries": entries, "MaxNumberOfRecords": records, "OverWritePolicy": "WrapsWhenFull"}


def _entries(service: str, entries: Iterable[Json]) -> dict[str, Json]:
    """Unlike other collections, a log holds its members in full."""
    uri = f"{LOG_SERVICES}/{service}/Entries"
    by_uri = {f"{uri}/{entry['Id']}": entry for entry in entries}
    members = [{**link(member), **entry} for member, entry in by_uri.items()]
    return {uri: {"Members": members, "Members@odata.count": len(members)}, **by_uri}
