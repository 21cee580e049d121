"""The retest's last hurdle: acceptance's quick level. It runs detached, and a later retest may collect it."""

from __future__ import annotations

import hashlib
import json
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._core.deadline import Deadline
from ..._core.findings import Finding, Verdict
from ..._core.profiles import parse_profile
from ..._core.stored import StoredDocument
from ..._node.accept.bench import Tools
from ..._node.accept.counters import COUNTERS
from ..._node.accept.hold import Hold
from ..._node.accept.limits import findings_against, is_borderline
from ..._node.accept.orders import Order
from ..._node.accept.results import Result, Status, not_tested
from ..._node.accept.standing import Standing
from ..._node.accept.terms import Terms
from ..._node.health.result import Health
from ..._node.repair.load import MOST_SECONDS, UNDER_LOAD
from .errand import Errand

RETEST_FILE = "/run/gpufleet/retest.json"
WHOLE_LOAD = "load"
"""In place of a test's name, where none has begun."""
_SECONDS_VALID = 24 * 3600


class StillRunningError(Exception):
    """Its text says how far it has got."""


class Load:
    def __init__(self, errand: Errand, wishes: Mapping[str, Any]) -> None:
        self._errand, self._medians = errand, wishes["medians"]
        # The node's own settings may have older limits, and no sweep would say so.
        limits = parse_profile({"acceptance": wishes["acceptance"]}).acceptance
        self._profile = replace(errand.settings.profile, acceptance=limits)
        self._orders = [Order.from_dict(order) for order in wishes["orders"]]
        self._tools = Tools(**wishes["tools"])
        self._patience = Deadline(wishes["wait"])
        self._document = StoredDocument(errand.system.path(RETEST_FILE), version=1)
        self._state = self._document.read()
        self.was_prevented = False
        """The host was busy, or its load was cut short."""

    def await_the_end(self) -> None:
        if not self._state or self._hold.ends_within(self._patience.remaining):
            return
        if not 0 <= self._age < MOST_SECONDS:
            self._hold.stop()
            return
        activity = self._hold.standing().activity
        test = f" ({activity.test})" if activity else ""
        raise StillRunningError(f"{UNDER_LOAD}{test}. That takes a few minutes, and the next retest tells the result.")

    def forget(self) -> None:
        self._document.path.unlink(missing_ok=True)

    def results(self, health: Health) -> list[Result]:
        """Judged. Each is given once: the next retest starts anew."""
        occasion = self._occasion(health)
        if self._state.get("occasion") != occasion or not 0 <= self._age < _SECONDS_VALID:
            run = time.strftime(f"retest-%Y%m%dT%H%M%SZ-{secrets.token_hex(2)}", time.gmtime())
            self._state = {"run": run, "occasion": occasion, "started_at": time.time()}
            self._carry_out(self._orders)
        if again := self._worth_repeating(self._hold.standing()):
            self._carry_out(again)
        standing = self._hold.standing()
        self.forget()
        self.was_prevented = not standing.entries or any(entry.was_cut_short for entry in standing.entries)
        runs: dict[str, list[Result]] = defaultdict(list)
        for result in filter(None, [*(entry.result for entry in standing.entries), standing.faults]):
            runs[result.test].append(result)
        if not runs:
            return [Result(WHOLE_LOAD, findings=(not_tested(WHOLE_LOAD, standing.why_not),))]
        self.was_prevented |= any(len(own) == 1 and self._is_narrow(own[0]) for own in runs.values())
        return [self._judged(own, standing.why_not) for own in runs.values()]

    def _carry_out(self, orders: Sequence[Order]) -> None:
        self._hold.take(
            Terms(self._errand.settings, self._tools, tuple(orders), idle_seconds=0, kept=self._errand.kept)
        )
        self._document.write(self._state)
        self.await_the_end()

    def _worth_repeating(self, standing: Standing) -> list[Order]:
        """A narrow miss is measured once more before it convicts."""
        is_first = len(standing.entries) == len(self._orders)
        narrow = {each.result.test for each in standing.entries if self._is_narrow(each.result)}
        if not (narrow and is_first) or any(entry.was_cut_short for entry in standing.entries):
            return []
        return [replace(each, id=f"{each.id}-again") for each in self._orders if each.test in (*narrow, COUNTERS)]

    def _judged(self, runs: Sequence[Result], why_not_again: str) -> Result:
        """The last run of one test. A part that misses narrowly must have done so before."""
        last, misses = runs[-1], self._misses(runs[-1])
        if self._is_narrow(last) and len(runs) == 1:
            misses = [not_tested(last.test, f"It missed narrowly, and could not be measured again. {why_not_again}")]
        elif self._is_narrow(last):
            earlier = {(each.code, each.component) for each in self._misses(runs[0])}
            misses = [
                each for each in misses if each.verdict is not Verdict.FAULTY or (each.code, each.component) in earlier
            ]
        return replace(last, findings=(*last.findings, *misses))

    def _is_narrow(self, result: Result) -> bool:
        """Only if nothing else is wrong: a second try must not undo a wrong product."""
        return result.status is Status.PASSED and is_borderline(result, self._profile, self._medians)

    def _misses(self, result: Result) -> list[Finding]:
        return findings_against(result, self._profile, self._medians)

    def _occasion(self, health: Health) -> str:
        """A result does not hold for another repair, another part or another version. The file ends with its boot."""
        what = [self._errand.repaired_at, health.facts, health.parts, [order.to_dict() for order in self._orders]]
        return hashlib.sha256(json.dumps(what, sort_keys=True).encode()).hexdigest()

    @property
    def _hold(self) -> Hold:
        return Hold(self._errand.system, self._state["run"])

    @property
    def _age(self) -> float:
        return time.time() - float(self._state["started_at"])
