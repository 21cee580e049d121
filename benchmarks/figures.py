"""What a benchmark reports: a measurement beside a baseline of the same run, and the targets that they must meet."""

from dataclasses import dataclass

# 5,000 hosts are 9.8 times 511.
SMALL_FLEET, LARGE_FLEET, MOST_GROWTH = 511, 5000, 11


@dataclass(frozen=True)
class Measured:
    amount: float
    megabytes: float | None = None
    """None for a count, and for a baseline that is no process of its own."""


@dataclass(frozen=True)
class Targets:
    most_ratio: float | None = None
    least_ratio: float | None = None
    most_amount: float | None = None
    most_memory_ratio: float | None = None
    most_megabytes: float | None = None


@dataclass(frozen=True)
class Figure:
    name: str
    ours: Measured
    baseline_name: str
    baseline: Measured
    unit: str
    targets: Targets
    method: str

    @property
    def ratio(self) -> float:
        return self.ours.amount / self.baseline.amount

    @property
    def memory_ratio(self) -> float | None:
        if self.ours.megabytes is None or not self.baseline.megabytes:
            return None
        return self.ours.megabytes / self.baseline.megabytes

    @property
    def holds(self) -> bool:
        return all(self._outcomes().values())

    def __str__(self) -> str:
        amounts = f"{_number(self.ours.amount)} {self.unit} against {_number(self.baseline.amount)}"
        lines = [f"{_times(self.ratio)} {self.baseline_name}: {amounts}."]
        if self.memory_ratio is not None:
            megabytes = f"{self.ours.megabytes:.0f} MB against {self.baseline.megabytes:.0f}"
            lines.append(f"{_times(self.memory_ratio)} its memory: {megabytes}.")
        elif self.ours.megabytes is not None:
            lines.append(f"Memory: {self.ours.megabytes:.0f} MB.")
        targets = [target if is_met else f"{target} (MISSED)" for target, is_met in self._outcomes().items()]
        lines += [f"Target: {', '.join(targets)}.", self.method]
        return "\n        ".join([f"{'ok    ' if self.holds else 'MISSED'}  {self.name}", *lines])

    def _outcomes(self) -> dict[str, bool]:
        """A target that has no measurement is missed."""
        targets, outcomes = self.targets, {}
        if (limit := targets.most_ratio) is not None:
            outcomes[f"at most {_times(limit)} the baseline"] = self.ratio <= limit
        if (limit := targets.least_ratio) is not None:
            outcomes[f"at least {_times(limit)} the baseline"] = self.ratio >= limit
        if (limit := targets.most_amount) is not None:
            outcomes[f"at most {limit:g} {self.unit}"] = self.ours.amount <= limit
        if (limit := targets.most_memory_ratio) is not None:
            ratio = self.memory_ratio
            outcomes[f"at most {_times(limit)} its memory"] = ratio is not None and ratio <= limit
        if (limit := targets.most_megabytes) is not None:
            outcomes[f"at most {limit:g} MB"] = self.ours.megabytes is not None and self.ours.megabytes <= limit
        return outcomes


def growth(name: str, large: Measured, small: Measured, sizes: tuple[int, int], unit: str, method: str) -> Figure:
    """`sizes` are the small fleet's and the large one's."""
    targets = Targets(most_ratio=MOST_GROWTH, most_memory_ratio=MOST_GROWTH)
    return Figure(f"{name} for {sizes[1]} hosts", large, f"that for {sizes[0]}", small, unit, targets, method)


def in_proportion(size: int) -> tuple[int, int]:
    """A small fleet of this size, and the large one that goes with it."""
    return size, size * LARGE_FLEET // SMALL_FLEET


def _times(ratio: float) -> str:
    return f"1/{_number(1 / ratio)} of" if 0 < ratio < 1 / 4 else f"{_number(ratio)} times"


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
