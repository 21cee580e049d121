"""A fleet on a fake clock, around the real policy, ledger and filing of tickets."""

import math
from contextlib import contextmanager
from itertools import count

from ansible_collections.gpufleet.cluster.plugins.module_utils._core import draining
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import HOUR
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import Cap
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.observations import Observations
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import Settings

from .cables import Cables
from .hosts import Host
from .people import People
from .runs import Run
from .slurm import COMPLETING_SECONDS, Job, Slurm
from .tracker import Desk
from .witness import Witness

RACK_SIZE = 4
PASS_INTERVAL = 600
ALL_ON = {"drain": True, "requeue": True, "reboot": True, "isolate": True, "tickets": True, "verify": True}


class World:
    """`settings` are fields of `Settings`, over which every switch is on. `max_out` is a number of hosts."""

    def __init__(self, directory, size=12, max_out=4, self_drain=False, rack_size=RACK_SIZE, **settings):
        self.settings = Settings(**{**ALL_ON, "max_out": str(max_out), **settings})
        self.cap = Cap(max_out, self.settings.max_per_hour)
        self.self_drain = self_drain
        self.is_ledger_down = False
        self.retest_seconds = 0
        self._rack_size = rack_size
        self._now = 1_800_000_000.0
        self.hosts = {host.name: host for host in (self._new_host(number) for number in range(size))}
        self.slurm = Slurm(self.hosts, self.clock)
        self.cables = Cables(math.ceil(size / rack_size), rack_size)
        self.desk = Desk()
        self.witness = Witness(self)
        self.people = People(self)
        self._job_ids = count(1)
        self._url = f"sqlite:///{directory}/ledger.sqlite"
        self._connections = []
        create_ledger(self._url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for ledger in self._connections:
            ledger.close()

    def __getitem__(self, number):
        """`world[1]` is gpu001."""
        return self.hosts[f"gpu{number:03}"]

    def clock(self):
        return self._now

    def tick(self):
        """The product's clock, on which no two readings are the same."""
        self._now += 0.125
        return self._now

    @contextmanager
    def connection(self):
        """To the ledger. Opening one is slow, so they are used again."""
        ledger = self._connections.pop() if self._connections else open_ledger(self._url)
        try:
            yield ledger
        finally:
            self._connections.append(ledger)

    def books(self):
        with self.connection() as ledger:
            return ledger.read()

    def deeds(self, subject=None):
        """What was really done, to one host or link or to all."""
        return [deed.work for deed in self.witness.deeds if subject is None or deed.name == subject.name]

    def is_in_service(self, host):
        return self.slurm.nodes[host.name].reason is None

    def strike(self, defect, *hosts):
        self.tick()
        for host in hosts:
            host.catch(defect)
            self._look_after(host)
            self._drain_itself(host, [defect])

    def start_job(self, host, seconds=HOUR, can_requeue=False):
        """If Slurm would."""
        node, before = self.slurm.nodes[host.name], host.faults
        if node.reason is None and not node.job and host.is_up:
            node.job = Job(str(next(self._job_ids)), self.tick() + seconds, can_requeue)
            host.load(is_job=True)
            self._drain_itself(host, [defect for defect in host.faults if defect not in before])

    def wait(self, seconds):
        self._now += seconds
        for host in self.hosts.values():
            self._look_after(host)

    def sweep(self):
        now = self.tick()
        links = tuple(link.sighting(now) for link in self.cables.links.values())
        return Observations(len(self.hosts), tuple(host.sighting() for host in self.hosts.values()), links)

    def heal(self, passes=1, interval=PASS_INTERVAL):
        for _ in range(passes):
            Run(self).finish()
            self.wait(interval)

    def _new_host(self, number):
        rack, unit = divmod(number, self._rack_size)
        return Host(f"gpu{number + 1:03}", f"TAG{number + 1:04}", f"R{rack + 1:02}", 1 + 6 * unit, self.clock)

    def _look_after(self, host):
        node, notes = self.slurm.nodes[host.name], self.witness.notes[host.name]
        self.slurm.register(host)
        if node.job and (not host.is_up or node.job.ends_at + COMPLETING_SECONDS <= self._now):
            node.job = None
            host.rest()
        if notes.overruled != host.faults:
            notes.overruled = []

    def _drain_itself(self, host, new_defects):
        slurm, hard = self.slurm, [defect for defect in new_defects if defect.is_hard and defect in host.faults]
        is_able = self.self_drain and slurm.allows_self_drain and not slurm.is_down and host.is_up
        if hard and is_able and self.is_in_service(host):
            chosen, _ = draining.choose_drains(slurm.states(), {host.name: hard[0].code}, self.cap, self._now)
            if chosen:
                slurm.drain(host.name, chosen[host.name])
                self.witness.sees_self_drain(host.name)
