"""What a command costs, with every process that it starts."""

import contextlib
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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


def ansible_program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def measure(argv: Sequence[str], directory: Path, stdin: str = "", memory_interval: float | None = None) -> Cost:
    """Only children that end in the meantime count, so neither this process nor a server that it started does."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    environment = {**inherited, "ANSIBLE_HOME": str(directory / "ansible"), "LC_ALL": "C.UTF-8"}
    log, given = directory / "output.txt", directory / "input.txt"
    given.write_text(stdin)
    cpu, wall, megabytes = _cpu_of_children(), time.monotonic(), 0.0
    with (
        given.open() as source,
        log.open("a") as sink,
        subprocess.Popen(argv, cwd=PROJECT, env=environment, stdin=source, stdout=sink, stderr=sink) as process,
    ):
        while memory_interval and process.poll() is None:
            megabytes = max(megabytes, _megabytes(process.pid))
            time.sleep(memory_interval)
    cost = Cost(_cpu_of_children() - cpu, time.monotonic() - wall, megabytes, log.read_text())
    log.unlink()
    if process.returncode != 0:
        raise RuntimeError(f"{argv[0]} exited with {process.returncode}: {cost.output[-4000:]}")
    return cost


def least(costs: Sequence[Cost]) -> Cost:
    """Whatever else the machine does can only add."""
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs))


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _megabytes(root: int) -> float:
    """Of a process and its descendants. Ansible starts each from a main thread."""
    total = 0.0
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for kibibytes in re.findall(r"^Pss: +(\d+)", Path(f"/proc/{root}/smaps_rollup").read_text(), re.MULTILINE):
            total += int(kibibytes) * 1024 / 1e6
        total += sum(_megabytes(int(child)) for child in Path(f"/proc/{root}/task/{root}/children").read_text().split())
    return total
