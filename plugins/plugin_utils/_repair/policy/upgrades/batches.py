"""Choose the hosts that an upgrade takes out next: a canary of each kind, and then a rack at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from .....module_utils._core.findings import Verdict
from .....module_utils._core.names import natural_key
from .....module_utils._core.scheduling import Holder
from ...._ledger.records import Case, Kind, Purpose, Stage, Subject
from .. import budget
from ..draft import Draft


@dataclass(frozen=True)
class Candidate:
    name: str
    target: str
    """Such as `driver 580.105.08`."""
    profile: str | None = None
    rack: str | None = None
    is_named_canary: bool = False

    @property
    def kind(self) -> tuple[str, str | None]:
        """A canary speaks only for the same version on the same model."""
        return self.target, self.profile


Proven = Collection[tuple[str, "str | None"]]


def servers(draft: Draft) -> dict[str, Subject]:
    return {each.name: each for each in draft.subjects.values() if each.kind is Kind.SERVER and each.left_at is None}


def obstacle(draft: Draft, subject: Subject) -> str | None:
    """Why an upgrade must keep its hands off this host now, in words that follow `It is`."""
    node, case = draft.nodes.get(subject.name), draft.cases.get(subject.serial)
    if subject.hold:
        return "held"
    if node is None:
        return "not known to the scheduler"
    if node.holder is Holder.PERSON:
        return "drained by a person"
    if case and case.purpose is Purpose.UPGRADE:
        return None
    if node.holder is Holder.US or (case and not _is_only_degraded(case)):
        return "under repair"
    return "down in the scheduler" if node.holder is Holder.SCHEDULER else None


def free(draft: Draft, waiting: Sequence[Candidate]) -> list[Candidate]:
    subjects = servers(draft)
    return [each for each in waiting if each.name in subjects and obstacle(draft, subjects[each.name]) is None]


def next_batch(draft: Draft, waiting: Sequence[Candidate], proven: Proven, most: int) -> list[Candidate]:
    """Empty if there is no room, or no host that may be taken."""
    return next(_batches(draft, waiting, proven, min(most, budget.room_for_upgrades(draft))), [])


def all_batches(draft: Draft, waiting: Sequence[Candidate], size: int, tried: Proven = ()) -> list[list[Candidate]]:
    """If every batch passes, and nothing else changes."""
    return list(_batches(draft, waiting, tried, size))


def with_a_canary_first(ready: Mapping[str, Candidate], proven: Proven) -> list[str]:
    """Of hosts that an earlier run has drained, perhaps for another version."""
    untried = [name for name, each in ready.items() if each.kind not in proven]
    return untried[:1] or list(ready)


def _batches(draft: Draft, waiting: Sequence[Candidate], proven: Proven, size: int) -> Iterator[list[Candidate]]:
    if size < 1:
        return
    hosts = sorted(free(draft, waiting), key=_place)
    untried = (each for each in hosts if each.kind not in proven)
    canaries: dict[tuple[str, str | None], Candidate] = {}
    # An idle one gives its answer soonest.
    for candidate in sorted(untried, key=lambda each: (not each.is_named_canary, _has_jobs(draft, each))):
        canaries.setdefault(candidate.kind, candidate)
    yield from ([canary] for canary in canaries.values())
    rest = (each for each in hosts if each is not canaries.get(each.kind))
    for _, in_rack in groupby(rest, key=lambda each: each.rack):
        rack = list(in_rack)
        yield from (rack[start : start + size] for start in range(0, len(rack), size))


def _is_only_degraded(case: Case) -> bool:
    return case.stage is Stage.NOTED and bool(case.faults) and case.faults[0].verdict is Verdict.DEGRADED


def _has_jobs(draft: Draft, candidate: Candidate) -> bool:
    return bool(draft.nodes[candidate.name].jobs)


def _place(candidate: Candidate) -> tuple[object, ...]:
    return candidate.rack is None, natural_key(candidate.rack or ""), natural_key(candidate.name)
