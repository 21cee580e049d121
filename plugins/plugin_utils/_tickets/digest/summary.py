"""One digest: the news since the last one, with hosts that share a line folded into ranges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ..._ledger.records import Controls, Event
from ..._report.text import utc
from ..markup.document import clean

_MOST_LINES = 40
_LONGEST_LINE = 400
_WIDTH_OF_NAMES = 100
_WIDTH_IN_HEADLINE = 50
_MOST_TEXTS_OF_A_KIND = 8
_MOST_TICKETS = 10


@dataclass(frozen=True)
class Digest:
    headline: str
    lines: list[str]
    tickets: dict[str, str]
    """Addresses by reference."""
    is_breaker_tripped: bool
    last_event: int

    @property
    def text(self) -> str:
        tickets = [f"{reference}: {url}" for reference, url in self.tickets.items()]
        return "\n\n".join("\n".join(part) for part in ([self.headline], self.lines, tickets) if part)


def summarize(title: str, news: Sequence[Event], controls: Controls) -> Digest:
    names = host_ranges((event.name for event in news if event.name), _WIDTH_IN_HEADLINE)
    headline = "THE BREAKER IS TRIPPED" if controls.breaker else f"news of {names or 'the fleet'}"
    tripped_at = controls.breaker and controls.breaker.at
    others = [event for event in news if (event.what, event.at) != ("breaker", tripped_at)]
    lines = [*_standing(controls), *_folded(others)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"And {counted(len(lines) - _MOST_LINES, 'more line')}. status.yml has the history."]
    linked = [event.data for event in news if event.what == "ticket" and event.data.get("url")]
    tickets = {clean(data["reference"], 100): clean(data["url"], 200) for data in linked}
    return Digest(
        clean(f"{title}: {headline}", 150),
        [clean(line, _LONGEST_LINE) for line in lines],
        dict(list(tickets.items())[:_MOST_TICKETS]),
        controls.breaker is not None,
        news[-1].number or 0,
    )


def _standing(controls: Controls) -> list[str]:
    lines = []
    if breaker := controls.breaker:
        lines.append(f"The breaker tripped at {utc(breaker.at)}: {breaker.reason.rstrip('.')}.")
        lines.append("No more hosts are taken out or fixed until a person runs control.yml with control_reset_breaker.")
    if pause := controls.pause:
        lines.append(f"Repair has been paused since {utc(pause.at)}, by {pause.by}: {pause.reason.rstrip('.')}.")
    return lines


def _folded(news: Sequence[Event]) -> list[str]:
    """News of the whole fleet is first. The rest keeps its order, so that a host's lines tell its story."""
    texts: dict[str, set[str]] = {}
    for event in news:
        texts.setdefault(event.what, set()).add(event.text)
    groups: dict[tuple[str, str], list[Event]] = {}
    for event in sorted(news, key=lambda event: event.name is not None):
        is_one_of_many = event.name is not None and len(texts[event.what]) > _MOST_TEXTS_OF_A_KIND
        groups.setdefault((event.what, "" if is_one_of_many else event.text), []).append(event)
    return [_line(events) for events in groups.values()]


def _line(events: list[Event]) -> str:
    first = events[0]
    names = {event.name for event in events if event.name}
    if not names:
        return first.text
    who = host_ranges(names, _WIDTH_OF_NAMES)
    if all(event.text == first.text for event in events):
        return f"{who}: {first.text}"
    return f"{who}: {len(events)} entries of the kind '{first.what}', such as for {first.name}: {first.text}"
