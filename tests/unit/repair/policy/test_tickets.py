import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import HOUR
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import (
    TicketState,
    Work,
)
from tests.support.small_fleet import (
    DEAD_SUPPLY,
    NO_POWER,
    NO_TOOL,
    OFF_THE_BUS,
    REMAP_FAILED,
    SmallFleet,
    finding,
)


def test_a_degraded_host_keeps_its_jobs_and_gets_a_ticket_that_ends_with_the_fault(fleet):
    fleet.plant("gpu1", DEAD_SUPPLY)
    fleet.plant("gpu2", finding("load", "overloaded", "watch", "degraded"))
    fleet.run(3)

    assert (fleet.out, fleet.case().is_idle, fleet.case("gpu2")) == (set(), False, None)
    assert "power supply (PSU 2) of gpu1" in fleet.ticket.request

    fleet.plant("gpu1")
    fleet.run(7)

    assert (fleet.ticket.state, fleet.case()) == (TicketState.CLOSED, None)


def test_a_degraded_hosts_ticket_outlasts_the_repair_of_a_worse_fault(fleet):
    fleet.plant("gpu1", DEAD_SUPPLY)
    fleet.run()
    fleet.plant("gpu1", DEAD_SUPPLY, OFF_THE_BUS)
    fleet.run()
    fleet.plant("gpu1", DEAD_SUPPLY)
    fleet.run(3)

    assert fleet.endings()[-1] == "healed by reboot"
    assert (fleet.ticket.state, fleet.case().ticket) == (TicketState.OPEN, fleet.ticket.key)


def test_a_degraded_hosts_ticket_is_reopened_if_the_fault_is_still_there(fleet):
    fleet.plant("gpu1", DEAD_SUPPLY)
    fleet.run()
    fleet.close_ticket()
    fleet.run(2)

    assert fleet.ticket.state is TicketState.OPEN


def test_a_ticket_is_reopened_if_its_host_in_service_stays_silent_afterwards(fleet):
    fleet.switch(drain=False)
    fleet.plant("gpu1", NO_POWER, is_up=False)
    fleet.run()
    fleet.plant("gpu1")
    fleet.close_ticket()
    fleet.run(3)

    assert fleet.ticket.state is TicketState.CLOSED

    fleet.run(every=HOUR)

    assert fleet.ticket.state is TicketState.OPEN


def test_a_fault_that_returns_after_its_repair_gets_a_ticket_of_its_own(fleet):
    fleet.plant("gpu1", REMAP_FAILED)
    fleet.run()
    fleet.plant("gpu1")
    fleet.close_ticket()
    fleet.run()
    fleet.plant("gpu1", REMAP_FAILED)
    fleet.run()

    assert [ticket.state for ticket in fleet.books.tickets.values()] == [TicketState.CLOSED, TicketState.OPEN]


def test_with_tickets_off_the_case_says_what_is_needed_and_the_ticket_follows_the_switch(fleet):
    fleet.switch(tickets=False)
    fleet.plant("gpu1", REMAP_FAILED)
    fleet.run(2)

    assert fleet.books.tickets == {}
    assert fleet.case().waiting_for.endswith("heal_tickets is off. Replace the GPU (0000:18:00.0) in gpu1.")

    fleet.switch(tickets=True)
    fleet.run()

    assert fleet.ticket.title == "gpu1: gpu_remapping remap failed on 0000:18:00.0"


def test_a_tracker_that_is_down_stops_no_drain(fleet):
    fleet.is_tracker_up = False
    fleet.plant("gpu1", REMAP_FAILED)
    fleet.run(3)

    assert (fleet.out, fleet.ticket.state) == ({"gpu1"}, TicketState.WANTED)


