"""What a benchmark reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    limit: float
    unit: str
    method: str
    more_is_better: bool = False

    @property
    def holds(self) -> bool:
        return self.value >= self.limit if self.more_is_better else self.value <= self.limit

    def __str__(self) -> str:
        outcome = "ok    " if self.holds else "MISSED"
        figures = f"{self.value:.2f} {self.unit} (at {'least' if self.more_is_better else 'most'} {self.limit:g})"
        return f"{outcome}  {self.name}: {figures}\n        {self.method}"
