"""What repair has done to the hardware, by the lab's own records. The ledger could be wrong about that."""

from collections.abc import Iterable

from lab.fabric.lab import FabricLab
from lab.light.machines import Machines
from rehearsal.bringup.comparison import Accusation
from rehearsal.bringup.faults import ISOLATED


class Witness:
    """It sees what is done from now on to these hosts, and to any link."""

    def __init__(self, machines: Machines, fabric: FabricLab, hosts: Iterable[str]) -> None:
        self._machines, self._fabric = machines, fabric
        self._before = {host: (len(machines.boots(host)), machines.gpu_resets(host)) for host in hosts}

    def deeds(self) -> list[Accusation]:
        found = []
        for host in self._before:
            if fix := self._last_fix(host):
                outcome = "not healed" if self._machines.faults(host) else "healed"
                found.append(Accusation(f"{outcome} by {fix}", (host,)))
        held = [self._fabric.cable(port) for port in self._fabric.state.held]
        return found + [Accusation(ISOLATED, tuple(map(str, cable))) for cable in held]

    def _last_fix(self, host: str) -> str | None:
        boots, resets = self._before[host]
        if causes := self._machines.boots(host)[boots:]:
            return causes[-1]
        return "GPU reset" if self._machines.gpu_resets(host) > resets else None
