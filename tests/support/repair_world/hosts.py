"""A server: what is really wrong with it, what it shows of that, and what work does to it."""

import math

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import (
    Action,
    Finding,
    Verdict,
    worst_first,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.observations import Sighting

from .defects import BOOTS, CUT_OFF, GPU, NEVER_BOOTS, NO_POWER, NO_TOOL, SHARED, STICKS_AT_REBOOT

BOOT_SECONDS = 420
STARTING_SECONDS = 90

_UNREACHABLE = Finding("sweep", "unreachable", "node", Verdict.UNKNOWN, Action.NONE, "It does not answer.")
_PORT_DOWN = Finding("fabric_cables", "link down", "mlx5_0", Verdict.FAULTY, Action.TICKET, "Its port is down.")
_STARTING = Finding("fabric_manager", "starting", "gpus", Verdict.UNKNOWN, Action.NONE, "It has only just started.")


class Host:
    def __init__(self, name, serial, rack, unit, clock):
        self.name, self.serial, self.rack, self.unit = name, serial, rack, unit
        self.defects = []
        self.shown = []
        """The defects that a check would find now."""
        self.last_faulty_at = -math.inf
        self.link = None
        self.driver = "old"
        self.boots = 0
        self.swaps = 0
        self.loaded_at = None
        """When the load of a retest began, until its result is fetched."""
        self._up_at = -math.inf
        self._clock = clock

    def __repr__(self):
        return self.name

    @property
    def boot_id(self):
        return f"{self.serial}-boot-{self.boots}"

    @property
    def parts(self):
        return {f"GPU slot 1 ({GPU})": f"{self.serial}-GPU{self.swaps}"}

    @property
    def is_up(self):
        return self._clock() >= self._up_at and not any(defect.is_down for defect in self.defects)

    @property
    def is_starting(self):
        return self._clock() < self._up_at + STARTING_SECONDS

    @property
    def is_reachable(self):
        return self.is_up and CUT_OFF not in self.defects

    @property
    def faults(self):
        return [defect for defect in self.shown if defect.finding and defect.verdict is Verdict.FAULTY]

    def catch(self, defect):
        if defect not in self.defects:
            self.defects.append(defect)
        self._show([*self.shown, defect])

    def lose(self, defect):
        if defect in self.defects:
            self.defects.remove(defect)
            self._show(self.shown)
            if defect.is_down:
                self.boot()

    def boot(self):
        self.boots += 1
        self.loaded_at = None
        is_stuck = NEVER_BOOTS in self.defects or STICKS_AT_REBOOT in self.defects
        self._up_at = math.inf if is_stuck else self._clock() + BOOT_SECONDS
        self._show(defect for defect in self.shown if not defect.is_only_logged)

    def undergo(self, fix: Work):
        self.defects = [defect for defect in self.defects if fix not in defect.cures]
        self._show(self.shown)
        if fix in BOOTS:
            self.boot()

    def load(self, is_job):
        self._show([*self.shown, *(defect for defect in self.defects if is_job or not defect.needs_a_job)])

    def rest(self):
        self._show(defect for defect in self.shown if not defect.fades)

    def swap_part(self):
        self.swaps += 1
        self.defects = [defect for defect in self.defects if defect in SHARED]
        self.boot()

    def findings(self):
        if not self.is_reachable:
            return (NO_POWER.finding, _UNREACHABLE) if NO_POWER in self.defects else (_UNREACHABLE,)
        if NO_TOOL in self.defects:
            return (NO_TOOL.finding,)
        if self.is_starting:
            return (_STARTING,)
        findings = {(defect.check, defect.code): defect.finding for defect in self.shown if defect.finding}
        port = [_PORT_DOWN] if self.link and self.link.is_isolated else []
        return tuple(worst_first([*findings.values(), *port]))

    def sighting(self):
        errors = self.link.errors if self.link else []
        return Sighting(
            self.name,
            self.serial,
            self._clock(),
            tuple(worst_first([*self.findings(), *errors])),
            is_reachable=self.is_reachable,
            boot_id=self.boot_id if self.is_reachable else None,
            has_bmc=True,
            power="off" if NO_POWER in self.defects else "on",
            rack=self.rack,
            unit=self.unit,
            switches=(self.link.leaf,) if errors else (),
            parts=self.parts if self.is_reachable else {},
        )

    def _show(self, defects):
        had_faults = bool(self.faults)
        self.shown = [defect for defect in dict.fromkeys(defects) if defect in self.defects and not defect.needs_a_test]
        if had_faults or self.faults:
            self.last_faulty_at = self._clock()
