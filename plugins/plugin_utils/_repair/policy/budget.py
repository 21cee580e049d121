"""How many hosts we may have out. Repairs, links and upgrades all ask here."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ....module_utils._core.durations import HOUR
from ....module_utils._core.scheduling import PLANNED_REASONS, REASON_PREFIX, Cap, Holder, NodeState
from ....module_utils._core.wording import counted
from ..._ledger.records import Case, Entry, Kind, Mark, Purpose, Stage
from ..settings import Settings
from . import rules
from .draft import Draft

NEXT_PLACE = "an upgrade to make room"
"""The `waiting_for` of a repair that has the next place."""
_PLANNED = (Purpose.UPGRADE, Purpose.VERIFICATION)


@dataclass(frozen=True)
class Usage:
    most_out: int
    most_per_hour: int
    repairs: int
    """Hosts that are out for anything but an upgrade or a hold."""
    upgrades: int
    """With the hosts that are out to verify a suspicion."""
    last_hour: int
    """Removals for repair, also of hosts that are back."""

    @property
    def out(self) -> int:
        return self.repairs + self.upgrades

    def plus(self, repairs: int) -> Usage:
        return replace(self, repairs=self.repairs + repairs, last_hour=self.last_hour + repairs)

    def fits(self, repairs: int) -> bool:
        return self.excess(repairs) is None and rules.fits_the_total(self.out, repairs, self.most_out)

    def excess(self, repairs: int) -> str | None:
        """Why so many more would be too many even without the upgrades."""
        if not rules.fits_the_total(self.repairs, repairs, self.most_out):
            return f"{counted(self.repairs + repairs, 'host')} out, and heal_max_out allows {self.most_out}"
        if not rules.fits_the_hour(self.last_hour, repairs, self.most_per_hour):
            removals = counted(self.last_hour + repairs, "removal")
            return f"{removals} in an hour, and heal_max_per_hour allows {self.most_per_hour}"
        return None


def most_out(settings: Settings, fleet_size: int) -> int:
    if settings.max_out.endswith("%"):
        return max(1, math.floor(float(settings.max_out[:-1]) * fleet_size / 100))
    return int(settings.max_out)


def usage(draft: Draft) -> Usage:
    out = _out(draft)
    upgrades = sum(purpose in _PLANNED for purpose in out.values())
    limit = most_out(draft.settings, draft.fleet_size)
    return Usage(limit, draft.settings.max_per_hour, len(out) - upgrades, upgrades, _last_hour(draft))


def room_for_upgrades(draft: Draft) -> int:
    """How many more hosts an upgrade may take out now. Repairs that wait for a place come first."""
    if rules.is_paused(draft.controls) or rules.is_tripped(draft.controls):
        return 0
    used = usage(draft)
    waiting = sum(case.stage is Stage.NOTED and case.waiting_for == NEXT_PLACE for case in draft.cases.values())
    return max(0, used.most_out - used.out - waiting)


def trip(draft: Draft, why: str) -> None:
    if draft.controls.breaker is None:
        draft.controls = replace(draft.controls, breaker=Mark(draft.now, "gpufleet", why))
        text = f"The breaker has tripped: {why}. No host is taken out or fixed until control.yml resets it."
        draft.note(None, Entry.DECISION, "breaker", text, is_news=True)


def scheduler_cap(draft: Draft) -> Cap:
    """The budgets as the scheduler counts them, which also sees the drains that are outside them, such as holds."""
    counted_names = _out(draft)
    outside = sum(node.holder is Holder.US and name not in counted_names for name, node in draft.nodes.items())
    return Cap(most_out(draft.settings, draft.fleet_size) + outside, draft.settings.max_per_hour)


def cap_for(draft: Draft, case: Case, cap: Cap) -> Cap | None:
    if case.is_seen_out or draft.subjects[case.serial].hold:
        return None
    return replace(cap, per_hour=None) if case.purpose in _PLANNED else cap


def _out(draft: Draft) -> dict[str, Purpose]:
    out = dict.fromkeys(_strays(draft), Purpose.REPAIR)
    for case in draft.cases.values():
        subject = draft.subjects[case.serial]
        is_a_persons = subject.has_persons_drain or draft.nodes.get(subject.name, NodeState()).holder is Holder.PERSON
        is_exempt = is_a_persons or subject.hold or case.purpose is Purpose.HOLD or subject.kind is Kind.CABLE
        if case.removed_at is not None and not is_exempt:
            out[subject.name] = case.purpose
    return out


def _strays(draft: Draft) -> dict[str, NodeState]:
    """Drains of ours that no pass has adopted yet, as on hosts outside `--limit`."""
    ours = {name: node for name, node in draft.nodes.items() if node.holder is Holder.US}
    present: set[str] = set()
    gone: set[str] = set()
    for subject in draft.subjects.values() if ours else ():
        (present if subject.left_at is None else gone).add(subject.name)
        case = draft.cases.get(subject.serial)
        if subject.hold or (case and case.removed_at is not None):
            ours.pop(subject.name, None)
    return {name: node for name, node in ours.items() if name in present or name not in gone}


def _last_hour(draft: Draft) -> int:
    since = draft.now - HOUR
    # A set, since a server that is swapped passes its removal on to the next one.
    removals = {
        (name, node.since)
        for name, node in _strays(draft).items()
        if (node.since or 0) > since and not node.reason.removeprefix(REASON_PREFIX).startswith(PLANNED_REASONS)
    }
    for serial, subject in draft.subjects.items():
        for case in (*draft.past(serial), *filter(None, [draft.cases.get(serial)])):
            is_recent = case.removed_at is not None and case.removed_at > since
            if is_recent and case.purpose is Purpose.REPAIR and subject.kind is Kind.SERVER:
                removals.add((subject.name, case.removed_at))
    return len(removals)
