"""What was found, against what was planted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rehearsal.bringup.plantings import Planting


@dataclass(frozen=True)
class Accusation:
    cause: str
    subjects: tuple[str, ...]
    """Hosts or ports. None, if it is about the whole fleet."""

    def __str__(self) -> str:
        return f"[{self.cause}] of {', '.join(self.subjects) or 'the fleet'}"


@dataclass(frozen=True)
class Comparison:
    stage: str
    planted: int
    missed: list[str]
    unfounded: list[str]

    @property
    def surprises(self) -> list[str]:
        return [f"{self.stage}: {each}" for each in (*self.missed, *self.unfounded)]


def compare(stage: str, expected: Iterable[tuple[Planting, str | None]], found: Sequence[Accusation]) -> Comparison:
    """A fault is found when all that it touches is named with its cause. An accusation must be of one fault alone."""
    faults = [(planting, cause) for planting, cause in expected if cause]
    missed, explained = [], set()
    for planting, cause in faults:
        own = [each for each in found if each.subjects and set(each.subjects) <= set(planting.subjects)]
        named = {subject for each in own if each.cause == cause for subject in each.subjects}
        if named != set(planting.subjects):
            missed.append(f"{planting} should give [{cause}], and gave {'; '.join(map(str, own)) or 'nothing'}")
        explained |= {each for each in own if each.cause in (cause, *planting.kind.symptoms)}
    unfounded = [f"nothing explains {each}" for each in found if each not in explained]
    return Comparison(stage, len(faults), missed, unfounded)


def causes_of(plantings: Iterable[Planting]) -> list[tuple[Planting, str | None]]:
    return [(each, each.kind.cause) for each in plantings]


def endings_of(plantings: Iterable[Planting]) -> list[tuple[Planting, str | None]]:
    return [(each, each.kind.ending) for each in plantings]
