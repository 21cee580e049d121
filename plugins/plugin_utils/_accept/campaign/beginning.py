"""The first step: take up the run that these hosts are in, or plan a new one."""

from __future__ import annotations

import time
from typing import Any

from ....module_utils._core.errors import FleetError
from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ..._bringup.unaccepted import unaccepted_hosts
from ..._fleet.state_dir import locked
from ..._fleet.warning import warn
from ..._report.text import duration
from .. import levels
from ..settings import AcceptSettings
from .books import Past
from .burn_in import foreseen_obstacle, most_seconds
from .controller import ended, left_lines, nothing_to_test, show_section
from .forecast import forecast_lines, usual_seconds
from .interruption import what_goes_on
from .journal import Journal
from .lease import Lease
from .opening import (
    describe,
    find_run,
    how_to_stop,
    new_run_id,
    refuse_partial_stop,
    remove_abandoned,
    runs_under_way,
    take_up,
)
from .progress import by_reason
from .selection import leaves_of, node_of, ration, select
from .site import Look, Site
from .state import Node, Plan
from .summary import summary_of

_WIDTH = 200
_NEW = "It is new, and site.yml tests it."


class Beginning:
    def __init__(self, site: Site, hosts: list[str], settings: AcceptSettings, has_fabric: bool) -> None:
        self._site = site
        self._action = site.action
        self._hosts = hosts
        self._settings = settings
        self._has_fabric = has_fabric

    def begin(self) -> dict[str, Any]:
        runs = runs_under_way(self._action.state_dir)
        journal = find_run(runs, self._hosts, self._settings)
        for other, plan in runs:
            if other is not journal:
                self._action.show(f"{describe(plan)} is under way, and is left alone. {how_to_stop(plan)}")
        if journal is not None:
            return self._take_up(journal)
        if self._settings.stop:
            return self._stop_strays()
        run_id = new_run_id(time.time())
        look = Look(self._site, run_id, self._settings.width)
        plan, nodes = self._plan(run_id, look)
        if not nodes:
            return nothing_to_test(plan.left)
        return self._forecast(plan, nodes, look) if self._action.check_mode else self._open(plan, nodes, look)

    def _take_up(self, journal: Journal) -> dict[str, Any]:
        plan = journal.plan()
        if self._settings.stop:
            refuse_partial_stop(plan, self._hosts, self._site.fleet)
        if self._action.check_mode:
            intent = "stopped" if self._settings.stop else "picked up"
            show_section([f"{describe(plan)} would be {intent}.", what_goes_on(journal.nodes(plan).values())])
            return ended(summary_of(None, "running", plan.left, {}))
        lease = Lease(journal)
        with locked(journal.directory.parent):
            # Another controller may have come at the same moment.
            find_run([(journal, plan)], self._hosts, self._settings)
            lease.take()
        lease.wait_for_the_last_controller()
        with lease.working():
            plan = journal.plan()
            nodes = list(journal.nodes(plan).values())
            take_up(plan, nodes, self._settings)
            journal.create(plan, nodes)
        doing = "is being stopped" if self._settings.stop else "is picked up. No finished test is repeated"
        self._action.show(f"{describe(plan)} {doing}.")
        return {"run": plan.id, "next": "advance", "hosts": []}

    def _stop_strays(self) -> dict[str, Any]:
        """A journal may have been lost, or be on another controller."""
        lines = ["No run on these hosts is on record here, so there is no report."]
        if not self._action.check_mode:
            unheard = self._site.stop_any_run(self._hosts, self._settings.width)
            lines.append(f"{counted(len(self._hosts) - len(unheard), 'host')} confirmed that no test runs any more.")
            lines += by_reason(unheard)
        show_section(lines)
        return ended(summary_of(None, "none", {}, {}))

    def _plan(self, run_id: str, look: Look) -> tuple[Plan, list[Node]]:
        settings, leaves, now = self._settings, self._leaves(), time.time()
        nodes = {name: node_of(self._action.host(name), leaves) for name in self._hosts}
        past = self._site.books.past(nodes.values())
        if past is None and settings.is_routine:
            raise FleetError("Only the ledger knows when a server was last tested. Create it with ledger.yml.")
        past = past or Past()
        held = {} if settings.include_held else past.held
        new = dict.fromkeys(unaccepted_hosts(self._action.state_dir), _NEW)
        selection = select(self._hosts, settings, past.tested_at, {**new, **held, **self._in_other_runs()}, now)
        selection = ration(selection, settings.at_most, len(self._site.fleet), look)
        for name, why in held.items():
            nodes[name].lose(why)

        taken = [node for name, node in nodes.items() if name not in selection.left]
        plan = Plan(run_id, now, settings, [node.name for node in taken], settings.steps, selection.left)
        plan.soak = levels.soak_steps(settings.soak_hours) if settings.level == levels.SOAK else []
        of_each_profile = {node.profile or "": node.name for node in taken if not node.gone}
        plan.profiles = {
            profile: self._action.host(name).profile.to_dict() for profile, name in of_each_profile.items()
        }
        plan.medians = past.medians
        if self._has_fabric and any(step.test == levels.BURN_IN for step in plan.steps):
            plan.burn_in_seconds = most_seconds(self._action.host(self._hosts[0]).get)
        return plan, taken

    def _forecast(self, plan: Plan, nodes: list[Node], look: Look) -> dict[str, Any]:
        refused = {node.name: node.gone for node in nodes if node.gone}
        refused.update(look([node.name for node in nodes if not node.gone]))
        idle = [node for node in nodes if node.name not in refused]
        self._warn_of_the_burn_in(plan, idle)
        lines = forecast_lines(plan, idle, refused)
        if look.unasked:
            lines.append(f"Not asked, as they need Ansible's own connection: {host_ranges(look.unasked, _WIDTH)}")
        show_section([*left_lines(plan.left), *lines])
        return {**ended(summary_of(None, "planned", plan.left, {})), "changed": len(refused) < len(nodes)}

    def _open(self, plan: Plan, nodes: list[Node], look: Look) -> dict[str, Any]:
        journal, present = Journal(self._action.state_dir, plan.id), [node for node in nodes if not node.gone]
        # The first creates the state directory with its proper mode.
        with locked(self._action.state_dir), locked(journal.directory.parent):
            if not self._in_other_runs().keys().isdisjoint(plan.hosts):
                raise FleetError("Another run has just begun on these hosts. Run accept.yml again to see which.")
            remove_abandoned(self._action.state_dir)
            Lease(journal).take()
            journal.create(plan, nodes)
        extent = duration(usual_seconds(plan, present))
        self._action.show(
            f"{describe(plan)} should take about {extent}. Ctrl-C does not end it: accept_stop=true does."
        )
        # Nothing is installed beside a job.
        needs_a_look = self._settings.install_tools or plan.burn_in_seconds is not None
        refused = look([node.name for node in present] if needs_a_look else [])
        idle = [node for node in present if node.name not in refused]
        self._warn_of_the_burn_in(plan, idle)
        names = [node.name for node in idle] if self._settings.install_tools else []
        return {"run": plan.id, "next": "advance", "hosts": names}

    def _warn_of_the_burn_in(self, plan: Plan, idle: list[Node]) -> None:
        beside_jobs = self._site.first_host.flag("fabric_burn_in_beside_jobs", False)
        if obstacle := foreseen_obstacle(plan, idle, self._site.fleet, beside_jobs):
            warn(obstacle)

    def _in_other_runs(self) -> dict[str, str]:
        runs = runs_under_way(self._action.state_dir)
        return {name: f"It is in the run {plan.id}." for _, plan in runs for name in plan.hosts}

    def _leaves(self) -> dict[str, str]:
        try:
            return leaves_of(self._site.graph.fabric)
        except FleetError:
            return {}
