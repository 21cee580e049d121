"""How soon a supervised job is back at work, and what a diagnosis of a large job's logs costs."""

import json
import tempfile
import time
from pathlib import Path

from benchmarks.costs import measure, own_megabytes_of
from benchmarks.figures import Figure, Measured, Targets
from lab import paths
from lab.commands import call
from tests.support import training

RANKS = 4088
_BYTES = 10**9
_HANG_TIMEOUT = 20
_GUILTY_RANK = 2717
_STEP = (
    "[rank{rank}]: [titan] 2026-12-25 04:00:00,123 - root - INFO - \x1b[31mstep: {{step}}  \x1b[32mloss:  2.3456  "
    "\x1b[33mmemory: 61.22GiB(77.31%)  \x1b[34mtps: 5,432  \x1b[36mtflops: 412.10  \x1b[35mmfu: 41.67%\x1b[39m\n"
)
_FRAME = (
    '[rank{rank}]:   File "/venv/site-packages/torch/nn/module.py", line 1750, in _call\n[rank{rank}]:     call()\n'
)
_ECHO = "torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error"
_FAULT = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
_FLOODS = {"one line of progress bars": " 10%|#| 1/10 [00:01<00:09, 1.00s/it]", "lines of errors": "Error: no luck\n"}
_PIECES = 25_000


def run(ranks: int) -> list[Figure]:
    call("make", "--silent", "-C", paths.PROJECT, "agent")
    program = paths.PROJECT / "build/gpufleet"
    return [
        *(_diagnosis(program, ranks, one_file) for one_file in (True, False)),
        *(_flood(program, what, piece) for what, piece in _FLOODS.items()),
        _restart(program),
    ]


def _diagnosis(program: Path, ranks: int, one_file: bool) -> Figure:
    guilty = _GUILTY_RANK % ranks
    with tempfile.TemporaryDirectory() as name:
        logs = Path(name, "logs")
        logs.mkdir()
        steps = _BYTES * ranks // RANKS // len(_steps(range(ranks), 1000)) + 1
        for index, group in enumerate([range(ranks)] if one_file else [range(rank, rank + 1) for rank in range(ranks)]):
            _write_log(logs / f"output-{index}.log", group, steps, guilty)
        size = sum(path.stat().st_size for path in logs.iterdir())
        # Its exit status says that the job has failed.
        cost = measure(["sh", "-c", f"{program} diagnose --json {logs}; true"], Path(name), memory_interval=0.2)
        grep = measure(["grep", "-rcE", "Error|step: +[0-9]+", str(logs)], Path(name))
    diagnosis = json.loads(cost.output)
    if (diagnosis["suspect_ranks"], diagnosis["speed"]["timed_steps"]) != ([guilty], steps):
        raise RuntimeError(f"The diagnosis is wrong: {cost.output}")
    what = f"Diagnosing the logs of {ranks} ranks in {'one file' if one_file else 'a file each'}"
    method = f"{size / 1e9:.2f} GB, in which every rank reports {steps} steps in colour and then a traceback."
    targets = Targets(most_amount=30, most_megabytes=300)
    return Figure(what, cost.on_the_clock, "grep's count of errors and steps", grep.on_the_clock, "s", targets, method)


def _flood(program: Path, what: str, piece: str) -> Figure:
    def cost_of(pieces: int) -> Measured:
        with tempfile.TemporaryDirectory() as name:
            log = Path(name, "job.log")
            log.write_text(piece * pieces)
            cost = measure(["sh", "-c", f"{program} diagnose --json {log}; true"], Path(name))
        if "fate" not in json.loads(cost.output):
            raise RuntimeError(f"There is no diagnosis: {cost.output}")
        return cost.on_the_clock

    method = f"{4 * _PIECES:,} against {_PIECES:,}. A reader that goes back over what it has seen would take 16 times."
    large, small = cost_of(4 * _PIECES), cost_of(_PIECES)
    return Figure(f"Diagnosing {what}", large, "a quarter as many", small, "s", Targets(most_ratio=5), method)


def _steps(ranks: range, step: int) -> str:
    return "".join(_STEP.format(rank=rank) for rank in ranks).replace("{step}", str(step))


def _write_log(path: Path, ranks: range, steps: int, guilty: int) -> None:
    lines = "".join(_STEP.format(rank=rank) for rank in ranks)
    with path.open("w") as log:
        log.writelines(lines.replace("{step}", str(step)) for step in range(1000, 1000 + steps))
        for rank in ranks:
            log.write(f"[rank{rank}]: Traceback (most recent call last):\n{_FRAME.format(rank=rank) * 20}")
            log.write(f"[rank{rank}]: {_FAULT if rank == guilty else _ECHO}\n")


def _restart(program: Path) -> Figure:
    with training.workplace(program.read_bytes()) as place, place.slurm("slurm", ["node1", "node2", "node3"]) as slurm:
        job = place.new_job("hanging")
        submitted_at = time.time()
        job.submit(slurm, "hang:10", f"--hang-timeout={_HANG_TIMEOUT}")
        fault_at = job.wait_for_fault("hang")
        megabytes = own_megabytes_of(int(call("pgrep", "--oldest", "--full", f"{place.program} supervise")))
        job.wait()
        attempts = job.record["attempts"]
        if job.record["state"] != "finished" or attempts[-1]["hosts"] != ["node1", "node3"]:
            raise RuntimeError(f"The job has not finished on the spare:\n{job.log.read_text()}")
    return Figure(
        "A hung job is back at work",
        Measured(attempts[-1]["first_step_at"] - fault_at - _HANG_TIMEOUT, megabytes),
        "its first start",
        Measured(attempts[0]["first_step_at"] - submitted_at),
        "s",
        Targets(most_amount=60),
        f"From a rank's hang to the first step on the spare, less the hang timeout of {_HANG_TIMEOUT} s; PyTorch on "
        "the CPU, on real Slurm with its default timers. The memory is the supervisor's.",
    )
