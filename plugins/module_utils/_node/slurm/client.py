"""Run Slurm's commands. Their JSON needs a plugin and changes with every release, so they are asked for text."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from ..._core.commands import CommandNotFoundError, CommandTimeoutError, Completed
from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..system import System

SECONDS_TO_ANSWER = 15
_NO_CONTACT = re.compile(r"Unable to contact|timed out|Zero Bytes|Communication|Protocol auth|in standby", re.I)
_NO_PERMISSION = re.compile(r"Invalid user id|permission denied", re.I)
_FILTERS = {"squeue": "SQUEUE_", "sinfo": "SINFO_", "scancel": "SCANCEL_"}
_NEXT_STEP = "Look at `systemctl status slurmctld munge` on Slurm's controller."


class SlurmUnreachableError(FleetError):
    """A change that ended in this may have been made, or may still be."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"Slurm cannot be reached: {cause.rstrip('.')}. {_NEXT_STEP}")


class SlurmRefusalError(FleetError):
    """Slurm has answered, and has not made the change."""


def unfiltered(program: str, *arguments: str) -> list[str]:
    """With a login's SQUEUE_USERS or the like, squeue would hide jobs, and a busy node would look idle."""
    prefix = _FILTERS.get(program.rpartition("/")[2])
    unset = [word for name in os.environ if prefix and name.startswith(prefix) for word in ("-u", name)]
    return ["env", *unset, program, *arguments] if unset else [program, *arguments]


@dataclass
class Client:
    system: System
    bin_dir: str | None = None
    slurm_conf: str | None = None
    check_mode: bool = False
    deadline: Deadline | None = None
    """For all commands together."""
    changes: list[str] = field(default_factory=list)
    """The arguments of each change that was made, or in check mode would have been."""
    _has_answered: bool = False

    def read(self, program: str, *arguments: str) -> str:
        return self.ask(program, *arguments).checked().stdout

    def change(self, *arguments: str) -> None:
        if not self.check_mode:
            answer = self.ask("scontrol", *arguments)
            if _NO_PERMISSION.search(answer.stderr):
                raise FleetError("Slurm lets only its administrators change nodes. Run this with `become: true`.")
            if answer.status != 0:
                raise SlurmRefusalError(f"Slurm refuses: {answer.complaint.rstrip('.')}.")
        self.changes.append(" ".join(arguments))

    def ask(self, program: str, *arguments: str) -> Completed:
        if not self._has_answered:
            self._ping()
        answer = self._run(program, *arguments)
        if answer.status != 0 and _NO_CONTACT.search(answer.complaint):
            raise SlurmUnreachableError(answer.complaint)
        return answer

    def command(self, program: str, *arguments: str) -> list[str]:
        """For another process to run."""
        prefix = ["env", f"SLURM_CONF={self.slurm_conf}"] if self.slurm_conf else []
        return [*prefix, self._path_of(program), *arguments]

    def _path_of(self, program: str) -> str:
        return f"{self.bin_dir}/{program}" if self.bin_dir else program

    def _ping(self) -> None:
        """Every other command keeps trying for 9 s. This one's exit status depends on the release and on the backup."""
        # Slurm would wait a minute for the file to appear.
        if self.slurm_conf and not self.system.path(self.slurm_conf).exists():
            raise FleetError(f"{self.slurm_conf} does not exist. Correct slurm_conf.")
        answer = self._run("scontrol", "ping")
        controllers = re.findall(r"^Slurmctld\S* at (\S+) is (\w+)", answer.stdout, re.MULTILINE)
        if not controllers:
            raise FleetError(f"Slurm is not set up on this host: {answer.complaint.rstrip('.')}.")
        if all(state != "UP" for _, state in controllers):
            raise SlurmUnreachableError(f"slurmctld on {' and '.join(host for host, _ in controllers)} does not answer")
        self._has_answered = True

    def _run(self, program: str, *arguments: str) -> Completed:
        path = self._path_of(program)
        env = {"SLURM_TIME_FORMAT": "%s", **({"SLURM_CONF": self.slurm_conf} if self.slurm_conf else {})}
        seconds = SECONDS_TO_ANSWER if self.deadline is None else min(SECONDS_TO_ANSWER, self.deadline.remaining)
        # A change that is begun with no time for its answer could be made without anyone knowing.
        if self.deadline is not None and self.deadline.expired:
            raise SlurmUnreachableError(f"its answers have taken all of {self.deadline.seconds:g} s")
        try:
            return self.system.run(unfiltered(path, *arguments), round(seconds, 1), env)
        except CommandNotFoundError:
            raise FleetError(f"{path} is not installed. Install Slurm's commands, or set slurm_bin_dir.") from None
        except CommandTimeoutError as error:
            raise SlurmUnreachableError(str(error)) from None
