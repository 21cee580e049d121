"""Rules 7 to 10 and 12: unknown hosts, the ladder, flaps, repeat offenders and the history."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Entry, Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy import rules
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.draft import Draft
from tests.support.repair_world import Rule, Run, defects, require
from tests.support.repair_world.stories import HEALED_BY_REBOOT, fails_without, fixes


@fails_without(Rule.UNKNOWN, (rules, "is_unknown", False))
def test_a_host_that_falls_silent_after_its_retest_is_not_returned(fleet):
    world = fleet()
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal()
    run = Run(world)
    for _ in ("the sweep", "the evidence", "the retest", "its record"):
        run.step()
    run.abandon()
    world.strike(defects.CUT_OFF, world[1])
    world.heal()
    require(Rule.UNKNOWN, not world.is_in_service(world[1]), "a silent host is returned")
    assert world.deeds()[-1] is Work.RETEST


@pytest.mark.slow
def test_a_host_that_cannot_be_checked_is_neither_fixed_nor_returned(fleet):
    world = fleet()
    world.start_job(world[1], seconds=300)
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal()
    world.strike(defects.NO_TOOL, world[1], world[5])
    world.strike(defects.CUT_OFF, world[9])
    world.heal(4)
    require(Rule.UNKNOWN, not fixes(world, world[1]), "a host is rebooted on no evidence")
    world.heal(2, interval=HOUR)
    assert not world.is_in_service(world[1])
    assert world.deeds(world[5]) == world.deeds(world[9]) == []
    assert all(world.desk.open_about(world[number].name) for number in (1, 5, 9))


@fails_without(Rule.BOUNDED_LADDER, (rules, "is_rung_used", False))
def test_a_lasting_fault_climbs_the_ladder_once_and_comes_back_after_a_swap(fleet):
    world = fleet()
    world.strike(defects.BAD_MEMORY, world[1])
    world.heal(7)
    (ticket,) = world.desk.issues
    world.people.close(ticket)
    world.heal(4)
    assert fixes(world, world[1]) == [Work.RESET_GPU, Work.REBOOT, Work.POWER_CYCLE]
    assert world.deeds()[-2:] == [Work.RETEST, Work.RESUME]
    assert len(world.desk.issues) == 1


@pytest.mark.slow
@fails_without(Rule.BOUNDED_LADDER, (rules, "has_rebooted_too_often", False))
def test_reboots_are_counted_across_repairs(fleet):
    world = fleet(repeat_limit=10)
    for _ in range(3):
        world.strike(defects.OFF_THE_BUS, world[1])
        world.heal(3, interval=HOUR / 3)
    require(Rule.BOUNDED_LADDER, world[1].boots <= 2, "a third reboot within three days")
    assert world.desk.open_about("gpu001")


@pytest.mark.slow
@fails_without(Rule.BOUNDED_LADDER, (rules, "is_overdue", False))
def test_a_job_that_never_ends_is_brought_to_a_person(fleet):
    world = fleet()
    world.start_job(world[1], seconds=30 * DAY)
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal(4, interval=DAY)
    require(Rule.BOUNDED_LADDER, world.desk.open_about("gpu001"), "it drains for ever, and nobody knows")
    assert not fixes(world, world[1])


def a_fault_that_passes_under_a_job(fleet, job_seconds):
    world = fleet()
    world.retest_seconds = HOUR / 6
    world.start_job(world[1], seconds=job_seconds, can_requeue=True)
    world.strike(defects.DRIFT, world[1])
    world.heal()
    world[1].lose(defects.DRIFT)
    world.heal(3)
    return world


def test_the_retest_after_a_fault_that_passed_waits_for_a_long_job_and_troubles_nobody(fleet):
    world = a_fault_that_passes_under_a_job(fleet, job_seconds=10 * HOUR)
    world.heal(2, interval=5 * HOUR)
    world.heal(3)
    assert (world.is_in_service(world[1]), world.desk.issues) == (True, [])


def test_a_job_that_keeps_a_retest_off_for_days_is_brought_to_a_person(fleet):
    world = a_fault_that_passes_under_a_job(fleet, job_seconds=30 * DAY)
    world.heal(3, interval=DAY)
    assert ["so that it can be retested" in issue.text for issue in world.desk.open_about("gpu001")] == [True]


def test_a_hard_fault_moves_the_job_for_which_a_retest_was_waiting(fleet):
    world = a_fault_that_passes_under_a_job(fleet, job_seconds=DAY)
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal(2)
    assert Work.REQUEUE in world.deeds()


def test_once_the_job_has_ended_a_retest_has_its_usual_deadline(fleet):
    world = a_fault_that_passes_under_a_job(fleet, job_seconds=3 * HOUR)
    world.heal(interval=3 * HOUR)
    world.strike(defects.NO_TOOL, world[1])
    world.heal(2, interval=HOUR)
    assert world.desk.open_about("gpu001")


@pytest.mark.slow
def test_a_boot_that_never_ends_gets_one_power_cycle_and_a_ticket(fleet):
    world = fleet()
    world.strike(defects.NEVER_BOOTS, world[1])
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal(8, interval=HOUR / 2)
    assert fixes(world, world[1]) == [Work.REBOOT, Work.POWER_CYCLE]
    assert len(world.desk.open_about("gpu001")) == 1


@pytest.mark.slow
def test_a_ticket_that_is_closed_on_a_silent_host_is_opened_again(fleet):
    world = fleet(max_out=2)
    rack = [world[number] for number in (1, 2, 3)]
    world.strike(defects.NO_POWER, *rack)
    world.heal()
    world.strike(defects.NEVER_BOOTS, *rack)
    for host in rack:
        host.lose(defects.NO_POWER)
    world.people.close(world.desk.issues[0], mends=False)
    world.heal(3, interval=HOUR)
    assert all(world.desk.open_about(host.name) for host in rack)


@pytest.mark.slow
def test_what_a_host_logs_while_it_waits_is_not_forgotten(fleet):
    world = fleet()
    rack = [world[number] for number in (1, 2, 3)]
    world.strike(defects.HOT_AISLE, *rack)
    world.heal()
    world.strike(defects.BAD_ROW, world[3])
    world.heal()
    for host in rack:
        host.lose(defects.HOT_AISLE)
        host.boot()
    world.heal(4)
    assert [world.is_in_service(host) for host in rack] == [True, True, False]
    assert world.desk.open_about("Xid 64")


@fails_without(Rule.FLAPS_STICK, (rules, "sticks", False))
def test_a_reboot_that_erases_the_log_is_no_repair(fleet):
    world = fleet()
    world.people.pause()
    world.strike(defects.BAD_ROW, world[1])
    world.heal()
    world[1].boot()
    world.heal(3)
    world.people.unpause()
    world.heal()
    require(Rule.FLAPS_STICK, not world.is_in_service(world[1]), "the fault is forgotten")
    assert len(world.desk.open_about("gpu001")) == 1


@pytest.mark.slow
@fails_without(Rule.FLAPS_STICK, (rules, "has_settled", lambda server: server.case.clear_since is not None))
def test_a_fault_that_comes_and_goes_keeps_its_host_out(fleet):
    world = fleet(reboot=False)
    for _ in range(2):
        world.strike(defects.BAD_BIT, world[1])
        world.heal(interval=60)
        world[1].lose(defects.BAD_BIT)
        world.heal(3, interval=60)
    require(Rule.FLAPS_STICK, Work.RESUME not in world.deeds(), "it is returned between two flaps")


@fails_without(Rule.REPEAT_OFFENDERS, (rules, "is_repeat_offender", False))
def test_a_third_fault_in_a_month_is_a_ticket_and_a_new_part_starts_afresh(fleet):
    world = fleet()
    world.strike(defects.LEMON, world[1])
    for _ in range(3):
        world.start_job(world[1], seconds=60)
        world.heal(4)
        world.wait(7 * DAY)
    (ticket,) = world.desk.open_about("gpu001")
    world.people.close(ticket)
    world.heal(4)
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal(3)
    assert world.deeds()[-5:] == HEALED_BY_REBOOT
    assert len(world.desk.issues) == 1


@fails_without(Rule.JOURNAL, (Draft, "note", None))
def test_evidence_decisions_and_results_are_in_the_history(fleet):
    world = fleet()
    world.strike(defects.OFF_THE_BUS, world[1])
    world.heal(3)
    with world.connection() as ledger:
        events = ledger.events(world[1].serial)
    assert events[0].entry is Entry.EVIDENCE
    assert "Xid 79" in events[0].text
    for entry in (Entry.DECISION, Entry.RESULT):
        told = [event.what for event in events if event.entry is entry]
        assert {work.value for work in HEALED_BY_REBOOT} <= set(told)


@fails_without(Rule.JOURNAL, (rules, "needs_evidence", False))
def test_with_the_tracker_down_the_drain_happens_and_the_ticket_follows_once(fleet):
    world = fleet()
    world.desk.is_down = True
    world.strike(defects.BAD_GPU, world[1])
    world.heal(8)
    was_drained = not world.is_in_service(world[1])
    world.desk.is_down, world.desk.loses_next_answer = False, True
    world.heal(5, interval=50)
    assert was_drained
    assert [ticket.reference for ticket in world.books().tickets.values()] == ["OPS-1"]
    assert len(world.desk.issues) == 1
