from dataclasses import dataclass, field, replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import Holder
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.findings import FabricFinding
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._heal.work import link_reply
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Outcome, TicketState, Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair import operator
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.observations import LinkSighting
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.orders import Result
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.rounds import decide, record
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.affair import Affair
from tests.support.small_fleet import SmallFleet, finding

ERRORS = finding("fabric_links", "errors", "ticket", component="the link")
TRIAL = 7
"""Passes, which outlast the probation."""


@dataclass
class Wire:
    switches: tuple = ()
    hosts: tuple = ()
    serial: str = "old"
    is_bad: bool = True
    has_errors: bool = True
    """As the fabric's check remembers them."""
    is_witnessed: bool = True
    is_isolated: bool = False
    is_plugged: bool = True
    is_recabled: bool = False
    is_known: bool = True
    outcomes: dict = field(default_factory=dict)

    def sighting(self, name, now):
        self.has_errors |= self.is_bad and not self.is_isolated
        found = FabricFinding(ERRORS, isolate=self.is_witnessed and not self.is_isolated)
        state = {"is_up": self.is_plugged and not self.is_isolated, "is_isolated": self.is_isolated}
        state["is_recabled"] = self.is_recabled and not self.is_isolated
        place = {"hosts": self.hosts, "switches": self.switches, "parts": {"cable": self.serial}}
        findings = (found,) if self.has_errors else ()
        return LinkSighting(name, name, "0x1/1 0x2/1", now, findings, is_known=self.is_known, **state, **place)

    def carry_out(self, order):
        outcome = self.outcomes.get(order.work, Outcome.DONE)
        if outcome in (Outcome.DONE, Outcome.STARTED):
            self.is_isolated = order.work is Work.ISOLATE
            self.has_errors &= self.is_isolated
        return Result(order, outcome, "So says the guard.")


class Cabled(SmallFleet):
    def __init__(self, **wires):
        super().__init__(size=4, isolate=True)
        self.wires = wires

    def observe(self, limit=None):
        links = tuple(wire.sighting(name, self.clock()) for name, wire in self.wires.items())
        for wire in self.wires.values():
            for host in wire.hosts:
                self.plant(host, *([ERRORS] if wire.has_errors else []))
        self.observed = replace(super().observe(limit), links=links)
        return self.observed

    def run(self, passes=1, every=120, limit=None):
        for _ in range(passes):
            super().run(1, every, limit)
            works = {Work.ISOLATE, Work.RESTORE}
            orders = decide(self.ledger, self.scheduler, self.observed, self.settings, self.clock, works)
            self.log += [(order.name, order.work.value) for order in orders]
            record(self.ledger, [self.wires[each.name].carry_out(each) for each in orders], self.settings, self.clock)


@pytest.fixture
def isolated():
    fleet = Cabled(uplink=Wire())
    fleet.run(2)
    return fleet


def test_a_bad_link_is_isolated_and_ticketed_once_and_stays_out_until_its_ticket_is_closed(isolated):
    isolated.wires["uplink"].is_bad = False
    isolated.run(5, every=DAY)

    assert isolated.done("uplink") == ["isolate"]
    assert isolated.ticket.request == "Clean and reseat both ends of the cable."


def test_a_repaired_link_is_restored_and_passes_only_after_its_probation(isolated):
    isolated.wires["uplink"].is_bad, isolated.wires["uplink"].serial = False, "new"
    isolated.close_ticket()
    isolated.run(3)

    assert (isolated.done("uplink"), isolated.endings("uplink")) == (["isolate", "restore"], [])

    isolated.run(TRIAL)

    assert isolated.endings("uplink") == ["passed its trial"]
    assert "Replaced: cable was old and is new." in isolated.ticket.comments


def test_a_link_that_fails_its_trial_goes_out_again_and_its_ticket_asks_for_a_new_cable(isolated):
    isolated.close_ticket()
    isolated.run(TRIAL)

    assert isolated.done("uplink") == ["isolate", "restore", "isolate"]
    assert isolated.ticket.state is TicketState.OPEN
    assert isolated.said("same part")
    assert "Replace the cable, with its transceivers." in isolated.ticket.comments


@pytest.mark.parametrize("trouble", ["is_plugged", "is_known"])
def test_a_link_that_is_down_or_cannot_be_checked_does_not_pass(isolated, trouble):
    isolated.wires["uplink"] = replace(isolated.wires["uplink"], is_bad=False, **{trouble: False})
    isolated.close_ticket()
    isolated.run(4, every=HOUR)

    assert (isolated.endings("uplink"), isolated.ticket.state) == ([], TicketState.OPEN)


