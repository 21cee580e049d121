"""Run a command in the hub's namespaces, where it reaches the nodes and ends with the lab."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lab import control, paths
from lab.errors import LabError
from lab.topology import SSH_USER

_PASSED_ON = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
_SENT_BY_TERMINAL = 0x80  # SI_KERNEL
_PR_SET_PDEATHSIG = 1


def run(command: Sequence[str]) -> int:
    """Return the exit status as a shell would. The caller stays in the hub's namespaces."""
    libc = ctypes.CDLL(None, use_errno=True)
    _join_hub(libc)
    awaited = {*_PASSED_ON, signal.SIGCHLD}
    original_mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)

    def prepare_child() -> None:
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_SETMASK, original_mask)

    try:
        child = subprocess.Popen(command, env=_environment(), preexec_fn=prepare_child)
    except OSError as error:
        raise LabError(f"{command[0]} cannot be run: {error.strerror}.") from None
    while (status := child.poll()) is None:
        received = signal.sigwaitinfo(awaited)
        # The terminal has already sent its signal to the child too.
        if received.si_signo in _PASSED_ON and received.si_code != _SENT_BY_TERMINAL:
            child.send_signal(received.si_signo)
    return status if status >= 0 else 128 - status


def ssh(node: str, command: Sequence[str]) -> int:
    options = {
        "BatchMode": "yes",
        "ConnectTimeout": "20",
        "IdentitiesOnly": "yes",
        "UserKnownHostsFile": f'"{paths.NODES / node / "known_hosts"}"',
    }
    flags = ["-F/dev/null", f"-i{paths.PRIVATE_KEY}", *(f"-o{name}={value}" for name, value in options.items())]
    return run(["ssh", *flags, "--", f"{SSH_USER}@{control.ask('address', node)}", *command])


def _join_hub(libc: ctypes.CDLL) -> None:
    daemon, directory = control.daemon_pid(), Path.cwd()
    for namespace in [os.open(f"/proc/{daemon}/ns/{kind}", os.O_RDONLY) for kind in ("net", "pid", "mnt")]:
        if libc.setns(namespace, 0):
            raise LabError(f"The lab cannot be entered: {os.strerror(ctypes.get_errno())}.")
        os.close(namespace)
    os.chdir(directory)


def _environment() -> dict[str, str]:
    # The host's proxy cannot be reached from the hub.
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    ansible_bin = os.environ.get("GPUFLEET_ANSIBLE_BIN", paths.PROJECT / ".venv/bin")
    return {
        **inherited,
        "PATH": f"{ansible_bin}:{os.environ['PATH']}",
        "GPUFLEET_LAB_DIR": str(paths.RUN),
        "ANSIBLE_SSH_CONTROL_PATH_DIR": str(paths.SSH_SOCKETS),
    }
