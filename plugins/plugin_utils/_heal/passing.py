"""The steps of one pass that use the ledger."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.scheduling import NodeState, Scheduler
from .._bringup.unaccepted import unaccepted_hosts
from .._ledger.ledger import Ledger
from .._ledger.records import FIXES, Books, Kind, Stage, Work
from .._repair import rounds
from .._repair.orders import Result
from .._repair.policy import rules
from .._sweep.reporting import writing_to
from . import lists, work
from .notes import Notes
from .observing import Swept
from .out_of_service import hosts_unfit

ROUNDS: dict[str, Collection[Work]] = {
    "evidence": (Work.SAVE_EVIDENCE,),
    "fixes": (*FIXES, Work.RETEST),
    "links": (Work.ISOLATE, Work.RESTORE),
    "last": (),
}
"""What each hands out. Work is ordered straight before its tasks, so on the freshest state."""
_AT_WORK = (Stage.DRAINING, Stage.FIXING, Stage.RETESTING)


@dataclass
class Pass:
    ledger: Ledger
    notes: Notes
    state_dir: Path
    clock: Callable[[], float] = time.time

    def is_due(self, round_name: str) -> bool:
        """The first round has moved every case as far as it can go, so most passes need no other."""
        if self.notes.has_news:
            return round_name != "links" or self._swept.observations.links is not None
        books = self._present()
        if round_name == "links":
            kinds = {books.subjects[serial].kind for serial in books.cases}
            return self._swept.observations.links is not None and Kind.CABLE in kinds
        is_at_work = any(case.stage in _AT_WORK for case in books.cases.values())
        return round_name == "evidence" or (round_name == "fixes" and is_at_work)

    def decide(self, round_name: str, scheduler: Scheduler) -> dict[str, Any]:
        notes, observations, watched = self.notes, self._swept.observations, _Watched(scheduler, self.notes)
        try:
            orders = rounds.decide(self.ledger, watched, observations, notes.settings, self.clock, ROUNDS[round_name])
        finally:
            # Without a scheduler this is the drain, so it comes before any work.
            self._refresh_lists()
        notes.has_news = False
        if round_name != "links":
            notes.pending = {order.name: order for order in orders}
            return {"orders": {order.name: work.instructions(order, notes.settings) for order in orders}}
        notes.pending = {order.serial: order for order in orders}
        links = {link.serial: link for link in observations.links or ()}
        return {
            "link_orders": [work.link_instructions(order, links[order.serial]) for order in orders],
            "drained_hosts": [name for name, node in notes.nodes.items() if rules.is_drained_and_idle(node)],
        }

    def take_from_nodes(self, replies: Mapping[str, Any]) -> dict[str, Any]:
        """Record what has ended, and name the hosts whose work goes on."""
        reachable = {server.name for server in self._swept.observations.servers if server.is_reachable}
        asked = {name for name, reply in replies.items() if not reply.get("skipped")}
        orders = [order for name, order in self.notes.pending.items() if name in asked]
        results = {
            order.name: work.after_the_node(order, replies[order.name], order.name in reachable) for order in orders
        }
        self._record({name: result for name, result in results.items() if result})
        going_on = [order for order in orders if results[order.name] is None]
        return {
            "cycle_hosts": [order.name for order in going_on if order.work is Work.POWER_CYCLE],
            "role_hosts": [order.name for order in going_on if order.work is Work.FIX_CONFIG],
        }

    def take_from_bmcs(self, reply: Mapping[str, Any]) -> None:
        cycled = {name: order for name, order in self.notes.pending.items() if order.work is Work.POWER_CYCLE}
        self._record({name: work.power_result(order, reply) for name, order in cycled.items()})

    def take_from_links(self, replies: Mapping[str, Any]) -> None:
        """An order without a result stays on record as started."""
        results = {result["order"]["serial"]: result for result in replies.get("changes", ())}
        given = {serial: work.link_reply(result, replies.get("forgetting", {})) for serial, result in results.items()}
        self._record({serial: work.result_of(self.notes.pending[serial], reply) for serial, reply in given.items()})

    def take_the_rest(self, replies: Mapping[str, Any]) -> None:
        self._record({key: work.result_of(order, replies.get(key) or {}) for key, order in self.notes.pending.items()})

    def _refresh_lists(self) -> None:
        swept, withheld = self._swept, self.notes.withheld
        try:
            with writing_to(swept.report_dir, self.state_dir):
                out = hosts_unfit(self._present()) | unaccepted_hosts(self.state_dir)
                if withheld is None:
                    lists.refresh(swept.report_dir, swept.verdicts, out, swept.is_partial)
                else:
                    returned = {name: swept.verdicts[name] for name in withheld - out if name in swept.verdicts}
                    lists.amend(swept.report_dir, returned, out, swept.is_partial)
        except FleetError as error:
            # The work that was just handed out is on record as started, and must still be done.
            self.notes.lists_problem = f"The lists of usable and healthy hosts are not current. {error}"
        else:
            self.notes.withheld, self.notes.lists_problem = out, ""

    def _record(self, results: Mapping[str, Result]) -> None:
        rounds.record(self.ledger, list(results.values()), self.notes.settings, self.clock)
        for key in results:
            del self.notes.pending[key]
            self.notes.has_news = True

    def _present(self) -> Books:
        return self.ledger.read(since=math.inf)

    @property
    def _swept(self) -> Swept:
        if self.notes.swept is None:
            raise FleetError("This pass has no sweep. Give `sweep` to its first step `decide`.")
        return self.notes.swept


class _Watched:
    """Notes what the scheduler shows, so that the pass's account need not ask it again."""

    def __init__(self, scheduler: Scheduler, notes: Notes) -> None:
        self._scheduler, self._notes = scheduler, notes
        self.drain, self.resume, self.requeue = scheduler.drain, scheduler.resume, scheduler.requeue
        self.allow_self_drain = scheduler.allow_self_drain

    def nodes(self) -> dict[str, NodeState]:
        self._notes.nodes = self._scheduler.nodes()
        return self._notes.nodes