def test_a_link_that_the_manager_keeps_out_gets_its_ticket_back_each_time(isolated, monkeypatch):
    monkeypatch.setattr(isolated.wires["uplink"], "carry_out", lambda order: Result(order, Outcome.DONE, ""))

    for _ in range(2):
        isolated.close_ticket()
        isolated.run(4, every=HOUR)
        assert (isolated.endings("uplink"), isolated.ticket.state) == ([], TicketState.OPEN)

    assert isolated.done("uplink") == ["isolate", "restore"]
    assert "keeps it out" in isolated.said("still faulty")[-1]


def test_a_link_that_somebody_puts_back_is_left_in_for_a_day(isolated):
    isolated.wires["uplink"].is_isolated = False
    isolated.run(20, every=HOUR)

    assert isolated.done("uplink").count("isolate") == 1

    isolated.run(6, every=HOUR)

    assert isolated.done("uplink").count("isolate") == 2
    assert isolated.ticket.state is TicketState.OPEN


def test_a_link_that_a_person_took_out_is_never_restored():
    fleet = Cabled(uplink=Wire(is_isolated=True))
    fleet.run()
    fleet.close_ticket()
    fleet.run(3, every=HOUR)

    assert fleet.done("uplink") == []


@pytest.mark.parametrize("action", [operator.release, operator.acknowledge])
def test_without_a_tracker_an_operator_starts_the_trial(action):
    fleet = Cabled(uplink=Wire())
    fleet.switch(tickets=False)
    fleet.run(2)
    fleet.wires["uplink"].is_bad = False

    fleet.operate(action, "uplink", *([None] if action is operator.acknowledge else []))
    fleet.run(TRIAL)

    assert fleet.endings("uplink") == ["passed its trial"]


@pytest.mark.parametrize(
    "hold_back",
    [
        lambda fleet: fleet.switch(isolate=False),
        lambda fleet: fleet.operate(operator.pause),
        lambda fleet: setattr(fleet.wires["uplink"], "is_witnessed", False),
    ],
    ids=["switch off", "pause", "evidence that is not enough"],
)
def test_a_link_stays_in(hold_back):
    fleet = Cabled(uplink=Wire())
    hold_back(fleet)
    fleet.run(3)

    assert fleet.done("uplink") == []
    assert fleet.case("uplink").faults == (ERRORS,)


def test_a_limited_pass_leaves_links_between_switches_alone():
    fleet = Cabled(uplink=Wire())
    fleet.run(2, limit=["gpu1"])

    assert fleet.done("uplink") == []


def test_the_guard_is_asked_again_only_now_and_then():
    fleet = Cabled(uplink=Wire(outcomes={Work.ISOLATE: Outcome.REFUSED}))
    fleet.run(10)

    assert fleet.done("uplink") == ["isolate"] * 2
    assert fleet.case("uplink").waiting_for.endswith("So says the guard.")


def test_after_an_isolation_that_was_rolled_back_no_other_link_goes():
    fleet = Cabled(first=Wire(outcomes={Work.ISOLATE: Outcome.FAILED}), second=Wire())
    fleet.run(3, every=HOUR)

    assert fleet.log == [("first", "isolate")]


def test_an_isolation_whose_run_was_killed_is_still_ours_to_restore():
    fleet = Cabled(uplink=Wire(outcomes={Work.ISOLATE: Outcome.STARTED}))
    fleet.run(3, every=HOUR)
    fleet.close_ticket()
    fleet.run()

    assert fleet.done("uplink") == ["isolate", "restore"]


def test_no_more_links_go_in_an_hour_than_the_budget_allows():
    fleet = Cabled(**{f"link{number}": Wire() for number in range(7)})
    fleet.run(7)

    assert len(fleet.log) == 5

    fleet.run(2, every=HOUR)

    assert len(fleet.log) == 7


def test_many_bad_links_on_one_switch_are_one_ticket_and_none_is_taken_out():
    fleet = Cabled(**{f"link{number}": Wire(switches=("spine1", f"leaf{number}")) for number in range(3)})
    fleet.run(2)
    fleet.wires["late"] = Wire(switches=("spine1", "leaf9"))
    fleet.run(2)

    assert (fleet.log, fleet.ticket.title, len(fleet.ticket.cases)) == ([], "3 bad links: switch spine1", 4)


