"""Do one piece of work for many targets at once, so that a bad one never stops the others."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .errors import explain

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Outcomes(Generic[Result]):
    """Every name is in exactly one of the two."""

    results: dict[str, Result] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


def fan_out(items: Mapping[str, Item], work: Callable[[Item], Result], width: int) -> Outcomes[Result]:
    """Run `work` on every item, `width` at a time. `work` must keep its own deadline."""
    outcomes: Outcomes[Result] = Outcomes()
    with ThreadPoolExecutor(max_workers=max(1, width)) as pool:
        futures = {name: pool.submit(work, item) for name, item in items.items()}
    for name, future in futures.items():
        try:
            outcomes.results[name] = future.result()
        except Exception as error:
            outcomes.failures[name] = explain(error)
    return outcomes
