"""MAAS's database: machines, their events, addresses and planted faults. Callers hold `lock`."""

import itertools
import random
import threading
import time
from collections import defaultdict
from ipaddress import ip_address, ip_network

from .hardware import BOOT_DRIVE_MODEL, Drive, Hardware
from .machines import BlockDevice, Event, Machine, Status
from .spec import Fault, MaasSpec

_ID_CHARACTERS = "34678abcdefghkmnpqrstwxy"
_ADJECTIVES = ("able", "bold", "calm", "eager", "fond", "keen", "live", "neat", "quick", "wise")
_ANIMALS = ("crane", "eel", "finch", "gecko", "heron", "lynx", "moose", "newt", "quagga", "wren")


class Region:
    def __init__(self, spec: MaasSpec) -> None:
        self.spec = spec
        self.lock = threading.RLock()
        self.machines: dict[str, Machine] = {}
        self.faults: set[tuple[Fault, str | None]] = set()
        self.hardware: dict[str, Hardware] = defaultdict(Hardware)
        self.subnet = ip_network(spec.subnet)
        self.releases = [image.removeprefix("ubuntu/") for image in spec.images if not spec.fresh]
        self.config: dict[str, object] = {}
        self.ssh_keys = list(spec.ssh_keys)
        self.node_timeout_seconds = spec.node_timeout_seconds
        self._ids = itertools.count(1)

    def next_id(self) -> int:
        return next(self._ids)

    def add(self, mac: str, hostname: str = "") -> Machine:
        system_id = "".join(random.choices(_ID_CHARACTERS, k=6))
        machine = Machine(system_id, hostname or self._random_name(), mac, self.next_id())
        self.machines[system_id] = machine
        return machine

    def by_mac(self, mac: str) -> Machine | None:
        return next((machine for machine in self.machines.values() if machine.mac == mac.lower()), None)

    def by_hostname(self, hostname: str) -> Machine | None:
        return next((machine for machine in self.machines.values() if machine.hostname == hostname), None)

    def has_fault(self, fault: Fault, mac: str | None = None) -> bool:
        return (fault, mac) in self.faults

    def strikes(self, mac: str, *faults: Fault) -> bool:
        """Whether one of them is planted. One that happens once is used up."""
        planted = {(fault, mac) for fault in faults} & self.faults
        self.faults -= {key for key in planted if key[0].endswith("_once")}
        return bool(planted)

    def drives(self, mac: str) -> list[Drive]:
        """Those that the server sees now."""
        drives = [] if self.has_fault(Fault.NO_STORAGE, mac) else self.hardware[mac].drives
        lacks_boot_drive = self.has_fault(Fault.NO_BOOT_DRIVE, mac)
        return [drive for drive in drives if not (lacks_boot_drive and drive.model == BOOT_DRIVE_MODEL)]

    def discover(self, machine: Machine, server_mac: str) -> None:
        """Commissioning records every drive, even one that was deleted, and lays the boot disk out afresh."""
        known = {disk.drive: disk for disk in machine.disks}
        machine.serial = self.hardware[server_mac].serial
        machine.disks = [known.get(drive) or BlockDevice(self.next_id(), drive) for drive in self.drives(server_mac)]
        machine.root_disk, machine.layout = machine.boot_disk, "flat"

    def log(self, machine: Machine, event_type: str, description: str = "", level: str = "INFO") -> None:
        machine.events.append(Event(self.next_id(), event_type, description, level, time.time()))

    def move(self, machine: Machine, status: Status) -> None:
        self.log(machine, "Node changed status", f"From '{machine.status.label}' to '{status.label}'", "DEBUG")
        self.log(machine, status.label)
        machine.previous_status, machine.status = machine.status, status
        machine.epoch += 1

    def is_dynamic(self, address: str) -> bool:
        if self.spec.dynamic_range is None:
            return False
        first, last = (int(ip_address(end)) for end in self.spec.dynamic_range)
        return first <= int(ip_address(address)) <= last

    def free_address(self) -> str | None:
        taken = {address for machine in self.machines.values() for address in machine.addresses}
        # From the top, away from the gateway and from the addresses that an inventory is likely to use.
        candidates = (str(self.subnet[index]) for index in range(self.subnet.num_addresses - 2, 1, -1))
        return next((address for address in candidates if address not in taken and not self.is_dynamic(address)), None)

    def _random_name(self) -> str:
        name = f"{random.choice(_ADJECTIVES)}-{random.choice(_ANIMALS)}"
        return f"{name}-{self.next_id()}" if self.by_hostname(name) else name
