"""A node's /sys: plain files, written anew for each boot, which the lab changes from outside to plant a fault."""

import os
import shutil
from pathlib import Path

from lab import files
from lab.faults import Fault
from lab.node import pci
from lab.node.adapters import ADAPTERS
from lab.topology import Machine

_BRIDGES = (
    pci.bridge("0000:17:00.0", has_acs=False),
    *(pci.bridge(f"0000:{bus}:00.0", has_acs=True) for bus in ("18", "3a", "9a", "ba")),
)
_GPUS = tuple(pci.h100(f"0000:{bus}:00.0") for bus in ("19", "3b", "4c", "5d", "9b", "bb", "cb", "db"))
_NVSWITCHES = tuple(pci.nvswitch(f"0000:{bus}:00.0") for bus in ("83", "84", "85", "86"))
_UNRELIABLE_GPU = _GPUS[5]
_UNRELIABLE_ADAPTER = ADAPTERS[4]

_SECURE_BOOT = "firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
_EFI_ATTRIBUTES = b"\x06\x00\x00\x00"
# The node's init mounts the kernel's own directories on the first three.
_DIRECTORIES = ("class/net", "devices/virtual/net", "fs/cgroup", "block", "class/infiniband", "dev/block", "module")


class Hardware:
    def __init__(self, machine: Machine, sys: Path) -> None:
        self.sys = sys
        self._machine = machine
        self._adapters = ADAPTERS if machine.has_gpus else ()

    @property
    def fabric_interfaces(self) -> list[str]:
        return [adapter.interface for adapter in self._adapters if adapter.is_infiniband]

    def reset(self, faults: set[Fault]) -> None:
        shutil.rmtree(self.sys, ignore_errors=True)
        for directory in _DIRECTORIES:
            (self.sys / directory).mkdir(parents=True)
        accelerators = (*_GPUS, *_NVSWITCHES) if self._machine.has_gpus else ()
        for function in (*_BRIDGES, *accelerators, *(adapter.pci_function for adapter in self._adapters)):
            function.write(self._directory_of(function))
        for adapter in self._adapters:
            adapter.write(self.sys, self._machine.number)
        self._write_processors()
        self.show(Fault.SECURE_BOOT, is_present=False)
        for fault in faults:
            self.show(fault, is_present=True)

    def show(self, fault: Fault, *, is_present: bool) -> None:
        match fault:
            case Fault.MISSING_GPU if is_present:
                shutil.rmtree(self._directory_of(_UNRELIABLE_GPU), ignore_errors=True)
            case Fault.MISSING_GPU:
                _UNRELIABLE_GPU.write(self._directory_of(_UNRELIABLE_GPU))
            case Fault.FABRIC_PORT_DOWN:
                _UNRELIABLE_ADAPTER.write_link(self.sys, is_up=not is_present)
            case Fault.SECURE_BOOT:
                files.write(self.sys / _SECURE_BOOT, _EFI_ATTRIBUTES + bytes([is_present]))
            case Fault.NOUVEAU if is_present:
                files.write(self.sys / "module/nouveau/initstate", "live\n")
            case Fault.NOUVEAU:
                shutil.rmtree(self.sys / "module/nouveau", ignore_errors=True)

    def _directory_of(self, function: pci.Function) -> Path:
        return self.sys / "bus/pci/devices" / function.address

    def _write_processors(self) -> None:
        count = os.cpu_count() or 1
        processors = self.sys / "devices/system/cpu"
        for name in ("online", "possible", "present"):
            files.write(processors / name, f"0-{count - 1}\n")
        for index in range(count):
            policy = processors / f"cpufreq/policy{index}"
            files.write(policy / "scaling_available_governors", "performance powersave\n")
            files.write(policy / "scaling_governor", "powersave\n")
            (processors / f"cpu{index}").mkdir()
            (processors / f"cpu{index}/cpufreq").symlink_to(f"../cpufreq/policy{index}")
