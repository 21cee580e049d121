"""What nvidia-smi says about a host. None stands for a value that it did not give: N/A, deprecated, or lost."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Memory:
    total_mib: int | None
    used_mib: int | None


@dataclass(frozen=True)
class EccCounters:
    sram_correctable: int | None
    sram_uncorrectable: int | None
    dram_correctable: int | None
    dram_uncorrectable: int | None


@dataclass(frozen=True)
class Ecc:
    current: bool | None
    pending: bool | None
    volatile: EccCounters
    aggregate: EccCounters
    sram_threshold_exceeded: bool | None


@dataclass(frozen=True)
class RemappedRows:
    correctable: int | None
    uncorrectable: int | None
    pending: bool | None
    failure: bool | None


@dataclass(frozen=True)
class Mig:
    current: bool | None
    pending: bool | None


@dataclass(frozen=True)
class Power:
    draw_watts: float | None
    limit_watts: float | None
    """The limit that software asked for. A BMC may enforce a lower one."""
    enforced_limit_watts: float | None
    default_limit_watts: float | None
    min_limit_watts: float | None
    max_limit_watts: float | None


@dataclass(frozen=True, order=True)
class ClockPair:
    memory_mhz: int
    graphics_mhz: int

    def __str__(self) -> str:
        return f"{self.memory_mhz},{self.graphics_mhz}"


@dataclass(frozen=True)
class Clocks:
    current: ClockPair | None
    application: ClockPair | None
    default_application: ClockPair | None
    max: ClockPair | None
    supported: list[ClockPair]


@dataclass(frozen=True)
class Temperature:
    gpu_celsius: int | None
    memory_celsius: int | None
    margin_celsius: int | None


@dataclass(frozen=True)
class PcieLink:
    generation: int | None
    max_generation: int | None
    width: int | None
    max_width: int | None
    replays: int | None


@dataclass(frozen=True)
class Fabric:
    state: str | None
    status: str | None
    health: str | None


@dataclass(frozen=True)
class Process:
    pid: int | None
    name: str | None
    type: str | None
    used_memory_mib: int | None


@dataclass(frozen=True)
class Gpu:
    index: int
    pci_address: str
    """As sysfs spells it: 0000:3b:00.0."""
    module_id: int | None
    uuid: str | None
    serial: str | None
    name: str | None
    vbios_version: str | None
    lost: bool
    persistence_mode: bool | None
    memory: Memory
    ecc: Ecc
    remapped_rows: RemappedRows
    mig: Mig
    power: Power
    clocks: Clocks
    throttle_reasons: list[str] | None
    temperature: Temperature
    pcie: PcieLink
    fabric: Fabric
    processes: list[Process] | None


@dataclass(frozen=True)
class Report:
    driver_version: str
    cuda_version: str | None
    gpus: list[Gpu]

    def to_dict(self) -> dict[str, Any]:
        content = asdict(self)
        for gpu in content["gpus"]:
            # Hundreds of pairs for each GPU would be most of what a fleet sends to the controller.
            del gpu["clocks"]["supported"]
        return content
