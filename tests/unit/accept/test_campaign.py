"""The order of a run, and what it makes of hosts that are busy, silent or stuck, and of controllers that die."""

import itertools
import math
import os

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign import burn_in
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.fleet import LeftRunning
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.lists import HostLists
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.stages import Next
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.verdicts import Verdicts
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.failures import failures_after
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.lists import read_lists
from tests.support.campaign import START, Killed, World

BRIEF = {"skip_tests": ("burn_in",), "test_options": {"gpu_stress": {"seconds": 20}}}
HOUR = 3600


def others_than(status, world):
    return {name: own for name, own in world.statuses().items() if own != status}


def test_a_sound_fleet_passes_every_test_in_order_and_is_let_go():
    world = World(6, level="full", **BRIEF)

    assert world.control() is Next.REPORT

    tests = [test for test, _ in itertools.groupby(order.test for order in world["gpu1"].ran)]
    assert tests[-5:] == ["counters", "rdma_pair", "nccl_pair", "nccl_group", "counters"]
    assert max(map(len, world.teams("nccl_group"))) == 6
    assert others_than("passed", world) == {}
    assert world.reserved() == []
    assert world.report().skipped_tests == ("burn_in",)


def test_a_node_that_failed_alone_joins_no_team_and_a_slow_partner_is_found():
    world = World(9, level="full", **BRIEF)
    world["gpu2"].fails = "gpu_diag"
    world["gpu5"].speeds["nccl_pair"] = [0.5]

    world.control()

    assert others_than("passed", world) == {"gpu2": "failed", "gpu5": "failed"}
    assert not any(order.team for order in world["gpu2"].queue)
    assert "It failed gpu_diag, so it joined no team" in world.why("gpu2", "nccl_pair")
    assert {name for team in world.teams("nccl_group") for name in team} == set(world.fakes) - {"gpu2", "gpu5"}


def test_servers_of_different_profiles_are_not_teamed():
    world = World(4, profiles=["h100", "a100", "h100", "a100"], level="full", **BRIEF)

    world.control()

    teams = world.teams("nccl_pair") | world.teams("nccl_group")
    assert set(map(frozenset, teams)) == {frozenset({"gpu1", "gpu3"}), frozenset({"gpu2", "gpu4"})}


@pytest.mark.parametrize(("count", "status"), [(1, "not tested"), (2, "passed"), (3, "passed")])
def test_a_tiny_fleet_passes_a_test_of_pairs_only_if_each_was_in_one(count, status):
    world = World(count, level="standard", **BRIEF)

    world.control()

    assert {world.outcome(name, "nccl_pair").status.value for name in world.fakes} == {status}
    assert {name for team in world.teams("nccl_pair") for name in team} == (set(world.fakes) if count > 1 else set())


def test_a_near_miss_is_measured_again_and_the_counters_are_read_after_that():
    world = World(8)
    world["gpu3"].speeds["gpu_stress"] = [0.92, 1]

    world.control()

    assert others_than("passed", world) == {}
    assert [order.test for order in world["gpu3"].ran][-3:] == ["counters", "gpu_stress", "counters"]
    assert [order.test for order in world["gpu4"].ran].count("counters") == 1


def test_a_busy_node_is_not_tested_and_a_routine_run_leaves_it_out():
    asked, routine = World(2), World(2, if_older_than_days=7)
    for world in (asked, routine):
        world["gpu1"].busy = "It is busy: job 7."
        world.control()

    assert asked.statuses() == {"gpu1": "not tested", "gpu2": "passed"}
    assert asked.why("gpu1", "gpu_stress") == "It is busy: job 7."
    assert routine.statuses() == {"gpu2": "passed"}


def failures_for_repair(world, name):
    run = Verdicts(*world.journal()).under_load()
    server = next(server for server in run.servers if server.name == name)
    return [finding.code for failed in failures_after((), server, run, world.now) for finding in failed.findings]


def test_a_fault_at_rest_is_left_to_repair_and_only_a_run_that_was_asked_for_reports_it():
    asked, routine = World(2), World(2, if_older_than_days=7)
    for world in (asked, routine):
        world["gpu1"].is_faulty_at_rest = True
        world.control()

    assert routine.statuses() == {"gpu2": "passed"}
    assert asked.statuses() == {"gpu1": "failed", "gpu2": "passed"}
    assert failures_for_repair(asked, "gpu1") == []


