"""Join what SSH, the BMCs and MAAS said about the fleet, and sort the hosts by what they need."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._core.errors import FleetError, Reason, explain
from .holds import HandsOff
from .plan import Decision, Need, Observation, decide
from .records import INSTALLING, HostRecord


@dataclass
class FleetPlan:
    decisions: dict[str, Decision] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def needing(self, *needs: Need) -> list[str]:
        return [name for name, decision in self.decisions.items() if decision.need in needs]


@dataclass(frozen=True)
class Survey:
    nodes: Mapping[str, Mapping[str, Any]]
    """By host, the result of `node_info`."""
    bmcs: Mapping[str, Any]
    """The result of `bmc_info`."""
    maas: Mapping[str, Any]
    """The result of `maas_machine_info`."""
    maas_hosts: Collection[str]
    confirmed_empty: Collection[str]
    records: Mapping[str, HostRecord]
    now: float
    bmc_access: Sequence[Mapping[str, Any]] = ()
    """The results of the BMC tasks that ran before the survey."""
    hands_off: Mapping[str, HandsOff] = field(default_factory=dict)

    @property
    def failed_bmc_hosts(self) -> list[str]:
        return sorted({name for result in (*self.bmc_access, self.bmcs) for name in result.get("failed_hosts", {})})

    def plan(self) -> FleetPlan:
        plan = FleetPlan()
        doubt = self._doubt_about_cluster()
        for name in self.nodes:
            if failed := self._first_to_fail(name):
                kind = failed.get("failure_kinds", {}).get(name)
                plan.failures[name] = Reason.of_kind(kind, failed["failed_hosts"][name])
                continue
            try:
                plan.decisions[name] = decide(self._observe(name, doubt))
            except FleetError as error:
                plan.failures[name] = explain(error)
        return plan

    def new_hosts(self, plan: FleetPlan, unaccepted: Collection[str]) -> list[str]:
        """Those that we are installing, and those that still wait from an earlier run, unless they are in service."""
        installing = (name for name, record in self.records.items() if record.os == INSTALLING)
        ours = {*plan.needing(Need.INSTALL), *installing, *unaccepted}
        return [name for name, node in self.nodes.items() if name in ours and not node.get("admitted")]

    def update_record(self, name: str, record: HostRecord, decision: Decision | None, boot_timeout: float) -> None:
        """Write down what was seen, even of a host that has failed, and what is about to happen before it does."""
        need = decision.need if decision else None
        record.adopted = record.adopted or self._is_adopted_now(name)
        if self._has_os(name):
            record.empty_until = 0
            if record.os != INSTALLING and need is not Need.WAIT:
                record.has_arrived()
        if need is Need.INSTALL and self.now >= record.empty_until:
            record.note_empty(self.now)
        elif need is Need.POWER_ON:
            record.booting_until = self.now + boot_timeout

    def _first_to_fail(self, name: str) -> Mapping[str, Any] | None:
        results = (*self.bmc_access, self.bmcs, self.maas)
        return next((result for result in results if name in result.get("failed_hosts", {})), None)

    def _doubt_about_cluster(self) -> str | None:
        if any(record.adopted for record in self.records.values()) or any(map(self._is_adopted_now, self.nodes)):
            return "Other servers here had an OS before the first run, and this one may have too"
        if any(name not in self.nodes and name not in self.records for name in self.maas_hosts):
            return "--limit hides servers that no run has seen, so this may be a cluster that is in use"
        return None

    def _observe(self, name: str, doubt_about_cluster: str | None) -> Observation:
        node, record = self.nodes[name], self.records.get(name, HostRecord())
        return Observation(
            login=node["login"],
            login_reason=node.get("reason", ""),
            hold_reason=node.get("hold_reason"),
            power=self._power(name),
            maas_status=self._maas_status(name),
            recorded_os=record.os,
            booting=self.now < record.booting_until,
            recently_empty=self.now < record.empty_until,
            confirmed_empty=name in self.confirmed_empty,
            doubt_about_cluster=doubt_about_cluster,
            hands_off=self.hands_off.get(name),
        )

    def _power(self, name: str) -> str | None:
        power: str | None = self.bmcs.get("hosts", {}).get(name, {}).get("power_state")
        return power

    def _maas_status(self, name: str) -> str | None:
        status: str | None = self.maas.get("hosts", {}).get(name, {}).get("status")
        return status

    def _has_os(self, name: str) -> bool:
        return self.nodes[name]["login"] == "ok" or self._maas_status(name) == "deployed"

    def _is_adopted_now(self, name: str) -> bool:
        # On a first run, the usual sign of a running host is a host key that is not known.
        has_os = self._has_os(name) or (self.nodes[name]["login"] == "refused" and self._power(name) != "off")
        return has_os and name in self.maas_hosts and self.records.get(name, HostRecord()).os is None
