import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.power import Shutdown
from tests.support.bmc import boot, power, run
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    ("powered_on", "state", "resets", "ends"),
    [
        (False, "on", ["On"], "on"),
        (True, "on", [], "on"),
        (True, "off", ["GracefulShutdown"], "off"),
        (False, "off", [], "off"),
        (True, "restarted", ["GracefulShutdown", "On"], "on"),
        (False, "restarted", ["On"], "on"),
        (True, "cycled", ["ForceOff", "On"], "on"),
    ],
)
def test_each_state_takes_the_fewest_resets_and_check_mode_foresees_it(start_bmc, powered_on, state, resets, ends):
    bmc = start_bmc(powered_on=powered_on)
    dry = run(bmc, power(state), check=True)
    assert bmc.writes == []

    result = run(bmc, power(state))
    assert (bmc.resets, result["power_state"], result["changed"]) == (resets, ends, bool(resets))
    assert (dry["changed"], dry["diff"]) == (result["changed"], result["diff"])


def test_a_negative_poll_interval_does_not_end_a_restart_halfway(start_bmc):
    assert run(start_bmc(powered_on=True), power("restarted"), poll=-1)["power_state"] == "on"


def test_a_hung_os_loses_its_power_only_with_force(start_bmc):
    bmc = start_bmc(powered_on=True)
    bmc.plant("hung_os")
    assert "set force" in run(bmc, power("off", Shutdown(0.1, force=False)))["msg"]
    assert (bmc.resets, bmc.power_state) == (["GracefulShutdown"], "On")

    assert run(bmc, power("off", Shutdown(0.1, force=True)))["power_state"] == "off"
    assert bmc.resets[1:] == ["GracefulShutdown", "ForceOff"]


def test_a_slow_reset_is_sent_once_and_succeeds(start_bmc):
    bmc = start_bmc()
    bmc.plant("slow_reset")
    assert run(bmc, power("on"), timeout=3)["power_state"] == "on"
    assert bmc.resets == ["On"]


def test_a_lost_reset_is_sent_once_and_reported(start_bmc):
    bmc = start_bmc()
    bmc.plant("lost_reset")
    assert "left the request unanswered" in run(bmc, power("on"), wait=0.2)["msg"]
    assert bmc.resets == ["On"]


@pytest.mark.parametrize("fault", ["dead", "busy"])
def test_a_bmc_that_goes_away_during_the_wait_is_waited_for(start_bmc, fault):
    bmc, lines = start_bmc(), []

    def interfere(line):
        lines.append(line)
        (bmc.plant if "waiting for power-on" in line else bmc.clear)(fault)

    assert run(bmc, power("on"), on_progress=interfere)["power_state"] == "on"
    assert any("waiting for power-on" in line for line in lines)
    assert bmc.resets == ["On"]


@pytest.mark.parametrize(("persistent", "second_boot"), [(False, "Hdd"), (True, "UefiHttp")])
def test_an_override_is_set_once_and_lasts_as_asked(start_bmc, persistent, second_boot):
    bmc = start_bmc()
    assert run(bmc, boot("UefiHttp", persistent), check=True)["changed"]
    assert [run(bmc, boot("UefiHttp", persistent))["changed"] for _ in range(2)] == [True, False]
    assert len(bmc.writes) == 1

    run(bmc, power("on"))
    wait_until(lambda: bmc.boots, "POST")
    bmc.os_rebooted()
    wait_until(lambda: bmc.boots == ["UefiHttp", second_boot], "the second POST")
    assert run(bmc, boot("None"))["changed"] == persistent


def test_a_device_that_is_not_offered_names_the_near_match(start_bmc):
    bmc = start_bmc()
    assert "Did you mean Pxe?" in run(bmc, boot("PXE"))["msg"]
    assert bmc.writes == []


def test_a_refusal_gives_the_bmcs_reason(start_bmc):
    bmc = start_bmc()
    bmc.plant("lockdown")
    assert "System Lockdown" in run(bmc, boot("Pxe"))["msg"]