def test_a_fault_at_rest_does_not_hide_the_errors_that_rose_under_load():
    world = World(3, level="full", has_fabric=True, test_options=BRIEF["test_options"])
    world["gpu1"].fails = "counters"
    with pytest.raises(LeftRunning):
        world.control(wait=False)
    world.sleep(3 * HOUR)
    world["gpu1"].is_faulty_at_rest = True

    world.control()

    assert {"planted", "stopped"} <= {finding.code for finding in world.outcome("gpu1", "counters").findings}
    assert failures_for_repair(world, "gpu1") == ["planted"]


def test_only_nodes_that_were_taken_leave_the_usable_hosts_and_only_sound_ones_return(tmp_path):
    world = World(6, wait=False)
    world.lists = HostLists(tmp_path, tmp_path)
    (tmp_path / "usable.txt").write_text("gpu1\ngpu2\ngpu3\ngpu4\ngpu5\n")
    (tmp_path / "healthy.txt").write_text("gpu1\ngpu2\n")
    world["gpu1"].busy, world["gpu2"].fails = "It is busy: job 7.", "nvlink"
    with pytest.raises(LeftRunning):
        world.control()
    assert read_lists(tmp_path) == {"usable": {"gpu1"}, "healthy": {"gpu1"}}
    world["gpu3"].let_go("It has rebooted.")
    world.control(wait=True)

    absent = world.lists.put_back(world.journal()[1].values(), world.report(), withheld=lambda: {"gpu4"})

    assert read_lists(tmp_path) == {"usable": {"gpu1", "gpu5"}, "healthy": {"gpu1"}}
    assert absent == ["gpu2", "gpu3", "gpu4"]


def test_a_sweep_during_the_run_is_not_overruled_by_the_lists_from_before_it(tmp_path):
    world = World(1)
    world.lists = HostLists(tmp_path, tmp_path)
    (tmp_path / "usable.txt").write_text("gpu1\n")
    world.control()
    (tmp_path / "health.json").touch()
    os.utime(tmp_path / "health.json", (START + 1, START + 1))

    assert world.lists.put_back(world.journal()[1].values(), world.report(), withheld=set) == ["gpu1"]
    assert read_lists(tmp_path) == {"usable": set()}


def test_another_server_than_the_inventory_names_is_stopped_and_gets_no_result():
    world = World(1)
    _, nodes = world.journal()
    nodes["gpu1"].serial, world["gpu1"].serial = "AAA", "BBB"
    world.save(nodes["gpu1"])

    world.control()

    assert "It has the serial BBB, not AAA" in world.why("gpu1", "gpu_diag")
    assert (world["gpu1"].ran, world.reserved()) == ([], [])


def test_a_dead_host_costs_the_others_little():
    world = World(3)
    world["gpu2"].silent = (0, math.inf)

    world.control()

    assert others_than("passed", world) == {"gpu2": "not tested"}
    assert world.now - START < 300
    assert not world.journal()[1]["gpu2"].may_be_held


def test_a_short_silence_is_borne():
    world = World(3)
    world["gpu2"].silent = (10, 700)

    world.control()

    assert others_than("passed", world) == {}
    assert sum("gpu2: silent" in line for line in world.lines) == 1


@pytest.mark.parametrize("test", ["gpu_stress", "rdma_pair", "nccl_pair", "nccl_group"])
def test_a_host_that_is_lost_at_any_stage_is_not_tested_and_its_partners_pass(test):
    world = World(6, level="full", **BRIEF)
    world["gpu2"].dies_in = test

    world.control()

    assert others_than("passed", world) == {"gpu2": "not tested"}
    assert "It stopped answering" in world.why("gpu2", "counters")
    assert world.now - START < HOUR


def test_a_test_that_never_ends_is_given_up_and_stopped():
    world = World(2)
    world["gpu1"].hangs_in = "nvlink"

    world.control()

    assert "nvlink has not ended after" in world.why("gpu1", "nvlink")
    assert world.outcome("gpu1", "gpu_stress").status.value == "passed"
    assert world.reserved() == []


def test_a_node_that_reboots_under_load_is_not_loaded_again():
    world = World(2, wait=False)
    with pytest.raises(LeftRunning):
        world.control()
    world["gpu1"].let_go("It has rebooted.")

    world.control(wait=True)

    assert world.statuses() == {"gpu1": "not tested", "gpu2": "passed"}
    assert world.why("gpu1", "gpu_diag") == "It has rebooted."
    assert world["gpu1"].ran == []


def killed_and_resumed(steps, pause):
    world = World(3, level="standard", skip_tests=("disk", "training", "nvlink", "gpu_bandwidth", "rdma_pair"))
    world["gpu3"].needs_password = True
    world.steps_until_kill = steps
    try:
        world.control()
    except Killed:
        world.sleep(pause)
        world.control()
        return world
    return None


