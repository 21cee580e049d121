"""Join what SSH, the BMCs and MAAS said about the fleet, and sort the hosts by what they need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._core.errors import FleetError
from .plan import NOT_IN_MAAS, Decision, Need, Observation, decide
from .records import INSTALLED, INSTALLING, HostRecord


@dataclass
class FleetPlan:
    decisions: dict[str, Decision] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def needing(self, *needs: Need) -> list[str]:
        return [name for name, decision in self.decisions.items() if decision.need in needs]


def plan_fleet(
    nodes: list[Mapping[str, Any]],
    bmcs: Mapping[str, Any],
    maas: Mapping[str, Any],
    records: Mapping[str, HostRecord],
    now: float,
) -> FleetPlan:
    """`nodes`, `bmcs` and `maas` are the results of `node_info`, `bmc_info` and `maas_machine_info`."""
    plan = FleetPlan()
    servers, machines = bmcs.get("hosts", {}), maas.get("hosts", {})
    unasked = {**maas.get("failed_hosts", {}), **bmcs.get("failed_hosts", {})}
    for node in nodes:
        name = node["host"]
        if name in unasked:
            plan.failures[name] = unasked[name]
            continue
        record = records.get(name, HostRecord())
        seen = Observation(
            login=node["login"],
            login_reason=node.get("reason", ""),
            hold_reason=node.get("hold_reason"),
            power=servers.get(name, {}).get("power_state"),
            maas_status=_maas_status(machines.get(name)),
            recorded_os=record.os,
            booting=now < record.booting_until,
        )
        try:
            plan.decisions[name] = decide(seen)
        except FleetError as error:
            plan.failures[name] = str(error)
    return plan


def record_intentions(plan: FleetPlan, records: dict[str, HostRecord], boot_deadline: float) -> None:
    """Write down what is about to happen, before it does."""
    for name, decision in plan.decisions.items():
        record = records.setdefault(name, HostRecord())
        if decision.need is Need.INSTALL:
            record.os = INSTALLING
        elif decision.need is Need.POWER_ON:
            record.booting_until = boot_deadline
        elif decision.need is Need.NOTHING:
            record.os, record.booting_until = INSTALLED, 0


def _maas_status(machine: Mapping[str, Any] | None) -> str | None:
    if machine is None:
        return None
    return str(machine["status"]) if machine["exists"] else NOT_IN_MAAS
