"""The module's side of a task that serves one target or the whole fleet. `_core/steps.py` has the protocol."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from .._core.errors import split_reasons
from .._core.fanout import Outcomes
from .._core.steps import Step, Target

FLEET_OPTIONS: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str"},
    # Ansible masks each no_log value wherever it occurs in a result, so the password 1234 would damage the serial
    # 1234567. Inside one JSON string, secrets stay out of the logs and results stay whole.
    "targets": {"type": "str", "no_log": True},
}

STAGGER_OPTIONS: dict[str, Any] = {
    "stagger_count": {"type": "int", "default": 1},
    "stagger_interval": {"type": "float", "default": 10},
}


def wait_options(timeout: int, poll_interval: float) -> dict[str, Any]:
    return {
        "wait_timeout": {"type": "int", "default": timeout},
        "poll_interval": {"type": "float", "default": poll_interval},
    }


def read_targets(module: AnsibleModule) -> dict[str, Target]:
    if module.params["targets"] is None:
        module.fail_json(msg="This module needs its action plugin. Call it by its name in gpufleet.cluster.")
    return {entry["name"]: Target(**entry) for entry in json.loads(module.params["targets"])}


def exit_pass(module: AnsibleModule, outcomes: Outcomes[Step], finished_word: str = "done") -> NoReturn:
    """Hand one pass to the action. `finished_word` ends its progress lines, as in "312/511 deployed"."""
    pacing_options = [*wait_options(0, 0), *STAGGER_OPTIONS]
    failures, failure_kinds = split_reasons(outcomes.failures)
    module.exit_json(
        steps={name: asdict(step) for name, step in outcomes.results.items()},
        failures=failures,
        failure_kinds=failure_kinds,
        pacing={option: module.params[option] for option in pacing_options if option in module.params},
        finished_word=finished_word,
    )
    raise AssertionError("exit_json returned")
