"""What goes into a support bundle. Files are read by a child process too, since a sick driver can block a read."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass

from ..._node.health.host.sources.bmc import IPMI_DEVICES
from ..._node.system import System
from .scrubbing import without_command_lines, without_process_names

GPU_REPORT = "gpu/nvidia-smi-q.xml"
SERVER_SERIALS = "host/dmi.txt"
_PACKAGES = ("*nvidia*", "*cuda*", "*nccl*", "*dcgm*", "datacenter-gpu-manager*", "*doca*", "*mlnx*", "linux-image*")
_DMI_FIELDS = ("sys_vendor", "product_name", "product_serial", "board_serial", "chassis_serial", "bios_version")
_ADAPTER_FIELDS = ("board_id", "fw_ver", "node_guid", "ports/*/state", "ports/*/rate", "ports/*/counters/*")
_EVEN_IF_A_PATTERN_IS_IDLE = (0, 1)
# The three lowest bits say that smartctl failed, and the others what it thinks of the drive.
_EVEN_IF_THE_DRIVE_IS_BAD = range(0, 256, 8)


@dataclass(frozen=True)
class Item:
    name: str
    argv: tuple[str, ...]
    scrub: Callable[[str], str] = str
    absent: str | None = None
    """Why there is no point in running it."""
    good_statuses: Container[int] = (0,)


def items_for(system: System) -> list[Item]:
    return [*_gpu_items(system), *_log_items(system), *_host_items(system), *_bmc_items(system), *_disk_items(system)]


def _gpu_items(system: System) -> list[Item]:
    return [
        Item("gpu/nvidia-smi-q.txt", ("nvidia-smi", "-q"), without_process_names),
        Item(GPU_REPORT, ("nvidia-smi", "-q", "-x"), without_process_names),
        Item("gpu/nvlink-status.txt", ("nvidia-smi", "nvlink", "-s")),
        Item("gpu/nvlink-errors.txt", ("nvidia-smi", "nvlink", "-e")),
        Item("gpu/topology.txt", ("nvidia-smi", "topo", "-m")),
        _labelled_files(system, "gpu/driver-information.txt", "/proc/driver/nvidia/gpus/*/information"),
        _file(system, "versions/driver.txt", "/proc/driver/nvidia/version"),
        Item("versions/dcgm.txt", ("dcgmi", "-v")),
    ]


def _log_items(system: System) -> list[Item]:
    journal = ("journalctl", "--dmesg", "--no-pager", "--output=short-iso-precise")
    return [
        Item("logs/kernel.log", (*journal, "--boot=0"), without_command_lines),
        Item("logs/kernel-previous-boot.log", (*journal, "--boot=-1"), without_command_lines),
        Item("logs/dmesg.log", ("dmesg",), without_command_lines),
        _file(system, "logs/fabricmanager.log", "/var/log/fabricmanager.log"),
    ]


def _host_items(system: System) -> list[Item]:
    return [
        Item("host/lspci.txt", ("lspci", "-D", "-nn", "-vvv")),
        Item("host/lspci-tree.txt", ("lspci", "-tv")),
        Item("host/dmidecode.txt", ("dmidecode",)),
        _labelled_files(system, SERVER_SERIALS, *(f"/sys/class/dmi/id/{field}" for field in _DMI_FIELDS)),
        Item("fabric/ibstat.txt", ("ibstat",)),
        _labelled_files(system, "fabric/adapters.txt", *(f"/sys/class/infiniband/*/{of}" for of in _ADAPTER_FIELDS)),
        _file(system, "versions/os-release.txt", "/etc/os-release"),
        Item("versions/kernel.txt", ("uname", "-a")),
        Item("versions/ofed.txt", ("ofed_info", "-s")),
        Item("versions/packages.txt", ("dpkg-query", "--list", *_PACKAGES), good_statuses=_EVEN_IF_A_PATTERN_IS_IDLE),
    ]


def _bmc_items(system: System) -> list[Item]:
    """Never `lan print` or `user list`, which hold addresses, accounts and the SNMP community."""
    absent = None if any(_exists(system, device) for device in IPMI_DEVICES) else "There is no BMC device."
    questions = {"sel": ("sel", "elist"), "sensors": ("sdr", "elist"), "fru": ("fru", "print"), "info": ("mc", "info")}
    return [Item(f"bmc/{name}.txt", ("ipmitool", *words), absent=absent) for name, words in questions.items()]


def _disk_items(system: System) -> list[Item]:
    controllers = [path.name for path in system.path("/sys/class/nvme").glob("nvme*")]
    drives = sorted([*controllers, *(path.name for path in system.path("/sys/block").glob("sd*"))])
    return [
        *(
            Item(
                f"storage/smart-{drive}.json",
                ("smartctl", "-x", "-j", f"/dev/{drive}"),
                good_statuses=_EVEN_IF_THE_DRIVE_IS_BAD,
            )
            for drive in drives
        ),
        # With -v it would list the names of damaged files.
        Item("storage/zpool-status.txt", ("zpool", "status")),
        _file(system, "storage/mdstat.txt", "/proc/mdstat"),
    ]


def _file(system: System, name: str, path: str) -> Item:
    return Item(name, ("cat", str(system.path(path))), absent=None if _exists(system, path) else f"There is no {path}.")


def _exists(system: System, path: str) -> bool:
    """Behind a closed directory it may, and the tool will say what is wrong."""
    try:
        return system.path(path).exists()
    except OSError:
        return True


def _labelled_files(system: System, name: str, *patterns: str) -> Item:
    """Each line after the name of its file."""
    paths = sorted(str(path) for pattern in patterns for path in system.root.glob(pattern.lstrip("/")))
    return Item(name, ("grep", "-H", "", *paths), absent=None if paths else f"There is no {patterns[0]}.")
