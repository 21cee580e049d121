"""What a simulated year takes for granted. docs/year.md says where each figure comes from. Times are in seconds."""

import math
from dataclasses import dataclass, field

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.plan import Plan
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import Settings
from tests.support.repair_world.world import ALL_ON

YEAR = 365 * DAY
PASS_INTERVAL = 5 * MINUTE
RETEST = 10 * MINUTE


@dataclass(frozen=True)
class Job:
    checkpoint_interval: float = 30 * MINUTE
    save: float = 15
    requeue: float = 3 * MINUTE
    start: float = 10 * MINUTE
    """From the allocation to the first step."""
    max_restarts: int = Plan.most_restarts
    max_restarts_in_vain: int = Plan.most_restarts_in_vain


@dataclass(frozen=True)
class Assumptions:
    size: int = 511
    spares: int = 26
    rack_size: int = 4
    duration: float = YEAR
    failure_rate: float = 3.8
    """Interruptions in 1,000 node-days."""
    mishaps: float = 1
    """A factor on how often everything else goes wrong."""
    repair: float = 3 * DAY
    """From asking for a technician to the end of the repair."""
    response: float = 8 * HOUR
    """Until the operator deals with anything else, nights and weekends included."""
    job: Job = field(default_factory=Job)
    policy: Settings = field(default_factory=lambda: Settings(**ALL_ON))

    @property
    def job_nodes(self) -> int:
        return self.size - self.spares

    @property
    def racks(self) -> int:
        return math.ceil(self.size / self.rack_size)
