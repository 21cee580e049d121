"""What a command costs, with every process that it starts, and what a call costs."""

import contextlib
import gc
import os
import re
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.figures import Measured
from lab.paths import PROJECT

# Without a bytecode cache, the side that starts more processes would be charged for compiling.
_NOT_INHERITED = ("ANSIBLE_", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float = 0
    """The highest sample of the proportional set size, which counts a page that processes share only once."""
    output: str = ""

    @property
    def of_cpu(self) -> Measured:
        return Measured(self.cpu, self.megabytes)

    @property
    def on_the_clock(self) -> Measured:
        return Measured(self.wall, self.megabytes)


def ansible_program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def measure(argv: Sequence[str], directory: Path, stdin: str = "", memory_interval: float = 0.05) -> Cost:
    """Only children that end in the meantime count, so neither this process nor a server that it started does."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    environment = {**inherited, "ANSIBLE_HOME": str(directory / "ansible"), "LC_ALL": "C.UTF-8"}
    log, given = directory / "output.txt", directory / "input.txt"
    given.write_text(stdin)
    cpu, wall = _cpu_of_children(), time.monotonic()
    with (
        given.open() as source,
        log.open("a") as sink,
        subprocess.Popen(argv, cwd=PROJECT, env=environment, stdin=source, stdout=sink, stderr=sink) as process,
    ):
        megabytes = peak_until_it_ends(process, memory_interval)
    cost = Cost(_cpu_of_children() - cpu, time.monotonic() - wall, megabytes, log.read_text())
    log.unlink()
    if process.returncode != 0:
        raise RuntimeError(f"{argv[0]} exited with {process.returncode}: {cost.output[-4000:]}")
    return cost


def measure_call(work: Callable[[], object], rounds: int = 3) -> Cost:
    """Its memory is the most that it holds on Python's heap. A further round finds that, as tracing is slow."""
    costs = []
    for _ in range(rounds):
        gc.collect()
        cpu, wall = time.process_time(), time.monotonic()
        work()
        costs.append(Cost(time.process_time() - cpu, time.monotonic() - wall))
    tracemalloc.start()
    try:
        work()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return replace(least(costs), megabytes=peak / 1e6)


def least(costs: Sequence[Cost]) -> Cost:
    """Whatever else the machine does can only add time. A sample can only miss a peak of memory."""
    megabytes = max(cost.megabytes for cost in costs)
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs), megabytes)


def peak_until_it_ends(process: subprocess.Popen[Any], interval: float) -> float:
    megabytes = 0.0
    while process.poll() is None:
        megabytes = max(megabytes, megabytes_of(process.pid))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(interval)
    return megabytes


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def megabytes_of(root: int) -> float:
    """Of a process and its descendants."""
    total = 0.0
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        total += own_megabytes_of(root)
        for thread in Path(f"/proc/{root}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                total += sum(megabytes_of(int(child)) for child in (thread / "children").read_text().split())
    return total


def own_megabytes_of(process: int) -> float:
    kibibytes = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text(), re.MULTILINE)
    return sum(map(int, kibibytes)) * 1024 / 1e6
