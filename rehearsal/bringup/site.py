"""The site on the day of delivery: light nodes behind BMCs, MAAS, and a fabric under UFM."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lab.fabric import lab as fabric_lab
from lab.fabric.lab import FabricLab
from lab.fabric.wiring import XE9680_ADAPTERS, Spec
from lab.light import cluster as light_lab
from lab.light.cluster import Cluster
from lab.light.metal import Delivery, delivered
from lab.ufm.simulated import SimulatedUfm
from lab.ufm.spec import UfmSpec

_SWITCHES_OF_REPAIR = ("heal_drain", "heal_reboot", "heal_isolate", "heal_tickets")


@dataclass(frozen=True)
class Site:
    delivery: Delivery
    fabric: FabricLab

    @property
    def cluster(self) -> Cluster:
        return self.delivery.cluster

    @property
    def inventory(self) -> Path:
        return self.delivery.inventory

    @property
    def state(self) -> Path:
        return self.cluster.directory / "state"

    @property
    def reports(self) -> Path:
        return self.state / "reports"


@contextlib.contextmanager
def delivered_site(directory: Path, size: int, repair_budget: int) -> Iterator[Site]:
    with contextlib.ExitStack() as running:
        cluster = running.enter_context(light_lab.running(directory, size))
        delivery = running.enter_context(delivered(cluster))
        fabric = running.enter_context(fabric_lab.running(directory, Spec(hosts=size, rails=len(XE9680_ADAPTERS))))
        ufm = SimulatedUfm(fabric, UfmSpec(password="lab-ufm-password"))
        ufm.start()
        running.callback(ufm.stop)

        site = Site(delivery, fabric)
        site.state.mkdir()
        delivery.write_inventory(
            **ufm.variables,
            fabric_plan=str(fabric.plan),
            fabric_switch_sheet=str(fabric.switch_sheet),
            **dict.fromkeys(_SWITCHES_OF_REPAIR, True),
            # Weeks of faults come within one hour here.
            heal_max_out=repair_budget,
            heal_max_per_hour=repair_budget,
            # The nodes share this machine's cores, so their tests start a few at a time, and are seldom looked at.
            accept_width=8,
            accept_poll_interval=min(120, size // 4),
        )
        yield site
