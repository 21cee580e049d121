"""The driver answers, and every GPU is there."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Action, Verdict
from ...gpu.smi import DriverError
from .. import sources
from ..check import Check, Node, NotApplicableError, Problem


def _driver(node: Node) -> Iterator[Problem]:
    if node.expected.profile.gpus.count == 0:
        raise NotApplicableError("the profile has no GPUs")
    try:
        node.read(sources.gpu_report)
    except DriverError as error:
        if error.action is Action.NONE:
            raise
        yield Problem("no answer", "nvidia-smi", Verdict.FAULTY, error.action, error.cause, [str(error)])


def _count(node: Node) -> Iterator[Problem]:
    expected = node.expected.profile.gpus.count
    on_bus = node.read(sources.pci_gpus)
    if expected is None and not on_bus:
        yield Problem("missing", "PCI bus", Verdict.FAULTY, Action.POWER_CYCLE, "found no NVIDIA GPU on the PCI bus")
    elif expected is not None and len(on_bus) != expected:
        code, action = ("missing", Action.POWER_CYCLE) if len(on_bus) < expected else ("surplus", Action.FIX_CONFIG)
        message = f"expected {expected}, found {len(on_bus)} on the PCI bus"
        yield Problem(code, "PCI bus", Verdict.FAULTY, action, message, on_bus)
    if not on_bus:
        return

    working = [gpu.pci_address for gpu in node.read(sources.gpu_report).gpus if not gpu.lost]
    for address in on_bus:
        if address not in working:
            message = f"expected {len(on_bus)}, found {len(working)} in nvidia-smi, which has lost {address}"
            yield Problem("lost", address, Verdict.FAULTY, Action.REBOOT, message, working)
    for address in working:
        if address not in on_bus:
            message = f"nvidia-smi lists {address}, which is not on the PCI bus"
            yield Problem("lost", address, Verdict.FAULTY, Action.REBOOT, message, on_bus)


DRIVER = Check("gpu_driver", "GPU driver", _driver)
COUNT = Check("gpu_count", "GPU count", _count)
