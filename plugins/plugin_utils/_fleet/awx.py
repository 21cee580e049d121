"""What differs in a job of AWX or Tower."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_NAMES = ("awx", "tower")


def is_in_awx(task_vars: Mapping[str, Any]) -> bool:
    return any(f"{name}_job_id" in task_vars for name in _NAMES)


def is_in_a_workflow(task_vars: Mapping[str, Any]) -> bool:
    """Every slice of a job is, and nothing else tells a slice that it is one."""
    return any(f"{name}_workflow_job_id" in task_vars for name in _NAMES)
