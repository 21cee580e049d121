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
    """One fault may show in several ways, so further causes of a faulty subject are no surprise."""
    faults = [(planting, cause) for planting, cause in expected if cause]
    missed = []
    for planting, cause in faults:
        causes = sorted({each.cause for each in found if set(each.subjects) & set(planting.subjects)})
        if cause not in causes:
            missed.append(f"{planting} should give [{cause}], and gave {causes or 'nothing'}")
    faulty = {subject for planting, _cause in faults for subject in planting.subjects}
    unfounded = [f"nothing explains {each}" for each in found if not each.subjects or set(each.subjects) - faulty]
    return Comparison(stage, len(faults), missed, unfounded)


def causes_of(plantings: Iterable[Planting]) -> list[tuple[Planting, str | None]]:
    return [(each, each.kind.cause) for each in plantings]
