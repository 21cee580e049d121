import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import HOUR
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import Cap
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import (
    FIXES,
    Books,
    Work,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.planning import would_do
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.rounds import decide
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import Settings
from tests.support.small_fleet import (
    DEAD_SUPPLY,
    NO_MOUNT,
    NO_TOOL,
    OFF_THE_BUS,
    REMAP_FAILED,
    SmallFleet,
)


class KilledError(Exception):
    pass


def kill_at(fleet, monkeypatch, number):
    """End the run just before or after one of its calls to the ledger or the scheduler."""
    moments = iter(range(10_000))

    def mortal(method):
        def call(*arguments):
            if next(moments) == number:
                raise KilledError
            result = method(*arguments)
            if next(moments) == number:
                raise KilledError
            return result

        return call

    monkeypatch.setattr(fleet.ledger, "write", mortal(fleet.ledger.write))
    for name in ("drain", "requeue", "resume", "allow_self_drain"):
        monkeypatch.setattr(fleet.scheduler, name, mortal(getattr(fleet.scheduler, name)))


def test_a_kill_at_any_moment_repeats_no_fix_and_the_host_returns_or_gets_a_ticket(monkeypatch):
    for number in range(1000):
        fleet = SmallFleet(2)
        fleet.plant("gpu1", OFF_THE_BUS, cured_by=Work.REBOOT)
        fleet.scheduler.set("gpu1", jobs=("7",), is_idle=False)
        kill_at(fleet, monkeypatch, number)
        try:
            fleet.run(2)
        except KilledError:
            pass
        else:
            break
        fleet.run(8, every=HOUR / 2)

        fixes = [work for work in fleet.done() if Work(work) in FIXES]
        assert len(fixes) == len(set(fixes)), number
        assert len(fleet.endings()) + len(fleet.books.tickets) == 1, number
        assert fleet.out == ({"gpu1"} if fleet.books.tickets else set()), number
        assert "resumed by a person" not in fleet.endings()
    assert 20 < number < 999


def test_with_the_scheduler_unreachable_nothing_is_touched(fleet):
    fleet.plant("gpu1", OFF_THE_BUS)
    fleet.scheduler.is_down = True
    writes = fleet.ledger.writes

    with pytest.raises(FleetError, match="Slurm"):
        fleet.run()
    assert (fleet.ledger.writes, fleet.log) == (writes, [])


def test_a_second_run_is_not_given_the_same_work(fleet):
    fleet.plant("gpu1", OFF_THE_BUS)
    fleet.switch(reboot=False)
    fleet.run()
    fleet.switch(reboot=True)
    both = [decide(fleet.ledger, fleet.scheduler, fleet.observe(), fleet.settings, fleet.clock, FIXES) for _ in "ab"]

    assert [[(order.work, order.boot_id) for order in orders] for orders in both] == [[(Work.REBOOT, "boot 0")], []]


def test_a_drain_that_the_scheduler_refuses_takes_no_place_and_is_tried_in_the_next_pass(fleet):
    fleet.scheduler.refuses = {"gpu1"}
    fleet.plant("gpu1", OFF_THE_BUS)
    fleet.run()

    assert (fleet.case().removed_at, fleet.scheduler.caps) == (None, [Cap(6, 5)])

    fleet.scheduler.refuses = set()
    fleet.run()

    assert fleet.out == {"gpu1"}


def test_a_quiet_pass_writes_nothing_even_while_hosts_wait(fleet):
    fleet.switch(reboot=False)
    for name, fault in {"gpu1": REMAP_FAILED, "gpu2": DEAD_SUPPLY, "gpu3": OFF_THE_BUS, "gpu4": NO_TOOL}.items():
        fleet.plant(name, fault)
    fleet.run(2)
    writes = fleet.ledger.writes
    fleet.run(20)

    assert fleet.ledger.writes == writes


def forecast(fleet):
    return would_do(Books(), fleet.observe(), fleet.scheduler.nodes(), Settings(max_out="6"), fleet.clock())


def test_the_report_says_what_each_host_would_get_and_which_switches_that_needs(fleet):
    fleet.plant("gpu1", OFF_THE_BUS)
    fleet.scheduler.set("gpu1", jobs=("7",), is_idle=False)
    fleet.plant("gpu2", DEAD_SUPPLY)

    assert [forecast(fleet).sentence(name) for name in ("gpu1", "gpu2", "gpu3")] == [
        "would drain, requeue its jobs, save evidence, reboot once it is idle "
        "(needs heal_drain, heal_requeue, heal_reboot)",
        "would save evidence, file a ticket (needs heal_tickets)",
        "",
    ]


def test_the_report_says_that_the_breaker_would_trip(fleet):
    fleet.plant(" ".join(fleet.machines), NO_MOUNT)

    assert "12 hosts out, and heal_max_out allows 6" in forecast(fleet).breaker
    assert forecast(fleet).steps["gpu1"] == ["share a ticket"]
