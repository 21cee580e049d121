"""What the run, the BMC and MAAS have said about one server."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from ...module_utils._core.findings import Finding

Json = Mapping[str, Any]

_START_OF_AN_ATTEMPT = ("Commissioning", "Deploying")
_FAILED_BOOTS = ("failed_commissioning", "failed_testing", "failed_deployment")
_NETWORK_BOOTS = ("Performing PXE boot", "Loading ephemeral")
_WORD_FROM_THE_SERVER = ("Gathering information", "Running test", "Configuring storage", "Installing OS", "Rebooting")


@dataclass(frozen=True)
class Failure:
    reason: str
    kind: str | None = None


@dataclass(frozen=True)
class Evidence:
    failure: Failure | None = None
    """Why the run dropped the server, if it did."""
    mac: str | None = None
    """Of the port from which it should boot."""
    bmc: Json = field(default_factory=dict)
    """What `bmc_health` returned. Empty if the BMC was not asked."""
    machine: Json = field(default_factory=dict)
    """What `maas_machine_info` returned, with all that it can gather. Empty if MAAS was not asked."""

    @property
    def kind(self) -> str | None:
        return self.failure.kind if self.failure else None

    @property
    def reason(self) -> str:
        return self.failure.reason if self.failure else ""

    @property
    def findings(self) -> list[Finding]:
        return [Finding.from_dict(finding) for finding in self.bmc.get("findings", [])]

    @property
    def has_good_supplies(self) -> bool:
        faulted = {finding.check for finding in self.findings}
        return "bmc_power_supplies" in set(self.bmc.get("checks", {}).get("ran", [])) - faulted

    @property
    def links(self) -> dict[str, str | None]:
        """By port name."""
        return {port["name"]: port["link"] for port in self.bmc.get("ports", [])}

    @property
    def boot_port(self) -> str | None:
        ports = self.bmc.get("ports", [])
        return next((port["name"] for port in ports if self.mac and (port["mac"] or "").lower() == self.mac), None)

    @property
    def failed_in_maas(self) -> bool:
        """Not while MAAS is still at it, even if we have stopped waiting: that attempt may be a minute old."""
        return self.failure is not None and self.machine.get("status") in _FAILED_BOOTS

    @property
    def attempt(self) -> list[Json]:
        """The events of the attempt that failed, newest first."""
        events = self.machine.get("events", []) if self.failed_in_maas else []
        return list(takewhile(lambda event: event["type"] not in _START_OF_AN_ATTEMPT, events))

    @property
    def power_error(self) -> str | None:
        errors = (event["description"] for event in self.attempt if event["type"].startswith("Failed to power"))
        return next(errors, None)

    @property
    def never_network_booted(self) -> bool:
        # Where the events do not reach back to the attempt's start, its boot may be among those that were cut off.
        is_whole = len(self.attempt) < len(self.machine.get("events", []))
        return (
            self.failed_in_maas and is_whole and not (self._logged(_NETWORK_BOOTS) or self.scripts or self.power_error)
        )

    @property
    def went_silent_after_booting(self) -> bool:
        return self._logged(_NETWORK_BOOTS) and not (self._logged(_WORD_FROM_THE_SERVER) or self.scripts)

    @property
    def scripts(self) -> list[Json]:
        """Those that ran and failed. After a timeout, MAAS also lists those that never started."""
        scripts = self.machine.get("failed_scripts", []) if self.failed_in_maas else []
        return [script for script in scripts if script["output"] or script["status"].startswith("failed")]

    def _logged(self, types: tuple[str, ...]) -> bool:
        return any(event["type"] in types for event in self.attempt)
