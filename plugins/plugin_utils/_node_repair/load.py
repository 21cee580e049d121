"""What a retest is to run under load: the quick level, as the inventory has it for this host."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ...module_utils._core import schema
from ...module_utils._node.accept.limits import Medians
from .._accept import levels
from .._accept.ledger import fleet_medians
from .._accept.settings import read_setting, read_tools
from .._fleet.controller_action import ControllerAction
from .._fleet.variables import HostVariables
from .._ledger.errors import NoLedgerError
from .._ledger.of_site import open_site_ledger

_SECONDS_TO_WAIT = 30


def load_for(action: ControllerAction, host: HostVariables) -> dict[str, Any] | None:
    """None if the site wants none."""
    if not host.flag("accept_on_retest", True):
        return None
    skipped, options = (read_setting(name, host.get) for name in ("skip_tests", "test_options"))
    steps = levels.steps_of(levels.QUICK, skipped)
    if all(step.test == levels.COUNTERS for step in steps):
        return None
    return {
        "orders": [_no_longer(step, options.get(step.test, {})).order(step.test).to_dict() for step in steps],
        "tools": asdict(read_tools(host.get)),
        "acceptance": asdict(host.profile.acceptance),
        "medians": _medians(action, host),
        "wait": schema.number(host.get("accept_retest_wait", _SECONDS_TO_WAIT), "accept_retest_wait"),
    }


def _no_longer(step: levels.Step, options: dict[str, int]) -> levels.Step:
    """Options that make accept.yml last for hours must not do so to a retest."""
    return levels.Step(step.test, {name: min(own, options.get(name, own)) for name, own in step.options.items()})


def _medians(action: ControllerAction, host: HostVariables) -> Medians:
    try:
        with open_site_ledger(action) as ledger:
            return fleet_medians(ledger).get(host.text("node_profile"), {})
    except NoLedgerError:
        return {}
