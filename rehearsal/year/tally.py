"""What is counted in a year."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum


class Call(Enum):
    """Why a person was needed."""

    REPAIR = "to repair by hand"
    DRAINED_HOST = "to look at a server, and no more"
    JOB = "to start the job again"
    BREAKER = "to reset the breaker"
    ROLLBACK = "to take a rollout back"


@dataclass
class Tally:
    seconds: float = 0
    useful_seconds: float = 0
    """In steps that were kept."""
    waiting_seconds: float = 0
    """In which the job could not be started."""
    false_alarm_seconds: float = 0
    """Summed over the servers that were well, and were out and idle."""
    out_seconds: float = 0
    """Summed over all servers that were drained or down."""
    interruptions: Counter[str] = field(default_factory=Counter)
    mishaps: Counter[str] = field(default_factory=Counter)
    hardware_interruptions: int = 0
    helped_interruptions: int = 0
    """Of those: the job did not run again until a person had done something."""
    calls: Counter[Call] = field(default_factory=Counter)
    harm: str | None = None
    """The safety rule that was broken. The year ends there."""

    @property
    def goodput(self) -> float:
        return self.useful_seconds / self.seconds
