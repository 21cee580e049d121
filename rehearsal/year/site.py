"""The fleet, its clock, and the account of its servers' time."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import REASON_PREFIX
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.budget import most_out
from rehearsal.year.agenda import Agenda, Deed
from rehearsal.year.assumptions import RETEST, Assumptions
from rehearsal.year.causes import FLAKY, FLUKE
from rehearsal.year.tally import Call, Tally
from tests.support.repair_world import World
from tests.support.repair_world.defects import SUSPECTED, WRONG_PROFILE, Defect
from tests.support.repair_world.hosts import Host

_NOT_BROKEN = (FLUKE, SUSPECTED, WRONG_PROFILE, FLAKY)


class Site:
    def __init__(self, assumptions: Assumptions, directory: Path, drains_itself: bool) -> None:
        policy = {**asdict(assumptions.policy), "max_out": most_out(assumptions.policy, assumptions.size)}
        self.assumptions = assumptions
        self.world = World(
            directory, assumptions.size, self_drain=drains_itself, rack_size=assumptions.rack_size, **policy
        )
        self.world.retest_seconds = RETEST
        self.hosts: list[Host] = list(self.world.hosts.values())
        self.agenda = Agenda(self.world.clock, self._wait)
        self.tally = Tally()
        self.is_ufm_down = False
        self.on_change: Callable[[], None] = lambda: None
        """Called after anything that repair did not do itself."""
        self.on_call: Callable[[], None] = lambda: None
        self._broken: set[Host] = set()
        """Really, from the fault until the server is back in service."""

    def after(self, seconds: float, deed: Deed) -> None:
        def happen() -> None:
            deed()
            self.on_change()

        self.agenda.after(seconds, happen)

    def strike(self, defect: Defect, *hosts: Host) -> None:
        self.world.strike(defect, *hosts)
        self._broken.update(filter(is_broken, hosts))

    def cut_cable(self, host: Host) -> None:
        self.world.cables.of_host(host).go_bad()
        self._broken.add(host)

    def call(self, why: Call) -> None:
        self.tally.calls[why] += 1
        self.on_call()

    def is_idle(self, host: Host) -> bool:
        return self.world.slurm.nodes[host.name].job is None

    def is_available(self, host: Host) -> bool:
        return bool(self.world.is_in_service(host) and host.is_up)

    def _wait(self, seconds: float) -> None:
        self._broken = {host for host in self._broken if is_broken(host) or not self.is_available(host)}
        out = [host for host in self.hosts if not self.is_available(host) and self.is_idle(host)]
        self.tally.out_seconds += seconds * len(out)
        self.tally.false_alarm_seconds += seconds * sum(map(self._is_out_in_vain, out))
        self.world.wait(seconds)

    def _is_out_in_vain(self, host: Host) -> bool:
        reason = self.world.slurm.nodes[host.name].reason or ""
        return host not in self._broken and not reason.startswith(f"{REASON_PREFIX}upgrade")


def is_broken(host: Host) -> bool:
    return any(defect not in _NOT_BROKEN for defect in host.defects) or bool(host.link and host.link.is_bad)
