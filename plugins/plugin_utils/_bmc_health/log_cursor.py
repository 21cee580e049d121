"""Tell the new entries of a log from the old. Ids are used again and clocks lie, so neither decides alone."""

from __future__ import annotations

from ...module_utils._bmc.health.readings import Entry, Log, Readings, parse_time
from .event_kinds import is_fatal, is_worth_keeping
from .history import Event, History

_CURSOR_LENGTH = 5
_MOST_EVENTS = 50
# A clock that says less has not been set since the BMC lost power.
_YEAR_2020 = 1577836800


def follow_log(history: History, readings: Readings, now: float, window_seconds: float) -> None:
    """Keep the new bad entries as events, so that they outlast the move of the cursor."""
    log = readings.log
    if "log" not in readings.unread:
        if history.cursor is None:
            new = _recent_and_fatal(readings, window_seconds)
        elif (count := _count_new(log, history.cursor)) is not None:
            new = log.entries[:count]
        else:
            new = log.entries
            if log.has_older:
                history.overrun_at = now
            elif history.cursor:
                history.cleared_at = now
        for entry in reversed(new):
            _take_in(history, entry, now)
        # A BMC that is starting shows an empty log for a while, and then the old one again.
        history.cursor = log.entries[:_CURSOR_LENGTH] or history.cursor or []
    expire(history, now, window_seconds)


def needs_more(history: History, log: Log) -> bool:
    """Whether new entries may lie beyond those that were read."""
    return log.has_older and history.cursor is not None and _count_new(log, history.cursor) is None


def expire(history: History, now: float, window_seconds: float) -> None:
    def lasts(since: float | None) -> bool:
        return since is not None and now - since < window_seconds

    def rank(event: Event) -> bool:
        return is_fatal(event.entry) and not event.is_over

    counting = [event for event in history.events if rank(event) or lasts(event.seen_at)]
    # In a storm, the lesser ones give way.
    kept = sorted(counting, key=rank)[-_MOST_EVENTS:]
    history.events = [event for event in counting if event in kept]
    history.cleared_at = history.cleared_at if lasts(history.cleared_at) else None
    history.overrun_at = history.overrun_at if lasts(history.overrun_at) else None


def _count_new(log: Log, cursor: list[Entry]) -> int | None:
    """None if the cursor's entries are not among these."""
    if not log.entries:
        return 0
    marks = {(entry.id, entry.time, entry.message) for entry in cursor}
    for place, entry in enumerate(log.entries):
        if (entry.id, entry.time, entry.message) in marks:
            return place
    # Another time zone rewrites every time, and new firmware may reword every message.
    for place in range(len(log.entries) - len(cursor) + 1 if cursor else 0):
        pairs = list(zip(log.entries[place:], cursor))
        if all(entry.id == mark.id for entry, mark in pairs) and (_only_reworded(pairs) or _only_shifted(pairs)):
            return place
    return None


def _only_reworded(pairs: list[tuple[Entry, Entry]]) -> bool:
    times = [(parse_time(entry.time) or 0, parse_time(mark.time) or 0) for entry, mark in pairs]
    return all(new == old >= _YEAR_2020 for new, old in times)


def _only_shifted(pairs: list[tuple[Entry, Entry]]) -> bool:
    """The same faults after a clear would not come at the same intervals."""
    shifts = {(parse_time(entry.time) or 0) - (parse_time(mark.time) or 0) for entry, mark in pairs}
    return len(pairs) > 1 and len(shifts) == 1 and all(entry.message == mark.message for entry, mark in pairs)


def _recent_and_fatal(readings: Readings, window_seconds: float) -> list[Entry]:
    """At first sight all entries are old, but for a fatal error that may be why someone is looking."""
    clock = readings.clock or 0
    if clock < _YEAR_2020:
        return []
    recent = [entry for entry in readings.log.entries if 0 <= clock - (parse_time(entry.time) or 0) < window_seconds]
    fatal = {entry.message for entry in recent if is_fatal(entry)}
    return [entry for entry in recent if entry.message in fatal]


def _take_in(history: History, entry: Entry, now: float) -> None:
    if not entry.is_asserted:
        for event in history.events:
            event.is_over = event.is_over or _ends(entry, event.entry)
    elif is_worth_keeping(entry):
        earlier = sum(event.count for event in history.events if event.entry.message == entry.message)
        others = [event for event in history.events if event.entry.message != entry.message]
        history.events = [*others, Event(entry, now, earlier + 1)]


def _ends(deassertion: Entry, entry: Entry) -> bool:
    """One sensor serves all DIMMs, so the sensor alone does not end a fatal error."""
    sensor = (entry.sensor_type, entry.sensor_number)
    is_same_sensor = None not in sensor and sensor == (deassertion.sensor_type, deassertion.sensor_number)
    return deassertion.message == entry.message or (is_same_sensor and not is_fatal(entry))
