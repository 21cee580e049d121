"""The test `counters`: what the health checks find under load, and did not find before it."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._core.findings import Action, Finding, Verdict, worst_first
from ..._core.stored import StoredDocument
from ..health.memory import without_rises
from ..health.memory_files import load_memory
from ..health.result import Health
from ..health.settings import Settings
from ..health.verdict import check_node
from ..system import System
from .results import Result, not_tested

COUNTERS = "counters"

# In service, errors that these checks count only make a node `degraded`. Under a known load there must be none.
_COUNTING_ERRORS = (
    *("gpu_ecc_correctable", "nvlink_errors", "gpu_pcie_replays", "xid", "sxid"),
    *("pcie_errors", "pcie_log", "fabric_flaps", "fabric_errors", "memory_errors", "machine_check_log"),
)
# Ending a test makes the driver log an application's fault, and a saturated counter needs only a reset.
_NOT_THE_HARDWARE = (Action.NONE, Action.RESTART_JOB, Action.FIX_CONFIG)
# A test that fills the disk or keeps Docker busy has found no fault. These wait until the load has ended.
_UPSET_BY_LOAD = (
    *("disk_space", "mounts", "lustre", "endpoints"),
    *("docker", "gpu_containers", "gpu_leftovers", "stuck_processes"),
)


class Counters:
    """It keeps a history of its own in the run's journal, so a second hold goes on where the first has stopped."""

    def __init__(
        self, system: System, settings: Settings, stored: StoredDocument | None, kept: Mapping[str, Any] | None = None
    ) -> None:
        self._system, self._settings, self._stored = system, settings, stored
        self._lock = threading.Lock()
        content = stored.read() if stored else {}
        is_of_this_machine = kept and kept.get("machine") == system.read("/etc/machine-id")
        self._history = content.get("history") or (kept["history"] if kept and is_of_this_machine else None)
        self._before: dict[str, str | None] | None = content.get("before")
        """The findings of the baseline, each with its latest occurrence."""
        self._unread: list[str] = content.get("unread", [])
        """The counting checks that have no baseline."""
        self._appeared = {_key(each): each for each in map(Finding.from_dict, content.get("appeared", []))}
        self.faults: list[Finding] = []
        """What makes the node `faulty` by the latest look."""

    def look(self, is_under_load: bool = False) -> Health:
        """The checks judge a rise within a window, so a long test needs more looks."""
        with self._lock:
            memory = load_memory(self._system)
            memory.reuses_answers = is_under_load
            if self._history:
                memory.recall(self._history)
            skipped = [*self._settings.skip_checks, *(_UPSET_BY_LOAD if is_under_load else ())]
            health = check_node(self._system, replace(self._settings, skip_checks=skipped), memory)
            self._history = memory.history()
            found = [each for each in worst_first(health.findings) if each.verdict is not Verdict.UNKNOWN]
            self.faults = [each for each in found if each.verdict is Verdict.FAULTY]
            if self._before is not None:
                new = (each for each in found if self._fails(each) and self._is_new(each, health, self._before))
                self._appeared.update({_key(each): each for each in new})
                self._save()
        return health

    def begin(self, health: Health) -> None:
        """Make the latest look the baseline, unless the run has one. Only for a node that is taken."""
        if self._before is not None:
            return
        # Earlier errors that are still in their window would hide new ones, or be added to them.
        self._history = without_rises(self._history or {})
        if any(map(self._fails, health.findings)):
            health = self.look()
        self._before = {_key(each): _occurrence(each, health) for each in health.findings}
        self._unread = [check for check in health.could_not_run if check in _COUNTING_ERRORS]
        self._save()

    def compare(self) -> Result:
        """The findings keep the name of their check, so that repair knows them as it does from a sweep."""
        started_at, health = time.time(), self.look()
        failing = [_under_load(each) for each in self._appeared.values()]
        others = [each for each in health.findings if _key(each) not in self._appeared]
        findings = [*failing, *(each for each in others if each.verdict is not Verdict.HEALTHY)]
        if self._unread:
            why = f"{', '.join(self._unread)} could not be read before the load. Test it again."
            findings.append(not_tested(COUNTERS, why))
        if not health.ran:
            findings.append(not_tested(COUNTERS, "No health check ran. Run `gpufleet check` on it."))
        return Result(COUNTERS, findings=tuple(worst_first(findings)), started_at=started_at, ended_at=time.time())

    def _fails(self, finding: Finding) -> bool:
        if finding.verdict is not Verdict.DEGRADED:
            return finding.verdict is Verdict.FAULTY
        has_a_ruling = any(override.selects(finding) for override in self._settings.overrides)
        return finding.check in _COUNTING_ERRORS and finding.action not in _NOT_THE_HARDWARE and not has_a_ruling

    def _is_new(self, finding: Finding, health: Health, before: Mapping[str, str | None]) -> bool:
        if _key(finding) in before:
            return before[_key(finding)] != _occurrence(finding, health)
        return finding.verdict is Verdict.FAULTY or finding.check not in self._unread

    def _save(self) -> None:
        if self._stored:
            appeared = [each.to_dict() for each in self._appeared.values()]
            content = {"history": self._history, "before": self._before, "unread": self._unread, "appeared": appeared}
            self._stored.write(content, None)


def _occurrence(finding: Finding, health: Health) -> str | None:
    return next((event.occurrence for event in health.events if event.is_for(finding)), None)


def _key(finding: Finding) -> str:
    return f"{finding.check}/{finding.code}/{finding.component}/{finding.verdict.value}"


def _under_load(finding: Finding) -> Finding:
    action = finding.action if finding.verdict is Verdict.FAULTY else Action.TICKET
    return replace(finding, verdict=Verdict.FAULTY, action=action, message=f"Under load: {finding.message}")
