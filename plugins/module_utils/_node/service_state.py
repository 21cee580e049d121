"""Whether this host is in service. The answer is kept on the host, so a reinstallation makes it new again."""

from __future__ import annotations

from functools import partial

from .._core.stored import StoredDocument
from .change import Change, Diff
from .pci import gpu_addresses
from .system import System

STATE_PATH = "/var/lib/gpufleet/state.json"


def is_in_service(system: System) -> bool:
    recorded = recorded_state(system)
    if recorded is not None:
        return recorded
    # A host that we have never changed may be anyone's. Only GPUs that have no driver prove that it is not in use.
    has_driver = system.path("/sys/module/nvidia").exists() or system.has_program("nvidia-smi")
    return has_driver or not gpu_addresses(system)


def recorded_state(system: System) -> bool | None:
    in_service = _document(system).read().get("in_service")
    return None if in_service is None else bool(in_service)


def record_state(system: System, in_service: bool) -> None:
    document = _document(system)
    document.write({**document.read(), "in_service": in_service})


def plan_state(system: System, in_service: bool) -> Change | None:
    recorded = recorded_state(system)
    if recorded == in_service:
        return None
    words = {None: "not recorded\n", True: "in service\n", False: "not in service\n"}
    diff = Diff(STATE_PATH, words[recorded], words[in_service])
    return Change("service state", [diff], partial(record_state, system, in_service))


def remember_if_new(system: System) -> None:
    """Call this before a change: once it has a driver, a new host looks like one that is in use."""
    if recorded_state(system) is None and not is_in_service(system):
        record_state(system, in_service=False)


def _document(system: System) -> StoredDocument:
    return StoredDocument(system.path(STATE_PATH), version=1)
