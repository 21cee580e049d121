"""What describes one simulated BMC, and what can go wrong with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

BASIC_FAULTS = {
    "dead": "Every connection is dropped unanswered.",
    "hang": "Requests are read and never answered.",
    "trickle": "Answers arrive a byte at a time.",
    "busy": "Every request after the login gets 503 SYS518.",
    "slow_reset": "A reset is carried out at once and answered `slow_reset_seconds` later.",
    "lost_reset": "A reset is neither carried out nor answered.",
    "lockdown": "System Lockdown is on: BIOS and boot settings are read-only.",
    "controller_busy": "The Lifecycle Controller is in use and takes no job.",
    "failing_job": "BIOS jobs end as Failed and apply nothing.",
    "job_with_errors": "BIOS jobs end as CompletedWithErrors and apply all but one value.",
    "stuck_job": "A BIOS job that runs does not end.",
    "stuck_post": "POST does not get as far as the jobs.",
    "hung_os": "The operating system ignores the power button.",
}


class Chassis(Protocol):
    """The server behind a BMC. The calls come in order, from one thread that holds no lock, and should not linger."""

    def boot(self, target: str) -> None:
        """POST has ended. `target` is Hdd unless an override, such as Pxe or UefiHttp, was set."""

    def cut_power(self) -> None:
        """Whatever runs stops now. A forced restart calls this too."""

    def request_shutdown(self) -> None:
        """The power button. Call the BMC's `os_powered_off` later, or never if the OS hangs."""


@dataclass(frozen=True)
class BmcSpec:
    service_tag: str = "LAB0001"
    username: str = "root"
    password: str = "lab-bmc-password"
    mac: str = "02:00:00:00:00:01"
    """Of the port from which the server network-boots."""
    bmc_mac: str = "02:00:00:01:00:01"
    gpus: int = 8
    """With none it is a head node, which has no fabric adapters and less memory."""
    powered_on: bool = False
    """Start as a server that is already running. The chassis is not told."""
    bios: Mapping[str, str | int] = field(default_factory=dict)
    """Settings that differ from the factory's."""
    post_seconds: float = 0.2
    scheduling_seconds: float = 0.1
    """How long a new job takes to become Scheduled. A POST that starts sooner does not run it."""
    job_seconds: float = 0.2
    request_seconds: float = 0
    slow_reset_seconds: float = 90
    lockout_seconds: float = 60
    page_size: int = 50
