"""Why a job is interrupted, and what each cause leaves behind.

The counts are those of table 5 in "The Llama 3 Herd of Models" (arXiv 2407.21783). How each divides is our assumption.
"""

from dataclasses import dataclass
from enum import Enum, auto

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Work
from tests.support.repair_world import defects
from tests.support.repair_world.defects import BOOTS, Defect

_RESETS = (Work.RESET_GPU, *BOOTS)

WORN_SRAM = Defect("WORN_SRAM", "gpu_sram_limit", "limit exceeded", Action.TICKET)
STUCK_GSP = Defect("STUCK_GSP", "xid", "Xid 119", Action.RESET_GPU, _RESETS)
LOST_ADAPTER = Defect(
    "LOST_ADAPTER", "fabric_ports", "missing", Action.POWER_CYCLE, (Work.POWER_CYCLE,), "mlx5_3", is_hard=False
)
BAD_ADAPTER = Defect("BAD_ADAPTER", "fabric_ports", "link down", Action.TICKET, (), "mlx5_3", is_hard=False)
DEAD = Defect("DEAD", is_down=True)
DARK = Defect("DARK", is_down=True)
"""For a while. It ends by no work on the server."""
FLAKY = Defect("FLAKY")
"""No check sees it. It makes a GPU fall off the bus every few days, until the GPU is replaced."""
MISCOMPUTES = Defect("MISCOMPUTES")
FLUKE = Defect("FLUKE", "gpu_driver", "no answer", Action.REBOOT, BOOTS, "gpus", is_hard=False)
"""nvidia-smi is slow for a few minutes, on a server that is well."""


class Effect(Enum):
    NOTHING = auto()
    WRONG_SUSPICION = auto()
    RESTART_OF_THE_HOST = auto()
    BAD_HOST_CABLE = auto()
    BAD_UPLINK = auto()
    SILENT_CORRUPTION = auto()


@dataclass(frozen=True)
class Cause:
    name: str
    count: int
    """Of Llama 3's 419 unexpected interruptions."""
    outcomes: dict[Defect | Effect, float]
    """With their shares."""
    is_hardware: bool = True
    noticed_after: float = MINUTE


MIX = (
    Cause("GPU", 148, {defects.OFF_THE_BUS: 0.5, defects.GPU_MISSING: 0.15, defects.BAD_GPU: 0.35}),
    Cause("HBM", 72, {defects.BAD_BIT: 0.6, defects.BAD_MEMORY: 0.1, defects.WORN_OUT: 0.3}),
    Cause("software", 54, {Effect.NOTHING: 0.75, Effect.WRONG_SUSPICION: 0.25}, is_hardware=False),
    Cause("switch or cable", 35, {Effect.BAD_HOST_CABLE: 0.35, Effect.BAD_UPLINK: 0.65}, noticed_after=10 * MINUTE),
    Cause("maintenance", 32, {Effect.RESTART_OF_THE_HOST: 1}),
    Cause("SRAM", 19, {defects.BAD_BIT: 0.6, WORN_SRAM: 0.4}),
    Cause("GPU system processor", 17, {STUCK_GSP: 1}, noticed_after=10 * MINUTE),
    Cause("adapter", 7, {LOST_ADAPTER: 0.5, BAD_ADAPTER: 0.5}, noticed_after=10 * MINUTE),
    Cause("watchdog", 7, {Effect.WRONG_SUSPICION: 1}, is_hardware=False, noticed_after=10 * MINUTE),
    Cause("silent corruption", 6, {Effect.SILENT_CORRUPTION: 1}),
    Cause("other", 22, {DEAD: 0.5, defects.NO_POWER: 0.5}),
)

REPEAT_OFFENDER = Cause("repeat offender", 0, {})
RACK_POWER = Cause("rack power", 0, {})
REQUEUE = Cause("requeued by repair", 0, {}, is_hardware=False, noticed_after=0)
