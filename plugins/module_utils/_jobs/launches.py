"""Start, find and stop a supervisor that outlives the task: as a Slurm job, or by itself."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shlex
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from .._core import commands
from .._core.deadline import Deadline
from .._core.errors import FleetError

LOCK = ".lock"
"""In the run's directory. The supervisor holds it, and writes its process id into it."""
_SECONDS_TO_ANSWER = 60
_SECONDS_TO_SHOW_A_MISTAKE = 30
_SECONDS_TO_FAIL_AT_ONCE = 5
"""A supervisor that has taken its options may still find no way to its hosts."""
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_BETWEEN_QUESTIONS = 0.5
_LINES_OF_A_MISTAKE = 3
_BYTES_OF_A_MISTAKE = 2**16


class Slurm(Protocol):
    bin_dir: str | None

    def read(self, program: str, *arguments: str) -> str: ...

    def command(self, program: str, *arguments: str) -> list[str]: ...


@dataclass(frozen=True)
class Wish:
    hosts: Sequence[str]
    arguments: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    slurm_options: Sequence[str] = ()
    addresses: Mapping[str, str] = field(default_factory=dict)
    """By host, for a supervisor whose own host cannot resolve their names."""


@dataclass(frozen=True)
class Launch:
    name: str
    directory: Path
    """Where the job works."""

    @property
    def run_directory(self) -> Path:
        return self.directory / "gpufleet-runs" / self.name

    @property
    def log(self) -> Path:
        return self.run_directory / "output.log"

    def _argv(self, python: str, arguments: Sequence[str]) -> list[str]:
        return [python, str(self.run_directory / "gpufleet"), "supervise", *arguments]

    def _size_of_the_log(self) -> int:
        return self.log.stat().st_size if self.log.exists() else 0

    def _failure(self, what: str, start_in_the_log: int) -> FleetError:
        lines = []
        with contextlib.suppress(FileNotFoundError), self.log.open("rb") as log:
            log.seek(max(start_in_the_log, self._size_of_the_log() - _BYTES_OF_A_MISTAKE))
            lines = log.read().decode(errors="replace").splitlines()[-_LINES_OF_A_MISTAKE:]
        said = " ".join(lines) or f"It has written nothing to {self.log}. See that every node can write there."
        return FleetError(f"The supervisor {what}. {said}")


@dataclass(frozen=True)
class SlurmLaunch(Launch):
    slurm: Slurm

    def running(self) -> str | None:
        return next(iter(self._jobs()), None)

    def is_queued(self, job: str) -> bool:
        return self._jobs().get(job) == "PENDING"

    def start(self, wish: Wish) -> str:
        """Slurm takes a job whatever its supervisor will say to the options, so that is waited for."""
        earlier, locked_at = self._size_of_the_log(), self._locked_at()
        job = self._submit(wish)
        deadline = Deadline(_SECONDS_TO_SHOW_A_MISTAKE)
        while self._locked_at() == locked_at and not deadline.expired:
            if job not in self._jobs() and self._locked_at() == locked_at:
                raise self._failure("has not started", earlier)
            deadline.pause(_SECONDS_BETWEEN_QUESTIONS)
        deadline = Deadline(_SECONDS_TO_FAIL_AT_ONCE)
        while (state := self._jobs("--states=all").get(job)) in ("RUNNING", "COMPLETING") and not deadline.expired:
            deadline.pause(_SECONDS_BETWEEN_QUESTIONS)
        if state == "FAILED":
            raise self._failure("has ended at once", earlier)
        return job

    def stop(self, job: str) -> None:
        """Until it has gone, a start would take it for the job."""
        self.slurm.read("scancel", job)
        deadline = Deadline(2 * _SECONDS_TO_ANSWER)
        while job in self._jobs():
            if deadline.expired:
                raise FleetError(f"The job {job} is cancelled, and has not ended within {deadline.seconds:g} s.")
            deadline.pause(_SECONDS_BETWEEN_QUESTIONS)

    def _jobs(self, *options: str) -> dict[str, str]:
        """States by id. A job of the same name that works elsewhere is another run."""
        own = (f"--user={os.getuid()}", f"--name={self.name}")
        listed = self.slurm.read("squeue", "--noheader", "--all", *own, *options, "--format=%A %T %Z")
        rows = (line.split(" ", 2) for line in listed.splitlines())
        return {job: state for job, state, directory in rows if Path(directory).resolve() == self.directory.resolve()}

    def _submit(self, wish: Wish) -> str:
        """Without --no-kill, Slurm ends the whole job when it loses a node."""
        # The job's own PATH need not lead to sbatch.
        sbatch = "sbatch" if self.slurm.bin_dir else commands.find_program("sbatch") or "sbatch"
        argv = self.slurm.command(
            *(sbatch, "--parsable", f"--job-name={self.name}", f"--chdir={self.directory}", f"--output={self.log}"),
            *(f"--nodes={len(wish.hosts)}", f"--nodelist={','.join(wish.hosts)}"),
            *("--exclusive", "--no-kill", "--requeue", "--open-mode=append", *wish.slurm_options),
        )
        lines = ["#!/bin/sh", f"exec {shlex.join(self._argv('python3', wish.arguments))}", ""]
        if self.slurm.bin_dir:
            lines.insert(1, f'PATH={shlex.quote(self.slurm.bin_dir)}:"$PATH"')
        # The job inherits this environment, which must not get our LC_ALL.
        env = ["/usr/bin/env", *(() if "LC_ALL" in wish.variables else ("-u", "LC_ALL"))]
        done = commands.run([*env, *argv], _SECONDS_TO_ANSWER, wish.variables, stdin="\n".join(lines).encode())
        if done.status != 0:
            raise FleetError(f"Slurm refuses the job: {done.complaint}")
        return done.stdout.strip().partition(";")[0]

    def _locked_at(self) -> int | None:
        # Opening it makes NFS look again.
        with contextlib.suppress(FileNotFoundError), (self.run_directory / LOCK).open() as lock:
            return os.fstat(lock.fileno()).st_mtime_ns
        return None


