"""What is planted, and what the collection must say of it. The collection is told none of this."""

from dataclasses import dataclass
from enum import Enum

from lab.light.day_zero import CAUSES


class Moment(Enum):
    """When a fault first shows."""

    FIRST_BOOT = "first boot"
    GATE = "gate"
    CABLING = "cabling"
    TRAFFIC = "traffic"
    LOAD = "load"
    SERVICE = "service"


@dataclass(frozen=True)
class Kind:
    name: str
    """The lab's."""
    moment: Moment
    cause: str | None
    """None for a decoy: it looks like trouble, and must not be reported."""
    ending: str | None = None
    """What repair must make of it."""
    is_lasting: bool = False
    symptoms: tuple[str, ...] = ()
    """What else may rightly be said of it."""


TICKET = "ticket"
ISOLATED = "isolated, with a ticket"
_FAILED = "failed"
_SLOW_GPU = "gpu_stress: low matmul tflops"
_ODD_PCIE = "outlier: pcie_links"

OF_SERVERS = (
    *(Kind(name, Moment.FIRST_BOOT, cause) for name, cause in CAUSES.items()),
    Kind("fabric-port-down", Moment.GATE, "fabric_ports: link down"),
    Kind("nvswitch-missing", Moment.GATE, "nvswitch_count: missing"),
    Kind("pcie-switch-slow", Moment.GATE, "pcie_links: slow", symptoms=(_ODD_PCIE,)),
    Kind("nvme-spare-exhausted", Moment.GATE, "drive_smart: spare exhausted"),
    Kind("gpu-slow", Moment.LOAD, _SLOW_GPU, TICKET, symptoms=(_FAILED,)),
    Kind("gpu-wrong-arithmetic", Moment.LOAD, "gpu_stress: wrong product", TICKET, symptoms=(_FAILED,)),
    Kind("gpu-throttles", Moment.LOAD, "gpu_stress: throttled", TICKET, symptoms=(_FAILED, _SLOW_GPU)),
    Kind("nvlink-slow", Moment.LOAD, "nvlink: low nvlink busbw", TICKET, symptoms=(_FAILED,)),
    Kind("nvlink-errors-under-load", Moment.LOAD, "nvlink_errors: errors", TICKET, symptoms=(_FAILED,)),
    Kind("xid-79", Moment.SERVICE, "xid: Xid 79", "healed by reboot"),
    Kind("gpu-remap-pending", Moment.SERVICE, "gpu_remapping: repair pending", "healed by GPU reset"),
    Kind("pcie-gpu-narrow", Moment.SERVICE, "pcie_links: narrow", "healed by power cycle", symptoms=(_ODD_PCIE,)),
    Kind("soft-lockup", Moment.SERVICE, "lockup_log: soft lockup", "healed by reboot"),
    Kind("gpu-remap-failed", Moment.SERVICE, "gpu_remapping: remap failed", TICKET),
    Kind("disk-io-error", Moment.SERVICE, "disk_log: I/O error", TICKET),
    Kind(
        "nvlink-down",
        Moment.SERVICE,
        "nvlink: link down",
        TICKET,
        is_lasting=True,
        symptoms=("gpu_topology: weak path",),
    ),
)
DECOYS_OF_SERVERS = (
    Kind("missed-offer", Moment.FIRST_BOOT, None),
    Kind("lost-download", Moment.FIRST_BOOT, None),
    Kind("xid-13", Moment.SERVICE, None),
    Kind("job-oom-killed", Moment.SERVICE, None),
)

OF_LINKS = (
    Kind("swapped-cables", Moment.CABLING, "fabric_cabling: swapped"),
    Kind("wrong-rail", Moment.CABLING, "fabric_cabling: swapped"),
    Kind("pulled-cable", Moment.CABLING, "fabric_cabling: missing"),
    Kind("narrow-link", Moment.CABLING, "fabric_cabling: narrow"),
    Kind("slow-link", Moment.CABLING, "fabric_cabling: slow"),
    Kind("rising-errors", Moment.TRAFFIC, "fabric_links: errors"),
    Kind("flapping-link", Moment.TRAFFIC, "fabric_links: flapping"),
)
WORN_CABLE = Kind("rising-errors", Moment.SERVICE, "fabric_links: errors", ISOLATED)
CONGESTION = Kind("congestion", Moment.TRAFFIC, None)
