"""The scripts that MAAS runs on a machine, and what they leave behind when they fail."""

from dataclasses import dataclass

from .spec import Fault

NAMES = {
    "commissioning": ("20-maas-01-install-lldpd", "30-maas-01-bmc-config", "50-maas-01-commissioning", "maas-lshw"),
    "testing": ("smartctl-validate",),
    "installation": ("/tmp/install.log",),
}


@dataclass(frozen=True)
class Failure:
    """Of the first script of a run."""

    output: str
    reason: str


FAULTS = {
    "commissioning": (Fault.COMMISSIONING_FAILS,),
    "testing": (Fault.TESTING_FAILS,),
    "installation": (Fault.DEPLOYMENT_FAILS, Fault.DEPLOYMENT_FAILS_ONCE),
}
FAILURES = {
    "commissioning": Failure(
        "Reading package lists...\nBuilding dependency tree...\nE: Unable to locate package lldpd\n",
        "Commissioning failed, cloud-init reported a failure (refer to the event log for more information)",
    ),
    "testing": Failure(
        "INFO: Verifying SMART support for the following drive: /dev/nvme0n1\n"
        "SMART overall-health self-assessment test result: FAILED!\n",
        "Testing failed (refer to the testing log for more information)",
    ),
    "installation": Failure(
        "curtin: Installation started.\nRunning command ['apt-get', 'install', 'linux-generic']\n"
        "E: Failed to fetch linux-firmware  Connection failed\n"
        "curtin: Installation failed with exception: Unexpected error while running command.\n",
        "Installation failed (refer to the installation log for more information).",
    ),
}


def missing_disk(serial: str) -> Failure:
    """curtin finds the disks of MAAS's record by serial."""
    output = f"curtin: Installation started.\nValueError: no disk with serial '{serial}' found\n"
    return Failure(output, FAILURES["installation"].reason)
