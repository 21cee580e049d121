"""Light nodes behind real SSH, with an inventory. All its state is in one directory, so any process can control it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lab import files, paths
from lab.errors import LabError
from lab.light import access, building, sharing
from lab.light.layout import Layout
from lab.light.listener import find_sshd
from lab.light.node import LightNode
from lab.waiting import wait_until

FAULTS = {**building.FAULTS, **{fault.name: fault for fault in access.FAULTS}}
PROFILES = {"infiniband": "dell_xe9680", "roce": "hgx_h100", "efa": "aws_p5"}
_MOST_NODES = 20_000
_DESCRIPTION = "light-lab.json"
_ON_THE_DISK = ("/etc/gpufleet", "/usr/local", "/var/lib/gpufleet")


class Cluster(Layout):
    @classmethod
    def at(cls, directory: Path) -> "Cluster":
        try:
            description = json.loads((directory / _DESCRIPTION).read_text())
        except FileNotFoundError:
            raise LabError("The light lab is not up. Start it with `lab/ctl light up`.") from None
        return cls(directory, description["count"], description["fabric"])

    @property
    def inventory(self) -> Path:
        return self.directory / "inventory.json"

    @property
    def key(self) -> Path:
        return self.directory / "id_ed25519"

    @property
    def known_hosts(self) -> Path:
        return self.directory / "known_hosts"

    @property
    def port(self) -> int:
        return int((self.directory / "port").read_text())

    @property
    def variables(self) -> dict[str, object]:
        """What the inventory says of every node."""
        return {
            "ansible_user": access.USER,
            "ansible_port": self.port,
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.known_hosts} -o StrictHostKeyChecking=yes",
            "gpufleet_state_dir": str(self.directory / "state"),
            "node_profile": PROFILES[self.fabric],
        }

    def faults(self, name: str) -> list[str]:
        with contextlib.suppress(FileNotFoundError):
            return self._faults_file(name).read_text().split()
        return []

    def plant(self, fault: str, name: str) -> None:
        if FAULTS[fault].fabric not in (None, self.fabric):
            raise LabError(f"{fault} needs a lab that was started with --fabric {FAULTS[fault].fabric}.")
        if fault in self.faults(name):
            return
        if fault in building.FAULTS:
            sharing.unshare(self._template, self.node(name))
        FAULTS[fault].plant(self.node(name))
        files.write(self._faults_file(name), "\n".join([*self.faults(name), fault]))

    def clear(self, fault: str, name: str) -> None:
        """Repair the node and reboot it. What was installed on its disk stays, and so do its other faults."""
        if fault not in self.faults(name):
            return
        node, others = self.node(name), [planted for planted in self.faults(name) if planted != fault]
        broken = LightNode(node.root.rename(node.root.with_suffix(".broken")))
        self._make(name)
        for kept in _ON_THE_DISK:
            if broken.path(kept).exists():
                node.remove(kept)
                broken.path(kept).rename(node.path(kept))
        shutil.rmtree(broken.root)
        self._faults_file(name).unlink(missing_ok=True)
        for other in others:
            self.plant(other, name)

    def start(self) -> None:
        """One that fails or is interrupted leaves nothing behind."""
        if not 1 <= self.count <= _MOST_NODES:
            raise LabError(f"The light lab holds 1 to {_MOST_NODES} nodes, not {self.count}.")
        if self.directory.exists() and any(self.directory.iterdir()):
            raise LabError(f"{self.directory} is not empty. If a light lab is up, run `lab/ctl light down`.")
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._start()
        except BaseException:
            self.stop()
            raise

    def _start(self) -> None:
        files.write(self.directory / _DESCRIPTION, json.dumps({"count": self.count, "fabric": self.fabric}))
        find_sshd()
        host_key = access.add_sshd(building.build_node(self._template.root, fabric=self.fabric), self.key)
        for name in self.names:
            self._make(name)
        self._listen()
        files.write(self.known_hosts, f"[127.77.*]:{self.port} {host_key}\n")
        self._write_inventory()

    def stop(self) -> None:
        def has_ended() -> bool:
            processes = self.processes()
            for process in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            return not processes

        wait_until(has_ended, "the light lab's processes to end")
        shutil.rmtree(self.directory)

    def processes(self) -> list[int]:
        """The listener and whatever runs on a node: each works in the lab's directory or was told to see it as /."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_on_a_node = f"FAKECHROOT_BASE={self.directory}/".encode() in (process / "environ").read_bytes()
                # sshd overwrites its environment to show a title.
                is_sshd = (process / "exe").readlink().name.startswith("sshd") and (
                    (process / "cwd").readlink().is_relative_to(self.directory / "nodes")
                )
                is_the_listener = f"\0lab.light.listener\0{self.directory}\0".encode() in (
                    (process / "cmdline").read_bytes()
                )
                if is_on_a_node or is_sshd or is_the_listener:
                    found.append(int(process.name))
        return found

    @property
    def _template(self) -> LightNode:
        return LightNode(self.directory / "template")

    def _faults_file(self, name: str) -> Path:
        return self.directory / "faults" / self.node(name).name

    def _make(self, name: str) -> None:
        node = self.node(name)
        sharing.share(self._template, node)
        building.give_identity(node)

    def _listen(self) -> None:
        log = self.directory / "sshd.log"
        with (self.directory / "port").open("w") as port, log.open("w") as errors:
            listener = subprocess.Popen(
                [sys.executable, "-m", "lab.light.listener", self.directory, str(self.count)],
                cwd=paths.PROJECT,
                stdin=subprocess.DEVNULL,
                stdout=port,
                stderr=errors,
                start_new_session=True,
            )
        wait_until(lambda: listener.poll() is not None or Path(port.name).read_text().endswith("\n"), "the listener")
        if listener.returncode is not None:
            raise LabError(f"The light lab cannot listen on loopback:\n{log.read_text()}")

    def _write_inventory(self) -> None:
        hosts = {}
        for name in self.names:
            rack, unit = self.position(name)
            hosts[name] = {"ansible_host": self.address(name), "node_rack": rack, "node_unit": unit}
        files.write(self.inventory, json.dumps({"gpu_nodes": {"hosts": hosts, "vars": self.variables}}, indent=2))


@contextlib.contextmanager
def running(directory: Path, count: int, fabric: str = "infiniband") -> Iterator[Cluster]:
    """A cluster in a new directory under this one, which is stopped and removed at the end."""
    cluster = Cluster(directory.resolve() / "light", count, fabric)
    cluster.start()
    try:
        yield cluster
    finally:
        cluster.stop()
