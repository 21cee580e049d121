"""Bring the GPUs' settings to what is wished."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.errors import FleetError
from ..._core.files import write_atomically
from ..._core.findings import Action
from ..change import Change, Diff
from ..reboot_reasons import require_reboot
from ..system import System
from . import boot_script
from .report import Gpu
from .smi import DriverError, read_report, run_smi
from .wishes import Goal, Setting, Wishes, select_gpus, work_out_goals

_REBOOT_REASON = "GPU ECC mode"


@dataclass
class GpuSettings:
    """Reads the GPUs once, when it is made. The two changes are separate so that one can be held back alone."""

    system: System
    wishes: Wishes
    persist: bool = True
    timeout: float = 60

    def __post_init__(self) -> None:
        self._goals = work_out_goals(self._read_gpus(), self.wishes)

    def turn_persistence_on(self) -> Change | None:
        goals = [goal for goal in self._goals if not goal.is_met and _is_harmless(goal)]
        return Change(_summary(goals), [_diff(goals)], lambda: self._write(goals)) if goals else None

    def change_the_rest(self) -> Change | None:
        """The boot script goes with the settings, so that a reboot does not bring in what was held back."""
        goals = [goal for goal in self._goals if not goal.is_met and not _is_harmless(goal)]
        path = self.system.path(boot_script.PATH)
        old_script = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
        new_script = boot_script.updated(old_script, self._goals, self.persist)
        diffs = [_diff(goals)] if goals else []
        if new_script != old_script:
            diffs.append(Diff(boot_script.PATH, old_script, new_script))

        def apply() -> None:
            if any(_takes_a_reboot(goal) for goal in goals):
                self.record_reboot()
            if goals:
                self._write(goals)
            if not new_script:
                path.unlink(missing_ok=True)
            elif new_script != old_script:
                write_atomically(path, new_script.encode(), mode=0o755)

        return Change(_summary(goals) or "GPU settings at boot", diffs, apply, bool(goals)) if diffs else None

    def needs_reboot(self, rest_was_changed: bool) -> bool:
        return any(_takes_a_reboot(goal) and (goal.is_met or rest_was_changed) for goal in self._goals)

    def record_reboot(self) -> None:
        require_reboot(self.system, _REBOOT_REASON)

    def _read_gpus(self) -> list[Gpu]:
        gpus = select_gpus(read_report(self.system, self.timeout).gpus, self.wishes.gpus)
        lost = [gpu.pci_address for gpu in gpus if gpu.lost]
        if lost:
            raise DriverError(f"The driver has lost GPU {', '.join(lost)}", "Reboot the host.", Action.REBOOT)
        return gpus

    def _write(self, goals: list[Goal]) -> None:
        said = {}
        for goal in goals:
            is_reset = goal.setting is Setting.APPLICATION_CLOCKS and goal.is_default
            operation = ["-rac"] if is_reset else [goal.setting.value, goal.wanted]
            answer = run_smi(self.system, ["-i", goal.gpu.pci_address, *operation], self.timeout)
            said[goal.gpu.pci_address, goal.setting] = answer.complaint

        # nvidia-smi treats some refusals as warnings, and exits with 0.
        for goal in work_out_goals(self._read_gpus(), self.wishes):
            key = (goal.gpu.pci_address, goal.setting)
            if key in said and not goal.is_met:
                hint = "" if goal.gpu.persistence_mode else " Without persistence mode, an idle GPU forgets settings."
                raise FleetError(
                    f"GPU {goal.gpu.index}: {goal.setting.option} is still {goal.describe(goal.current)}, "
                    f"not {goal.describe(goal.wanted)}.{hint} nvidia-smi said: {said[key]}"
                )


def _is_harmless(goal: Goal) -> bool:
    return goal.setting is Setting.PERSISTENCE_MODE and goal.wanted == "1"


def _takes_a_reboot(goal: Goal) -> bool:
    return goal.setting is Setting.ECC and goal.gpu.ecc.current != (goal.wanted == "1")


def _summary(goals: list[Goal]) -> str:
    return ", ".join(dict.fromkeys(f"GPU {goal.setting.option} {goal.describe(goal.wanted)}" for goal in goals))


def _diff(goals: list[Goal]) -> Diff:
    def line(goal: Goal, value: str) -> str:
        return f"GPU {goal.gpu.index} {goal.setting.option}: {goal.describe(value)}\n"

    before = "".join(line(goal, goal.current) for goal in goals)
    return Diff("GPU settings", before, "".join(line(goal, goal.wanted) for goal in goals))
