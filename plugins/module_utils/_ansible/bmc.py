"""The options and the one pass that all BMC modules share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from .._bmc.client import HAS_REDFISH
from .._bmc.power import Shutdown
from .._bmc.visit import Visit, visit_bmc
from .._core.fanout import fan_out
from .._core.steps import Step, Target
from .fleet import FLEET_OPTIONS, exit_pass, read_targets

_BMCS_AT_ONCE = 256

BMC_OPTIONS: dict[str, Any] = {
    **FLEET_OPTIONS,
    "address": {"type": "str"},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "serial": {"type": "str"},
    "validate_certs": {"type": "bool"},
    "ca_path": {"type": "str"},
    "pin_new_certs": {"type": "bool", "default": False},
    "repin": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "float", "default": 60},
}

SHUTDOWN_OPTIONS: dict[str, Any] = {
    "shutdown_timeout": {"type": "int", "default": 300},
    "force": {"type": "bool", "default": False},
}


def read_shutdown(module: AnsibleModule) -> Shutdown:
    return Shutdown(module.params["shutdown_timeout"], module.params["force"])


def visit_bmcs(module: AnsibleModule, take_step: Callable[[Visit], Step], finished_word: str) -> NoReturn:
    serve_targets(
        module, lambda target, timeout: visit_bmc(target, take_step, timeout, module.check_mode), finished_word
    )


def serve_targets(
    module: AnsibleModule, serve: Callable[[Target, float], Step], finished_word: str = "done"
) -> NoReturn:
    if not HAS_REDFISH:
        module.fail_json(msg=missing_required_lib("redfish"))
    timeout = module.params["timeout"]
    if timeout <= 0:
        module.fail_json(msg="timeout must be more than 0 seconds.")
    outcomes = fan_out(read_targets(module), lambda target: serve(target, timeout), _BMCS_AT_ONCE)
    exit_pass(module, outcomes, finished_word)
