"""The order of a run. Every step is in the journal before a node hears of it, so `advance` can be begun again."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.orders import Order, Team
from .. import levels
from ..levels import Step
from ..search.search import next_teams
from . import burn_in
from .fleet import Fleet, LeftRunning
from .state import STOPPED, Node, Plan, Search, order_id
from .verdicts import Verdicts

_PORTS_OF_A_TEAM = 32
_SETS_OF_PORTS = 64
"""Teams can share ports unless they share a machine, as containers do."""
_WIDTH = 100


class Next(Enum):
    BURN_IN = "burn_in"
    REPORT = "report"


class Campaign:
    def __init__(self, plan: Plan, fleet: Fleet, save: Callable[[Plan], None]) -> None:
        self._plan = plan
        self._fleet = fleet
        self._save = save
        self._verdicts = Verdicts(plan, fleet.nodes)
        self._steps = {step.test: step for step in plan.steps}

    def advance(self) -> Next:
        """Raises as `Fleet.wait` does."""
        if not self._plan.has_begun:
            self._plan.has_begun = True
            self._save(self._plan)
        if self._plan.is_stopped:
            self._stop()
        else:
            if not self._plan.has_tested_alone:
                self._test_alone()
            for test in (*levels.IN_PAIRS, levels.IN_GROUPS):
                if self._is_ahead(test):
                    self._search(self._steps[test])
            self._compare_counters()
            if self._is_ahead(levels.BURN_IN) and self._lend_to_burn_in():
                return Next.BURN_IN
        self._dismiss(self._present)
        self._fleet.wait("letting go")
        if self._plan.ended_at is None:
            self._plan.ended_at = self._fleet.around.now()
            self._save(self._plan)
        return Next.REPORT

    def _test_alone(self) -> None:
        steps = [step for step in self._plan.steps if step.test in levels.ALONE]
        # The counters come with the rest, so that they are read even if the controller never comes back.
        queue = [*steps, *self._plan.soak, *(step for step in self._plan.steps if step.test == levels.COUNTERS)]
        orders = [step.order(order_id(step.test, number)) for number, step in enumerate(queue)]
        self._assign({node.name: orders for node in self._present})
        self._fleet.wait("soak" if self._plan.soak else "tests of single nodes")
        while self._measure_again(steps):
            self._fleet.wait("near misses, measured again")
        self._plan.has_tested_alone = True
        self._end(*(step.test for step in steps))

    def _measure_again(self, steps: list[Step]) -> bool:
        orders: dict[str, list[Order]] = {}
        for step in steps:
            for name in self._verdicts.judgement(step.test).measure_again:
                node = self._fleet.nodes[name]
                if not node.gone:
                    number = len(node.orders) + len(orders.setdefault(name, []))
                    orders[name].append(step.order(order_id(step.test, number)))
        self._assign(orders)
        return bool(orders)

    def _search(self, step: Step) -> None:
        if step.test not in self._plan.searches:
            failed = self._verdicts.failed_before(step.test)
            self._plan.searches[step.test] = Search([node.name for node in self._present if node.name not in failed])
            self._save(self._plan)
        search = self._plan.searches[step.test]
        while search.rounds_ended < len(search.rounds) or self._draw_teams(step.test, search):
            teams = search.rounds[-1]
            self._assign(self._orders_of(step, teams, len(search.rounds) - 1))
            self._fleet.wait(f"{step.test}, round {len(search.rounds)} ({_sizes(teams)})")
            search.rounds_ended = len(search.rounds)
            self._save(self._plan)
        search.gone = [name for name in search.candidates if self._fleet.nodes[name].gone]
        self._end(step.test)

    def _draw_teams(self, test: str, search: Search) -> bool:
        teams = next_teams(test, *self._verdicts.evidence(test))
        if teams:
            search.rounds.append(list(map(tuple, teams)))
            self._save(self._plan)
        return bool(teams)

    def _orders_of(self, step: Step, teams: list[tuple[str, ...]], number: int) -> dict[str, list[Order]]:
        settings, orders = self._plan.settings, {}
        for index, members in enumerate(teams):
            addresses = tuple(self._fleet.nodes[name].address for name in members)
            port = settings.tcp_port + index % _SETS_OF_PORTS * _PORTS_OF_A_TEAM
            for place, name in enumerate(members):
                team = Team(addresses, place, port, settings.meet_timeout)
                orders[name] = [step.order(order_id(step.test, number), team)]
        return orders

    def _compare_counters(self) -> None:
        if not self._is_ahead(levels.COUNTERS):
            return
        order = self._steps[levels.COUNTERS].order(order_id(levels.COUNTERS, "last"))
        loaded_since = (node for node in self._present if node.orders[-1].test != levels.COUNTERS)
        self._assign({node.name: [order] for node in loaded_since})
        self._fleet.wait("error counters")
        self._end(levels.COUNTERS)

    def _lend_to_burn_in(self) -> bool:
        plan, nodes = self._plan, self._fleet.nodes.values()
        if plan.burn_in is None and not burn_in.why_impossible(plan, nodes):
            if not plan.settings.wait:
                raise LeftRunning
            if not plan.has_lent:
                self._lend()
            self._fleet.wait("making way for the burn-in")
        if plan.burn_in is None and (why := burn_in.why_impossible(plan, nodes)):
            plan.burn_in = burn_in.not_run(plan, nodes, why)
            self._save(plan)
        return plan.burn_in is None

    def _lend(self) -> None:
        for node in burn_in.participants(self._plan, self._present):
            node.lend(self._plan.burn_in_seconds or 0)
            self._fleet.around.save(node)
        self._dismiss([node for node in self._present if not node.loans])
        self._plan.has_lent = True
        self._save(self._plan)

    def _stop(self) -> None:
        for node in self._present:
            node.lose(STOPPED)
            self._fleet.around.save(node)
        self._fleet.around.progress.take_as_known(self._fleet.nodes.values())

    def _assign(self, orders: dict[str, list[Order]]) -> None:
        for name, own in orders.items():
            node = self._fleet.nodes[name]
            if node.assign(own, self._fleet.around.now()):
                self._fleet.around.save(node)

    def _dismiss(self, nodes: list[Node]) -> None:
        for node in nodes:
            if not node.is_dismissed:
                node.dismiss()
                self._fleet.around.save(node)

    def _end(self, *tests: str) -> None:
        for test in tests:
            if failed := self._verdicts.failed(test):
                self._fleet.around.progress.show(f"{test} failed on {host_ranges(failed, _WIDTH)}")
        self._plan.tests_ended += tests
        self._save(self._plan)

    def _is_ahead(self, test: str) -> bool:
        return test in self._steps and test not in self._plan.tests_ended

    @property
    def _present(self) -> list[Node]:
        return [node for node in self._fleet.nodes.values() if not node.gone]


def _sizes(teams: list[tuple[str, ...]]) -> str:
    least, most = min(map(len, teams)), max(map(len, teams))
    return f"{counted(len(teams), 'team')} of {least if least == most else f'{least} to {most}'}"
