"""What the hooks cost, and how soon they act, on a light node with a real slurmd and slurmctld."""

import statistics
import subprocess

from benchmarks.costs import peak_until_it_ends
from benchmarks.figures import Figure, Measured, Targets
from benchmarks.node import against_a_pass, from_a_fatal_xid, installed_node, publish_healthy
from lab import paths
from lab.light.building import FAULTS
from lab.waiting import wait_until
from tests.support.slurm import Slurm, prolog_on

_XIDS = 5
_JOBS = 20


def run() -> list[Figure]:
    subprocess.run(["make", "--silent", "agent"], cwd=paths.PROJECT, check=True)
    return [_xid_to_drain(), _prolog()]


def _xid_to_drain() -> Figure:
    method = "From writing Xid 79 to the kernel log until sinfo shows the node draining under its job"
    return against_a_pass("A fatal Xid drains its node in Slurm", [_one_xid() for _ in range(_XIDS)], 3, method)


def _one_xid() -> tuple[Measured, Measured]:
    with installed_node() as node, Slurm(node.root.parent / "slurm", [node.name]) as slurm:
        slurm.start_nodes(node.name)
        slurm.start_job()
        slurm.attach(node, self_drain=True)
        whole_pass = publish_healthy(node)
        return whole_pass, from_a_fatal_xid(node, lambda: slurm.state(node.name) == "draining")


def _prolog() -> Figure:
    with installed_node() as node:
        directory = node.root.parent
        with (
            Slurm(directory / "with", [node.name], f"Prolog={prolog_on(node)}\nPrologFlags=Alloc") as hooked,
            Slurm(directory / "without", [node.name]) as plain,
        ):
            hooked.start_nodes(node.name)
            plain.start_nodes(node.name)
            hooked.attach(node, prolog=True)
            publish_healthy(node)
            with node.start("/bin/sh", "/etc/slurm/prolog") as prolog:
                megabytes = peak_until_it_ends(prolog, 0.002)
            pairs = [(_seconds_to_start(hooked), _seconds_to_start(plain)) for _ in range(_JOBS)]

            FAULTS["xid-79"].plant(node)
            node.run("gpufleet", "check", "--publish")
            hooked.submit("true")
            wait_until(lambda: "Xid 79" in hooked.reason(node.name), "proof that the prolog was in use")
    hooked_median, plain_median = (statistics.median(times) for times in zip(*pairs, strict=True))
    return Figure(
        "A job's start with the prolog",
        Measured(hooked_median, megabytes),
        "that without",
        Measured(plain_median),
        "s",
        Targets(most_amount=round(plain_median + 0.3, 3)),
        "From Slurm's allocation to the job's first command, on a healthy node, with PrologFlags=Alloc. It may add "
        f"0.3 s; medians of {_JOBS} jobs each, in turns.",
    )


def _seconds_to_start(slurm: Slurm) -> float:
    stamp = slurm.directory / "first-command"
    stamp.unlink(missing_ok=True)
    job = slurm.submit(f"date +%s.%N >{stamp}")
    wait_until(lambda: slurm.job(job) == "COMPLETED", "the job")
    return float(stamp.read_text()) - slurm.allocated_at(job)
