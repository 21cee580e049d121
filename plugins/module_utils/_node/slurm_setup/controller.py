"""Our controller: whom it knows, and whether a new configuration would cost a job its life."""

from __future__ import annotations

import hashlib
import tempfile

from ..._core.errors import FleetError
from .. import systemd
from ..slurm.client import unfiltered
from ..slurm.hostlists import expand
from ..system import System
from .places import HEADING, SLURM_CONF

# slurmctld ends a job, or loses sight of it, when it restarts with another value of one of these.
_KEYS_THAT_JOBS_DEPEND_ON = (
    *("authtype", "clustername", "credtype", "grestypes", "jobacctgathertype", "proctracktype", "selecttype"),
    *("selecttypeparameters", "slurmctldhost", "slurmctldport", "slurmdport", "slurmdspooldir", "slurmuser"),
    *("statesavelocation", "switchtype", "taskplugin"),
)
_FILES = ("slurm.conf", "gres.conf", "cgroup.conf", "topology.conf")


def configured_nodes(system: System) -> list[str]:
    conf = system.read(SLURM_CONF) or ""
    return list(_definitions(conf, "nodename")) if conf.startswith(HEADING) else []


def fingerprint(system: System) -> str:
    return hashlib.sha256("".join(system.read(f"/etc/slurm/{name}") or "" for name in _FILES).encode()).hexdigest()


def refuse_unreadable(system: System, wanted: str) -> None:
    """Once written, it would stop every command of Slurm's on this host."""
    if not system.has_program("scontrol"):
        return
    with tempfile.NamedTemporaryFile("w", suffix=".conf", encoding="utf-8") as trial:
        trial.write(wanted)
        trial.flush()
        answer = system.run(["scontrol", "show", "hostnames", "localhost"], env={"SLURM_CONF": trial.name})
    if answer.status != 0:
        raise FleetError(
            f"Slurm cannot read the new slurm.conf, so nothing was changed: {answer.complaint.rstrip('.')}. "
            "Check slurm_settings, slurm_partitions and slurm_node_options."
        )


def why_wait(system: System, wanted: str) -> str | None:
    """None if slurmctld may restart with this slurm.conf. Jobs outlive a restart as such."""
    current = system.read(SLURM_CONF) or ""
    keys = sorted(_settings(current).items() ^ _settings(wanted).items())
    nodes = {name for name, _ in _definitions(current, "nodename").items() - _definitions(wanted, "nodename").items()}
    partitions = _definitions(current, "partitionname").keys() - _definitions(wanted, "partitionname").keys()
    if not (keys or nodes or partitions) or not systemd.read_units(system, ["slurmctld"])["slurmctld"].running:
        return None
    try:
        listed = system.run(unfiltered("squeue", "--noheader", "--all", "--format=%P|%N")).checked().stdout.split()
    except FleetError as error:
        return f"cannot tell whether jobs run: {str(error).rstrip('.')}"
    for job in listed:
        in_partitions, _, on_nodes = job.partition("|")
        if keys and on_nodes:
            return f"a change of {keys[0][0]} would harm the jobs that run"
        if changed := nodes.intersection(expand(on_nodes)):
            return f"{min(changed)} would be changed or removed under a job"
        if removed := partitions.intersection(in_partitions.split(",")):
            return f"the partition {min(removed)} would be removed with its jobs"
    return None


def _settings(conf: str) -> dict[str, str]:
    pairs = (line.partition("=") for line in conf.splitlines())
    return {key: value for key, _, value in pairs if key.lower() in _KEYS_THAT_JOBS_DEPEND_ON}


def _definitions(conf: str, kind: str) -> dict[str, str]:
    """Our files have a line for each node and partition."""
    lines = [line for line in conf.splitlines() if line.lower().startswith(f"{kind}=")]
    return {line.split()[0].partition("=")[2]: line for line in lines}
