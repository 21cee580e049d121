from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import HOUR
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.repair.load import UNDER_LOAD
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import (
    Mark,
    Outcome,
    TicketState,
    Work,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair import operator
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.orders import Result
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.rounds import decide
from tests.support.small_fleet import (
    GPU_SLOT,
    OFF_THE_BUS,
    REMAP_FAILED,
    SmallFleet,
    finding,
)


@pytest.fixture
def ticketed(fleet):
    fleet.plant("gpu1", REMAP_FAILED)
    fleet.run()
    return fleet


def test_a_closed_ticket_starts_a_retest_and_the_ticket_names_the_new_part(ticketed):
    ticketed.plant("gpu1", parts={GPU_SLOT: "new"})
    ticketed.run(3, every=HOUR)

    assert ticketed.out == {"gpu1"}

    ticketed.close_ticket()
    ticketed.run()

    assert ticketed.done()[-2:] == ["retest", "resume"]
    assert ticketed.ticket.comments[0] == f"Replaced: {GPU_SLOT} was G-gpu1 and is new."


def test_a_failed_retest_reopens_the_same_ticket_and_says_that_the_same_part_came_back(ticketed):
    ticketed.close_ticket()
    ticketed.run(4)

    same = f"The same part came back: {GPU_SLOT} is still G-gpu1."
    assert ticketed.ticket.state is TicketState.OPEN
    assert ticketed.ticket.comments[0] == same
    assert ticketed.said("same part") == [same]
    assert ticketed.done() == ["drain", "save_evidence", "retest"]


def test_a_part_that_cannot_be_read_is_not_called_the_same(ticketed):
    ticketed.plant("gpu1", REMAP_FAILED, parts={})
    ticketed.close_ticket()
    ticketed.run()

    assert ticketed.done()[-1] == "retest"
    assert not any("is still" in comment for comment in ticketed.ticket.comments)


def test_a_host_that_the_technician_left_off_waits_and_then_reopens_its_ticket(ticketed):
    ticketed.plant("gpu1", is_up=False, power="off")
    ticketed.close_ticket()
    ticketed.run(3)

    assert ticketed.case().waiting_for == "it to be powered on"

    ticketed.run(3, every=HOUR)

    assert ticketed.ticket.state is TicketState.OPEN
    assert "Power gpu1 on" in ticketed.ticket.comments[0]
    assert ticketed.done() == ["drain", "save_evidence"]


@pytest.mark.parametrize("outcome", [Outcome.UNKNOWN, None])
def test_a_retest_that_cannot_tell_returns_nothing(ticketed, outcome):
    ticketed.plant("gpu1", outcomes={Work.RETEST: outcome})
    ticketed.close_ticket()
    ticketed.run(12, every=HOUR / 3)

    assert ticketed.done().count("retest") > 1
    assert (ticketed.out, ticketed.ticket.state) == ({"gpu1"}, TicketState.OPEN)


def test_the_result_of_a_retests_load_is_fetched_however_late_the_next_pass_comes(ticketed):
    ticketed.plant("gpu1")
    machine = ticketed.machines["gpu1"]
    machine.carry_out = lambda order: Result(order, Outcome.UNKNOWN, f"{UNDER_LOAD}.")
    ticketed.close_ticket()
    ticketed.run(1)
    assert (ticketed.out, ticketed.done().count("retest")) == ({"gpu1"}, 1)
    del machine.carry_out

    ticketed.run(2, every=5 * HOUR)

    assert ticketed.out == set()


def test_a_fault_that_only_the_bmc_sees_outweighs_a_passed_retest(ticketed):
    ticketed.plant("gpu1", finding("bmc_memory", "dimm failed", "ticket"), outcomes={Work.RETEST: Outcome.DONE})
    ticketed.close_ticket()
    ticketed.run(2)

    assert (ticketed.out, ticketed.ticket.state) == ({"gpu1"}, TicketState.OPEN)


def test_another_server_under_the_same_name_takes_over_the_ticket_and_not_the_history(ticketed):
    ticketed.plant("gpu1", serial="SPARE", parts={GPU_SLOT: "its own"})
    ticketed.run(2)

    assert ticketed.books.past["S-gpu1"][0].ending == "replaced by SPARE"
    assert (ticketed.case().faults, ticketed.out) == ((), {"gpu1"})

    ticketed.close_ticket()
    ticketed.run()

    assert ticketed.done()[-2:] == ["retest", "resume"]


def test_a_sweep_from_before_a_swap_does_not_undo_it(ticketed):
    old = ticketed.observe()
    ticketed.plant("gpu1", serial="SPARE")
    ticketed.run()
    decide(ticketed.ledger, ticketed.scheduler, old, ticketed.settings, ticketed.clock)

    assert ticketed.subject().serial == "SPARE"


def test_two_servers_that_change_places_keep_their_histories(ticketed):
    ticketed.plant("gpu1", serial="S-gpu2")
    ticketed.plant("gpu2", REMAP_FAILED, serial="S-gpu1")
    ticketed.run()

    assert (ticketed.subject("gpu1").serial, ticketed.subject("gpu2").serial) == ("S-gpu2", "S-gpu1")
    assert ticketed.out == {"gpu1", "gpu2"}


def test_a_host_that_was_known_by_name_keeps_its_case_when_its_serial_shows(tmp_path):
    url = f"sqlite:///{tmp_path}/ledger.sqlite"
    create_ledger(url)
    with open_ledger(url) as ledger:
        fleet = SmallFleet(2, ledger)
        fleet.plant("gpu1", OFF_THE_BUS, serial=None, cured_by=Work.REBOOT)
        fleet.run()
        fleet.plant("gpu1", serial="KNOWN")
        fleet.run()

        assert (fleet.subject().serial, fleet.endings(), fleet.books.cases) == ("KNOWN", ["healed by reboot"], {})


def test_a_held_spare_that_takes_a_ticketed_servers_place_has_one_open_case(tmp_path):
    url = f"sqlite:///{tmp_path}/ledger.sqlite"
    create_ledger(url)
    with open_ledger(url) as ledger:
        fleet = SmallFleet(2, ledger)
        fleet.plant("gpu1", REMAP_FAILED)
        fleet.run()
        del fleet.machines["gpu2"]
        fleet.run()
        fleet.write(operator.hold(fleet.books, fleet.books.subjects["S-gpu2"], Mark(fleet.clock(), "ada", "a spare")))
        fleet.plant("gpu1", serial="S-gpu2")
        fleet.run(2)

        assert (fleet.case().ticket, fleet.case().is_held) == (fleet.ticket.key, True)


def test_hosts_that_claim_one_serial_are_told_apart_by_name():
    fleet = SmallFleet(2)
    fleet.plant("gpu1 gpu2", serial="Not Specified")
    fleet.run(2)

    assert set(fleet.books.subjects) == {"name:gpu1", "name:gpu2"}


def test_a_host_that_leaves_the_inventory_frees_its_place_and_is_not_resumed_when_it_is_back(ticketed):
    ticketed.switch(max_out="1")
    machine = ticketed.machines.pop("gpu1")
    ticketed.plant("gpu2", OFF_THE_BUS, cured_by=Work.REBOOT)
    ticketed.run(2)

    assert ticketed.endings("gpu2") == ["healed by reboot"]

    ticketed.machines["gpu1"] = replace(machine, findings=[])
    ticketed.run(3, every=HOUR)

    assert (ticketed.out, ticketed.case().ticket) == ({"gpu1"}, ticketed.ticket.key)


def test_a_host_outside_the_limit_is_left_as_it_is(ticketed):
    before = ticketed.case()
    ticketed.plant("gpu1")
    ticketed.close_ticket()
    ticketed.run(2, limit={"gpu2"})

    assert ticketed.case() == before
