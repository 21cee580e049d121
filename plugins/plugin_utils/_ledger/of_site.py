"""The ledger that an action's inventory means."""

from __future__ import annotations

from .._fleet.controller_action import ControllerAction
from .ledger import Ledger, open_ledger
from .location import ledger_url


def open_site_ledger(action: ControllerAction) -> Ledger:
    return open_ledger(ledger_url(action.task_vars, action._templar))


def names_a_ledger(action: ControllerAction) -> bool:
    """A site may do without repair. One that names a ledger does not, so for it a missing one is an error."""
    return action.task_vars.get("ledger_url") is not None
