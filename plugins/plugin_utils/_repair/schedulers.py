"""Find the site's scheduler. Another one would be a `Scheduler` and a line here."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._core.errors import FleetError
from ...module_utils._core.scheduling import Scheduler
from ...module_utils._core.schema import one_of
from .._fleet.controller_action import ControllerAction
from .._fleet.roster import slurm_name_in_the_roster, whole_fleet
from .list_scheduler import ListScheduler
from .slurm_proxy import SlurmProxy

if TYPE_CHECKING:
    from .._ledger.ledger import Ledger

__all__ = ["ListScheduler", "out_of_reach", "scheduler_for", "slurm_places"]


def scheduler_for(action: ControllerAction, ledger: Ledger | None) -> Scheduler:
    """For Slurm, the action's task must be delegated to a host with Slurm's commands, with `become`."""
    hosts = whole_fleet(action.task_vars)
    kind = one_of("none", "slurm")(_variable(action, "gpufleet_scheduler") or "none", "gpufleet_scheduler")
    if kind == "none":
        return ListScheduler(ledger, hosts)
    return SlurmProxy(partial(_call, action), {host: _slurm_name(action, host) for host in hosts})


def _slurm_name(action: ControllerAction, host: str) -> str | None:
    if host in action.task_vars["hostvars"]:
        return action.host(host).text("slurm_node_name")
    return slurm_name_in_the_roster(action.task_vars, host)


def slurm_places(action: ControllerAction) -> dict[str, str]:
    """The options `bin_dir` and `slurm_conf`, for the host that the task runs on."""
    host = action._task.delegate_to or action.task_vars["inventory_hostname"]
    places = {"bin_dir": _variable(action, "slurm_bin_dir", host), "slurm_conf": _variable(action, "slurm_conf", host)}
    return {option: place for option, place in places.items() if place is not None}


def out_of_reach(host: str, error: AnsibleConnectionFailure) -> FleetError:
    return FleetError(
        f"Slurm's commands run on {host}, which cannot be reached: {error.message.strip().rstrip('.')}. "
        "Repair it, or set gpufleet_scheduler_host."
    )


def _call(action: ControllerAction, options: Mapping[str, Any]) -> Mapping[str, Any]:
    host = action._task.delegate_to or action.task_vars["inventory_hostname"]
    given = {key: value for key, value in {**slurm_places(action), **options}.items() if value is not None}
    try:
        answer = action._execute_module("gpufleet.cluster.scheduler_node", given, task_vars=action.task_vars)
    except AnsibleConnectionFailure as error:
        raise out_of_reach(host, error) from None
    # A task that only left nodes alone has failed too, and that is for the caller to judge.
    if "nodes" not in answer:
        raise FleetError(f"{host}: {' '.join(filter(None, [answer.get('msg'), answer.get('module_stderr')]))}")
    return dict(answer)


def _variable(action: ControllerAction, name: str, host: str | None = None) -> str | None:
    """The host's own value, or else the task's."""
    if host is not None and host in action.task_vars["hostvars"] and name in action.host(host):
        return action.host(host).text(name)
    value = action._templar.template(action.task_vars.get(name))
    return None if value in (None, "") else str(value)
