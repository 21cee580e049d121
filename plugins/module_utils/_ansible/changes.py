"""Check mode, diff and holding back, defined once for the modules that change a host."""

from __future__ import annotations

from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from .._node.change import Change
from .._node.guard import reason_to_hold
from .._node.service_state import remember_if_new
from .._node.system import System

DISRUPTION_OPTIONS: dict[str, Any] = {"allow_disruption": {"type": "bool", "default": False}}


def exit_with_change(module: AnsibleModule, system: System, change: Change | None, **result: Any) -> NoReturn:
    """Apply the change unless it is held back or this is check mode. `None` means that all is as it should be."""
    module.exit_json(**result, **carry_out(module, system, change))
    raise AssertionError("exit_json returned")


def carry_out(module: AnsibleModule, system: System, change: Change | None) -> dict[str, Any]:
    """Return `changed`, `pending` and `diff` for the change, having applied it if that is allowed."""
    if change is None:
        return {"changed": False, "pending": []}
    reason = _reason_to_hold(module, system, change)
    if not reason and change.prepare and not module.check_mode:
        change.prepare()
        reason = _reason_to_hold(module, system, change)
    if reason:
        return {"changed": False, "pending": [f"{change.summary} ({reason})"]}
    if not module.check_mode:
        remember_if_new(system)
        change.apply()
    diffs = [
        {"before_header": diff.subject, "before": diff.before, "after_header": diff.subject, "after": diff.after}
        for diff in change.diffs
    ]
    return {"changed": True, "pending": [], "diff": diffs}


def _reason_to_hold(module: AnsibleModule, system: System, change: Change) -> str | None:
    return reason_to_hold(system, module.params.get("allow_disruption", False)) if change.disruptive else None
