"""The nodes that a job may use, and how to reach them: inside a Slurm job, or over SSH."""

from __future__ import annotations

import os
import re
import shlex
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..._core import commands
from ..._core.errors import FleetError
from .exclusions import Exclusions

_SECONDS_TO_ANSWER = 60


class Allocation(Protocol):
    @property
    def hosts(self) -> Sequence[str]: ...

    @property
    def can_requeue(self) -> bool: ...

    def command(self, host: str, argv: Sequence[str]) -> list[str]:
        """That runs `argv` there, with its stdin and stdout."""

    def address(self, host: str) -> str:
        """Where the other nodes reach it."""

    @property
    def other_nodes(self) -> int:
        """How many more a requeued job could choose from, whatever their state is now."""

    def undrained(self, hosts: Collection[str]) -> set[str]:
        """Those that a job could get again without anybody's having resumed them."""

    def requeue(self, exclusions: Exclusions) -> None:
        """Have the job started again on other nodes."""


@dataclass(frozen=True)
class SshHosts:
    hosts: Sequence[str]
    ssh: Sequence[str] = ("ssh",)
    can_requeue = False
    other_nodes = 0

    def command(self, host: str, argv: Sequence[str]) -> list[str]:
        # A shared connection would outlive its node, and take others down with it.
        options = ("-T", "-oBatchMode=yes", "-oConnectTimeout=30", "-oControlPath=none")
        return [*self.ssh, *options, "--", host, shlex.join(argv)]

    def address(self, host: str) -> str:
        settings = commands.run([*self.ssh, "-G", "--", host], _SECONDS_TO_ANSWER).stdout
        found = re.search(r"^hostname (\S+)", settings, re.MULTILINE)
        return found[1] if found else host

    def undrained(self, hosts: Collection[str]) -> set[str]:
        return set(hosts)

    def requeue(self, exclusions: Exclusions) -> None:
        raise FleetError("Only a Slurm job can be requeued.")


@dataclass(frozen=True)
class SlurmJob:
    id: str
    hosts: Sequence[str]

    @classmethod
    def around_us(cls) -> SlurmJob | None:
        job, listed = os.environ.get("SLURM_JOB_ID"), os.environ.get("SLURM_JOB_NODELIST")
        if not job or not listed:
            return None
        if int(os.environ.get("SLURM_STEP_NUM_TASKS", "1")) > 1:
            raise FleetError("There must be one supervisor, which calls srun itself. Leave srun out before it.")
        return cls(job, _scontrol("show", "hostnames", listed).split())

    @property
    def can_requeue(self) -> bool:
        shown = _scontrol("show", "job", self.id)
        # A job that was cancelled a moment ago could be requeued too.
        return "Requeue=1" in shown and "BatchFlag=0" not in shown and "JobState=RUNNING" in shown

    def command(self, host: str, argv: Sequence[str]) -> list[str]:
        # A step for each node, so that one which is lost takes no other with it.
        alone = ("--nodes=1", "--ntasks=1", "--ntasks-per-node=1", f"--nodelist={host}")
        return ["srun", *alone, "--overlap", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--quiet", *argv]

    def address(self, host: str) -> str:
        found = re.search(r"NodeAddr=(\S+)", _scontrol("show", "node", host))
        return found[1] if found else host

    @property
    def other_nodes(self) -> int:
        partition = re.search(r"\bPartition=(\S+)", _scontrol("show", "job", self.id))
        size = partition and re.search(r"\bTotalNodes=(\d+)", _scontrol("show", "partition", partition[1]))
        if not size:
            raise FleetError(f"Slurm does not say how many nodes the partition of job {self.id} has.")
        return int(size[1]) - len(self.hosts)

    def undrained(self, hosts: Collection[str]) -> set[str]:
        shown = _scontrol("--oneliner", "show", "node", ",".join(sorted(hosts))) if hosts else ""
        states = re.findall(r"^NodeName=(\S+) .*? State=(\S+)", shown, re.MULTILINE)
        return set(hosts) - {host for host, state in states if "DRAIN" in state}

    def requeue(self, exclusions: Exclusions) -> None:
        """Only a job that waits can be changed. Slurm signals us at the first step, and the others must follow."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        listed = re.search(r"ExcNodeList=(?!\(null\))(\S+)", _scontrol("show", "job", self.id))
        earlier = _scontrol("show", "hostnames", listed[1]).split() if listed else []
        excluded = ",".join(sorted(exclusions.applied_to(earlier)))
        _scontrol("requeuehold", self.id)
        try:
            _scontrol("update", f"JobId={self.id}", "ReqNodeList=", f"ExcNodeList={excluded}")
        finally:
            _scontrol("release", self.id)


def _scontrol(*arguments: str) -> str:
    return commands.run(["scontrol", *arguments], _SECONDS_TO_ANSWER).checked().stdout
