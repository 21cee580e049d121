"""How far an image spreads in a fleet."""

import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from tests.support.firmware import NEW_BIOS, NEW_BMC, running


@pytest.fixture
def fleet(start_bmc):
    return lambda count, **spec: [start_bmc(**spec) for _ in range(count)]


def touched(bmcs):
    return [number for number, bmc in enumerate(bmcs, 1) if bmc.uploads]


def test_one_server_goes_first_and_then_a_batch_at_a_time(site, fleet):
    bmcs, seen = fleet(6), set()
    site.offer("bios", NEW_BIOS)

    def count(steps):
        done = sum(running(bmc)[1] == NEW_BIOS for bmc in bmcs)
        seen.add((done, len(touched(bmcs)) - done))

    site.after_pass = count
    assert site.update(*bmcs, policy=(2, 1, 2))["failed_hosts"] == {}
    assert max(under_way for done, under_way in seen if not done) == 1
    assert max(under_way for _, under_way in seen) == 2
    assert {running(bmc)[1] for bmc in bmcs} == {NEW_BIOS}


@pytest.mark.parametrize("fault", ["bricking_update", "failing_update", "ineffective_update"])
def test_a_bad_image_stops_after_two_servers_and_stays_stopped(site, fleet, fault):
    bmcs = fleet(4)
    site.offer("bmc", NEW_BMC)
    for bmc in bmcs:
        bmc.plant(fault)
    site.give_up_on = "the BMC to come back" if fault == "bricking_update" else None

    for _ in range(2):
        failed = site.update(*bmcs, settle=0.05)["failed_hosts"]
        assert (len(failed), touched(bmcs)) == (4, [1, 2])
        assert "has failed on gpu1, gpu2" in failed["gpu4"]
    assert [len(bmc.uploads) for bmc in bmcs] == [1, 1, 0, 0]


@pytest.mark.parametrize("remedy", ["another image", "forgetting"])
def test_a_stopped_rollout_can_go_on(site, fleet, remedy):
    bmcs = fleet(2)
    site.offer("bmc", NEW_BMC)
    bmcs[0].plant("failing_update")
    assert len(site.update(*bmcs, policy=(4, 1, 1))["failed_hosts"]) == 2

    bmcs[0].clear("failing_update")
    if remedy == "another image":
        site.images.clear()
        site.offer("bmc", "7.20.30.00")
    assert site.update(*bmcs, policy=(4, 1, 1), forget=remedy == "forgetting")["failed_hosts"] == {}


@pytest.mark.parametrize("fault", ["dead", "no_power", "lockdown"])
def test_a_server_that_never_got_to_flash_does_not_count_against_the_image(site, fleet, fault):
    bmcs = fleet(2)
    site.offer("bios", NEW_BIOS)
    bmcs[0].plant(fault)
    result = site.update(*bmcs, policy=(1, 1, 1), settle=0.3)
    assert (list(result["failed_hosts"]), running(bmcs[1])[1]) == (["gpu1"], NEW_BIOS)


def test_servers_that_fail_for_other_reasons_do_not_leave_an_untried_image_staged_everywhere(site, fleet):
    bmcs = fleet(3)
    site.offer("bios", NEW_BIOS)
    for bmc in bmcs:
        bmc.plant("no_power")

    result = site.update(*bmcs, policy=(4, 1, 1), settle=0.05)
    assert touched(bmcs) == [1, 2]
    assert "it waits for gpu1, gpu2 to finish" in result["pending_hosts"]["gpu3"][0]

    for bmc in bmcs:
        bmc.clear("no_power")
    assert site.update(*bmcs, policy=(4, 1, 1))["failed_hosts"] == {}
    assert {running(bmc)[1] for bmc in bmcs} == {NEW_BIOS}


def test_a_staged_server_keeps_its_place_even_in_runs_that_leave_it_out(site, fleet):
    bmcs = fleet(3, powered_on=True)
    site.offer("bios", NEW_BIOS)
    assert site.update(*bmcs, reboot=False)["queued_hosts"] == ["gpu2", "gpu3"]
    pending = site.update(None, *bmcs[1:], reboot=False)["pending_hosts"]
    assert pending["gpu3"] == ["firmware bios 2.1.5 to 2.2.8 (it waits for gpu1 to finish updating)"]
    assert touched(bmcs) == [1]

    bmcs[0].os_rebooted()
    assert site.update(*bmcs, reboot=False, was_rebooted=True)["queued_hosts"] == []
    assert touched(bmcs) == [1, 2, 3]


def test_an_os_that_does_not_come_back_counts_against_the_image(site, fleet):
    bmcs = fleet(2, powered_on=True)
    site.offer("bios", NEW_BIOS)
    site.update(bmcs[0], reboot=False)
    site.update(bmcs[0], reboot=False, lost=["gpu1"])
    assert "did not come back" in site.update(None, bmcs[1], policy=(4, 1, 1))["failed_hosts"]["gpu2"]
    assert touched(bmcs) == [1]


def test_a_staged_image_is_not_activated_once_it_has_failed_elsewhere(site, fleet):
    bmcs = fleet(2, powered_on=True)
    site.offer("bios", NEW_BIOS)
    site.update(*bmcs, reboot=False, policy=(2, 0, 1))
    bmcs[0].plant("failing_update")
    site.update(bmcs[0], policy=(2, 0, 1))
    assert "next boot applies bios 2.2.8" in site.update(None, bmcs[1], policy=(2, 0, 1))["failed_hosts"]["gpu2"]
    assert bmcs[1].resets == []


def test_a_damaged_book_is_not_taken_for_an_empty_one(site, fleet):
    site.offer("bios", NEW_BIOS)
    (site.directory / "state").mkdir()
    (site.directory / "state" / "firmware.json").write_text(json.dumps({"version": 1, "servers": {"gpu1": 3}}))
    with pytest.raises(FleetError, match=r"firmware\.json is damaged"):
        site.update(*fleet(1))
