"""A small fat tree whose cables go bad. The product's own guard decides whether one may be taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import Cable, End
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.findings import FabricFinding
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation import planner
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.situation import Limits, Situation
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.observations import LinkSighting
from tests.support.fabric_model import cable_between, fat_tree, guid_of

SPINES = 4
MANAGER = "sm mlx5_0"


@dataclass
class Link:
    name: str
    serial: str
    ends: Cable
    leaf: str
    host: str | None
    is_bad: bool = False
    shows_errors: bool = False
    """A bad cable has its quiet spells."""
    is_isolated: bool = False
    is_tended: bool = False
    """A person has dealt with it, or with its host, since it was isolated."""
    swaps: int = 0

    def __repr__(self):
        return self.name

    @property
    def is_uplink(self):
        return "spine" in self.name

    def go_bad(self):
        self.is_bad = self.shows_errors = True

    @property
    def errors(self):
        """What the fabric's check finds."""
        finding = Finding("fabric_errors", "symbol errors", self.name, Verdict.FAULTY, Action.TICKET, "Too many.")
        return [finding] if self.shows_errors and not self.is_isolated else []

    def sighting(self, now):
        hosts = [self.host] if self.host else []
        return LinkSighting(
            self.serial,
            self.name,
            " ".join(f"{end.guid}/{end.port}" for end in self.ends),
            now,
            tuple(FabricFinding(finding, [self.ends], hosts=hosts, isolate=True) for finding in self.errors),
            is_up=not self.is_isolated,
            is_isolated=self.is_isolated,
            hosts=tuple(hosts),
            switches=(self.leaf,),
            parts={"cable": f"{self.serial}-{self.swaps}"},
        )


class Cables:
    """Each rack has one leaf. A link is part of the world once it has been asked for."""

    def __init__(self, racks, rack_size):
        self.links = {}
        self._racks, self._rack_size = racks, rack_size

    def uplink(self, rack, spine):
        return self._link(f"spine-p0-{spine}", rack)

    def of_host(self, host):
        rack = (int(host.name.removeprefix("gpu")) - 1) // self._rack_size
        host.link = self._link(f"{host.name} mlx5_0", rack, host.name)
        return host.link

    def of_manager(self):
        return self._link(MANAGER, 0)

    def why_not_isolate(self, link, drained_hosts):
        out = [each.ends for each in self.links.values() if each.is_isolated]
        now = replace(self._wiring, links=[each for each in self._wiring.links if each.ends not in out])
        situation = Situation(now, self._wiring, self._wiring, out)
        decided = planner.plan([planner.Candidate(link.ends, "errors")], situation, Limits(drained_hosts=drained_hosts))
        return decided.refused[0].why if decided.refused else None

    @cached_property
    def _wiring(self):
        shape = {"groups": self._racks, "hosts": self._rack_size, "ports": max(256, self._racks)}
        fabric = fat_tree(pods=1, rails=1, spines=SPINES, cores=0, **shape)
        return replace(fabric, origin=End(guid_of(fabric, "spine-p0-0"), 0))

    def _link(self, other, rack, host=None):
        leaf = f"leaf-g{rack}-r0"
        name, serial = f"{other} to {leaf}", f"CABLE-{rack}-{other.split()[0].upper()}"
        return self.links.setdefault(serial, Link(name, serial, cable_between(self._wiring, other, leaf), leaf, host))
