"""What MAAS remembers about a machine."""

from dataclasses import dataclass, field
from enum import IntEnum

from .hardware import Drive
from .spec import Installation

ADMIN = "admin"


class Status(IntEnum):
    NEW = 0
    COMMISSIONING = 1
    FAILED_COMMISSIONING = 2
    MISSING = 3
    READY = 4
    RESERVED = 5
    DEPLOYED = 6
    RETIRED = 7
    BROKEN = 8
    DEPLOYING = 9
    ALLOCATED = 10
    FAILED_DEPLOYMENT = 11
    RELEASING = 12
    RELEASING_FAILED = 13
    DISK_ERASING = 14
    FAILED_DISK_ERASING = 15
    RESCUE_MODE = 16
    ENTERING_RESCUE_MODE = 17
    FAILED_TO_ENTER_RESCUE_MODE = 18
    EXITING_RESCUE_MODE = 19
    FAILED_TO_EXIT_RESCUE_MODE = 20
    TESTING = 21
    FAILED_TESTING = 22

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


class ScriptStatus(IntEnum):
    PENDING = 0
    PASSED = 2
    FAILED = 3
    ABORTED = 5


@dataclass
class Link:
    id: int
    mode: str
    address: str | None = None


@dataclass(frozen=True)
class BlockDevice:
    id: int
    drive: Drive


@dataclass(frozen=True)
class Event:
    id: int
    type: str
    description: str
    level: str
    created: float


@dataclass
class Machine:
    system_id: str
    hostname: str
    mac: str
    interface_id: int
    power_type: str = ""
    power_parameters: dict[str, str] = field(default_factory=dict)
    power_state: str = "unknown"
    status: Status = Status.NEW
    previous_status: Status = Status.NEW
    owner: str | None = None
    locked: bool = False
    links: list[Link] = field(default_factory=list)
    distro_series: str = ""
    hwe_kernel: str | None = None
    installation: Installation | None = None
    installation_id: int | None = None
    events: list[Event] = field(default_factory=list)
    scripts: dict[str, dict[str, ScriptStatus]] = field(default_factory=dict)
    """The latest commissioning, testing and installation runs."""
    outputs: dict[str, str] = field(default_factory=dict)
    """By script."""
    serial: str = "Unknown"
    disks: list[BlockDevice] = field(default_factory=list)
    chosen_boot_disk: BlockDevice | None = None
    root_disk: BlockDevice | None = None
    layout: str = "flat"
    skip_networking: bool = False
    booted_in: int | None = None
    """The epoch in which the server last finished POST. MAAS itself does not know this."""
    reported_in: int | None = None
    """The epoch in which its scripts last began to report."""
    epoch: int = 0
    """Counts status changes. Background work that began in an earlier epoch has been overtaken, and stops."""

    @property
    def boot_disk(self) -> BlockDevice | None:
        return self.chosen_boot_disk if self.chosen_boot_disk in self.disks else next(iter(self.disks), None)

    @property
    def addresses(self) -> list[str]:
        return [link.address for link in self.links if link.address]

    @property
    def status_message(self) -> str | None:
        last = next((event for event in reversed(self.events) if event.level != "DEBUG"), None)
        return " - ".join(filter(None, [last.type, last.description])) if last else None
