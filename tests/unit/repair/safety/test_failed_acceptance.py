"""A server that has failed acceptance is faulty, though every sweep calls it healthy."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.ledger import record_run
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._heal.out_of_service import hosts_unfit
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Stage, Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.observations import OTHER_SERIAL
from tests.support.accept_runs import failing, good_server, run_of, untested
from tests.support.repair_world import Run, defects
from tests.support.repair_world.settling import settle
from tests.support.repair_world.stories import fixes

TAKEN_OUT = [Work.DRAIN, Work.SAVE_EVIDENCE]
RETURNED = [*TAKEN_OUT, Work.RETEST, Work.RESUME]
SLOW_GPU, SLOW_RAIL = defects.SLOW_GPU, defects.SLOW_RAIL


def accept(world, *hosts, level="quick", is_busy=False):
    """Finds the defects that only load shows, as far as the level has their tests."""
    at, servers = world.tick(), []
    for host in hosts:
        server = good_server(1, level, at, name=host.name, serial=host.serial, rack=host.rack, unit=host.unit)
        for defect in (defect for defect in host.defects if defect.needs_a_test):
            server = failing(server, defect.check, defect.code, defect.finding.message, defect.component, defect.action)
            world.witness.sees_a_failed_test(host)
        servers.append(untested(server) if is_busy else server)
    world.wait(300)
    with world.connection() as ledger:
        record_run(ledger, run_of(*servers, level=level, at=at), world.tick)


def failed_host(world, defect=SLOW_GPU, level="quick"):
    world.strike(defect, world[1])
    accept(world, world[1], world[2], level=level)
    world.heal(2)
    return world[1]


def test_it_is_drained_and_ticketed_and_no_healthy_sweep_returns_it(fleet):
    world = fleet(size=4)
    host = failed_host(world, replace(SLOW_GPU, action=Action.REBOOT))
    world.heal(2, interval=3 * DAY)

    assert host.sighting().verdict is Verdict.HEALTHY
    assert world.deeds() == TAKEN_OUT
    assert [issue.title for issue in world.desk.issues] == [f"gpu001: gpu_stress slow on {defects.GPU}"]


def test_it_is_off_the_lists_before_any_pass_and_while_nothing_may_be_drained(fleet):
    world = fleet(size=4, drain=False)
    world.strike(SLOW_GPU, world[1])
    accept(world, world[1], world[2])
    assert hosts_unfit(world.books()) == {"gpu001"}

    world.heal()
    world.people.close(world.desk.issues[0])
    world.heal(3)
    assert hosts_unfit(world.books()) == {"gpu001"}
    assert "counts until accept.yml --limit gpu001 passes it" in world.desk.issues[0].comments[-1]

    accept(world, world[1])
    world.heal(3)
    assert (hosts_unfit(world.books()), world.books().cases, world.desk.issues[0].is_open) == (set(), {}, False)


def test_it_returns_for_good_once_a_retest_shows_it_repaired(fleet):
    world = fleet(size=4)
    host = failed_host(world)
    (issue,) = world.desk.issues

    world.people.close(issue, mends=False)
    world.heal(3)
    assert (world.is_in_service(host), issue.is_open) == (False, True)

    world.people.close(issue)
    world.heal(5)
    assert world.deeds() == [*TAKEN_OUT, Work.RETEST, Work.RETEST, Work.RESUME]
    assert "The retest has repeated gpu_stress, and it passed." in "\n".join(issue.comments)
    assert hosts_unfit(world.books()) == set()


def test_the_ticket_says_that_a_retest_cannot_prove_a_pair_test(fleet):
    world = fleet(size=4)
    failed_host(world, SLOW_RAIL, "full")
    world.people.close(world.desk.issues[0])
    world.heal(3)

    assert world.deeds() == RETURNED
    assert (
        "The retest did not repeat rdma_pair, so that repair is not proven. "
        "To prove it: accept.yml -e accept_level=standard --limit gpu001,GOOD_HOSTS."
    ) in "\n".join(world.desk.issues[0].comments)


def test_only_a_run_that_passes_the_same_test_no_lighter_returns_it(fleet):
    world = fleet(size=4)
    host = failed_host(world, level="standard")
    host.lose(SLOW_GPU)
    accept(world, host, level="standard", is_busy=True)
    accept(world, host, level="quick")
    world.heal(2)
    assert world.deeds() == TAKEN_OUT

    accept(world, host, level="full")
    world.heal(3)
    books = world.books()
    assert (world.deeds(), world.desk.issues[0].is_open) == (RETURNED, False)
    assert (books.past[host.serial][-1].ending, books.subjects[host.serial].failed_tests) == ("passed acceptance", ())


def test_a_ticket_that_was_closed_before_the_failure_does_not_excuse_it(fleet):
    world = fleet(size=4)
    host = failed_host(world, SLOW_RAIL, "standard")
    world.people.close(world.desk.issues[0], mends=False)
    accept(world, host, world[2], level="standard")
    world.heal(3)

    assert (world.is_in_service(host), world.desk.issues[0].is_open) == (False, True)


def test_a_host_that_could_not_be_tested_is_left_alone(fleet):
    world = fleet(size=4)
    accept(world, world[1], is_busy=True)
    world.heal(2, interval=DAY)
    assert (world.deeds(), world.desk.issues, hosts_unfit(world.books())) == ([], [], set())


def test_another_machine_under_its_name_is_not_drained_for_it(fleet):
    world = fleet(size=4)
    world.strike(SLOW_GPU, world[1])
    accept(world, world[1])
    swept = world.sweep()
    doubt = Finding("sweep", OTHER_SERIAL, "node", Verdict.UNKNOWN, Action.NONE, "It has another serial.")
    Run(world, replace(swept, servers=(replace(swept.servers[0], findings=(doubt,)), *swept.servers[1:]))).finish()
    assert world.deeds() == []


def test_many_that_fail_alike_are_one_incident_and_trip_the_breaker(fleet):
    world = fleet(size=8, max_out=2)
    world.strike(SLOW_GPU, *world.hosts.values())
    accept(world, *world.hosts.values())
    world.heal(2)

    assert (world.deeds(), world.witness.is_tripped) == ([], True)
    assert [issue.title for issue in world.desk.issues] == ["Several servers: gpu_stress slow"]


@pytest.mark.slow
def test_an_acknowledgement_outlasts_healthy_sweeps_and_the_same_failure_in_a_later_run(fleet):
    world = fleet(size=4)
    host = failed_host(world)
    world.people.acknowledge(host)
    world.heal(4)
    accept(world, host)
    world.heal(2, interval=2 * DAY)
    assert (world.deeds(), hosts_unfit(world.books())) == (RETURNED, set())


@pytest.mark.slow
def test_a_persons_resume_excuses_it_for_a_day(fleet):
    world = fleet(size=4)
    host = failed_host(world)
    world.people.resume(host)
    world.heal(2)
    assert world.is_in_service(host)

    world.heal(2, interval=DAY)
    assert not world.is_in_service(host)


@pytest.mark.slow
def test_without_tickets_a_release_ends_it(fleet):
    world = fleet(size=4, tickets=False)
    host = failed_host(world)
    assert world.books().cases[host.serial].stage is Stage.WAITING
    host.lose(SLOW_GPU)
    world.people.release(host)
    world.heal(3)
    assert world.deeds() == RETURNED


@pytest.mark.slow
def test_a_new_server_in_its_place_does_not_inherit_it(fleet):
    world = fleet(size=4)
    host = failed_host(world)
    host.serial, host.defects = "NEW0001", []
    world.people.close(world.desk.issues[0])
    world.heal(4)
    assert (world.is_in_service(host), hosts_unfit(world.books())) == (True, set())


@pytest.mark.slow
def test_a_failure_during_another_repair_keeps_the_host_from_returning(fleet):
    world = fleet(size=4)
    host = world[1]
    world.strike(defects.OFF_THE_BUS, host)
    world.heal()
    world.strike(SLOW_RAIL, host)
    accept(world, host, world[2], level="standard")
    world.heal(4)
    assert (fixes(world, host), world.is_in_service(host)) == ([Work.REBOOT], False)
    settle(world)


@pytest.mark.slow
@pytest.mark.parametrize("moments", [2, 5, 9, 13])
def test_a_pass_that_is_killed_on_the_way_back_leaves_it_neither_out_nor_faulty(fleet, moments):
    world = fleet(size=4)
    host = failed_host(world)
    world.people.close(world.desk.issues[0])
    kills = 0
    for _ in range(3):
        kills += Run(world).interrupt(moments, Run.kill).finish().was_interrupted
        world.wait(600)
    settle(world)
    assert kills
    assert (world.is_in_service(host), hosts_unfit(world.books())) == (True, set())
