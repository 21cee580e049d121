"""The GPU settings that an operator asks for, and the writes that each GPU needs to get there."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ..._core.errors import FleetError
from .report import ClockPair, Gpu
from .smi_xml import sysfs_address

DEFAULT = "default"
MAX = "max"


class Setting(Enum):
    """The values are nvidia-smi's flags."""

    PERSISTENCE_MODE = "-pm"
    ECC = "-e"
    POWER_LIMIT = "-pl"
    APPLICATION_CLOCKS = "-ac"

    @property
    def option(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Goal:
    """One setting of one GPU. The values are spelt as nvidia-smi takes them."""

    gpu: Gpu
    setting: Setting
    current: str
    wanted: str
    is_default: bool = False

    @property
    def is_met(self) -> bool:
        return self.current == self.wanted

    def describe(self, value: str) -> str:
        units = {Setting.POWER_LIMIT: "W", Setting.APPLICATION_CLOCKS: "MHz"}
        if self.setting in units:
            return f"{value} {units[self.setting]}"
        return "on" if value == "1" else "off"


@dataclass(frozen=True)
class Wishes:
    """None leaves a setting alone."""

    persistence_mode: bool | None = None
    ecc: bool | None = None
    power_limit: str | None = None
    application_clocks: str | None = None
    gpus: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.power_limit is not None and not re.fullmatch(rf"{DEFAULT}|\d+(\.\d\d?)?", self.power_limit):
            raise FleetError(f"power_limit must be a number of watts or '{DEFAULT}', not '{self.power_limit}'.")
        clocks = self.application_clocks
        if clocks is not None and not re.fullmatch(rf"{DEFAULT}|{MAX}|\d+, ?\d+", clocks):
            raise FleetError(
                f"application_clocks must be '{MAX}', '{DEFAULT}' or MEMORY,GRAPHICS in MHz, "
                f"such as '2619,1980', not '{clocks}'."
            )


def select_gpus(gpus: list[Gpu], selectors: Sequence[str] | None) -> list[Gpu]:
    if selectors is None:
        return gpus
    known = {key.lower(): gpu.index for gpu in gpus for key in (str(gpu.index), gpu.pci_address, gpu.uuid) if key}
    indices = {selector: known.get(sysfs_address(selector) or selector.lower()) for selector in selectors}
    unknown = [selector for selector, index in indices.items() if index is None]
    if unknown:
        present = ", ".join(f"{gpu.index} ({gpu.pci_address})" for gpu in gpus) or "none"
        raise FleetError(f"There is no GPU {', '.join(unknown)}. This host has: {present}.")
    return [gpu for gpu in gpus if gpu.index in indices.values()]


def work_out_goals(gpus: list[Gpu], wishes: Wishes) -> list[Goal]:
    """Refuse all of it, naming every problem, if one GPU cannot take one setting."""
    goals = []
    problems: dict[str, list[str]] = {}
    for work_out in (_persistence_mode, _ecc, _power_limit, _application_clocks):
        for gpu in gpus:
            try:
                goal = work_out(gpu, wishes)
            except FleetError as error:
                problems.setdefault(str(error), []).append(str(gpu.index))
                continue
            if goal is not None:
                goals.append(goal)
    if problems:
        raise FleetError(" ".join(f"GPU {', '.join(indices)}: {problem}" for problem, indices in problems.items()))
    return goals


def _persistence_mode(gpu: Gpu, wishes: Wishes) -> Goal | None:
    return _switch(gpu, Setting.PERSISTENCE_MODE, gpu.persistence_mode, wishes.persistence_mode)


def _ecc(gpu: Gpu, wishes: Wishes) -> Goal | None:
    # A write changes only the pending mode.
    return _switch(gpu, Setting.ECC, gpu.ecc.pending, wishes.ecc)


def _switch(gpu: Gpu, setting: Setting, current: bool | None, wanted: bool | None) -> Goal | None:
    if wanted is None or (current is None and not wanted):
        return None
    if current is None:
        raise _unsupported(gpu, setting)
    return Goal(gpu, setting, str(int(current)), str(int(wanted)))


def _power_limit(gpu: Gpu, wishes: Wishes) -> Goal | None:
    if wishes.power_limit is None:
        return None
    is_default = wishes.power_limit == DEFAULT
    watts = gpu.power.default_limit_watts if is_default else float(wishes.power_limit)
    current, lowest, highest = gpu.power.limit_watts, gpu.power.min_limit_watts, gpu.power.max_limit_watts
    if watts is None or current is None or lowest is None or highest is None:
        raise _unsupported(gpu, Setting.POWER_LIMIT)
    if not lowest <= watts <= highest:
        raise FleetError(f"power_limit must be between {lowest:g} and {highest:g} W, not {watts:g}.")
    return Goal(gpu, Setting.POWER_LIMIT, f"{current:g}", f"{watts:g}", is_default)


def _application_clocks(gpu: Gpu, wishes: Wishes) -> Goal | None:
    wish, clocks = wishes.application_clocks, gpu.clocks
    if wish is None:
        return None
    if wish == DEFAULT:
        # A GPU without application clocks runs at its default ones.
        wanted = clocks.default_application or clocks.application
        return Goal(gpu, Setting.APPLICATION_CLOCKS, str(clocks.application), str(wanted), is_default=True)
    if clocks.application is None or not clocks.supported:
        raise FleetError(
            "there are no application clocks to set: driver 590 dropped them, and some models never had them. "
            f"Use application_clocks: {DEFAULT}."
        )
    wanted = max(clocks.supported) if wish == MAX else ClockPair(*map(int, wish.split(",")))
    if wanted not in clocks.supported:
        raise FleetError(
            f"the clocks {wanted} are not supported. The nearest are {_nearest(clocks.supported, wanted)}."
        )
    return Goal(gpu, Setting.APPLICATION_CLOCKS, str(clocks.application), str(wanted))


def _nearest(supported: list[ClockPair], wanted: ClockPair) -> ClockPair:
    return min(
        supported,
        key=lambda pair: (abs(pair.memory_mhz - wanted.memory_mhz), abs(pair.graphics_mhz - wanted.graphics_mhz)),
    )


def _unsupported(gpu: Gpu, setting: Setting) -> FleetError:
    return FleetError(f"the {gpu.name or 'GPU'} does not support {setting.option}. Leave that option out.")
