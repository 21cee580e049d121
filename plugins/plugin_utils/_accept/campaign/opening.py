"""Find the run that an ansible-playbook is to go on with, or say why it may not begin one."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from ....module_utils._core.errors import FleetError
from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ..settings import PREFIX, AcceptSettings
from .journal import Journal
from .lease import Lease
from .progress import clock_time
from .state import Node, Plan, Route

_SCOPE = ("level", "soak_hours", "skip_tests", "test_options", "if_older_than_days", "at_most", "include_held")
"""The settings that make a run what it is. The others may change from one controller to the next."""
_WIDTH = 200


def new_run_id(now: float) -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}-{secrets.token_hex(2)}"


def runs_under_way(state_dir: Path) -> list[tuple[Journal, Plan]]:
    runs = ((journal, journal.plan()) for journal in Journal.all_in(state_dir))
    return [(journal, plan) for journal, plan in runs if not _is_abandoned(journal, plan)]


def find_run(runs: Iterable[tuple[Journal, Plan]], hosts: Collection[str], settings: AcceptSettings) -> Journal | None:
    """The run that has these hosts. Runs on other hosts go on beside it."""
    sharing = [(journal, plan) for journal, plan in runs if not set(hosts).isdisjoint(plan.hosts)]
    if settings.is_routine and not settings.stop:
        # It leaves the hosts of other runs for another time, as it does any that are busy.
        sharing = [(journal, plan) for journal, plan in sharing if not _needs(plan, hosts, settings)][:1]
    if sharing[1:]:
        told = " ".join(f"{describe(plan)}. {how_to_stop(plan)}" for _, plan in sharing)
        raise FleetError(f"These hosts are in several runs, so take one at a time with --limit. {told}")
    if not sharing:
        return None
    journal, plan = sharing[0]
    if settings.stop:
        return journal
    if other := Lease(journal).other_controller():
        raise FleetError(f"{describe(plan)} is being followed by {other}. {how_to_stop(plan)}")
    if needs := _needs(plan, hosts, settings):
        raise FleetError(
            f"{describe(plan)} is under way. To go on with it, run accept.yml with {' and '.join(needs)}. "
            f"{how_to_stop(plan)}"
        )
    return journal


def _needs(plan: Plan, hosts: Collection[str], settings: AcceptSettings) -> list[str]:
    differing = (name for name in _SCOPE if getattr(plan.settings, name) != getattr(settings, name))
    needs = [f"{PREFIX}{name}={_as_typed(getattr(plan.settings, name))}" for name in differing]
    has_its_hosts = set(hosts) >= set(plan.hosts) if plan.settings.is_routine else set(hosts) == set(plan.hosts)
    return needs if has_its_hosts else [*needs, "the same hosts"]


def remove_abandoned(state_dir: Path) -> None:
    for journal in Journal.all_in(state_dir):
        if _is_abandoned(journal, journal.plan()):
            journal.remove()


def _is_abandoned(journal: Journal, plan: Plan) -> bool:
    """Its controller ended while the tools were being installed."""
    return not plan.has_begun and Lease(journal).other_controller() is None


def refuse_partial_stop(plan: Plan, hosts: Collection[str], fleet: Collection[str]) -> None:
    """--limit promises that no other host is touched."""
    if outside := set(plan.hosts).intersection(fleet).difference(hosts):
        raise FleetError(
            f"{describe(plan)} can only be stopped as a whole, and --limit leaves out {host_ranges(outside, _WIDTH)}."
        )


def take_up(plan: Plan, nodes: Collection[Node], settings: AcceptSettings) -> None:
    """Make what an earlier controller left ready for this one."""
    plan.settings = replace(settings, **{name: getattr(plan.settings, name) for name in _SCOPE})
    plan.has_lent = False
    if settings.stop:
        plan.is_stopped = plan.is_stopped or plan.ended_at is None
        plan.settings = replace(plan.settings, wait=True)
    for node in nodes:
        if settings.stop and node.may_be_held:
            node.is_given_up = False
        if node.route is not Route.OPENSSH:
            node.route = Route.OPENSSH if node.is_awaited else Route.ANSIBLE


def describe(plan: Plan) -> str:
    began = clock_time(plan.started_at, time.time())
    return f"The run {plan.id} (level {plan.settings.level}, {counted(len(plan.hosts), 'host')}, begun {began})"


def how_to_stop(plan: Plan) -> str:
    return f"It has {host_ranges(plan.hosts, _WIDTH)}. To end it, run accept.yml for them with -e accept_stop=true."


def _as_typed(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value) or "''"
    return value if isinstance(value, str) else json.dumps(value)
