"""The names of NVIDIA's driver packages, which depend on the system, the source and the branch."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._core.errors import FleetError

VERSION = re.compile(r"\d{3}\.\d+(\.\d+)?")
# Wide on purpose. It is only ever used together with a driver's version, or to permit a removal.
FAMILY = re.compile(r"nvidia|cuda-drivers|^libcuda|^libnv[a-z]|nvctrl")
# Through these a routine upgrade would bring a new kernel.
KERNEL_METAPACKAGE = re.compile(
    r"linux-(image-|headers-)?(generic|virtual|lowlatency|nvidia|aws|azure|gcp|oracle|cloud|amd64|arm64)"
    r"(-(hwe|lts|64k|amd64|arm64|edge|\d\d\.04))*"
)

_OLDEST_BRANCH = 525
_FIRST_WITH_CUDA_13 = 580
_FIRST_WITH_PLAIN_FABRIC_MANAGER = 580
_FIRST_WITH_PLAIN_DRIVER = 590


@dataclass(frozen=True)
class Driver:
    version: str
    source: str = "nvidia"
    open_modules: bool = True

    def __post_init__(self) -> None:
        if not VERSION.fullmatch(self.version):
            raise FleetError(
                f"The driver version must be given in full and in quotes, as '580.95.05', not {self.version}."
            )
        if self.branch < _OLDEST_BRANCH:
            raise FleetError(
                f"Driver {self.version} is too old. The oldest branch that can be installed is {_OLDEST_BRANCH}."
            )

    @property
    def branch(self) -> int:
        return int(self.version.split(".")[0])

    @property
    def cuda_major(self) -> int:
        return 13 if self.branch >= _FIRST_WITH_CUDA_13 else 12


def driver_packages(driver: Driver, distribution: str) -> list[str]:
    if distribution not in ("ubuntu", "debian"):
        raise FleetError(f"The driver can be installed on Ubuntu and Debian, not on {distribution}.")
    branch, flavour = driver.branch, "-open" if driver.open_modules else ""
    if driver.source == "canonical":
        if distribution != "ubuntu":
            raise FleetError("Canonical's driver packages are for Ubuntu. Use the source `nvidia`.")
        return [f"nvidia-headless-{branch}-server{flavour}", f"nvidia-utils-{branch}-server"]
    if distribution == "debian":
        return ["nvidia-driver-cuda", f"nvidia-kernel{flavour}-dkms"]
    if branch >= _FIRST_WITH_PLAIN_DRIVER:
        return ["nvidia-open" if driver.open_modules else "cuda-drivers"]
    return [f"nvidia-driver-{branch}-open" if driver.open_modules else f"cuda-drivers-{branch}"]


def fabric_manager_packages(driver: Driver, distribution: str) -> list[str]:
    if driver.source == "canonical":
        return [f"nvidia-fabricmanager-{driver.branch}", f"libnvidia-nscq-{driver.branch}"]
    if driver.branch < _FIRST_WITH_PLAIN_FABRIC_MANAGER:
        return [f"nvidia-fabricmanager-{driver.branch}"]
    return ["nvidia-fabricmanager", "libnvidia-nscq"] if distribution == "ubuntu" else ["nvidia-fabricmanager"]


def names_another_branch(package: str, driver: Driver) -> bool:
    return any(part.isdigit() and len(part) == 3 and int(part) != driver.branch for part in package.split("-"))


def apt_pin(driver: Driver) -> str:
    """Without this, apt takes a package's dependencies from the newest branch and then finds that they conflict."""
    return (
        "# Managed by gpufleet.cluster.\n"
        f"Package: /{FAMILY.pattern}/\n"
        f"Pin: version /(^|:){re.escape(driver.version)}-/\n"
        "Pin-Priority: 1001\n"
    )
