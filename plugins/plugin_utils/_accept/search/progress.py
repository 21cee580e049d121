"""Where the search stands, for the hosts of one profile."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ....module_utils._core.findings import Finding
from ..judging.records import Candidate, Part
from .samples import Sample
from .trials import Members, Trial

Side = Literal["before", "after"]


@dataclass(frozen=True)
class Cohort:
    """The hosts of one profile, with neighbours side by side, and their trials."""

    test: str
    model: Candidate
    racks: Mapping[str, str | None]
    """It has every host."""
    rounds: Sequence[Sequence[Trial]]
    gone: Collection[str]

    def are_rackmates(self, one: str, other: str) -> bool:
        return self.racks[one] is not None and self.racks[one] == self.racks[other]

    def is_alone_in_its_rack(self, host: str) -> bool:
        return self.racks[host] is not None and not self.rackmates(host)

    def rackmates(self, host: str) -> list[str]:
        rack = self.racks[host]
        return [] if rack is None else [other for other in self._by_rack[rack] if other != host]

    def nearest_first(self, host: str) -> Iterator[str]:
        """All the others. Of two that are as near, the one before it comes first."""
        row, place = self._row, self._places[host]
        for distance in range(1, len(row)):
            yield from (row[other] for other in (place - distance, place + distance) if 0 <= other < len(row))

    def distance(self, one: str, other: str) -> int:
        """In the row of hosts. Those that are near are the likeliest to share a switch."""
        return abs(self._places[other] - self._places[one])

    def side(self, one: str, other: str) -> Side:
        return "before" if self._places[other] < self._places[one] else "after"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {host: place for place, host in enumerate(self.racks)}

    @cached_property
    def _row(self) -> list[str]:
        return list(self.racks)

    @cached_property
    def _by_rack(self) -> dict[str | None, list[str]]:
        by_rack = defaultdict(list)
        for host, rack in self.racks.items():
            by_rack[rack].append(host)
        return by_rack


@dataclass
class Progress:
    teams: list[Members] = field(default_factory=list)
    proven: dict[Part, Sequence[Sample]] = field(default_factory=dict)
    """With the samples whose values are reported."""
    convicted: dict[Part, Sequence[Sample]] = field(default_factory=dict)
    """With the failures that convict it."""
    undecided: dict[Part, tuple[str, Sequence[Sample]]] = field(default_factory=dict)
    """With the reason, and what has been seen."""
    findings: list[Finding] = field(default_factory=list)
    """What is no one server's fault."""
