"""Refuse a run of a playbook whose variables are missing or misspelt."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._core.errors import FleetError, refuse_near_miss

SETTINGS = {
    "train": (
        *("name", "directory", "nodes", "command", "stop", "user", "spares", "launcher", "ranks_per_node", "python"),
        *("image", "mounts", "checkpoint_dir", "environment", "options", "partition", "slurm_options"),
        *("request_gpus", "launch_host"),
    ),
    "diagnose": (
        *("job", "logs", "logs_host", "user", "node_files", "code", "image", "python", "checks", "minutes", "py_spy"),
        *("step_pattern", "expected_step_seconds", "expected_rate", "checkpoint_every"),
    ),
    "stage_data": (
        *("source", "name", "directory", "hosts", "sharded", "everywhere", "warm_only"),
        *("rate", "wave", "min_free", "verify", "timeout"),
    ),
    "warm": ("images", "platforms", "verify", "nodes", "wave", "timeout"),
}
"""Each is the variable `PLAYBOOK_SETTING`."""
# A job's file may well have variables of its own, such as train_steps or train_model.
_LIKENESS_OF_A_SLIP = 0.8


def check_variables(playbook: str, variables: Collection[str], required: Collection[str]) -> None:
    for variable in variables:
        refuse_near_miss(variable, f"{playbook}_", SETTINGS[playbook], _LIKENESS_OF_A_SLIP)
    if missing := [variable for variable in required if variable not in variables]:
        raise FleetError(f"{playbook}.yml needs {', '.join(missing)}.")
