"""What the pairs so far say about each node and each adapter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..judging.records import Part
from .progress import Cohort, Side
from .samples import FEWEST_FAILURES, NODE, Grade, Sample, are_beyond_chance

_FEWEST_TO_BLAME_THE_FABRIC = 4
"""Fewer pairs are regrouped even if most fail."""
_MOST_BLANKS = 3
_MOST_FAILURES = 6


class PairEvidence:
    def __init__(self, cohort: Cohort, samples: Sequence[Sample]) -> None:
        self._cohort = cohort
        self.samples = samples
        self.history: dict[Part, list[Sample]] = defaultdict(list)
        self.last_good: dict[Part, Sample] = {}
        self.convicted: dict[Part, Sequence[Sample]] = {}
        for sample in samples:
            self.convicted.update({(host, NODE): [sample] for host in sample.guilty})
            for part in sample.parts:
                self.history[part].append(sample)
                if sample.grade is Grade.GOOD:
                    self.last_good[part] = sample
        self._streaks = {
            part: [each for each in self._since_good(part) if each.failed and not each.guilty] for part in self.history
        }
        self._outermost: dict[str, list[str]] = {}
        self.openings = self._openings()
        self.blamed = {lane for lane, own in self.openings.items() if _most_failed(own)}
        """The rails, or `node`, on which most pairs failed at once."""
        for part, streak in self._streaks.items():
            if part not in self.convicted and part[1] not in self.blamed and self._convicts(part, streak):
                self.convicted[part] = streak

    def is_open(self, part: Part) -> bool:
        """It has never been good, or has failed since in a way that nothing explains."""
        if part in self.convicted:
            return False
        if part not in self.last_good:
            return True
        return any(
            each.grade is Grade.BAD or any(len(self._streaks[one]) > 1 for one in each.parts)
            for each in self._streaks[part]
            if not self.is_explained(each)
        )

    def is_explained(self, sample: Sample) -> bool:
        return any(part in self.convicted or (part[0], NODE) in self.convicted for part in sample.parts)

    def is_hopeless(self, part: Part) -> bool:
        """Another trial would say no more."""
        blanks = [each for each in self._since_good(part) if each.grade is Grade.BLANK]
        with_the_proven = [each for each in blanks if (partner_of(part[0], each), NODE) in self.last_good]
        return len(with_the_proven) >= _MOST_BLANKS or len(self._telling(part)) >= _MOST_FAILURES

    def failures(self, part: Part) -> Sequence[Sample]:
        """Since it was last good."""
        return self._streaks.get(part, ())

    def untried_sides(self, part: Part) -> set[Side]:
        """Where it has not failed with a proven host yet. Those on one side may all be behind another switch."""
        cohort, host = self._cohort, part[0]
        tried = {cohort.side(host, partner) for (partner, _), _ in self._telling(part)}
        if not tried:
            return set()
        return {cohort.side(host, other) for other in self._outermost_sound(part[1]) if other != host} - tried

    def puzzles(self) -> list[list[Sample]]:
        """For each two sound parts that once failed together, all their samples from then on."""
        puzzles: dict[frozenset[Part], list[Sample]] = {}
        for sample in self.samples:
            parts = frozenset(sample.parts)
            if parts in puzzles:
                puzzles[parts].append(sample)
            elif sample.grade is Grade.BAD and self._are_sound(sample):
                puzzles[parts] = [sample]
        return list(puzzles.values())

    def _are_sound(self, sample: Sample) -> bool:
        if self.is_explained(sample) or len(sample.parts) < 2:
            return False
        return not any(self.is_open(part) or part[1] in self.blamed for part in sample.parts)

    def _since_good(self, part: Part) -> list[Sample]:
        good = self.last_good.get(part)
        return [each for each in self.history[part] if good is None or each.round > good.round]

    def _telling(self, part: Part) -> list[tuple[Part, Sample]]:
        """Its failures with partners that are proven, and have not begun to fail with everyone."""
        return [
            (other, each)
            for each in self._streaks[part]
            for other in each.parts
            if other != part and other in self.last_good and len(self._streaks[other]) < FEWEST_FAILURES
        ]

    def _convicts(self, part: Part, streak: Sequence[Sample]) -> bool:
        if len(streak) < FEWEST_FAILURES:
            return False
        telling = self._telling(part)
        partners = {host for (host, _), _ in telling}
        # A partner that was only proven before may have broken since, and so may the whole fabric.
        is_confirmed = any(self.last_good[other].round > each.round for other, each in telling)
        is_repeated = len(partners) > 1 and are_beyond_chance(each for _, each in telling)
        return is_confirmed and is_repeated and self._uplinks_are_ruled_out(part, partners)

    def _uplinks_are_ruled_out(self, part: Part, partners: set[str]) -> bool:
        cohort, host = self._cohort, part[0]
        if any(cohort.are_rackmates(host, partner) for partner in partners):
            return True
        has_sound_mates = any(self._is_sound(other, part[1]) for other in cohort.rackmates(host))
        return not has_sound_mates and not self.untried_sides(part)

    def _is_sound(self, host: str, lane: str) -> bool:
        """It could be a witness on this rail."""
        return host not in self._cohort.gone and (host, lane) in self.last_good and not self._streaks[host, lane]

    def _outermost_sound(self, lane: str) -> list[str]:
        """The first and the last in the row, which tell on which sides of a host there are any."""
        if lane not in self._outermost:
            sound = [host for host in self._cohort.racks if self._is_sound(host, lane)]
            self._outermost[lane] = sound[:1] + sound[-1:]
        return self._outermost[lane]

    def _openings(self) -> dict[str, list[Sample]]:
        """By rail, the samples of parts that knew nothing before. Later ones are chosen because they are suspect."""
        seen: set[Part] = set()
        openings = defaultdict(list)
        for sample in self.samples:
            if sample.grade is not Grade.BLANK and not sample.guilty and seen.isdisjoint(sample.parts):
                openings[sample.parts[0][1]].append(sample)
            if sample.grade is not Grade.BLANK:
                seen.update(sample.parts)
        return openings


def partner_of(host: str, sample: Sample) -> str:
    return next(name for name in sample.trial.members if name != host)


def _most_failed(samples: Sequence[Sample]) -> bool:
    return len(samples) >= _FEWEST_TO_BLAME_THE_FABRIC and 2 * sum(each.failed for each in samples) > len(samples)
