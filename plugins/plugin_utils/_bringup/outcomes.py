"""Follow a run's task results, and keep how far each host got."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils._core.wording import counted
from .._ssh.refusals import read_refusal
from .._triage.causes import STOP_NO_BOOT
from .summary import FAILED, READY, HostOutcome

STAGES = (
    *("reimage", "bmc", "firmware", "bios", "package_cache", "os", "infiniband", "gpu_driver", "observability"),
    *("registry_mirror", "file_mirror", "shared_storage", "health", "accept", "gate", "slurm"),
)

_FIRST_TASK = "gpufleet.cluster.inventory_check"
_DISCOVERY_TASK = "gpufleet.cluster.bmc_discovery"
_PLANNING_TASK = "gpufleet.cluster.bringup_plan"
_TRIAGE_TASK = "gpufleet.cluster.boot_triage"
_HEALTH_TASK = "gpufleet.cluster.node_health"
_LAST_TASK = "gpufleet.cluster.node_state"
# In the stage bmc, these tasks drop no host.
_SUBJECTS_OF_NOTICES = {
    "gpufleet.cluster.bmc_clock": "BMC clock",
    "gpufleet.cluster.maas_machine": "MAAS's BMC password",
}
_NO_GATE = "The run ended before the gate, or its tags left the gate out."
_NOT_ACCEPTED = "It is new, and stays out of service until a run has the stage accept. Check mode starts no load."


@dataclass(frozen=True)
class TaskResult:
    host: str
    action: str
    tags: list[str]
    values: Mapping[str, Any]
    for_the_fleet: bool = False
    """Such a task is reported for one host, and fails them all."""

    @property
    def stage(self) -> str:
        # The tasks that belong to every stage are those that first log in.
        return next((stage for stage in STAGES if stage in self.tags), "os")


class RunOutcomes:
    def __init__(self) -> None:
        self.hosts: dict[str, HostOutcome] = {}
        self.inventory_problems: list[str] = []
        self.floor_list: str | None = None
        """A sentence on the servers that need a visit."""
        self._new_hosts: set[str] = set()

    def succeeded(self, result: TaskResult) -> None:
        if result.action == _FIRST_TASK:
            # reimage.yml checks the inventory twice, the second time without the hosts that have failed.
            self.hosts.update({name: HostOutcome(stage="gate", reason=_NO_GATE) for name in result.values["hosts"]})
        if result.host not in self.hosts:
            return
        if result.action == _HEALTH_TASK and result.host in self._new_hosts:
            self.hosts[result.host].stage, self.hosts[result.host].reason = "accept", _NOT_ACCEPTED
        if result.action == _PLANNING_TASK:
            self._new_hosts = set(result.values["accept_hosts"])
            for name, reason in result.values["absent_hosts"].items():
                self.hosts[name].stage, self.hosts[name].reason = "os", f"It {reason}."
        elif result.action == "ansible.builtin.setup":
            self.hosts[result.host].stage, self.hosts[result.host].reason = "gate", _NO_GATE
        elif result.action == _LAST_TASK:
            self.hosts[result.host] = replace(self.hosts[result.host], status=READY, stage="-", reason="")
        elif result.action == _TRIAGE_TASK:
            self._add_causes(result.values)
        else:
            self._add_notices(result)
        self._follow_pending(result)

    def failed(self, result: TaskResult) -> None:
        if result.action == _FIRST_TASK:
            self.hosts = {name: HostOutcome(stage="inventory") for name in result.values.get("hosts", [])}
            self.inventory_problems = [
                result.values["msg"],
                *(f"- {line}" for line in result.values.get("problems", [])),
            ]
        else:
            self._fail(result, _reason(result.values))

    def unreachable(self, result: TaskResult) -> None:
        self._fail(result, read_refusal(str(result.values.get("msg", ""))).reason)

    def _fail(self, result: TaskResult, reason: str) -> None:
        for name in self.hosts if result.for_the_fleet else [result.host]:
            if name in self.hosts and self.hosts[name].status != FAILED:
                self.hosts[name] = replace(self.hosts[name], status=FAILED, stage=result.stage, reason=reason)

    def _add_notices(self, result: TaskResult) -> None:
        if result.values.get("verdict") == "degraded":
            self.hosts[result.host].notices.append(f"degraded: {result.values['summary']}")
        elif result.stage == "bmc" and (subject := _SUBJECTS_OF_NOTICES.get(result.action)):
            for name, reason in result.values.get("failed_hosts", {}).items():
                self.hosts[name].notices.append(f"{subject}: {reason}")

    def _add_causes(self, triage: Mapping[str, Any]) -> None:
        for name, visit in triage["hosts"].items():
            outcome, cause = self.hosts[name], f"{visit['cause']}: {visit['evidence']}"
            if outcome.status == FAILED and visit["cause"] not in STOP_NO_BOOT:
                outcome.reason, outcome.notices = cause, []
            else:
                outcome.notices.append(cause)
        if triage.get("listed"):
            self.floor_list = f"For the technician, {counted(triage['listed'], 'server')} by rack: {triage['path']}"

    def _follow_pending(self, result: TaskResult) -> None:
        if result.action == _DISCOVERY_TASK:
            # It comes first, and runs again for what had to wait for a new password.
            for name in result.values["hosts"]:
                self.hosts[name].pending = []
        self._add_pending(result.host, result.values.get("pending", []))
        for name, changes in result.values.get("pending_hosts", {}).items():
            self._add_pending(name, changes)

    def _add_pending(self, name: str, changes: list[str]) -> None:
        known = self.hosts[name].pending
        known += [change for change in changes if change not in known]


def _reason(values: Mapping[str, Any]) -> str:
    failed_items = [item for item in values.get("results", []) if isinstance(item, Mapping) and item.get("failed")]
    if failed_items:
        return _reason(failed_items[0])
    return str(values.get("msg") or values.get("stderr") or "See the task's output above.")
