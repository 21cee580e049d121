"""Debian's real Slurm, unpacked and run on loopback: a controller, and a slurmd for each node that is to run jobs."""

import contextlib
import getpass
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import Path

from lab.light.node import LightNode
from lab.light.unpacked import find
from lab.paths import PROJECT
from lab.waiting import wait_until

_PACKAGES = ("slurmd", "slurmctld", "slurm-client", "slurm-wlm-basic-plugins", "libhwloc15", "libnuma1")
_ROLES_PROLOG = PROJECT / "roles/slurm/files/prolog.sh"
SHORT_TIMERS = "AuthInfo=cred_expire=5\nSchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0"
_CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
PluginDir={plugins}
StateSaveLocation={directory}
SlurmctldPidFile={directory}/controller.pid
SlurmctldLogFile={directory}/timed.log
SlurmdPidFile={directory}/%n.pid
SlurmdSpoolDir={directory}/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
{timers}
MailProg=/bin/true
{nodes}
PartitionName=all Nodes=ALL Default=YES
{extra}
"""


def slurm_usr() -> Path:
    return find("usr/sbin/slurmd*", *_PACKAGES).parents[1]


class Slurm:
    def __init__(
        self,
        directory: Path,
        names: Iterable[str],
        extra: str = "",
        node_options: str = "",
        timers: str = SHORT_TIMERS,
        usr: Path | None = None,
    ) -> None:
        self.directory, self.names = directory, list(names)
        usr = usr or slurm_usr()
        self.bin_dir, self.conf = usr / "bin", directory / "slurm.conf"
        plugins = next(usr.glob("lib/*/slurm-wlm"))
        self.environment = {"SLURM_CONF": str(self.conf), "LD_LIBRARY_PATH": f"{plugins}:{plugins.parent}"}
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}

        directory.mkdir(exist_ok=True)
        # A daemon knows itself by its name, which Debian gives it through a link.
        for daemon in ("slurmctld", "slurmd", "slurmstepd"):
            (directory / daemon).symlink_to(next(usr.glob(f"sbin/{daemon}*")))
        # Each port stays ours until its daemon starts, so Slurm never calls a stranger.
        self._ports = {name: socket.socket() for name in ("controller", *self.names)}
        for reserved in self._ports.values():
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reserved.bind(("127.0.0.1", 0))
        port = {name: reserved.getsockname()[1] for name, reserved in self._ports.items()}
        nodes = [f"NodeName={name} NodeAddr=127.0.0.1 Port={port[name]} CPUs=2 {node_options}" for name in self.names]
        self.conf.write_text(
            _CONFIGURATION.format(
                host=socket.gethostname().split(".")[0],
                port=port["controller"],
                user=getpass.getuser(),
                plugins=plugins,
                directory=directory,
                nodes="\n".join(nodes),
                timers=timers,
                extra=extra,
            )
        )
        # Nothing here uses cgroups, but slurmd loads a plugin for them. That for version 2 needs root and systemd.
        (directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")

    def __enter__(self) -> "Slurm":
        try:
            self.start_controller()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self._daemons):
            self.stop(name)
        self._kill_what_jobs_left()
        for reserved in self._ports.values():
            reserved.close()

    def run(self, program: str, *arguments: str) -> str:
        done = subprocess.run(
            [self.bin_dir / program, *arguments],
            env={**os.environ, **self.environment, "SLURM_TIME_FORMAT": "%s"},
            cwd=self.directory,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    def update(self, name: str, *settings: str) -> None:
        self.run("scontrol", "update", f"NodeName={name}", *settings)

    def resume(self, name: str) -> None:
        """As a person would. For a node that has no slurmd, Slurm does it and reports an error."""
        with contextlib.suppress(AssertionError):
            self.update(name, "State=RESUME")
        assert "drain" not in self.state(name)

    def state(self, name: str) -> str:
        """Without the `*` that a node bears from a resume until it is next heard from."""
        return self.run("sinfo", "-h", "-p", "all", "-n", name, "-o", "%T").removesuffix("*")

    def reason(self, name: str) -> str:
        return self.run("sinfo", "-h", "-p", "all", "-n", name, "-o", "%E")

    def submit(self, command: str, *options: str) -> str:
        return self.run("sbatch", "--parsable", "--output=/dev/null", *options, "--wrap", command)

    def job(self, job: str, fields: str = "%T") -> str:
        return self.run("squeue", "-h", "--states=all", "-j", job, "-o", fields)

    def start_job(self, *options: str) -> str:
        """A job that runs until it is ended."""
        started = self.directory / f"started-{len(list(self.directory.glob('started-*')))}"
        job = self.submit(f"touch {started}; exec sleep 600", *options)
        wait_until(started.exists, "the job to start")
        return job

    def allocated_at(self, job: str) -> float:
        """To the millisecond, which leaves out the wait for the scheduler's next round."""
        stamp = re.search(
            rf"^\[(\S+)\] sched.*(?:Allocate|Started) JobId={job} ", (self.directory / "timed.log").read_text(), re.M
        )
        assert stamp is not None
        return datetime.fromisoformat(stamp[1]).timestamp()

    def attach(self, node: LightNode, **settings: object) -> None:
        """Give a light node Slurm's commands and its scheduler.json."""
        for shared in (self.directory, *([] if self.bin_dir == Path("/usr/bin") else [self.bin_dir.parent])):
            inside = node.path(str(shared))
            inside.parent.mkdir(parents=True, exist_ok=True)
            inside.symlink_to(shared)
        node.append("/etc/passwd", f"{getpass.getuser()}:x:{os.getuid()}:{os.getgid()}::/:/bin/sh\n")
        exports = shlex.join(f"{name}={value}" for name, value in self.environment.items())
        for program in ("scontrol", "squeue"):
            node.path(f"/usr/local/bin/real-{program}").symlink_to(self.bin_dir / program)
            script = f'#!/bin/sh\nexport {exports}\nexec real-{program} "$@"\n'
            node.write(f"/usr/local/bin/{program}", script, mode=0o755)
        node.write("/etc/gpufleet/scheduler.json", json.dumps({"version": 1, "node_name": node.name, **settings}))

    def log(self, name: str = "controller") -> str:
        return (self.directory / f"{name}.log").read_text()

    def start_controller(self) -> None:
        process = self._start("controller", self.directory / "slurmctld")
        wait_until(lambda: "Running as primary" in self.log() or process.poll() is not None, "slurmctld")
        assert process.poll() is None, self.log()

    def restart_controller(self) -> None:
        with self._daemons.pop("controller") as process:
            process.terminate()
        self.start_controller()

    def start_nodes(self, *names: str, options: Iterable[str] = ()) -> None:
        began = int(time.time())
        for name in names:
            (self.directory / name).mkdir(exist_ok=True)
            self._start(name, self.directory / "slurmd", "-N", name, "-d", self.directory / "slurmstepd", *options)
        for name in names:
            wait_until(partial(self._has_registered, name, began), f"the slurmd of {name}")

    def signal(self, name: str, number: int) -> None:
        self._daemons[name].send_signal(number)

    def stop(self, name: str) -> None:
        with self._daemons.pop(name) as process:
            process.kill()

    def _start(self, name: str, program: Path, *options: str | Path) -> subprocess.Popen[bytes]:
        with (self.directory / f"{name}.log").open("w") as log:
            self._daemons[name] = subprocess.Popen(
                [program, "-D", *options],
                env={**os.environ, **self.environment},
                cwd=self.directory,
                stdout=log,
                stderr=log,
            )
        return self._daemons[name]

    def _has_registered(self, name: str, since: int) -> bool:
        assert self._daemons[name].poll() is None, self.log(name)
        shown = self.run("scontrol", "show", "node", name)
        started = re.search(r"SlurmdStartTime=(\d+)", shown)
        return started is not None and int(started[1]) >= since

    def _kill_what_jobs_left(self) -> None:
        """Job steps leave their slurmd's session. What marks them as ours is that they work in our directory."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "cwd").readlink() == self.directory.resolve() and _is_of_a_job(process):
                    os.kill(int(process.name), signal.SIGKILL)


def _is_of_a_job(process: Path) -> bool:
    return (process / "comm").read_text().startswith("slurm") or b"SLURM_JOB_ID=" in (process / "environ").read_bytes()


def prolog_on(node: LightNode) -> Path:
    """A script with which a slurmd runs the role's prolog on this light node, and on no other."""
    node.write("/etc/slurm/prolog", _ROLES_PROLOG.read_text(), mode=0o755)
    environment = shlex.join(f"{name}={value}" for name, value in node.environment.items())
    script = node.root.parent / "prolog"
    script.write_text(
        f'#!/bin/sh\n[ "$SLURMD_NODENAME" = {node.name} ] || exit 0\n'
        f"cd {shlex.quote(str(node.root))} && export {environment} && exec /bin/sh /etc/slurm/prolog\n"
    )
    script.chmod(0o755)
    return script


def topology_as_slurm_reads_it(
    directory: Path, topology: str, hosts: Iterable[str]
) -> dict[str, tuple[int, list[str]]]:
    """Each switch's level and the nodes below it. Any complaint of Slurm's about the topology fails the test."""
    (directory / "topology.conf").write_text(topology)
    with Slurm(directory, [host.split(".")[0] for host in hosts], "TopologyPlugin=topology/tree") as slurm:
        shown = re.findall(r"SwitchName=(\S+) Level=(\d+) .*?Nodes=(\S+)", slurm.run("scontrol", "show", "topology"))
        switches = {
            name: (int(level), sorted(slurm.run("scontrol", "show", "hostnames", nodes).split()))
            for name, level, nodes in shown
        }
    assert not re.findall(r".*(?:TOPOLOGY|[Ss]witches lack|Invalid hostnames|[Ss]witch configuration).*", slurm.log())
    return switches
