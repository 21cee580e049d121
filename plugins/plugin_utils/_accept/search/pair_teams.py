"""Who meets whom in the next round of pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from .pair_evidence import PairEvidence
from .progress import Cohort, Side
from .samples import NODE, Grade
from .trials import Members

_ROUNDS_WITHOUT_PROOF = 3
_MOST_MEETINGS = 3
_MANY_PAIRS = 8


def next_pairs(cohort: Cohort, evidence: PairEvidence) -> list[Members]:
    is_anyone_proven = bool(evidence.last_good)
    most_rounds = 6 + len(cohort.racks).bit_length() if is_anyone_proven else _ROUNDS_WITHOUT_PROOF
    if len(cohort.rounds) >= most_rounds or NODE in evidence.blamed or _has_broken_down(cohort, evidence):
        return []
    return _Planner(cohort, evidence).pairs()


def _has_broken_down(cohort: Cohort, evidence: PairEvidence) -> bool:
    """Most hosts were in the last round, and every pair failed: the fabric has broken since the first."""
    last = len(cohort.rounds) - 1
    if last < 1 or len(cohort.rounds[last]) < max(_MANY_PAIRS, 2 * len(cohort.racks) // 5):
        return False
    trials = {
        id(each.trial)
        for each in evidence.samples
        if each.round == last and each.failed and each.parts[0][1] not in evidence.blamed
    }
    return len(trials) == len(cohort.rounds[last])


class _Planner:
    def __init__(self, cohort: Cohort, evidence: PairEvidence) -> None:
        self._cohort, self._evidence = cohort, evidence
        self._pairs: list[Members] = []
        self._taken = set(cohort.gone)
        self._free_witnesses: set[str] = set()
        self._met: dict[str, set[str]] = defaultdict(set)
        self._failed_with: dict[str, set[str]] = defaultdict(set)
        self._untried_sides: dict[str, set[Side]] = defaultdict(set)
        for part in evidence.history:
            if part not in evidence.convicted and part[1] not in evidence.blamed:
                self._untried_sides[part[0]] |= evidence.untried_sides(part)
        for sample in evidence.samples:
            for name in sample.trial.members:
                self._met[name].update(sample.trial.members)
            if sample.grade is not Grade.GOOD and sample.parts[0][1] not in evidence.blamed:
                for name in sample.trial.members:
                    self._failed_with[name].update(sample.trial.members)

    def pairs(self) -> list[Members]:
        suspects, witnesses = self._sort_out()
        self._free_witnesses = set(witnesses)
        self._repeat_puzzles()
        # A partner in the same rack keeps the links between switches out of it.
        for suspect in suspects:
            mates = [name for name in self._cohort.rackmates(suspect) if name not in self._failed_with[suspect]]
            self._give_a_witness(suspect, sorted(mates, key=partial(self._cohort.distance, suspect)))
        for suspect in suspects:
            self._give_a_witness(suspect, self._cohort.nearest_first(suspect))
        self._pair_off(suspects, may_meet_again=not witnesses)
        if not self._pairs:
            self._leave_out_the_hub(witnesses)
        return self._pairs

    def _sort_out(self) -> tuple[list[str], list[str]]:
        """The suspects, with those likeliest to be sound first, and the hosts that are proven throughout."""
        evidence = self._evidence
        failures: dict[str, int] = {}
        unfit = {host for host, _ in evidence.convicted}
        finished = {host for host, component in evidence.convicted if component == NODE}
        for part in evidence.history:
            host, component = part
            if component in evidence.blamed or not evidence.is_open(part):
                continue
            unfit.add(host)
            if not evidence.is_hopeless(part):
                failures[host] = max(failures.get(host, 0), len(evidence.failures(part)))
            elif component == NODE:
                finished.add(host)
        hosts = [host for host in self._cohort.racks if host not in self._cohort.gone and host not in finished]
        suspects = [host for host in hosts if host in failures or host not in self._met]
        witnesses = [host for host in hosts if host in self._met and host not in unfit]
        return sorted(suspects, key=lambda host: failures.get(host, 0)), witnesses

    def _repeat_puzzles(self) -> None:
        """Two sound nodes that failed together meet again, which tells a bad path from a passing disturbance."""
        for samples in self._evidence.puzzles():
            members = samples[0].trial.members
            is_unanswered = len(samples) < _MOST_MEETINGS and all(each.grade is Grade.BLANK for each in samples[1:])
            if is_unanswered and self._free_witnesses.issuperset(members):
                self._pair(*members)

    def _give_a_witness(self, suspect: str, nearest_first: Iterable[str]) -> None:
        if suspect in self._taken or not self._free_witnesses:
            return
        cohort, met, sides = self._cohort, self._met[suspect], self._untried_sides[suspect]
        tried_racks = {cohort.racks[name] for name in met} - {cohort.racks[suspect]}

        def drawbacks(name: str) -> tuple[bool, bool, bool, bool]:
            return (
                bool(sides) and cohort.side(suspect, name) not in sides,
                name in met,
                bool(self._failed_with[name]),
                cohort.racks[name] in tried_racks,
            )

        seen = []
        for name in filter(self._free_witnesses.__contains__, nearest_first):
            seen.append(name)
            if not any(drawbacks(name)):
                break
        if seen:
            self._pair(suspect, min(seen, key=drawbacks))

    def _pair_off(self, suspects: Sequence[str], may_meet_again: bool) -> None:
        """Without witnesses enough, suspects meet each other. Two that pass are witnesses in the next round."""
        waiting = [name for name in suspects if name not in self._taken]
        while len(waiting) > 1:
            one = waiting.pop(0)
            other = next((name for name in waiting if name not in self._met[one]), None)
            if other is None and may_meet_again:
                other = waiting[0]
            if other is not None:
                waiting.remove(other)
                self._pair(one, other)

    def _leave_out_the_hub(self, witnesses: Sequence[str]) -> None:
        """Of three hosts one may have been in every pair. If it is slow, all pairs agree and it would pass."""
        teams = [set(trial.members) for trials in self._cohort.rounds for trial in trials]
        hubs = set.intersection(*teams) if teams else set()
        others = [name for name in witnesses if name not in hubs]
        if hubs and len(others) > 1:
            self._pair(others[0], others[1])

    def _pair(self, one: str, other: str) -> None:
        self._pairs.append((one, other))
        self._taken.update((one, other))
        self._free_witnesses -= {one, other}
