"""All that goes wrong in a year. A seed gives both regimes the same troubles at the same times."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from rehearsal.year import causes
from rehearsal.year.assumptions import YEAR
from rehearsal.year.causes import Effect
from rehearsal.year.regime import Regime
from rehearsal.year.site import Site
from rehearsal.year.tally import Call
from rehearsal.year.training import Training
from tests.support.repair_world import defects
from tests.support.repair_world.cables import SPINES
from tests.support.repair_world.defects import Defect
from tests.support.repair_world.hosts import BOOT_SECONDS, Host

Trouble = Callable[[Random], None]

_OFFENDERS_PER_SERVER_YEAR = 0.012
_BETWEEN_AN_OFFENDERS_FAILURES = 5 * DAY
_FLUKES_PER_SERVER_YEAR = 0.05


class Troubles:
    def __init__(self, site: Site, training: Training, regime: Regime, seed: int) -> None:
        self._site, self._training, self._regime, self._seed = site, training, regime, seed

    def plan(self) -> None:
        site, assumed = self._site, self._site.assumptions
        self._plan("interruption", assumed.failure_rate / 1000 * assumed.job_nodes * YEAR / DAY, self._interrupt)
        mishaps: dict[str, tuple[float, Trouble]] = {
            "repeat offender": (_OFFENDERS_PER_SERVER_YEAR * assumed.size, self._make_an_offender),
            "fluke": (_FLUKES_PER_SERVER_YEAR * assumed.size, self._fail_a_check_by_a_fluke),
            "rack power": (2, self._cut_a_racks_power),
            "bad driver": (2, lambda _: self._regime.roll_out_a_bad_driver()),
            "wrong profile": (1, self._roll_out_a_wrong_profile),
            "UFM": (6, lambda _: self._take_down(site, "is_ufm_down", 4 * HOUR)),
            "Slurm": (4, lambda _: self._take_down(site.world.slurm, "is_down", 2 * HOUR)),
            "tickets": (6, lambda _: self._take_down(site.world.desk, "is_down", 12 * HOUR)),
        }
        for name, (times_a_year, trouble) in mishaps.items():
            site.tally.mishaps[name] = self._plan(name, times_a_year * assumed.mishaps, trouble)

    def _plan(self, name: str, times_a_year: float, trouble: Trouble) -> int:
        """Return how often it will happen. Each time has its own luck, which no other trouble can shift."""
        moments = list(_moments(Random(f"{self._seed} {name}"), times_a_year, self._site.assumptions.duration))
        for number, at in enumerate(moments):
            self._site.after(at, partial(trouble, Random(f"{self._seed} {name} {number}")))
        return len(moments)

    def _interrupt(self, luck: Random) -> None:
        """Servers fail under load, so nothing does while the job stands still."""
        if not self._training.hosts:
            return
        (cause,) = luck.choices(causes.MIX, [each.count for each in causes.MIX])
        (outcome,) = luck.choices(list(cause.outcomes), list(cause.outcomes.values()))
        host = luck.choice(self._training.hosts)
        self._leave_behind(outcome, host, luck)
        blames_nobody = outcome in (Effect.NOTHING, Effect.BAD_UPLINK, Effect.SILENT_CORRUPTION)
        self._training.interrupt(cause, [] if blames_nobody else [host], outcome is Effect.SILENT_CORRUPTION)

    def _leave_behind(self, outcome: Defect | Effect, host: Host, luck: Random) -> None:
        site = self._site
        if outcome is Effect.WRONG_SUSPICION:
            site.strike(defects.SUSPECTED, host)
        elif outcome is Effect.RESTART_OF_THE_HOST:
            self._strike_for(30 * MINUTE, causes.DARK, [host])
        elif outcome is Effect.BAD_HOST_CABLE:
            site.cut_cable(host)
        elif outcome is Effect.BAD_UPLINK:
            site.world.cables.uplink(luck.randrange(site.assumptions.racks), luck.randrange(SPINES)).go_bad()
        elif outcome is Effect.SILENT_CORRUPTION:
            site.strike(causes.MISCOMPUTES, host)
            site.after(site.assumptions.response, partial(self._hunt_down, host))
        elif outcome is not Effect.NOTHING:
            site.strike(outcome, host)

    def _hunt_down(self, host: Host) -> None:
        """No check finds it. The operator who restarts the job does, and has it repaired."""

        def repair() -> None:
            self._site.call(Call.REPAIR)
            host.swap_part()
            self._site.world.people.resume(host)

        self._site.world.people.drain(host, "computes wrongly")
        self._site.after(self._site.assumptions.repair, repair)

    def _make_an_offender(self, luck: Random) -> None:
        host = luck.choice(self._site.hosts)
        self._site.strike(causes.FLAKY, host)
        self._offend_later(host, luck)

    def _offend_later(self, host: Host, luck: Random) -> None:
        self._site.after(luck.expovariate(1 / _BETWEEN_AN_OFFENDERS_FAILURES), partial(self._offend, host, luck))

    def _offend(self, host: Host, luck: Random) -> None:
        if causes.FLAKY in host.defects:
            if host in self._training.hosts:
                self._site.strike(defects.OFF_THE_BUS, host)
                self._training.interrupt(causes.REPEAT_OFFENDER, [host])
            self._offend_later(host, luck)

    def _fail_a_check_by_a_fluke(self, luck: Random) -> None:
        self._strike_for(10 * MINUTE, causes.FLUKE, [luck.choice(self._site.hosts)])

    def _cut_a_racks_power(self, luck: Random) -> None:
        rack = luck.choice(self._site.hosts).rack
        hosts = [host for host in self._site.hosts if host.rack == rack]
        self._strike_for(4 * HOUR, causes.DARK, hosts)
        if lost := [host for host in hosts if host in self._training.hosts]:
            self._training.interrupt(causes.RACK_POWER, lost)

    def _roll_out_a_wrong_profile(self, _: Random) -> None:
        site = self._site
        self._strike_for(site.assumptions.response, defects.WRONG_PROFILE, site.hosts)
        site.after(site.assumptions.response, partial(site.call, Call.ROLLBACK))

    def _strike_for(self, seconds: float, defect: Defect, hosts: list[Host]) -> None:
        def end() -> None:
            for host in hosts:
                host.lose(defect)
            if defect is causes.DARK:
                self._training.note_help()
                self._site.after(BOOT_SECONDS, lambda: None)

        self._site.strike(defect, *hosts)
        self._site.after(seconds, end)

    def _take_down(self, service: object, flag: str, seconds: float) -> None:
        def bring_back() -> None:
            if service is self._site.world.slurm:
                self._training.note_help()
            setattr(service, flag, False)

        setattr(service, flag, True)
        self._site.after(seconds, bring_back)


def _moments(luck: Random, times_a_year: float, duration: float) -> Iterator[float]:
    moment = 0.0
    while times_a_year and (moment := moment + luck.expovariate(times_a_year / YEAR)) < duration:
        yield moment