@dataclass(frozen=True)
class PlainLaunch(Launch):
    def running(self) -> str | None:
        with contextlib.suppress(FileNotFoundError), (self.run_directory / LOCK).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return lock.read().strip() or None
        return None

    def is_queued(self, job: str) -> bool:
        return False

    def start(self, wish: Wish) -> str:
        earlier = self._size_of_the_log()
        arguments = [f"--hosts={','.join(wish.hosts)}", *self._way_to_the_hosts(wish), *wish.arguments]
        with self.log.open("ab") as log:
            supervisor = subprocess.Popen(
                self._argv(sys.executable, arguments),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.directory,
                env={**os.environ, **wish.variables},
                start_new_session=True,
            )
        deadline = Deadline(_SECONDS_TO_SHOW_A_MISTAKE)
        while supervisor.poll() is None and not deadline.expired and not self._is_held_by(supervisor.pid):
            deadline.pause(_SECONDS_BETWEEN_LOOKS)
        if supervisor.returncode:
            raise self._failure("has not started", earlier)
        with contextlib.suppress(subprocess.TimeoutExpired):
            if supervisor.wait(_SECONDS_TO_FAIL_AT_ONCE):
                raise self._failure("has ended at once", earlier)
        return str(supervisor.pid)

    def stop(self, job: str) -> None:
        if not _is_a_supervisor(job) and self.running():
            raise FleetError(f"The supervisor of {self.name} runs on another host. Name that in train_launch_host.")
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(job), signal.SIGTERM)
        deadline = Deadline(_SECONDS_TO_ANSWER)
        while self.running():
            if deadline.expired:
                raise FleetError(f"The supervisor, process {job}, has not ended within {deadline.seconds:g} s.")
            deadline.pause(_SECONDS_BETWEEN_LOOKS)

    def _way_to_the_hosts(self, wish: Wish) -> list[str]:
        """Names come first, since an inventory's addresses may be good only for the controller."""
        has_own_way = any(argument.partition("=")[0] == "--ssh" for argument in wish.arguments)
        if has_own_way or not wish.addresses or _can_resolve(next(iter(wish.addresses))):
            return []
        # -F turns the usual files off. The first value holds, so what they say of a host still does.
        lines = ["Include ~/.ssh/config /etc/ssh/ssh_config"]
        lines += [f"Host {host}\n  HostName {address}" for host, address in wish.addresses.items()]
        settings = self.run_directory / "ssh_config"
        settings.write_text("\n".join([*lines, ""]))
        return [f"--ssh={shlex.join(['ssh', '-F', str(settings)])}"]

    def _is_held_by(self, pid: int) -> bool:
        """Trying the lock could keep the supervisor from taking it."""
        with contextlib.suppress(FileNotFoundError):
            return (self.run_directory / LOCK).read_text().strip() == str(pid)
        return False


def _can_resolve(name: str) -> bool:
    with contextlib.suppress(OSError):
        return bool(socket.getaddrinfo(name, None))
    return False


def _is_a_supervisor(pid: str) -> bool:
    """On a shared file system, the lock may hold the id of another host's process."""
    with contextlib.suppress(OSError):
        return b"\0supervise\0" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False
