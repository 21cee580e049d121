"""Start a workload under torchrun, on the host or in a container."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence

from ...._core.commands import CommandNotFoundError, CommandTimeoutError, Completed
from ...._core.errors import FleetError
from ...._core.open_files import allow_open_files
from ..bench import Bench
from ..image import DEFAULT_IMAGE
from ..kept_program import ends_of
from ..orders import Order, Team
from .container import have_image, run_in_container
from .devices import Device, cpus_near
from .output import Output
from .packing import write_workloads

_MOST_PATIENCE = 300
_LONGEST_QUOTE = 300


def run_workload(
    bench: Bench,
    order: Order,
    devices: Sequence[Device],
    workload: Sequence[str],
    on_load: Callable[[], None] = lambda: None,
) -> Output:
    """What it printed is kept when the deadline ends it: a wrong product counts, whatever hangs afterwards."""
    output = Output()

    def follow(line: str) -> None:
        record = output.read(line) or {}
        if record.get("event") == "progress" and isinstance(record.get("share"), (int, float)):
            on_load()
            bench.progress(f"{record['share']:.0%}")

    arguments = _arguments(bench, order, devices, workload)
    if image := image_of(bench):
        have_image(bench, image)
    bench.progress("waiting for the team" if order.team else "starting PyTorch")
    with contextlib.suppress(CommandTimeoutError):
        done = _run_python(bench, devices, arguments, follow)
        output.exit_status = done.status
        output.complaint = output.complaint or (done.complaint[-_LONGEST_QUOTE:] if done.stderr.strip() else "")
    return output


def image_of(bench: Bench) -> str | None:
    return None if bench.tools.python else bench.tools.image or DEFAULT_IMAGE


def nccl_log(bench: Bench) -> str:
    paths = sorted(bench.directory.glob("nccl.*.log"))
    return "\n".join(map(ends_of, paths))


def _run_python(
    bench: Bench, devices: Sequence[Device], arguments: Sequence[str], on_line: Callable[[str], None]
) -> Completed:
    environment = _environment(bench, devices)
    if image := image_of(bench):
        return run_in_container(bench, image, ["python3", *arguments], environment, bool(devices[0].gpu), on_line)
    allow_open_files()
    try:
        return bench.run([str(bench.tools.python), *arguments], env=environment, on_line=on_line)
    except CommandNotFoundError:
        raise FleetError(f"There is no {bench.tools.python} on this node. Correct accept_python.") from None


def _arguments(bench: Bench, order: Order, devices: Sequence[Device], workload: Sequence[str]) -> list[str]:
    # A hang must show as one before the deadline, which says nothing of the cause.
    patience = min(_MOST_PATIENCE, max(1, (order.timeout - (order.team.meet_within if order.team else 0)) // 3))
    near = {device.uuid: cpus_near(bench.system, device.gpu) for device in devices if device.gpu}
    return [
        *("-m", "torch.distributed.run", *_meeting(order.team), f"--nproc-per-node={len(devices)}", "--max-restarts=0"),
        str(write_workloads(bench.directory)),
        *workload,
        f"--device={'cuda' if devices[0].gpu else 'cpu'}",
        f"--patience={patience:.0f}",
        *(f"--cpus={uuid}={cpus}" for uuid, cpus in near.items() if cpus),
    ]


def _meeting(team: Team | None) -> list[str]:
    if team is None:
        # Without an address it would take the host's name, which need not resolve.
        return ["--standalone", "--local-addr=127.0.0.1"]
    first = team.addresses[0]
    return [
        f"--nnodes={len(team.addresses)}",
        f"--node-rank={team.place}",
        f"--master-addr=[{first}]" if ":" in first else f"--master-addr={first}",
        f"--master-port={team.port}",
        "--rdzv-backend=static",
        f"--rdzv-conf=timeout={math.ceil(team.meet_within)}",
    ]


def _environment(bench: Bench, devices: Sequence[Device]) -> dict[str, str]:
    return {
        **bench.tools.environment,
        "CUDA_VISIBLE_DEVICES": ",".join(device.uuid for device in devices if device.uuid),
        "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
        "NCCL_DEBUG": "INFO",
        "NCCL_DEBUG_SUBSYS": "INIT,ENV,NET",
        "NCCL_DEBUG_FILE": f"{bench.directory}/nccl.%p.log",
    }
