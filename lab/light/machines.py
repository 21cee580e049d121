"""Break, reboot and repair light nodes. Run as a program, it reboots one that has asked for that."""

import contextlib
import os
import shutil
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

from lab import files
from lab.errors import LabError
from lab.light import access, building, cures, sharing
from lab.light.layout import Layout
from lab.light.node import LightNode
from lab.light.parts import gpus, kernel, load
from lab.nvidia import smi_files

FAULTS = {**building.FAULTS, **{fault.name: fault for fault in (*load.FAULTS, *access.FAULTS)}}
_ON_THE_DISK = ("/etc/gpufleet", "/root", "/usr/local", "/var/lib/gpufleet", "/var/lib/nvidia-lab")


class Machines(Layout):
    def faults(self, name: str) -> list[str]:
        return [fault.removesuffix(cures.LASTING) for fault in self._planted(name)]

    def plant(self, fault: str, name: str, *, lasting: bool = False) -> None:
        if FAULTS[fault].fabric not in (None, self.fabric):
            raise LabError(f"{fault} needs a lab that was started with --fabric {FAULTS[fault].fabric}.")
        if fault in self.faults(name):
            return
        node, planted = self.node(name), self._planted(name)
        if FAULTS[fault] not in access.FAULTS:
            sharing.unshare(self._template, node)
        for mark in self._marks_of_a_reset(name):
            mark.unlink()
        FAULTS[fault].plant(node)
        if lasting:
            node.write("/run/nvidia-lab/outlasts-a-reset", "")
        files.write(self._record(name, "faults"), "\n".join([*planted, fault + cures.LASTING * lasting]))

    def clear(self, fault: str, name: str) -> None:
        """Repair the node and start it anew. What was installed on its disk stays, and so do its other faults."""
        if fault in self.faults(name):
            self._end_processes(name)
            self._rebuild(name, without={fault, fault + cures.LASTING})

    def reboot(self, name: str) -> None:
        self._boot(name, "reboot", cures.BY_REBOOT)

    def power_cycle(self, name: str) -> None:
        self._boot(name, "power cycle", cures.BY_POWER_CYCLE)

    def swap_gpu(self, name: str) -> None:
        """Fit a new GPU, with a serial and UUID of its own, in place of the faulty one."""
        is_logged = any(fault.name in self.faults(name) for fault in kernel.FAULTS)
        smi_files.fit_new_gpu(self.node(name).root, kernel.GPU_ADDRESS if is_logged else gpus.UNRELIABLE_ADDRESS)
        self._boot(name, "swap", {*cures.BY_POWER_CYCLE, *filter(cures.is_in_a_gpu, self._planted(name))})

    def boots(self, name: str) -> list[str]:
        """The cause of each so far: `reboot`, `power cycle` or `swap`."""
        return _lines(self._record(name, "boots"))

    def gpu_resets(self, name: str) -> int:
        return len(_lines(self.node(name).path("/var/lib/nvidia-lab/resets")))

    def processes_under(self, directory: Path) -> list[int]:
        """What runs on the nodes in this directory: each works there or was told to see it as /."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                environment = (process / "environ").read_bytes()
                is_on_a_node = any(f"FAKECHROOT_BASE={directory}{end}".encode() in environment for end in "/\0")
                # sshd overwrites its environment to show a title.
                is_sshd = (process / "exe").readlink().name.startswith("sshd") and (
                    (process / "cwd").readlink().is_relative_to(directory)
                )
                if is_on_a_node or is_sshd:
                    found.append(int(process.name))
        return found

    @property
    def _template(self) -> LightNode:
        return LightNode(self.directory / "template")

    def _make(self, name: str) -> None:
        node = self.node(name)
        sharing.share(self._template, node)
        building.give_identity(node)

    def _end_processes(self, name: str) -> None:
        for process in self.processes_under(self.node(name).root):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def _boot(self, name: str, cause: str, cured: Iterable[str]) -> None:
        files.write(self.booting / name, "")
        self._end_processes(name)
        self._rebuild(name, without=set(cured))
        if "hangs-at-boot" in self.faults(name):
            self.node(name).write(access.UNREACHABLE, "")
        files.write(self._record(name, "boots"), "\n".join([*self.boots(name), cause]))
        (self.booting / name).unlink()

    def _rebuild(self, name: str, without: set[str]) -> None:
        node, others = self.node(name), [planted for planted in self._planted(name) if planted not in without]
        broken = LightNode(node.root.rename(node.root.with_suffix(".broken")))
        self._make(name)
        for kept in _ON_THE_DISK:
            if broken.path(kept).exists():
                node.remove(kept)
                broken.path(kept).rename(node.path(kept))
        shutil.rmtree(broken.root)
        self._record(name, "faults").unlink(missing_ok=True)
        for other in others:
            self.plant(other.removesuffix(cures.LASTING), name, lasting=other.endswith(cures.LASTING))

    def _planted(self, name: str) -> list[str]:
        planted = _lines(self._record(name, "faults"))
        if planted and self._marks_of_a_reset(name):
            return [fault for fault in planted if fault not in cures.BY_GPU_RESET]
        return planted

    def _marks_of_a_reset(self, name: str) -> list[Path]:
        return list(self.node(name).root.glob(f"run/nvidia-lab/{gpus.UNRELIABLE_ADDRESS}/was-reset"))

    def _record(self, name: str, kind: str) -> Path:
        return self.directory / kind / self.node(name).name


def _lines(file: Path) -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        return file.read_text().splitlines()
    return []


if __name__ == "__main__":
    Machines.at(Path(sys.argv[1])).reboot(sys.argv[2])
