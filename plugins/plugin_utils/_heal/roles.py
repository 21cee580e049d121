"""Which of the collection's roles answers for a fault of configuration."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._core.findings import Action, Finding
from ...module_utils._node.service_state import STATE_PATH


class Role(NamedTuple):
    name: str
    trace: str
    """A file that site.yml leaves. A host without it was set up by other means, which the role would overwrite."""


_DRIVER = Role("gpu_driver", "/etc/modprobe.d/gpufleet-no-nouveau.conf")
_ADAPTERS = Role("infiniband", "/usr/local/sbin/gpufleet-rebuild-nvidia")
_EFA = Role("infiniband", "/etc/gpufleet/efa.json")
_ROCE = Role("infiniband", "/etc/gpufleet/roce.json")
_DOCKER = Role("docker", STATE_PATH)
_SHARED_STORAGE = Role("shared_storage", STATE_PATH)

# Not `os` for a mount: on a host that has lost a drive, it could make a new scratch volume.
ROLES = {
    ("gpu_driver", "no answer"): _DRIVER,
    ("gpu_ecc_mode", "wrong mode"): _DRIVER,
    ("fabric_manager", "not running"): _DRIVER,
    ("gpu_installation", "nouveau"): _DRIVER,
    ("gpu_installation", "library missing"): _DRIVER,
    ("gpu_installation", "library mismatch"): _DRIVER,
    ("gpu_containers", "no toolkit"): _DRIVER,
    ("fabric_ports", "no driver"): _ADAPTERS,
    ("fabric_ports", "other names"): _ADAPTERS,
    ("fabric_ports", "wrong kind"): _ADAPTERS,
    ("rdma_devices", "no module"): _ADAPTERS,
    ("roce", "small MTU"): _ROCE,
    ("efa", "no driver"): _EFA,
    ("efa", "no provider"): _EFA,
    ("docker", "missing"): _DOCKER,
    ("mounts", "unmounted"): _SHARED_STORAGE,
}


def role_for(faults: Iterable[Finding]) -> Role | None:
    """That of the worst fault which has one."""
    roles = (ROLES.get((fault.check, fault.code)) for fault in faults if fault.action is Action.FIX_CONFIG)
    return next(filter(None, roles), None)