def test_a_hosts_link_goes_only_when_the_host_is_drained_and_idle_and_the_host_returns_after_the_trial():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.switch(requeue=False)
    fleet.scheduler.set("gpu1", jobs=("7",), is_idle=False)
    fleet.run(3)

    assert (fleet.out, fleet.done("rail")) == ({"gpu1"}, [])

    fleet.scheduler.set("gpu1", jobs=(), is_idle=True)
    fleet.run(2)
    fleet.wires["rail"].is_bad = False
    fleet.close_ticket()
    fleet.run(3)

    assert (fleet.out, fleet.done("rail")) == ({"gpu1"}, ["isolate", "restore"])

    fleet.run(TRIAL)

    assert (fleet.out, fleet.books.cases) == (set(), {})


def test_a_hosts_link_that_fails_its_trial_reopens_the_hosts_ticket_and_goes_out_again():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.run(2)
    fleet.close_ticket()
    fleet.run(TRIAL)

    assert fleet.done("rail") == ["isolate", "restore", "isolate"]
    assert (fleet.out, fleet.ticket.state) == ({"gpu1"}, TicketState.OPEN)


def test_a_host_that_a_person_resumes_gets_its_link_back():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.run(2)
    fleet.scheduler.set("gpu1", holder=Holder.NOBODY, reason="")
    fleet.run(TRIAL)

    assert (fleet.done("rail"), fleet.out) == (["isolate", "restore"], set())


@pytest.mark.parametrize(
    ("work", "result", "forgetting", "outcome"),
    [
        ("isolate", {"isolated": ["a link"]}, {}, "done"),
        ("isolate", {"isolated": []}, {}, "refused"),
        ("isolate", {"failed": True, "summary": {}, "refused": [{"why": "It is the last."}]}, {}, "refused"),
        ("isolate", {"failed": True, "summary": {}, "msg": "It was put back."}, {}, "failed"),
        ("isolate", {"failed": True, "msg": "UFM does not answer."}, {}, "started"),
        ("restore", {}, {}, "done"),
        ("restore", {"failed": True}, {}, "failed"),
        ("restore", {}, {"unreachable": True}, "failed"),
    ],
)
def test_only_a_change_that_certainly_did_not_happen_counts_as_refused(work, result, forgetting, outcome):
    assert link_reply({"order": {"work": work}, **result}, forgetting)["outcome"] == outcome


def test_a_link_that_a_failed_isolation_has_left_out_is_still_ours_to_restore():
    fleet = Cabled(uplink=Wire(outcomes={Work.ISOLATE: Outcome.FAILED}))
    fleet.run()
    fleet.wires["uplink"] = Wire(is_isolated=True, is_bad=False)
    fleet.run()
    fleet.close_ticket()
    fleet.run(TRIAL)

    assert fleet.endings("uplink") == ["passed its trial"]


def test_a_link_that_a_person_takes_out_after_a_failed_isolation_is_theirs():
    fleet = Cabled(uplink=Wire(outcomes={Work.ISOLATE: Outcome.FAILED}))
    fleet.run(2)
    fleet.wires["uplink"].is_isolated = True
    fleet.close_ticket()
    fleet.run(3)

    assert fleet.done("uplink") == ["isolate"]


def test_releasing_a_hosts_link_whose_isolation_failed_lets_other_links_go_again():
    fleet = Cabled(rail=Wire(hosts=("gpu1",), outcomes={Work.ISOLATE: Outcome.FAILED}))
    fleet.run(2)
    fleet.wires["uplink"] = Wire()
    fleet.run(2)

    assert fleet.done("uplink") == []

    fleet.wires["rail"].is_bad = False
    fleet.operate(operator.release, "rail")
    fleet.run(2)

    assert fleet.done("uplink") == ["isolate"]


def test_why_a_task_broke_off_is_in_the_history():
    fleet = Cabled(uplink=Wire(outcomes={Work.ISOLATE: Outcome.STARTED}))
    fleet.run()

    assert fleet.said("isolate")[-1] == "The isolation broke off. So says the guard."


def test_a_switch_that_reboots_does_not_close_the_ticket_of_a_link_that_is_quiet_for_a_while(isolated):
    isolated.wires["uplink"] = Wire(is_bad=False)
    isolated.run(TRIAL + 1)

    assert (isolated.books.cases, isolated.ticket.state) == ({}, TicketState.OPEN)


