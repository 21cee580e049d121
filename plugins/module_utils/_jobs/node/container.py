"""Run a job's command in Docker: one container on each node, or under mpirun one for each rank."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._core import commands
from ..._core.containers import host_options
from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.image_pulling import try_the_mirrors

CONTAINER = "{container}"
"""In mpirun's command, the word before the program."""
_LABEL = "gpufleet.attempt"
_SECONDS_FOR_DOCKER = 20
_SECONDS_FOR_A_PULL = 7200
# Only where the rank starts is it known what mpirun tells it, and where the files of its PMIx server are.
_RUN_A_RANK = (
    "session=${OMPI_MCA_orte_top_session_dir:-$PMIX_SERVER_TMPDIR}; "
    'exec docker run ${session:+--volume "$session:$session"} '
    r"$(env | sed -nE 's/^((OMPI|PMIX|PMI)_[A-Za-z0-9_]+)=.*/--env \1/p') "
    '"$@"'
)


@dataclass(frozen=True)
class Container:
    image: str
    marker: str
    mounts: Sequence[str]
    variables: Sequence[str]
    """The names of those that it gets. Their values stay off the command line."""

    def around(self, argv: Sequence[str], directory: str) -> list[str]:
        if CONTAINER not in argv:
            return ["docker", "run", "--init", *self._options(directory), *argv]
        # MPI and NCCL reach a neighbour's memory by its process id.
        rank = ["sh", "-c", _RUN_A_RANK, "gpufleet", "--pid", "host", *self._options(directory)]
        return [filled for word in argv for filled in (rank if word == CONTAINER else [word])]

    def make_mounts(self) -> None:
        """Docker would make a missing one as root, and the job could not write to it."""
        for source in (Path(mount.partition(":")[0]) for mount in self.mounts):
            if source.is_absolute():
                with contextlib.suppress(OSError):
                    source.mkdir(parents=True)

    def remove(self) -> None:
        with contextlib.suppress(FleetError):
            if ours := _docker("ps", "--all", "--quiet", "--filter", f"label={_LABEL}={self.marker}").split():
                _docker("rm", "--force", *ours)

    def _options(self, directory: str) -> list[str]:
        volumes = dict.fromkeys(each if ":" in each else f"{each}:{each}" for each in (directory, *self.mounts))
        return [
            *("--rm", "--label", f"{_LABEL}={self.marker}", "--user", f"{os.getuid()}:{os.getgid()}"),
            *(word for group in os.getgroups() for word in ("--group-add", str(group))),
            *host_options(has_gpus()),
            # PyTorch asks for the user's name.
            *("--volume", "/etc/passwd:/etc/passwd:ro", "--workdir", directory),
            *(word for volume in volumes for word in ("--volume", volume)),
            # The user's own is not in the image, and compilers keep their caches there.
            *(() if "HOME" in self.variables else ("--env", "HOME=/tmp")),
            *(word for variable in self.variables for word in ("--env", variable)),
            self.image,
        ]


def has_gpus() -> bool:
    return Path("/dev/nvidiactl").exists()


def fetch(image: str) -> dict[str, str]:
    """Pull it if it is missing. Return the variables that it sets."""
    inspect = ("image", "inspect", "--format", "{{json .Config.Env}}", image)
    try:
        listed = _docker(*inspect)
    except FleetError:
        if not try_the_mirrors(Path("/"), commands.run, image, Deadline(_SECONDS_FOR_A_PULL)):
            _docker("pull", "--quiet", image, seconds=_SECONDS_FOR_A_PULL)
        listed = _docker(*inspect)
    return {name: value for name, _, value in (each.partition("=") for each in json.loads(listed) or ())}


def _docker(*arguments: str, seconds: float = _SECONDS_FOR_DOCKER) -> str:
    return commands.run(["docker", *arguments], seconds).checked().stdout
