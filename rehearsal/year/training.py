"""One job on all servers but the spares, which Slurm requeues after every failure.

When to give up, and which nodes to exclude, is decided by the supervisor's own code.
"""

import math
from collections.abc import Collection

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Verdict, worst_verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.exclusions import exclude
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.record import Record
from rehearsal.year.causes import REQUEUE, Cause
from rehearsal.year.site import Site
from rehearsal.year.tally import Call
from tests.support.repair_world.hosts import Host
from tests.support.repair_world.slurm import Job

_POLL_INTERVAL = 5 * MINUTE


class Training:
    def __init__(self, site: Site) -> None:
        self.hosts: list[Host] = []
        """Empty unless it runs."""
        self._site, self._limits, self._now = site, site.assumptions.job, site.agenda.now
        self._record = Record("year")
        self._job = Job("1", 0, can_requeue=True)
        self._first_step_at = math.inf
        self._stuck_since: float | None = None
        self._is_awaiting_hardware = self._was_helped = False
        """Since the last interruption: whether it was the hardware's, and whether a person has ended a standstill."""
        site.on_call = self.note_help

    def start(self) -> None:
        site = self._site
        free = [host for host in site.hosts if site.is_available(host) and site.is_idle(host)]
        allowed = [host for host in free if host.name not in self._record.excluded]
        needed = site.assumptions.job_nodes
        if site.world.slurm.is_down or len(allowed) < needed:
            self._wait_in_the_queue(is_for_exclusions=len(allowed) < needed <= len(free))
        elif unfit := [host for host in allowed[:needed] if not _is_fit(host)]:
            self._stand_still_for(self._limits.requeue)
            self._requeue(unfit)
        else:
            self._run_on(allowed[:needed])

    def interrupt(self, cause: Cause, culprits: Collection[Host] = (), is_hopeless: bool = False) -> None:
        tally, record = self._site.tally, self._record
        tally.interruptions[cause.name] += 1
        tally.hardware_interruptions += cause.is_hardware
        self._is_awaiting_hardware, self._was_helped = cause.is_hardware, False
        has_saved = self.stop(cause.noticed_after)
        record.note_failure(has_saved)
        is_in_vain = record.restarts_in_vain >= self._limits.max_restarts_in_vain
        if is_hopeless or is_in_vain or record.restarts_in_a_day(self._now()) >= self._limits.max_restarts:
            self._give_up()
        else:
            self._site.after(cause.noticed_after, lambda: self._requeue(culprits))

    def stop(self, seconds_from_now: float = 0) -> bool:
        """Return whether this attempt had reached a checkpoint."""
        limits = self._limits
        saves = max(0, self._now() - self._first_step_at) // limits.checkpoint_interval
        self._site.tally.useful_seconds += saves * (limits.checkpoint_interval - limits.save)
        self._job.ends_at = min(self._job.ends_at, self._now() + seconds_from_now)
        self.hosts, self._first_step_at = [], math.inf
        return saves > 0

    def notice_a_requeue(self) -> None:
        if self.hosts and self._job.ends_at <= self._now():
            self.interrupt(REQUEUE)

    def end(self) -> None:
        """A standstill that the year does not see end is not one that ended by itself."""
        self.stop()
        self.note_help()

    def note_help(self) -> None:
        """Whatever a person does while the job stands still is taken to be what it was waiting for."""
        if self._stuck_since is not None and self._is_awaiting_hardware and not self._was_helped:
            self._was_helped = True
            self._site.tally.helped_interruptions += 1

    def _run_on(self, hosts: list[Host]) -> None:
        self._record.note_attempt({"started_at": self._now()})
        self._job = Job("1", math.inf, can_requeue=True)
        for host in hosts:
            self._site.world.slurm.nodes[host.name].job = self._job
        self.hosts, self._first_step_at, self._stuck_since = hosts, self._now() + self._limits.start, None

    def _requeue(self, bad_hosts: Collection[Host]) -> None:
        site, record = self._site, self._record
        if record.requeues >= self._limits.max_restarts:
            self._give_up()
            return
        record.requeues += 1
        undrained = [host.name for host in bad_hosts if site.world.is_in_service(host)]
        exclude(record, undrained, site.assumptions.spares, self._now())
        site.after(self._limits.requeue, self.start)

    def _wait_in_the_queue(self, is_for_exclusions: bool) -> None:
        is_long = self._stuck_since is not None and self._now() >= self._stuck_since + self._site.assumptions.response
        if is_for_exclusions and is_long:
            self._submit_anew()
        else:
            self._stand_still_for(_POLL_INTERVAL)
            self._site.agenda.after(_POLL_INTERVAL, self.start)

    def _give_up(self) -> None:
        self._stand_still_for(self._site.assumptions.response)
        self._site.after(self._site.assumptions.response, self._submit_anew)

    def _stand_still_for(self, seconds: float) -> None:
        self._stuck_since = self._stuck_since or self._now()
        self._site.tally.waiting_seconds += seconds

    def _submit_anew(self) -> None:
        self._site.call(Call.JOB)
        self._record = Record("year")
        self.start()


def _is_fit(host: Host) -> bool:
    return worst_verdict(host.findings()) in (Verdict.HEALTHY, Verdict.DEGRADED)
