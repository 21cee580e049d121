"""The simulated job's account, against stories that can be worked out by hand."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Purpose
from rehearsal.year import causes
from rehearsal.year.assumptions import Assumptions, Job
from rehearsal.year.baseline import Baseline
from rehearsal.year.healing import Healing
from rehearsal.year.site import Site
from rehearsal.year.tally import Call
from rehearsal.year.training import Training
from tests.support.repair_world import UpgradeRun, defects

GPU = causes.MIX[0]


@pytest.fixture
def begin(tmp_path):
    worlds = []

    def begin(spares, regime=Healing, **policy):
        assumptions = Assumptions(
            size=4, spares=spares, job=Job(save=0), policy=replace(Assumptions().policy, **policy)
        )
        site = Site(assumptions, tmp_path, drains_itself=regime is Healing)
        worlds.append(site.world)
        training = Training(site)
        site.regime = Healing(site, training) if regime is Healing else Baseline(site)
        site.on_change = site.regime.notice_a_change
        training.start()
        return site, training

    yield begin
    for world in worlds:
        world.__exit__()


def fail(site, training, defect, after):
    def happen():
        host = training.hosts[0]
        site.strike(defect, host)
        training.interrupt(GPU, [host])

    site.after(after, happen)


def test_an_interruption_costs_the_work_since_the_checkpoint_and_a_start(begin):
    site, training = begin(spares=1)
    fail(site, training, defects.WORN_OUT, after=(10 + 60 + 25) * MINUTE)

    # It is noticed in 1 minute, requeued in 3, and starts in 10.
    site.agenda.run_for((95 + 14 + 31) * MINUTE)
    training.stop()

    assert site.tally.useful_seconds == 90 * MINUTE
    assert (site.tally.hardware_interruptions, site.tally.helped_interruptions) == (1, 0)


@pytest.mark.parametrize(
    ("regime", "defect", "stands_still_for", "calls"),
    [
        (Healing, defects.OFF_THE_BUS, 30 * MINUTE, {}),
        (Baseline, defects.OFF_THE_BUS, 8 * HOUR + 20 * MINUTE, {Call.DRAINED_HOST: 1}),
        (Healing, defects.WORN_OUT, 3 * DAY + 30 * MINUTE, {Call.REPAIR: 1}),
        (Baseline, defects.WORN_OUT, 3 * DAY + 8 * HOUR + 20 * MINUTE, {Call.REPAIR: 1}),
    ],
)
def test_with_no_spare_the_job_waits_for_whoever_mends_the_server(begin, regime, defect, stands_still_for, calls):
    site, training = begin(spares=0, regime=regime)
    fail(site, training, defect, after=HOUR)

    site.agenda.run_for(4 * DAY)

    assert len(training.hosts) == 4
    assert site.tally.waiting_seconds == pytest.approx(stands_still_for, abs=10 * MINUTE)
    assert (site.tally.calls, site.tally.helped_interruptions) == (calls, 1 if calls else 0)
    assert site.tally.false_alarm_seconds == 0


@pytest.mark.parametrize(
    ("policy", "repairs"), [({}, 0), ({"repeat_limit": 2}, 1), ({"repeat_limit": 2, "repeat_window": HOUR}, 0)]
)
def test_the_baseline_gives_up_on_a_repeat_offender_when_the_policy_would(begin, policy, repairs):
    site, training = begin(spares=0, regime=Baseline, **policy)
    for after in (HOUR, DAY):
        fail(site, training, defects.OFF_THE_BUS, after)

    site.agenda.run_for(5 * DAY)

    assert site.tally.calls.get(Call.REPAIR, 0) == repairs


def test_a_job_that_fails_three_times_between_two_checkpoints_needs_a_person(begin):
    site, training = begin(spares=3)
    for number in (1, 2, 3):
        fail(site, training, defects.BAD_BIT, after=number * 20 * MINUTE)

    site.agenda.run_for(10 * HOUR)

    assert (site.tally.calls, site.tally.helped_interruptions) == ({Call.JOB: 1}, 1)


def test_the_retest_of_a_spare_that_was_wrongly_suspected_is_time_lost_to_a_false_alarm(begin):
    site, _ = begin(spares=1)
    site.after(HOUR, lambda: site.strike(defects.SUSPECTED, site.hosts[-1]))

    site.agenda.run_for(3 * HOUR)

    assert site.tally.false_alarm_seconds == pytest.approx(12 * MINUTE, abs=4 * MINUTE)
    assert site.is_available(site.hosts[-1])


def test_a_standstill_that_outlasts_the_year_is_not_over_with_no_person(begin):
    site, training = begin(spares=0)
    fail(site, training, defects.WORN_OUT, after=HOUR)

    site.agenda.run_for(2 * HOUR)
    training.end()

    assert site.tally.helped_interruptions == 1


@pytest.mark.parametrize(("brings", "upgraded"), [(None, 4), (defects.BAD_DRIVER, 1)])
def test_only_a_bad_driver_is_stopped_at_its_canary(begin, brings, upgraded):
    site, training = begin(spares=1)
    training.stop()

    UpgradeRun(site.world, "new", brings, pass_time=site.agenda.run_for).finish()

    assert sum(host.driver == "new" for host in site.hosts) == upgraded


def test_the_operator_returns_a_canary_for_whose_job_the_rollout_waited_in_vain(begin):
    site, _ = begin(spares=0)
    site.after(HOUR, site.regime.roll_out_a_bad_driver)

    site.agenda.run_for(36 * HOUR)

    assert site.tally.calls[Call.ROLLBACK] == 1
    assert all(case.purpose is not Purpose.UPGRADE for case in site.world.books().cases.values())
