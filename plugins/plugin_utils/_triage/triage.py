"""Join the results of a run's fleet tasks into a visit for each server that needs one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import normalize_mac
from .._fleet.variables import HostVariables
from .._report.text import printable
from .causes import STOP_NO_BOOT, Diagnosis
from .evidence import Evidence, Failure, Json
from .floor_list import Visit
from .rules import diagnose

_LONGEST_CELL = 600


@dataclass(frozen=True)
class Triage:
    hosts: Sequence[HostVariables]
    results: Sequence[Json]
    """Of the run's fleet tasks, in their order."""
    running: Collection[str]
    bmcs: Json
    """By host, what `bmc_health` returned."""
    machines: Json
    """By host, what `maas_machine_info` returned."""
    now: str

    def visits(self) -> dict[str, Visit]:
        evidence = {host.name: self._evidence(host) for host in self.hosts}
        booted = [seen for name, seen in evidence.items() if name in self.running]
        diagnoses = {name: diagnose(seen, booted) for name, seen in evidence.items()}
        return {host.name: self._visit(host, diagnoses[host.name]) for host in self.hosts if diagnoses[host.name]}

    def has_settled(self, earlier: Visit) -> bool:
        """Whether finding nothing now means that it is mended: it runs, and its BMC, if any, could tell."""
        host = next((host for host in self.hosts if host.name == earlier.host), None)
        if host is None or host.name not in self.running:
            return False
        if host.name not in self.bmcs:
            return not host.text("bmc_address")
        is_about_parts = any(cause == earlier.cause or f"{cause}: " in earlier.also for cause in STOP_NO_BOOT)
        return not (is_about_parts and self.bmcs[host.name]["checks"]["could_not_run"])

    def _evidence(self, host: HostVariables) -> Evidence:
        name = host.name
        return Evidence(self._failure(name), _mac(host), self.bmcs.get(name, {}), self.machines.get(name, {}))

    def _failure(self, name: str) -> Failure | None:
        for result in self.results:
            if name in result.get("failed_hosts", {}):
                return Failure(result["failed_hosts"][name], result.get("failure_kinds", {}).get(name))
        return None

    def _visit(self, host: HostVariables, diagnoses: list[Diagnosis]) -> Visit:
        first, *others = diagnoses
        return Visit(
            rack=host.text("node_rack"),
            unit=host.get("node_unit"),
            host=host.name,
            serial=host.text("node_serial"),
            cause=first.cause,
            next_step=first.next_step,
            evidence=printable(first.evidence, _LONGEST_CELL),
            also=printable(" ".join(f"{other.cause}: {other.evidence}" for other in others), _LONGEST_CELL),
            mac=_mac(host),
            bmc_address=host.text("bmc_address"),
            seen=self.now,
        )


def _mac(host: HostVariables) -> str | None:
    with suppress(FleetError):
        return normalize_mac(host.required_text("node_mac"))
    return None