@pytest.mark.parametrize("every", [37, pytest.param(1, marks=pytest.mark.slow)])
def test_a_controller_killed_at_any_step_is_followed_by_one_that_repeats_no_test(every):
    pauses = itertools.cycle([0, 5 * HOUR])
    runs = (killed_and_resumed(steps, next(pauses)) for steps in itertools.count(0, every))
    worlds = list(itertools.takewhile(bool, runs))

    assert len(worlds) * every > 50
    for world in worlds:
        assert others_than("passed", world) == {}
        assert world.reserved() == []
        assert all([order.test for order in fake.ran].count("gpu_stress") == 1 for fake in world.fakes.values())


def soak(hours=30):
    return World(2, level="soak", soak_hours=hours, skip_tests=("burn_in",))


def hours_of_load(fake):
    fake.work()
    return sum(order.options["seconds"] for order in fake.ran if order.test == "gpu_stress") / HOUR


def test_a_soak_goes_on_with_no_controller_and_its_nodes_then_let_go():
    world = soak()
    with pytest.raises(LeftRunning):
        world.control(wait=False)
    assert world.now == START
    world.sleep(40 * HOUR)

    assert world.reserved() == []
    assert hours_of_load(world["gpu1"]) == 30.5
    world.control()
    assert others_than("passed", world) == {}
    assert hours_of_load(world["gpu1"]) == 30.5


def test_half_a_soak_that_is_stopped_has_not_passed():
    world = soak()
    with pytest.raises(LeftRunning):
        world.control(wait=False)
    world.sleep(15 * HOUR)

    assert world.control(stop=True) is Next.REPORT

    assert world.reserved() == []
    assert world.outcome("gpu1", "nvlink").status.value == "passed"
    assert world.outcome("gpu1", "gpu_stress").status.value == "not tested"
    assert world.outcome("gpu1", "gpu_stress").readings
    assert "stopped" in world.why("gpu1", "nccl_pair")


def test_a_fault_that_a_stopped_test_had_found_still_fails_the_server():
    world = World(1)
    world["gpu1"].fails = "gpu_diag"
    with pytest.raises(LeftRunning):
        world.control(wait=False)

    world.control(stop=True)

    assert world.statuses() == {"gpu1": "failed"}


def test_a_soak_outlasts_an_outage_of_the_controllers_network_and_says_little():
    world = soak(hours=6)
    for fake in world.fakes.values():
        fake.silent = (HOUR, 4 * HOUR)

    world.control()

    assert others_than("passed", world) == {}
    assert 6 < len(world.lines) < 50


def test_a_server_that_a_person_takes_during_a_soak_is_unloaded():
    world = soak(hours=3)
    world.held["gpu1"] = (HOUR, "It is held by Ada.")

    world.control()

    assert hours_of_load(world["gpu1"]) < 1
    assert world.why("gpu1", "gpu_stress") == "It is held by Ada."
    assert hours_of_load(world["gpu2"]) == 3.5


def test_hosts_with_a_password_all_get_their_work_before_any_is_waited_for():
    world, with_keys = World(4, level="standard", **BRIEF), World(4, level="standard", **BRIEF)
    with_keys.control()
    for name in ("gpu1", "gpu2", "gpu3"):
        world[name].needs_password = True

    world.control()

    assert others_than("passed", world) == {}
    assert world.reserved() == []
    assert world.visits
    assert world.now - START < 1.1 * (with_keys.now - START)


def test_the_nodes_stay_reserved_through_the_burn_in_and_a_late_controller_lends_them_again():
    world = World(2, level="full", has_fabric=True)

    assert world.control() is Next.BURN_IN
    assert world.reserved() == ["gpu1", "gpu2"]
    world.sleep(3 * HOUR)
    assert world.reserved() == []
    assert world.control() is Next.BURN_IN
    assert [fake.waiting[0].test for fake in world.fakes.values()] == ["burn_in", "burn_in"]

    plan, nodes = world.journal()
    plan.burn_in = burn_in.not_run(plan, nodes.values(), "UFM is down.")
    world.save(plan)
    assert world.control() is Next.REPORT
    assert world.reserved() == []
    assert world.why("gpu1", "burn_in") == "UFM is down."
    assert world.outcome("gpu1", "counters").status.value == "passed"


def test_the_level_full_does_not_pass_where_no_fabric_is_named():
    world = World(2, level="full")

    assert world.control() is Next.REPORT

    assert "No fabric is named" in world.why("gpu1", "burn_in")
