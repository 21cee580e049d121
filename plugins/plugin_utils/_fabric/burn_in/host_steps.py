"""The steps that run for each host. None reads the graph or the plan, and none fails its host: the verdict says it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ....module_utils._core.errors import FleetError
from ....module_utils._node.flows.runner import Timetable
from ..._fleet.variables import HostVariables
from .roster import Survey
from .spool import Spool

SURVEYS, ORDERS, ANSWERS = "surveys", "orders", "answers"
_ADDRESS_VARIABLES = ("fabric_burn_in_address", "node_address", "ansible_host")
_SECONDS_TO_REPORT = 5


class HostSteps:
    def __init__(self, spool: Spool, host: HostVariables, fabric_flows: Callable[..., dict[str, Any]]) -> None:
        """`fabric_flows` runs that module on the host, and raises a `FleetError` if it cannot."""
        self._spool = spool
        self._host = host
        self._fabric_flows = fabric_flows

    def survey(self) -> None:
        self._ask("surveyed")

    def start(self) -> bool:
        """Whether this host has started anything."""
        order = self._spool.get(self._host.name, ORDERS)
        if not order:
            return False
        offset = self._spool.get(self._host.name, SURVEYS)["clock_offset"]
        try:
            self._fabric_flows(state="started", **{**order, "start": order["start"] + offset})
        except FleetError as error:
            self._spool.put(self._host.name, {"problem": f"Not started: {error}"}, ANSWERS)
            return False
        return True

    def collect(self) -> None:
        order = self._spool.get(self._host.name, ORDERS)
        if not order:
            return
        if self._spool.get(self._host.name, ANSWERS):
            # What runs there may be somebody else's. If it is ours after all, it ends by the timetable.
            self._ask("surveyed")
            return
        timetable, last = Timetable(order["start"], order["duration"], order["grace"]), len(order["rounds"]) - 1
        time.sleep(max(0, timetable.start_of(last) + timetable.duration - time.time()))
        patience = max(0, timetable.start_of(last + 1) + _SECONDS_TO_REPORT - time.time())
        self._spool.put(self._host.name, self._ask("stopped", wait=patience), ANSWERS)

    def _ask(self, state: str, **options: Any) -> dict[str, Any]:
        """Every answer also says how the host is now."""
        asked_at = time.time()
        try:
            address = self._host.first_text(*_ADDRESS_VARIABLES) or self._host.name
            answer = self._fabric_flows(state=state, **options)
        except FleetError as error:
            self._spool.put(self._host.name, asdict(Survey(str(error), answered_at=time.time())), SURVEYS)
            return {"problem": str(error)}
        now = time.time()
        offset = 0 if asked_at <= answer["time"] <= now else answer["time"] - now
        # An answer that has waited for the flows says little about the clock.
        offset = self._spool.get(self._host.name, SURVEYS).get("clock_offset", offset)
        survey = Survey(answer["busy"], answer["devices"], answer["has_perftest"], address, offset, now)
        self._spool.put(self._host.name, asdict(survey), SURVEYS)
        return {"outcomes": answer.get("outcomes", [])}
