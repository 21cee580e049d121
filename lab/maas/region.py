"""MAAS's database: machines, their events, addresses and planted faults. Callers hold `lock`."""

import itertools
import random
import threading
import time
from ipaddress import ip_address, ip_network

from .machines import Event, Machine, Status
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