@pytest.mark.parametrize("stop", [(operator.pause,), (operator.hold, "uplink")], ids=["pause", "hold"])
def test_a_link_that_comes_back_while_we_stand_still_is_no_longer_safe_to_unplug(isolated, stop):
    isolated.operate(*stop)
    assert Affair.of(isolated.ticket, isolated.books, isolated.now).safe_cases

    isolated.wires["uplink"].is_isolated = False
    isolated.run(2)

    assert not Affair.of(isolated.ticket, isolated.books, isolated.now).safe_cases
    assert isolated.done("uplink") == ["isolate"]


def test_a_link_that_a_person_puts_back_and_takes_out_again_is_theirs(isolated):
    isolated.operate(operator.hold, "uplink")
    for is_isolated in (False, True):
        isolated.wires["uplink"].is_isolated = is_isolated
        isolated.run()
    isolated.operate(operator.release, "uplink")
    isolated.run(3)

    assert isolated.done("uplink") == ["isolate"]


def test_a_held_cable_stays_out_and_its_hosts_ticket_says_so():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.run(2)
    fleet.operate(operator.hold, "rail")
    fleet.close_ticket()
    fleet.run(3, every=HOUR)

    assert (fleet.done("rail"), fleet.ticket.state) == (["isolate"], TicketState.OPEN)
    assert fleet.case().request == "See to the link rail, which waits for its release."


def test_a_held_hosts_link_stays_out_until_the_host_is_released():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.run(2)
    fleet.operate(operator.hold, "gpu1")
    fleet.wires["rail"].is_bad = False
    fleet.close_ticket()
    fleet.run(3, every=HOUR)

    assert fleet.done("rail") == ["isolate"]

    fleet.operate(operator.release, "gpu1")
    fleet.run(TRIAL + 2)

    assert (fleet.out, fleet.books.cases) == (set(), {})


def test_a_host_outlasts_a_probation_that_is_longer_than_its_retest_may_take():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.switch(link_probation=3 * HOUR)
    fleet.run(2)
    fleet.wires["rail"].is_bad = False
    fleet.close_ticket()
    fleet.run(12, every=HOUR / 3)

    assert (fleet.out, fleet.said("reopen")) == (set(), [])


def test_a_link_whose_adapter_was_replaced_does_not_stay_in_the_books():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.run(2)
    fleet.wires["rail"] = replace(fleet.wires["rail"], is_bad=False, is_plugged=False, is_recabled=True)
    fleet.close_ticket()
    fleet.run(4)

    assert (fleet.done("rail"), fleet.out, fleet.books.cases) == (["isolate", "restore"], set(), {})


def test_acknowledging_a_cable_that_is_gone_for_good_ends_its_case(isolated):
    isolated.wires["uplink"] = replace(isolated.wires["uplink"], is_bad=False, is_plugged=False)
    isolated.operate(operator.acknowledge, "uplink", None)
    isolated.run(TRIAL + 1)

    assert (isolated.endings("uplink"), isolated.ticket.state) == (["acknowledged"], TicketState.CLOSED)


def test_a_link_whose_host_has_left_the_inventory_stays_out_and_has_a_way_back_of_its_own():
    fleet = Cabled(rail=Wire(hosts=("gpu1",)))
    fleet.run(2)
    del fleet.machines["gpu1"]
    fleet.wires["rail"] = replace(fleet.wires["rail"], hosts=(), is_bad=False)
    fleet.run(3, every=HOUR)

    assert fleet.done("rail") == ["isolate"]
    assert fleet.books.tickets[fleet.case("rail").ticket].title.startswith("rail")

    fleet.operate(operator.release, "rail")
    fleet.run(TRIAL)

    assert fleet.endings("rail") == ["passed its trial"]


def test_a_link_between_switches_needs_no_heal_drain():
    fleet = Cabled(uplink=Wire(), rail=Wire(hosts=("gpu1",)))
    fleet.switch(drain=False)
    fleet.run(3)

    assert (fleet.done("uplink"), fleet.done("rail")) == (["isolate"], [])


def test_forgetting_its_errors_does_not_shorten_the_day_of_a_link_that_somebody_put_back(isolated):
    isolated.wires["uplink"] = Wire(is_bad=False)
    isolated.run(TRIAL + 2)
    isolated.wires["uplink"].is_bad = True
    isolated.run(3, every=HOUR)

    assert isolated.done("uplink").count("isolate") == 1
