"""What can be planted in a node."""

from enum import Enum


class Fault(Enum):
    DEAD_BMC = "dead-bmc"
    FAILED_DEPLOYMENT = "failed-deployment"
    MISSING_GPU = "missing-gpu"
    FABRIC_PORT_DOWN = "fabric-port-down"
    SECURE_BOOT = "secure-boot"
    NOUVEAU = "nouveau"
    JOB = "job"


DESCRIPTIONS = {
    Fault.DEAD_BMC: "the BMC does not answer",
    Fault.FAILED_DEPLOYMENT: "MAAS's installer fails",
    Fault.MISSING_GPU: "one of the eight GPUs is gone from the PCI bus",
    Fault.FABRIC_PORT_DOWN: "the InfiniBand port of mlx5_4 is down",
    Fault.SECURE_BOOT: "Secure Boot is on, so the kernel rejects modules that DKMS built",
    Fault.NOUVEAU: "nouveau holds the GPUs, until a boot whose initramfs blacklists it",
    Fault.JOB: "a process named python3 holds /dev/nvidia0 open, until the node goes down",
}

NEED_GPUS = frozenset({Fault.MISSING_GPU, Fault.FABRIC_PORT_DOWN, Fault.NOUVEAU, Fault.JOB})
