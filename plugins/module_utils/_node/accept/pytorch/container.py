"""Run a command in a container that has the host's GPUs, adapters and network."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...._core.commands import CommandNotFoundError, CommandTimeoutError, Completed
from ...._core.containers import host_options
from ...._core.errors import FleetError
from ...._core.image_pulling import try_the_mirrors
from ..bench import Bench

_SECONDS_TO_INSPECT = 60
_INSTEAD = "or name an interpreter that has PyTorch in accept_python"


def have_image(bench: Bench, image: str) -> None:
    if image.startswith("-"):
        raise FleetError(f"{image} is not the name of an image. Correct accept_image.")
    try:
        if bench.run(["docker", "image", "inspect", "--format", "{{.Id}}", image], _SECONDS_TO_INSPECT).status == 0:
            return
    except CommandNotFoundError:
        raise FleetError(f"Docker is not installed. Install it, {_INSTEAD}.") from None
    bench.progress("pulling the image")
    if not try_the_mirrors(bench.system.root, bench.run, image, bench.deadline):
        _pull(bench, image)


def run_in_container(
    bench: Bench,
    image: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    with_gpus: bool,
    on_line: Callable[[str], None],
) -> Completed:
    name = f"gpufleet-accept-{secrets.token_hex(4)}"
    argv = [
        *("docker", "run", "--rm", "--pull=never", "--name", name, "--init", "--user", "0"),
        *host_options(with_gpus, bench.system.root),
        *("--volume", f"{bench.directory}:{bench.directory}"),
        *("--env-file", str(_write_environment(bench.directory, environment))),
        # The entry point stays: that of NVIDIA's images chooses the network plugin.
        *(image, *command),
    ]
    with bench.undoing(["docker", "rm", "--force", name]):
        return bench.run(argv, on_line=on_line)


def _pull(bench: Bench, image: str) -> None:
    layers: dict[str, bool] = {}

    def show(line: str) -> None:
        layer, _, state = line.strip().partition(": ")
        if state in ("Pulling fs layer", "Pull complete", "Already exists"):
            layers[layer] = state != "Pulling fs layer"
            bench.progress(f"pulling the image, {sum(layers.values())} of {len(layers)} layers")

    try:
        pulled = bench.run(["docker", "pull", image], on_line=show)
    except CommandTimeoutError:
        raise FleetError(f"The time was up while {image} was pulled. Pull it beforehand, {_INSTEAD}.") from None
    if pulled.status != 0:
        raise FleetError(f"{image} cannot be pulled. Correct accept_image, {_INSTEAD}. Docker said: {pulled.complaint}")


def _write_environment(directory: Path, environment: Mapping[str, str]) -> Path:
    """A command line would show the values to every user."""
    for name, value in environment.items():
        if "\n" in name + value:
            raise FleetError(f"{name!r} in accept_environment has a line break, which Docker cannot pass on.")
    path = directory / "environment"
    path.touch(mode=0o600)
    path.write_text("".join(f"{name}={value}\n" for name, value in environment.items()), encoding="utf-8")
    return path
