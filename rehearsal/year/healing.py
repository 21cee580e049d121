"""The real passes of repair, and the people who answer their tickets and their breaker."""

from functools import partial

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Books, Case, Stage
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.observations import Observations
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.wording import waits_for_jobs
from rehearsal.year.assumptions import PASS_INTERVAL
from rehearsal.year.causes import FLAKY
from rehearsal.year.site import Site
from rehearsal.year.tally import Call
from rehearsal.year.training import Training
from tests.support.repair_world import Run, UpgradeRun
from tests.support.repair_world.defects import BAD_DRIVER, SUSPECTED
from tests.support.repair_world.hosts import Host
from tests.support.repair_world.tracker import Issue


class Healing:
    """Unless it is `thorough`, it skips the passes and the hosts for which nothing can have changed."""

    def __init__(self, site: Site, training: Training, thorough: bool = False) -> None:
        self._site, self._world, self._training, self._is_thorough = site, site.world, training, thorough
        self._books = Books()
        self._began_at = site.agenda.now()
        self._is_pass_planned = self._is_operator_called = False
        self._deadlines: set[float] = set()
        self._opened_at: dict[str, float] = {}
        """Of each open ticket, by its reference."""
        self._make_a_pass(self._world.sweep())
        self._keep_a_daily_pass()

    def notice_a_change(self) -> None:
        if not self._is_pass_planned:
            self._is_pass_planned = True
            since_the_timer = (self._site.agenda.now() - self._began_at) % PASS_INTERVAL
            self._site.agenda.after(PASS_INTERVAL - since_the_timer, self._on_the_timer)

    def roll_out_a_bad_driver(self) -> None:
        site = self._site
        UpgradeRun(self._world, "bad", brings=BAD_DRIVER, pass_time=site.agenda.run_for).finish()
        site.strike(BAD_DRIVER, *(host for host in site.hosts if host.driver == "bad"))
        site.after(site.assumptions.response, self._roll_back)

    def _roll_back(self) -> None:
        """Also of a rollout that got no further than draining its canary."""
        for host in self._site.hosts:
            host.driver = "old"
            host.lose(BAD_DRIVER)
        if UpgradeRun(self._world, driver=None, give_up=self._world.hosts).finish().error:
            self._site.after(HOUR, self._roll_back)
        else:
            self._site.call(Call.ROLLBACK)

    def _keep_a_daily_pass(self) -> None:
        self._site.after(DAY, self._keep_a_daily_pass)

    def _on_the_timer(self) -> None:
        self._is_pass_planned = False
        self._make_a_pass(self._sweep())

    def _sweep(self) -> Observations:
        world, cases = self._world, self._books.cases
        now = world.tick()
        hosts = [host for host in self._site.hosts if self._is_thorough or host.serial in cases or self._is_odd(host)]
        links = [
            link for link in world.cables.links.values() if link.is_bad or link.is_isolated or link.serial in cases
        ]
        for host in self._site.hosts:
            if host.link and host.link not in links:
                host.link = None
        seen_links = None if self._site.is_ufm_down else tuple(link.sighting(now) for link in links)
        return Observations(len(self._site.hosts), tuple(host.sighting() for host in hosts), seen_links)

    def _is_odd(self, host: Host) -> bool:
        shows = any(defect is not FLAKY for defect in host.defects) or host.link
        return bool(shows or host.is_starting or not self._site.is_available(host))

    def _make_a_pass(self, observations: Observations) -> None:
        world = self._world
        has_failed = Run(world, observations).finish().error is not None
        with world.connection() as ledger:
            self._books = ledger.read(since=world.clock())
        self._training.notice_a_requeue()
        self._call_technicians()
        self._call_the_operator()
        self._keep_deadlines()
        if self._is_thorough or (not has_failed and self._is_anything_moving()):
            self.notice_a_change()

    def _is_anything_moving(self) -> bool:
        return any(map(self._is_moving, self._books.cases.values())) or any(map(self._is_awaited, self._site.hosts))

    def _is_awaited(self, host: Host) -> bool:
        may_be_retested = self._world.settings.verify and SUSPECTED in host.defects and self._site.is_idle(host)
        return bool(may_be_retested or (host.is_starting and not any(defect.is_down for defect in host.defects)))

    def _is_moving(self, case: Case) -> bool:
        if waits_for_jobs(case):
            return self._world.hosts[self._books.subjects[case.serial].name] not in self._training.hosts
        is_with_a_person = case.stage is Stage.WAITING or (case.stage is Stage.NOTED and case.ticket)
        is_passing = case.clear_since is not None and (case.stage is Stage.NOTED or case.incident)
        return bool(is_passing or not is_with_a_person)

    def _keep_deadlines(self) -> None:
        for deadline in {case.deadline for case in self._books.cases.values() if waits_for_jobs(case)}:
            if deadline and deadline not in self._deadlines:
                self._deadlines.add(deadline)
                self._site.agenda.after(deadline - self._site.agenda.now(), self.notice_a_change)

    def _call_technicians(self) -> None:
        site = self._site
        for issue in self._world.desk.issues:
            if issue.is_open and issue.reference not in self._opened_at:
                opened_at = self._opened_at[issue.reference] = site.agenda.now()
                site.after(site.assumptions.repair, partial(self._visit, issue, opened_at))
            elif not issue.is_open and issue.reference in self._opened_at:
                was_read = site.agenda.now() > self._opened_at.pop(issue.reference) + site.assumptions.response
                if was_read:
                    site.call(Call.DRAINED_HOST)

    def _visit(self, issue: Issue, opened_at: float) -> None:
        if self._opened_at.get(issue.reference) == opened_at:
            del self._opened_at[issue.reference]
            self._site.call(Call.REPAIR)
            self._world.people.close(issue)

    def _call_the_operator(self) -> None:
        if self._books.controls.breaker and not self._is_operator_called:
            self._is_operator_called = True
            self._site.after(self._site.assumptions.response, self._reset_the_breaker)

    def _reset_the_breaker(self) -> None:
        self._is_operator_called = False
        self._site.call(Call.BREAKER)
        self._world.people.reset_breaker()
