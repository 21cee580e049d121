"""A worker as Slurm is told of it. All comes from the inventory, so a sick node cannot lower what is expected of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables
from .settings import laid_over

_NAME = re.compile(r"[A-Za-z0-9_.-]+")
# The firmware and the kernel keep some, and Slurm closes a node that has less than it was promised.
_USABLE_MIB_OF_A_GIB = 0.95 * 1024


@dataclass(frozen=True)
class Worker:
    name: str
    rack: str | None
    gpus: int
    options: Mapping[str, str]


def node_name(host: HostVariables) -> str:
    name = host.text("slurm_node_name") or host.name.partition(".")[0]
    if not _NAME.fullmatch(name):
        raise FleetError(f"Slurm cannot have a node named {name!r}. Set slurm_node_name.")
    return name


def address(host: HostVariables) -> str:
    return host.first_text("slurm_address", "node_address", "ansible_host") or host.name


def read_worker(host: HostVariables) -> Worker:
    profile = host.profile
    if not profile.gpus.count:
        raise FleetError("Slurm must know how many GPUs it has. Set node_profile to a profile with gpus.count.")
    memory = profile.host.memory_gib
    from_the_profile: dict[str, Any] = {
        "NodeAddr": address(host),
        "CPUs": profile.host.cpus,
        "RealMemory": memory and int(memory * _USABLE_MIB_OF_A_GIB),
        "Gres": f"gpu:{profile.gpus.count}",
    }
    options = laid_over(from_the_profile, host.get("slurm_node_options", {}), "slurm_node_options", one_word=True)
    if not {"cpus", "realmemory"} <= {key.lower() for key in options}:
        raise FleetError(
            "Slurm must know its CPUs and memory. Give its profile host.cpus and host.memory_gib, or copy CPUs and "
            "RealMemory from `slurmd -C` on a healthy node into slurm_node_options."
        )
    return Worker(node_name(host), host.text("node_rack"), profile.gpus.count, options)
