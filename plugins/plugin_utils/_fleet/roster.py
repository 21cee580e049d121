"""The whole fleet, of which AWX gives each slice of a job only a part, without saying so."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.names import some_of
from .awx import is_in_a_workflow

ROSTER = "gpufleet_roster"
SERVICE_GROUPS = ("head", "mirrors", "ufm", "opensm")
_COMPLETED = "_sliced"
"""A group that the playbooks which can work on a slice make."""


def whole_fleet(task_vars: Mapping[str, Any]) -> list[str]:
    listed = task_vars.get(ROSTER, {}).get("gpu_nodes", [])
    return list(dict.fromkeys(map(str, [*task_vars["groups"].get("gpu_nodes", []), *listed])))


def is_a_slice(task_vars: Mapping[str, Any]) -> bool:
    return _COMPLETED in task_vars["groups"]


def slurm_name_in_the_roster(task_vars: Mapping[str, Any], host: str) -> str | None:
    name = task_vars.get(ROSTER, {}).get("slurm_names", {}).get(host)
    return None if name is None else str(name)


def refuse_a_slice(task_vars: Mapping[str, Any]) -> None:
    """A slice that took itself for the fleet would close the other hosts' cases, and drop them from Slurm."""
    if ROSTER not in task_vars:
        if is_in_a_workflow(task_vars):
            raise FleetError(
                "This job is part of a workflow, and cannot tell whether it is a slice with only some of the hosts. "
                "Copy awx/zz.roster.yml into the inventory's directory, and sync the inventory."
            )
        return
    roster = task_vars[ROSTER]
    absent = {*roster["gpu_nodes"], *roster["services"]}.difference(task_vars["groups"]["all"])
    if absent and not is_a_slice(task_vars):
        raise FleetError(
            f"This job's inventory lacks {some_of(sorted(map(str, absent)))}, as when the job is sliced or hosts are "
            "disabled in AWX. Only health.yml and heal.yml can work so. Use a limit instead."
        )
