"""One piece of repair work, as the host sees it, and what comes of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._core.findings import Finding, worst_first
from ..._node.health.result import Health
from ..._node.health.settings import Settings
from ..._node.repair.details import details_of
from ..._node.system import System, boot_id
from ..passes import Passes
from ..site_settings import load_settings

DONE, FAILED, REFUSED, UNKNOWN = "done", "failed", "refused", "unknown"


class Errand(Passes):
    def __init__(self, system: System, request: Mapping[str, Any]) -> None:
        super().__init__(system, request)
        self.is_installed: bool = request["is_installed"]
        self.ordered_in_boot: str | None = request["boot_id"]
        self.faults = [Finding.from_dict(fault) for fault in request["faults"]]
        self.is_on_the_controller = request["controller_boot_id"] == boot_id(system)
        self.repaired_at: float | None = request["repaired_at"]
        self.probation: float = request["probation"]
        self.is_dry_run: bool = request["check_mode"]
        self.seconds: float = request["seconds"]
        self.load: Mapping[str, Any] | None = request["load"]

    @cached_property
    def settings(self) -> Settings:
        """The node's own, if it has any: its timer and its prolog go by them."""
        return load_settings(self.system, None) if self.is_installed else super().settings


@dataclass(frozen=True)
class Reply:
    outcome: str
    detail: str
    health: Health | None = None
    bundle: str | None = None
    """In base64."""
    passed_tests: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    """The tests under load that gave no result."""

    def to_dict(self) -> dict[str, Any]:
        health = self.health or Health({})
        return {
            "outcome": self.outcome,
            "detail": self.detail,
            "bundle": self.bundle,
            "passed_tests": self.passed_tests,
            "untested": self.untested,
            "findings": [finding.to_dict() for finding in worst_first(health.findings)],
            "facts": health.facts,
            "details": details_of(health.facts),
            "parts": health.parts,
        }
