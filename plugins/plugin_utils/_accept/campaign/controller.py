"""The steps of `fleet_accept`: they join the campaign to the inventory, the ledger and the terminal."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ....module_utils._core.errors import FleetError
from ....module_utils._core.names import host_ranges
from ..._fabric.burn_in.spool import Spool
from ..._fleet.warning import warn
from ..report.table import lines_for
from ..report.writing import write_reports
from . import burn_in
from .calls import OverOpenSsh, ThroughAnsible
from .fleet import Fleet, Handover, LeftRunning, Surroundings
from .interruption import last_words, what_goes_on
from .journal import Journal
from .lease import Lease
from .progress import Progress, by_reason
from .site import Site
from .stages import Campaign, Next
from .state import Node, Plan, Route
from .summary import failure_of, summary_of
from .verdicts import Verdicts

_WIDTH = 200


class Controller:
    """Of a run that has been begun or taken up."""

    def __init__(self, site: Site, run_id: str) -> None:
        self._site = site
        self._journal = Journal(site.action.state_dir, run_id)
        self._lease = Lease(self._journal)

    def advance(self) -> dict[str, Any]:
        with self._lease.working():
            plan = self._journal.plan()
            nodes = self._journal.nodes(plan)
            fleet = Fleet(nodes, plan.settings, self._surroundings(plan, nodes))
            try:
                with last_words(partial(what_goes_on, nodes.values())):
                    following = Campaign(plan, fleet, self._journal.put_plan).advance()
            except Handover as handover:
                return _going_on(plan, nodes, "visit", handover.hosts)
            except LeftRunning:
                return self._leave(plan, nodes)
            if following is Next.BURN_IN:
                lent = [node.name for node in burn_in.participants(plan, nodes.values())]
                has_whole_fleet = set(lent).issuperset(self._site.fleet)
                return {**_going_on(plan, nodes, "burn_in", lent), "has_whole_fleet": has_whole_fleet}
            return self._close(plan, nodes)

    def visit(self, name: str) -> None:
        with self._lease.working():
            plan = self._journal.plan()
            if name not in plan.hosts or (node := self._journal.node(name)).route is not Route.AWAITING_TASK:
                return
            action = self._site.action
            ask = ThroughAnsible(self._site.purpose(plan.id), action, action.host(name))
            progress = Progress(action.show, [node], tells_only_news=True)
            around = replace(self._surroundings(plan, {name: node}), ask=ask, progress=progress)
            Fleet({name: node}, plan.settings, around).visit(node)

    def take_burn_in(self, error: str | None) -> None:
        with self._lease.working():
            plan = self._journal.plan()
            nodes = list(self._journal.nodes(plan).values())
            section = None if error else self._site.graph.section("burn_in")
            if section is None:
                plan.burn_in = burn_in.not_run(plan, nodes, error or "The burn-in left no result. Run it again.")
            else:
                plan.burn_in = burn_in.judged(plan, nodes, section, burn_in.adapters_loaded(Spool()), time.time())
            self._journal.put_plan(plan)

    def _surroundings(self, plan: Plan, nodes: dict[str, Node]) -> Surroundings:
        site = self._site
        return Surroundings(
            OverOpenSsh(site.purpose(plan.id), site.action.host, plan.settings.width),
            self._journal.put_node,
            Progress(site.action.show, nodes.values()),
            self._lease.confirm,
            dict if plan.settings.include_held else site.books.watch_holds(nodes.values()),
            site.lists.withdraw,
            sleep=self._lease.sleep,
        )

    def _leave(self, plan: Plan, nodes: dict[str, Node]) -> dict[str, Any]:
        run = Verdicts(plan, nodes).run()
        reports = write_reports(run, self._report_dir(plan))
        self._lease.give_back()
        show_section([what_goes_on(nodes.values()), "", *_paths("So far", reports)])
        return {**ended(summary_of(run, "running", plan.left, reports)), "run": plan.id, "changed": True}

    def _close(self, plan: Plan, nodes: dict[str, Node]) -> dict[str, Any]:
        verdicts = Verdicts(plan, nodes)
        run = verdicts.run()
        left = {**plan.left, **{name: node.gone for name, node in nodes.items() if verdicts.defers(node)}}
        if unconfirmed := [name for name, node in nodes.items() if node.may_be_held]:
            warn(
                f"{host_ranges(unconfirmed, _WIDTH)} could not be told to let go. A host that still runs works through "
                "its queue, and then does so by itself."
            )
        if not run.servers:
            self._journal.remove()
            return nothing_to_test(left)
        reports = write_reports(run, self._report_dir(plan))
        show_section([*lines_for(run), "", *left_lines(left), *_paths("Reports", reports)])
        try:
            if not self._site.books.record(verdicts.under_load()):
                Display().display("There is no ledger, so nothing was recorded. ledger.yml creates one.")
        except FleetError as error:
            raise FleetError(f"{error} The run is kept: run accept.yml again in the same way to record it.") from None
        if absent := self._site.lists.put_back(nodes.values(), run, self._site.hosts_out_of_service):
            Display().display(f"Off usable.txt until health.yml or heal.yml lists them: {host_ranges(absent, _WIDTH)}")
        self._journal.remove()
        summary = summary_of(run, "stopped" if plan.is_stopped else "ended", left, reports)
        return {**ended(summary, failure_of(run, plan.settings.fail_on)), "run": plan.id, "changed": True}

    def _report_dir(self, plan: Plan) -> Path:
        return Path(plan.settings.report_dir or self._site.action.state_dir / "reports").expanduser().absolute()


def ended(summary: dict[str, Any], failure: str = "") -> dict[str, Any]:
    return {"next": "", "hosts": [], "own_connection_hosts": [], "summary": summary, "failure": failure}


def nothing_to_test(left: dict[str, str]) -> dict[str, Any]:
    show_section(["No server is both due and idle, so nothing was tested.", *left_lines(left)])
    return ended(summary_of(None, "none", left, {}))


def left_lines(left: dict[str, str]) -> list[str]:
    return ["Left for another time:", *(f"  {line}" for line in by_reason(left))] if left else []


def show_section(lines: Sequence[str]) -> None:
    Display().banner("ACCEPTANCE")
    Display().display("\n".join(lines))


def _going_on(plan: Plan, nodes: dict[str, Node], following: str, hosts: list[str]) -> dict[str, Any]:
    own = [name for name, node in nodes.items() if node.route is not Route.OPENSSH]
    return {"run": plan.id, "next": following, "hosts": hosts, "own_connection_hosts": own, "changed": True}


def _paths(heading: str, reports: dict[str, Path]) -> list[str]:
    return [f"{heading}:", *(f"  {path}" for path in reports.values())]
