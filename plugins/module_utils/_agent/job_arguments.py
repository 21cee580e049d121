"""The options of the commands that deal with training jobs."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path

from .._jobs.checkpoints.interval import ASSUMED_NODE_MTBF_HOURS
from .argument_types import at_least_one, count, positive, seconds

JOB_COMMANDS = ("diagnose", "snapshot", "supervise", "checkpoint", "job-agent")
JOB_STATUSES = {
    "diagnose": "0 no failure, 1 slow, 2 failed, 3 unknown or an error",
    "supervise": "0 finished, 2 failed for good, 3 a mistake in the options, 75 requeued, 130 interrupted",
    "checkpoint": "0 done, 1 no checkpoint is complete, 3 an error",
}
_STEP_PATTERN = "a regular expression for the job's own step lines, with the groups (?P<step>) and (?P<seconds>)"
_DEEP = "without a manifest, check the CRCs inside PyTorch's files, which reads every byte"
_KEEP_EVERY = "also keep those whose step is a multiple of this"
_MTBF = f"hours between one node's failures (default: {ASSUMED_NODE_MTBF_HOURS})"
_CHECKPOINT_WORK = {
    "latest": "print the path of the newest good one",
    "list": "say of each whether it is good",
    "seal": "write a manifest of checksums for each complete one that has none",
    "prune": "remove those that are older than the last few good ones",
    "interval": "advise how often to save",
}


def add_job_options(commands: Mapping[str, argparse.ArgumentParser]) -> None:
    _add_to_diagnose(commands["diagnose"])
    _add_to_snapshot(commands["snapshot"])
    _add_to_checkpoint(commands["checkpoint"])
    for add_group in (_add_nodes, _add_launching, _add_watching, _add_restarting):
        add_group(commands["supervise"])
    commands["job-agent"].add_argument("directory", type=Path, metavar="DIR", help="its own, which it removes")
    commands["supervise"].usage = "gpufleet supervise [options] -- COMMAND ..."


def _add_to_diagnose(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a file, a directory of them, or - for standard input")
    add("--step-pattern", metavar="REGEX", help=_STEP_PATTERN)
    add("--expected-step-seconds", type=seconds, metavar="S", help="what a step takes when all is well")
    add("--expected-rate", type=positive, metavar="N", help="the same for a trainer that logs tokens or samples/s")
    add("--checkpoint-every", type=count, metavar="STEPS", help="for a log that does not mention its checkpoints")


def _add_to_snapshot(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--job", metavar="ID", help="Slurm's id or a supervised run's name, if several jobs run here")
    add("--file", action="append", default=[], metavar="GLOB", help="logs or dumps to include; repeatable")
    add("--code", action="append", default=[], metavar="PATH", help="code to compare between hosts; repeatable")
    add("--image", metavar="NAME", help="a container image to compare between hosts")
    add("--python", metavar="PATH", help="an interpreter whose packages to compare between hosts")
    add("--minutes", type=positive, default=60, help="how far back a kill for memory counts (default: 60)")
    add("--py-spy", default="py-spy", metavar="PATH", help="if it is not on the path")


def _add_to_checkpoint(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(dest="work", required=True, metavar="WORK")
    parsers = {name: choices.add_parser(name, help=text, allow_abbrev=False) for name, text in _CHECKPOINT_WORK.items()}
    for name, each in parsers.items():
        each.add_argument("--json", action="store_true", help="print JSON")
        if name != "interval":
            each.add_argument("directory", type=Path, metavar="DIR", help="the directory that holds the checkpoints")
            each.add_argument("--deep", action="store_true", help=_DEEP)

    add = parsers["prune"].add_argument
    add("--keep", type=count, required=True, metavar="N", help="how many good ones stay; at least 2")
    add("--keep-every", type=count, metavar="STEPS", help=_KEEP_EVERY)
    add("--dry-run", action="store_true", help="only say which would go")

    add = parsers["interval"].add_argument
    add("--nodes", type=at_least_one, required=True, metavar="N", help="of the job")
    add("--save-seconds", type=seconds, required=True, metavar="S", help="for how long a save holds the job up")
    add("--node-mtbf-hours", type=positive, default=ASSUMED_NODE_MTBF_HOURS, metavar="H", help=_MTBF)


def _add_nodes(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("nodes; inside a Slurm job, its own")
    add = group.add_mutually_exclusive_group().add_argument
    add("--hosts", metavar="LIST", help="reached over SSH, such as gpu[001-017]")
    add("--hostfile", type=Path, metavar="FILE", help="the same, one to a line")
    add = group.add_mutually_exclusive_group().add_argument
    add("--nodes", type=at_least_one, metavar="N", help="how many run the job; the rest are spares")
    add("--spares", type=count, default=0, metavar="N", help="or else how many are spares (default: 0)")
    add = group.add_argument
    add("--spare-hosts", default="", metavar="LIST", help="which to keep as spares (default: the last)")
    add("--ssh", default="ssh", metavar="COMMAND", help="such as 'ssh -F config'")
    add("--require-verdict", action="store_true", help="leave out a node on which no checker is installed")
    add("--no-test", action="store_true", help="leave out the all-reduce before the job")
    add("--python", metavar="PATH", help="an interpreter with PyTorch for it, if the command does not show one")
    add("--test-timeout", type=seconds, default=300, metavar="S", help="for it, and to reach a node (default: 300)")


def _add_launching(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the job").add_argument
    add("job", nargs="+", metavar="COMMAND", help="run on each node, with {checkpoint} and the like filled in")
    add("--once", action="store_true", help="run it on the first node only, as for mpirun with {hostfile}")
    add("--image", metavar="NAME", help="run it in a Docker container; with --once, what follows {container}")
    add("--mount", action="append", default=[], metavar="PATH", help="for the container, as for --volume; repeatable")
    add("--env", action="append", default=[], metavar="NAME[=VALUE]", help="also for a container or MPI; repeatable")
    add("--name", help="of the run (default: Slurm's id, or the time)")
    add("--run-dir", type=Path, metavar="DIR", help="for its logs and its record (default: gpufleet-runs/NAME)")
    add("--metrics", type=Path, metavar="FILE", help="for Prometheus (default: metrics.prom there)")


def _add_watching(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("watching").add_argument
    add("--step-pattern", metavar="REGEX", help=_STEP_PATTERN)
    add("--start-timeout", type=seconds, default=1800, metavar="S", help="for the first two steps (default: 1800)")
    add("--hang-timeout", type=seconds, metavar="S", help="for a later one (default: 300, or 5 times the longest)")
    add("--busy-timeout", type=seconds, default=3600, metavar="S", help="while it compiles or saves (default: 3600)")
    add("--silence-timeout", type=seconds, default=30, metavar="S", help="until a node counts as lost (default: 30)")
    add("--stop-timeout", type=seconds, default=25, metavar="S", help="for the job to obey a SIGTERM (default: 25)")
    add("--stall-steps", type=count, default=1000, metavar="N", help="warn if the loss has no new low (default: 1000)")
    add("--stop-on-stall", action="store_true", help="and end the job then")
    add("--dump-slow-steps", type=positive, metavar="FACTOR", help="take stacks when a step is that much slower")
    add("--no-probe", action="store_true", help="put nothing into the ranks; stacks then need py-spy")


def _add_restarting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("restarting").add_argument
    add("--checkpoint-dir", type=Path, metavar="DIR", help="where the job saves")
    add("--resume-option", metavar="OPTION", help="added with the checkpoint's path, as in --resume-option=--resume")
    add("--seal", action="store_true", help="write a manifest of checksums for each new checkpoint")
    add("--deep", action="store_true", help=_DEEP)
    add("--keep", type=count, metavar="N", help="remove all but the last N good checkpoints; at least 2")
    add("--keep-every", type=count, metavar="STEPS", help=_KEEP_EVERY)
    add("--max-restarts", type=count, default=20, metavar="N", help="in any 24 hours (default: 20)")
    add("--max-restarts-in-vain", type=at_least_one, default=2, metavar="N", help="in a row (default: 2)")
    add("--no-requeue", action="store_true", help="when the spares run out, fail instead of asking Slurm for others")
    add("--node-mtbf-hours", type=positive, default=ASSUMED_NODE_MTBF_HOURS, metavar="H", help=_MTBF)
