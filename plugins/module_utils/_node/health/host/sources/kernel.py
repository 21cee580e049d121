"""What the kernel says of the processors, the memory and itself."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ....._core.errors import FleetError
from ....._core.identifiers import unless_placeholder
from ...check import NotApplicableError
from ...node import Probe
from ...sources import in_container
from ..parsers import kernel as tables

_CPUS = "/sys/devices/system/cpu"
_CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"


@dataclass(frozen=True)
class Identity:
    """None stands for what this host does not show, or shows only to root."""

    model: str | None
    serial: str | None
    bios: str | None
    kernel: str | None
    os: str | None


def needed_text(probe: Probe, path: str) -> str:
    text = probe.system.read(path)
    if text is None:
        raise FleetError(f"{path} cannot be read.")
    return text


def needed_numbers(probe: Probe, path: str, count: int) -> list[float]:
    return tables.leading_numbers(needed_text(probe, path), count, path)


def refuse_in_a_container(probe: Probe) -> None:
    """For what a container shows of the machine around it, and can do nothing about."""
    if probe.read(in_container):
        raise NotApplicableError("this is a container, and that is for its host to judge")


def identity(probe: Probe) -> Identity:
    vendor, product, serial, bios = (
        probe.system.read(f"/sys/class/dmi/id/{name}") or None
        for name in ("sys_vendor", "product_name", "product_serial", "bios_version")
    )
    release = probe.system.read("/etc/os-release") or probe.system.read("/usr/lib/os-release") or ""
    kernel = probe.system.read("/proc/sys/kernel/osrelease") or None
    model = " ".join(filter(None, (vendor, product))) or None
    return Identity(model, unless_placeholder(serial), bios, kernel, tables.os_name(release))


def uptime_seconds(probe: Probe) -> float:
    return needed_numbers(probe, "/proc/uptime", 1)[0]


def cpu_count(probe: Probe) -> int:
    return tables.count_cpus(needed_text(probe, f"{_CPUS}/present"))


def has_smt(probe: Probe) -> bool:
    return probe.system.read(f"{_CPUS}/smt/active") == "1"


def governors(probe: Probe) -> dict[str, str | None]:
    """By policy. One whose CPUs are all offline cannot be read, and does not matter."""
    policies = [f"{_CPUS}/cpufreq/{path.name}" for path in probe.system.path(f"{_CPUS}/cpufreq").glob("policy*")]
    found = {policy: probe.system.read(f"{policy}/scaling_governor") for policy in sorted(policies)}
    return {
        policy.rpartition("/")[2]: governor
        for policy, governor in found.items()
        if governor is not None or probe.system.read(f"{policy}/affected_cpus")
    }


def clocksource(probe: Probe) -> str | None:
    return needed_text(probe, _CLOCKSOURCE) if probe.system.path(_CLOCKSOURCE).exists() else None


def total_memory_bytes(probe: Probe) -> int:
    return tables.meminfo_bytes(needed_text(probe, "/proc/meminfo"), "MemTotal")


def available_memory_bytes(probe: Probe) -> int:
    return tables.meminfo_bytes(needed_text(probe, "/proc/meminfo"), "MemAvailable")


def free_bytes_by_block_size(probe: Probe) -> dict[str, dict[int, int]]:
    """By NUMA node."""
    if not probe.system.path("/proc/buddyinfo").exists():
        raise NotApplicableError("the kernel does not show its free blocks")
    page = os.sysconf("SC_PAGE_SIZE")
    return {
        node: {page << order: count * (page << order) for order, count in enumerate(counts)}
        for node, counts in tables.parse_buddyinfo(needed_text(probe, "/proc/buddyinfo")).items()
    }


def load_of_15_minutes(probe: Probe) -> float:
    refuse_in_a_container(probe)
    return needed_numbers(probe, "/proc/loadavg", 3)[-1]


def swap_areas(probe: Probe) -> list[str]:
    refuse_in_a_container(probe)
    if not probe.system.path("/proc/swaps").exists():
        raise NotApplicableError("the kernel cannot swap")
    return tables.parse_swaps(needed_text(probe, "/proc/swaps"))


def file_handles(probe: Probe) -> tuple[float, float]:
    """How many are in use, and how many there can be."""
    allocated, unused, most = needed_numbers(probe, "/proc/sys/fs/file-nr", 3)
    return allocated - unused, most
