"""The one answer to "is this node busy?"."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from .._core.commands import CommandNotFoundError
from .._core.errors import FleetError
from .accept.holding import is_held, is_lent
from .processes import LONGEST_PROCESS_NAME
from .slurm.this_node import slurm_work
from .system import System

UNDER_TEST = "an acceptance test"

_GPU_DEVICE = re.compile(r"/dev/nvidia\d+( \(deleted\))?")
# These keep the GPUs open on an idle node. The file names the site's own, one on each line.
_MONITORS = ("nvidia-persistenced", "nv-fabricmanager", "nv-hostengine", "dcgm-exporter", "nvidia-smi")
_SITE_MONITORS = "/etc/gpufleet/gpu-monitors"
_SMI_TIMEOUT = 30


def why_busy(system: System, ask_driver: bool = True, for_a_burn_in: bool = False) -> str | None:
    """Say what is running, or why that cannot be told. None means that the node is known to be idle.

    A repair leaves the driver out, since its hanging may be the very fault to be repaired.
    """
    try:
        is_tested = is_held(system) and not (for_a_burn_in and is_lent(system))
        work = UNDER_TEST if is_tested else work_on(system, ask_driver)
    except FleetError as error:
        return f"cannot tell whether it is busy: {str(error).rstrip('.')}"
    return f"busy: {work}" if work else None


def work_on(system: System, ask_driver: bool = True) -> str | None:
    """Its jobs in words, whether acceptance holds it or not. Raises `FleetError` if that cannot be told."""
    # nvidia-smi misses a job that has not made a CUDA context yet, and fails after a library upgrade under one.
    work = processes_in_words(device_holders(system)) or slurm_work(system)
    return work or (processes_in_words(_compute_processes(system)) if ask_driver else None)


def processes_in_words(processes: dict[str, str]) -> str | None:
    if not processes:
        return None
    names = ", ".join(sorted(set(processes.values()))[:3])
    return f"{len(processes)} GPU {'process' if len(processes) == 1 else 'processes'}, {names}"


def device_holders(system: System) -> dict[str, str]:
    """Names by process id."""
    site_monitors = (system.read(_SITE_MONITORS) or "").splitlines()
    monitors = {name.strip()[:LONGEST_PROCESS_NAME] for name in (*_MONITORS, *site_monitors)}
    holders = {}
    for process in system.path("/proc").glob("[0-9]*"):
        name = system.read(f"/proc/{process.name}/comm")
        if name is not None and name not in monitors and _holds_a_gpu(process):
            holders[process.name] = name
    return holders


def _holds_a_gpu(process: Path) -> bool:
    try:
        descriptors = list((process / "fd").iterdir())
    except PermissionError:
        raise FleetError("other users' processes are hidden without `become: true`") from None
    except OSError:
        return False
    for descriptor in descriptors:
        with contextlib.suppress(OSError):
            if _GPU_DEVICE.fullmatch(str(descriptor.readlink())):
                return True
    return False


def _compute_processes(system: System) -> dict[str, str]:
    query = ["nvidia-smi", "--query-compute-apps=pid,process_name", "--format=csv,noheader"]
    try:
        answer = system.run(query, timeout=_SMI_TIMEOUT)
    except CommandNotFoundError:
        return {}
    # A driver that refuses to answer leaves the verdict to the open devices, of which there were none.
    rows = re.findall(r"^(\d+), *(.*)$", answer.stdout, re.MULTILINE)
    return {pid: Path(name).name for pid, name in rows}
