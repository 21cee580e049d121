"""Notice a misspelt variable on the command line, which a playbook would silently do without."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._core.errors import refuse_near_miss
from .._fleet.controller_action import ControllerAction

_NEAR = 0.7


def refuse_misspelt(action: ControllerAction, prefix: str, known: Collection[str]) -> None:
    """Only near misses among the extra variables: an inventory may well have a `control_node` of its own."""
    for variable in action._task.get_variable_manager().extra_vars:
        refuse_near_miss(variable, prefix, known, _NEAR)
