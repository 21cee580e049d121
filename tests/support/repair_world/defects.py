"""What can be wrong with a simulated server: how it shows, and what cures it."""

from dataclasses import dataclass

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Work

GPU = "0000:18:00.0"
BOOTS = (Work.REBOOT, Work.POWER_CYCLE)


@dataclass(frozen=True)
class Defect:
    name: str
    check: str = ""
    code: str = ""
    action: Action = Action.NONE
    cures: tuple[Work, ...] = ()
    """With none, it lasts until a technician comes."""
    component: str = GPU
    verdict: Verdict = Verdict.FAULTY
    is_only_logged: bool = False
    """A boot erases the sign of it, which comes again under load."""
    needs_a_job: bool = False
    """A retest is not load enough to bring it out."""
    fades: bool = False
    """The sign of it goes with the load."""
    is_hard: bool = True
    """The node drains itself for it."""
    needs_a_test: bool = False
    """No check sees it. Its `check` is the acceptance test that does."""
    is_down: bool = False
    """The server does not run, and boots once this has gone."""

    def __repr__(self):
        return self.name

    @property
    def finding(self):
        if not self.code:
            return None
        return Finding(
            self.check, self.code, self.component, self.verdict, self.action, f"{self.code} on {self.component}"
        )


_XID_79 = ("xid", "Xid 79", Action.REBOOT)
_ECC = ("gpu_ecc_uncorrectable", "uncorrectable", Action.RESET_GPU)

DRIFT = Defect("DRIFT", "gpu_ecc_mode", "wrong mode", Action.FIX_CONFIG, (Work.FIX_CONFIG,), is_hard=False)
BAD_BIT = Defect("BAD_BIT", *_ECC, (Work.RESET_GPU, *BOOTS))
OFF_THE_BUS = Defect("OFF_THE_BUS", *_XID_79, BOOTS)
GPU_MISSING = Defect(
    "GPU_MISSING", "gpu_count", "missing", Action.POWER_CYCLE, (Work.POWER_CYCLE,), "gpus", is_hard=False
)
PASSING = (DRIFT, BAD_BIT, OFF_THE_BUS, GPU_MISSING)

BAD_MEMORY = Defect("BAD_MEMORY", *_ECC)
BAD_GPU = Defect("BAD_GPU", *_XID_79, is_only_logged=True)
LEMON = Defect("LEMON", *_XID_79, is_only_logged=True, needs_a_job=True)
WORN_OUT = Defect("WORN_OUT", "gpu_remapping", "remap failed", Action.TICKET)
OVERHEATS = Defect("OVERHEATS", "gpu_slowdown", "thermal", Action.TICKET, needs_a_job=True, fades=True)
BAD_ROW = Defect("BAD_ROW", "xid", "Xid 64", Action.TICKET, is_only_logged=True, needs_a_job=True)
NO_POWER = Defect(
    "NO_POWER", "bmc_power_supplies", "no power input", Action.TICKET, component="power", is_hard=False, is_down=True
)
LASTING = (BAD_MEMORY, BAD_GPU, LEMON, WORN_OUT, OVERHEATS, BAD_ROW, NO_POWER)

STICKS_AT_REBOOT = Defect("STICKS_AT_REBOOT", cures=(Work.POWER_CYCLE,))
NEVER_BOOTS = Defect("NEVER_BOOTS")
CUT_OFF = Defect("CUT_OFF")
"""From the controller. Its jobs run on."""
NO_TOOL = Defect("NO_TOOL", "gpu_driver", "could not run", component="gpus", verdict=Verdict.UNKNOWN, is_hard=False)
"""It hides whatever else is wrong."""
WARM = Defect("WARM", "gpu_temperature", "near limit", Action.WATCH, verdict=Verdict.DEGRADED, is_hard=False)
NO_FAULTS = (STICKS_AT_REBOOT, NEVER_BOOTS, CUT_OFF, NO_TOOL, WARM)

SUSPECTED = Defect(
    "SUSPECTED", "job_suspicions", "suspected", Action.WATCH, component="node", verdict=Verdict.DEGRADED, is_hard=False
)
"""By a job, rightly or not. A retest that passes clears it."""

WRONG_PROFILE = Defect(
    "WRONG_PROFILE", "nvswitch_count", "missing", Action.POWER_CYCLE, component="nvswitches", is_hard=False
)
NO_MOUNT = Defect("NO_MOUNT", "mounts", "not mounted", Action.FIX_CONFIG, component="/shared", is_hard=False)
HOT_AISLE = Defect("HOT_AISLE", "gpu_temperature", "too hot", Action.TICKET)
SHARED = (WRONG_PROFILE, NO_MOUNT, HOT_AISLE)
"""These strike many servers at once, and end for all of them at once."""

SLOW_GPU = Defect("SLOW_GPU", "gpu_stress", "slow", Action.TICKET, is_hard=False, needs_a_test=True)
SLOW_RAIL = Defect("SLOW_RAIL", "rdma_pair", "slow", Action.TICKET, (), "mlx5_3", is_hard=False, needs_a_test=True)

BAD_DRIVER = Defect("BAD_DRIVER", "gpu_driver", "no answer", Action.REBOOT, component="gpus", is_hard=False)


def unlike_others(number):
    """A passing fault that no other host has, so that it makes no incident."""
    return Defect(f"unlike_others({number})", f"site_{number}", f"trouble {number}", Action.REBOOT, BOOTS)