def test_an_unknown_host_is_left_alone_and_gets_a_ticket_after_an_hour(fleet):
    fleet.plant("gpu1", NO_TOOL)
    fleet.plant("gpu2", is_up=False)
    fleet.run(2)
    fleet.plant("gpu2", is_up=True)
    fleet.run(2)

    assert fleet.books.tickets == {}
    assert not any(event.is_news for event in fleet.ledger.events)

    fleet.run(every=HOUR)

    assert fleet.ticket.request == "Mend what keeps gpu1 from being checked: it has could not run."
    assert fleet.log == []


def test_the_ticket_of_a_silent_host_gives_way_to_that_of_its_fault(fleet):
    fleet.plant("gpu1", is_up=False)
    fleet.run(2, every=HOUR + 1)
    fleet.plant("gpu1", NO_POWER)
    fleet.run()

    assert [ticket.state for ticket in fleet.books.tickets.values()] == [TicketState.CLOSED, TicketState.OPEN]


def test_a_silent_host_whose_bmc_has_no_power_is_a_power_ticket(fleet):
    fleet.plant("gpu1", NO_POWER, is_up=False, power="off")
    fleet.run(3, every=HOUR)

    assert fleet.done() == ["drain"]
    assert [fault.code for fault in fleet.case().faults] == ["no power input", "unreachable"]
    assert fleet.ticket.request.startswith("Restore the power to gpu1")


@pytest.mark.parametrize(
    ("check", "code", "start"),
    [
        ("gpu_sram_limit", "limit exceeded", "Replace the GPU"),
        ("gpu_leftovers", "memory held", "Replace the GPU"),
        ("xid", "Xid 54", "Reseat the power cables"),
        ("gpu_slowdown", "thermal", "Restore the cooling"),
        ("nvlink", "link down", "Have the vendor test the GPU baseboard"),
        ("fabric_ports", "link down", "Clean and reseat both ends"),
        ("fabric_ports", "missing", "Reseat the card"),
        ("pcie_links", "narrow", "Reseat the card"),
        ("drive_smart", "failing", "Replace the drive"),
        ("drive_smart", "temperature", "Restore the cooling"),
        ("bmc_census", "dimm missing", "Replace the memory module"),
        ("bmc_fans", "fan", "Replace the fan"),
        ("mounts", "hung", "Correct the configuration"),
        ("disk_space", "read-only", "Check and repair the filesystem"),
        ("fabric_cables", "overheated", "Check the airflow"),
        ("adapter_log", "transceiver hot", "Check the airflow"),
        ("fabric_links", "hot transceiver", "Check the airflow"),
        ("gpu_slowdown", "hardware", "Check the power delivery and the cooling"),
        ("gpu_ecc_mode", "awaits reboot", "Correct the configuration"),
        ("a_script", "{odd}", "Have the vendor diagnose"),
    ],
)
def test_a_ticket_asks_for_what_fits_the_fault(check, code, start):
    fleet = SmallFleet(1)
    fleet.plant("gpu1", finding(check, code, "ticket", component="{part}"))
    fleet.run()

    assert fleet.ticket.request.startswith(start)


def test_a_fault_that_outlasts_a_reboot_was_last_seen_after_it(fleet):
    fleet.plant("gpu1", OFF_THE_BUS, has_bmc=False)
    fleet.run(2)

    (reboot,) = [attempt for attempt in fleet.case().attempts if attempt.work is Work.REBOOT]
    assert fleet.case().last_seen_at > reboot.ended_at


@pytest.mark.parametrize(
    ("check", "code", "component", "title"),
    [
        ("gpu_ecc_uncorrectable", "uncorrectable", "GPU 3", "gpu1: gpu_ecc_uncorrectable on GPU 3"),
        ("bmc_power_supplies", "no power input", "power supplies", "gpu1: bmc_power_supplies no power input"),
    ],
)
def test_a_title_says_nothing_twice(fleet, check, code, component, title):
    fleet.plant("gpu1", finding(check, code, "ticket", component=component))
    fleet.run()

    assert fleet.ticket.title == title
