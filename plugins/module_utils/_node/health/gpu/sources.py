"""What the GPU checks read from the host."""

from __future__ import annotations

from ...._core.errors import FleetError
from ...._core.findings import Action
from ...gpu import nvlink, topology
from ...gpu.installation import Installation, bound_drivers, has_ended, read_installation
from ...gpu.report import Report
from ...gpu.smi import ask_smi
from ...gpu.smi_answer import Answer, ask_for_report
from ...pci import gpu_addresses, nvswitch_addresses
from ...platform import is_virtual_machine
from ...processes import processes_of
from ..node import Probe
from ..sources import in_container

_NOT_SUPPORTED = 3
_LONGEST_QUOTE = 200
_UNIT_IS_NOT_ACTIVE = (3, 4)
_FABRIC_MANAGER = "nv-fabricmanager"


def is_live(probe: Probe) -> bool:
    """Saved output says False. It is a single reading, and may have been asked to leave things out."""
    return True


def smi_answer(probe: Probe) -> Answer:
    return ask_for_report(probe.system, probe.settings.timeout)


def gpu_report(probe: Probe) -> Report:
    answer = probe.read(smi_answer)
    if answer.report is not None:
        return answer.report
    # The driver's own check gives the details of a fault. The many that cannot run only point to it.
    if answer.failure is not None and answer.failure.action is not Action.NONE:
        raise FleetError(f"The GPUs cannot be read. {answer.failure.cause}.")
    raise FleetError(str(answer.failure))


def nvlink_status(probe: Probe) -> list[nvlink.LinkStates]:
    return nvlink.parse_link_status(_listing(probe, "nvlink", "-s"))


def nvlink_counters(probe: Probe) -> list[nvlink.LinkCounters]:
    return nvlink.parse_link_counters(_listing(probe, "nvlink", "-e"))


def connections(probe: Probe) -> topology.Matrix:
    return topology.parse_topology(_listing(probe, "topo", "-m"))


def peer_access(probe: Probe) -> topology.Matrix:
    return topology.parse_peer_access(_listing(probe, "topo", "-p2p", "n"))


def _listing(probe: Probe, *arguments: str) -> str:
    answer = ask_smi(probe.system, arguments, probe.settings.timeout)
    # A call that fails for one GPU still lists the others.
    has_listed = any(line.lstrip().startswith("GPU") for line in answer.stdout.splitlines())
    # For GPUs without NVLink, old drivers print nothing.
    has_no_links = (answer.status == 0 and not answer.complaint) or nvlink.says_none_is_up(answer.stdout)
    if has_listed or has_no_links or answer.status == _NOT_SUPPORTED:
        return answer.stdout
    said = answer.complaint[:_LONGEST_QUOTE] or "nothing"
    raise FleetError(f"`{' '.join(answer.argv)}` listed no GPU. It exited with {answer.status}, and said: {said}")


def ended_processes(probe: Probe) -> set[int]:
    """Of those that the driver lists."""
    pids = {process.pid for gpu in probe.read(gpu_report).gpus for process in gpu.processes or []}
    return {pid for pid in pids if pid is not None and has_ended(probe.system, pid)}


def pci_gpus(probe: Probe) -> list[str]:
    return gpu_addresses(probe.system)


def pci_gpu_drivers(probe: Probe) -> dict[str, str | None]:
    return bound_drivers(probe.system)


def pci_nvswitches(probe: Probe) -> list[str]:
    return nvswitch_addresses(probe.system)


def in_virtual_machine(probe: Probe) -> bool:
    return is_virtual_machine(probe.system)


def installation(probe: Probe) -> Installation:
    return read_installation(probe.system)


def fabric_manager_state(probe: Probe) -> str | None:
    """`running`, `stopped` or `absent`. None in a container, which has no view of the host's units."""
    if probe.read(in_container) and not probe.system.path("/run/systemd/system").exists():
        return None
    answer = probe.run("systemctl", "is-active", "nvidia-fabricmanager")
    if answer.status not in _UNIT_IS_NOT_ACTIVE:
        answer.checked()
        return "running"
    if answer.stdout.strip() != "inactive":
        return "stopped"
    # A driver container starts it without a unit.
    if processes_of(probe.system, _FABRIC_MANAGER):
        return "running"
    return "stopped" if probe.system.has_program(_FABRIC_MANAGER) else "absent"
