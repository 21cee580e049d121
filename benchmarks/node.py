"""How soon a node knows of a fault, and what a pass costs beyond its tools."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.costs import megabytes_of, peak_until_it_ends
from benchmarks.figures import Figure, Measured, Targets
from lab import paths
from lab.light.building import FAULTS, build_node
from lab.light.node import LightNode
from lab.waiting import wait_until

_ROUNDS = 5
_DELAY_SECONDS = 2
_MEMORY_INTERVAL = 0.1
_VERDICT = "/run/gpufleet/verdict.json"
_TIMES = "/run/lab/tool-times"
_DELAYED = f"""\
#!/bin/sh
began=$(date +%s.%N)
sleep {_DELAY_SECONDS}
"/usr/bin/${{0##*/}}" "$@"
status=$?
echo "$began $(date +%s.%N)" >>{_TIMES}
exit $status
"""


def run() -> list[Figure]:
    subprocess.run(["make", "--silent", "agent"], cwd=paths.PROJECT, check=True)
    return [_pass_against_its_slowest_tool(), _xid_to_verdict()]


@contextmanager
def installed_node() -> Iterator[LightNode]:
    with tempfile.TemporaryDirectory() as directory:
        node = build_node(Path(directory) / "gpu001")
        node.write("/usr/local/bin/gpufleet", (paths.PROJECT / "build/gpufleet").read_bytes(), mode=0o755)
        node.write("/etc/gpufleet/health.json", json.dumps({"profile": "dell_xe9680"}))
        yield node


def publish_healthy(node: LightNode) -> Measured:
    """Return what that pass took."""
    taken = _run_on(node, "gpufleet", "check", "--publish", "--valid-for", "3600")
    if json.loads(node.read(_VERDICT))["verdict"] != "healthy":
        raise RuntimeError(f"The node is not healthy:\n{node.read(_VERDICT)}")
    return taken


def from_a_fatal_xid(node: LightNode, has_acted: Callable[[], bool]) -> Measured:
    """With the follower's memory."""
    with node.start("gpufleet", "follow") as follower:
        try:
            # A follower that is still starting would be measured instead of one that is waiting.
            FAULTS["xid-13"].plant(node)
            wait_until(lambda: "Xid 13" in node.read(_VERDICT), "the follower to attach")
            began = time.monotonic()
            FAULTS["xid-79"].plant(node)
            wait_until(has_acted, "the follower to act")
            return Measured(time.monotonic() - began, megabytes_of(follower.pid))
        finally:
            follower.terminate()


def against_a_pass(name: str, rounds: list[tuple[Measured, Measured]], most_seconds: float, method: str) -> Figure:
    """Each round is a pass and what the follower took. A timer that ran the checks would need the first at least."""
    whole_pass = min((taken for taken, _ in rounds), key=lambda taken: taken.amount)
    delays = sorted((delay for _, delay in rounds), key=lambda delay: delay.amount)
    method += f"; worst of {len(rounds)}, median {statistics.median(delay.amount for delay in delays):.2f} s."
    return Figure(name, delays[-1], "a pass of the checks", whole_pass, "s", Targets(most_amount=most_seconds), method)


def _run_on(node: LightNode, *command: str) -> Measured:
    began = time.monotonic()
    with node.start(*command) as process:
        megabytes = peak_until_it_ends(process, _MEMORY_INTERVAL)
        if process.returncode != 0:
            raise RuntimeError(f"The node is not healthy:\n{''.join(process.communicate())}")
    return Measured(time.monotonic() - began, megabytes)


def _pass_against_its_slowest_tool() -> Figure:
    rounds = []
    for _ in range(_ROUNDS):
        # A new node each time, so that no tool's answer is remembered.
        with installed_node() as node:
            # With every tool slow, any two that run one after the other show.
            for tool in node.path("/usr/bin").iterdir():
                if not tool.is_symlink():
                    node.write(f"/usr/local/bin/{tool.name}", _DELAYED, mode=0o755)
            taken = _run_on(node, "gpufleet", "check")
            tools = [float(end) - float(start) for start, end in map(str.split, node.read(_TIMES).splitlines())]
        rounds.append((taken, max(tools)))
    taken, slowest = max(rounds, key=lambda round_: round_[0].amount - round_[1])
    return Figure(
        "A pass of the checks",
        taken,
        "its slowest tool",
        Measured(slowest),
        "s",
        Targets(most_amount=round(slowest + 1, 2)),
        f"`gpufleet check` from start to exit, with each of its {len(tools)} tool calls delayed by {_DELAY_SECONDS} s. "
        f"It may take a second longer; worst of {_ROUNDS}.",
    )


def _xid_to_verdict() -> Figure:
    method = "From writing Xid 79 to the kernel log until the published verdict is faulty"
    return against_a_pass("A fatal Xid reaches the verdict", [_one_xid() for _ in range(_ROUNDS)], 2, method)


def _one_xid() -> tuple[Measured, Measured]:
    with installed_node() as node:
        whole_pass = publish_healthy(node)
        return whole_pass, from_a_fatal_xid(node, lambda: json.loads(node.read(_VERDICT))["verdict"] == "faulty")
