"""Start and stop the lab.

It runs in one cgroup and in its own PID, mount and network namespaces. When its first process ends, for whatever
reason, the kernel ends the others and drops their mounts and links. Only files and empty cgroups are left to remove.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from lab import control, host_packages, paths, run_directory
from lab.cgroups import lab_cgroup
from lab.commands import tail
from lab.errors import LabError
from lab.image.cache import current_image
from lab.interrupts import interrupts_deferred
from lab.probe import require_capable_host

_START_TIMEOUT = 300
_NAMESPACES = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
# The shell stays as the namespace's first process, and reaps orphans.
_INIT = ("sh", "-c", '"$@"; exit', "gpufleet-lab")


@contextlib.contextmanager
def started(*, preinstalled: bool, keep: bool) -> Iterator[None]:
    """Start a lab, and stop it after the block unless it is to be kept. One that did not come up is never kept."""
    require_capable_host()
    lock = run_directory.claim()
    is_up = False
    try:
        _start(lock, preinstalled)
        is_up = True
        yield
    finally:
        if not (keep and is_up):
            down()


def down() -> None:
    if os.geteuid() != 0:
        if leftovers():
            raise LabError("Only root can stop the lab. Run this with sudo.")
        return
    if lab_cgroup().path.name in Path("/proc/1/cgroup").read_text():
        raise LabError("The lab cannot be stopped from inside. Leave `lab/ctl run` first.")
    with interrupts_deferred():
        lab_cgroup().destroy()
        # An `up` that this has just cut short cleans up at the same time.
        with contextlib.suppress(FileNotFoundError):
            run_directory.remove()


def leftovers() -> list[str]:
    cgroup = lab_cgroup()
    found = [f"process {process}" for process in cgroup.processes()]
    found += [f"mount {mount}" for mount in sorted(_mounts_in_any_namespace())]
    if cgroup.path.exists():
        found.append(f"cgroup {cgroup.path}")
    if paths.RUN.exists():
        found.append(f"directory {paths.RUN}")
    return found


def _mounts_in_any_namespace() -> set[str]:
    mounts: set[str] = set()
    for table in Path("/proc").glob("[0-9]*/mounts"):
        with contextlib.suppress(OSError):
            lines = table.read_text(errors="replace").splitlines()
            mounts.update(" ".join(line.split()[:2]) for line in lines if f"{paths.RUN}/" in line)
    return mounts


def _start(lock: int, preinstalled: bool) -> None:
    # A lab that was killed leaves these behind.
    lab_cgroup().destroy()
    run_directory.empty()
    paths.LOGS.mkdir()
    host_packages.install_missing()
    if not current_image().directory.exists():
        print(f"Building the node image in {paths.CACHE} (once, about a minute)", flush=True)
        if _spawn("lab.image.build", lock=lock).wait():
            raise _failure("The image was not built", "lab.image.build")
    daemon = _spawn("lab.daemon", *(["--preinstalled"] if preinstalled else []), lock=lock, own_network=True)
    deadline = time.monotonic() + _START_TIMEOUT
    while not control.is_listening():
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise _failure("The lab did not start", "lab.daemon")
        time.sleep(0.05)


def _spawn(module: str, *arguments: str, lock: int, own_network: bool = False) -> subprocess.Popen[bytes]:
    cgroup = lab_cgroup().child("hub")
    cgroup.create()
    network = ["--net"] if own_network else []
    with _log(module).open("w") as log, interrupts_deferred():
        return subprocess.Popen(
            [*_NAMESPACES, *network, *_INIT, sys.executable, "-u", "-m", module, *arguments],
            cwd=paths.PROJECT,
            env={**os.environ, "GPUFLEET_LAB_DIR": str(paths.RUN), "GPUFLEET_LAB_CACHE": str(paths.CACHE)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            preexec_fn=cgroup.join,
            start_new_session=True,
            umask=0o022,
        )


def _log(module: str) -> Path:
    return paths.LOGS / f"{module.rpartition('.')[2]}.log"


def _failure(what: str, module: str) -> LabError:
    with contextlib.suppress(FileNotFoundError):
        output = tail(_log(module).read_text())
        # That is all that unshare says when its child is killed.
        if output and "unshare: sigprocmask" not in output:
            return LabError(f"{what}:\n{output}")
    return LabError(f"{what}: it was stopped, or ran out of time.")
