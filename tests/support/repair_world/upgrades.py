"""One run of upgrade.yml, in its steps. It can be interrupted like a pass, and passes can run between its steps."""

from dataclasses import replace

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.repair.load import UNDER_LOAD
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Outcome, Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.orders import Order
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.upgrades.batches import Candidate
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.lease import Runner
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.rollout import Report, Rollout
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.settings import UpgradeSettings
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.survey import Notes, Wish, sort_hosts
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._upgrade.versions import Standing

from .hosts import BOOT_SECONDS, STARTING_SECONDS
from .runs import Run, WatchedLedger
from .slurm import SlurmScheduler
from .tasks import perform

_POLL_INTERVAL = 1800


class _WaitsError(Exception):
    """Ends a sleep, so that the rest of the world gets its turn."""


class UpgradeRun(Run):
    def __init__(self, world, driver, brings=None, give_up=(), pass_time=None):
        """Every host that gets this driver also gets the defect `brings`. With no driver, nothing is upgraded."""
        super().__init__(world)
        self._driver, self._brings = driver, brings
        self._pass_time = pass_time or world.wait
        settings = UpgradeSettings("driver", batch_size=2, give_up=tuple(give_up))
        self.notes = Notes(settings, world.settings, Runner("controller", None, id(self), None), len(world.hosts), {})

    def _take_steps(self, _):
        world = self.world
        with world.connection() as connection:
            rollout = Rollout(WatchedLedger(connection, self), SlurmScheduler(self), self.notes, str, clock=world.tick)
            wishes = {name: self._wish(host) for name, host in world.hosts.items()}
            with rollout.editing(take_over=True) as draft:
                sort_hosts(draft, self.notes, world.sweep(), wishes)
            rollout.restart_the_wait()
            while ready := (yield from self._wait(rollout)):
                started = rollout.start({name: self._guard(name) for name in ready})
                for name in started:
                    world.witness.hears_of_upgrade(name)
                for name in started:
                    self._install(world.hosts[name])
                yield
                self._pass_time(BOOT_SECONDS + STARTING_SECONDS)
                rollout.finish({name: self._report(name) for name in started})
                yield

    def _wish(self, host):
        standing = Standing() if host.driver == self._driver else Standing(f"driver {self._driver}")
        return Wish(Candidate(host.name, f"driver {self._driver}", rack=host.rack), standing if self._driver else None)

    def _wait(self, rollout):
        while True:
            try:
                return rollout.wait_for_hosts(_POLL_INTERVAL, _give_way)
            except _WaitsError:
                yield
                self._pass_time(_POLL_INTERVAL)

    def _guard(self, name):
        """It says nothing of jobs, so that the witness sees what the rollout alone would do."""
        return (Outcome.DONE, "") if self.world.hosts[name].is_reachable else (Outcome.FAILED, "It does not answer.")

    def _install(self, host):
        with self.effect():
            self.world.witness.sees_upgrade(host.name)
            host.driver = self._driver
            host.undergo(Work.REBOOT)
            if self._brings:
                host.catch(self._brings)

    def _report(self, name):
        if not self.world.hosts[name].is_reachable:
            return Report("It did not come back.", None)
        while (result := perform(self.world, Order(Work.RETEST, "", "", name, ""))).detail.startswith(UNDER_LOAD):
            self._pass_time(self.world.retest_seconds)
        return Report(None, lambda order: replace(result, order=order))


def _give_way(seconds):
    raise _WaitsError
