"""BIOS changes on the simulated iDRAC."""

import itertools

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.transport import Transport
from lab.bmc.api import Api
from lab.bmc.https import Reply
from tests.support.bmc import bios, clearing, power, run
from tests.support.waiting import wait_until

WANTED = {"SysProfile": "PerfOptimized", "LogicalProc": "Disabled"}
ALREADY_SO = {"MmioAbove4Gb": "Enabled"}


def patches(bmc):
    return [entry.body["Attributes"] for entry in bmc.writes if entry.method == "PATCH"]


def job_states(bmc):
    return [job.state for job in bmc.bios.jobs.values()]


@pytest.mark.parametrize(("powered_on", "resets"), [(False, ["On"]), (True, ["GracefulShutdown", "On"])])
def test_differences_take_one_patch_one_job_and_one_boot(start_bmc, powered_on, resets):
    bmc = start_bmc(powered_on=powered_on, scheduling_seconds=0.3, job_seconds=0.1)
    step = bios({**WANTED, **ALREADY_SO}, reboot=True)
    dry = run(bmc, step, check=True)
    assert {entry.method for entry in bmc.requests} == {"GET"}

    result = run(bmc, step)
    assert (patches(bmc), job_states(bmc), bmc.resets) == ([WANTED], ["Completed"], resets)
    assert result["attributes"] == {**WANTED, **ALREADY_SO}
    assert (result["changed"], result["rebooted"], result["reboot_required"]) == (True, True, False)
    assert result["diff"] == dry["diff"]
    assert result["diff"][0]["after"] == WANTED

    bmc.requests.clear()
    assert not run(bmc, step)["changed"]
    assert not any("Registr" in entry.path or entry.method != "GET" for entry in bmc.requests)


def test_staged_settings_are_unchanged_but_need_the_reboot_that_the_os_then_makes(start_bmc):
    bmc = start_bmc(powered_on=True)
    results = [run(bmc, bios(WANTED)), run(bmc, bios(WANTED)), run(bmc, bios(WANTED), check=True)]
    assert [(result["changed"], result["reboot_required"]) for result in results] == [
        (True, True),
        *[(False, True)] * 2,
    ]

    release = clearing(bmc, "stuck_job", "the BIOS job to end")
    bmc.os_rebooted()
    wait_until(lambda: job_states(bmc) == ["Running"], "the job to start")
    assert run(bmc, bios(WANTED, wait_applied=True), on_progress=release)["attributes"] == WANTED
    assert (job_states(bmc), len(bmc.writes)) == (["Completed"], 1)


def test_a_held_host_gets_no_write(start_bmc):
    bmc = start_bmc(powered_on=True)
    result = run(bmc, bios({"LogicalProc": "Disabled", **ALREADY_SO}, reboot=True, hold_reason="in service"))
    assert (result["changed"], result["pending"]) == (False, ["BIOS LogicalProc to Disabled (in service)"])
    assert bmc.writes == []


def test_every_bad_setting_is_named_before_any_write(start_bmc):
    bmc = start_bmc()
    settings = {
        "SysProfil": "PerfOptimized",
        "LogicalProc": "Disable",
        "AcPwrRcvryUserDelay": 5,
        "AssetTag": True,
        "ProcC1E": "Disabled",
        "SetupPassword": "hunter2",
        "NumLock": "Off",
    }
    message = run(bmc, bios(settings, reboot=True))["msg"]
    for part in [
        "Did you mean SysProfile?",
        "Did you mean Disabled",
        "between 120 and 600",
        "Put it in quotes",
        "ProcC1E is read-only with the current SysProfile",
        "SetupPassword is a secret",
    ]:
        assert part in message
    assert "hunter2" not in message
    assert bmc.writes == []


def test_values_are_sent_as_the_bmc_spells_them(start_bmc):
    bmc = start_bmc()
    run(bmc, bios({"NumLock": False, "SriovGlobalEnable": True, "AcPwrRcvryUserDelay": "240", "AssetTag": 17}))
    assert patches(bmc) == [
        {"NumLock": "Off", "SriovGlobalEnable": "Enabled", "AcPwrRcvryUserDelay": 240, "AssetTag": "17"}
    ]


def test_an_attribute_is_set_together_with_the_one_that_unlocks_it(start_bmc):
    settings = {"SysProfile": "Custom", "ProcC1E": "Disabled"}
    assert run(start_bmc(), bios(settings, reboot=True))["attributes"] == settings


def test_lockdown_fails_only_a_change(start_bmc):
    bmc = start_bmc()
    bmc.plant("lockdown")
    assert "System Lockdown" in run(bmc, bios(WANTED))["msg"]
    assert "failed" not in run(bmc, bios(ALREADY_SO))
    assert bmc.writes == []


@pytest.mark.parametrize("has_job", [True, False])
def test_somebody_elses_pending_values_are_dropped_only_on_request(start_bmc, has_job):
    bmc = start_bmc()
    bmc.bios.stage({"NumLock": "Off"}, create_job=has_job)
    assert "NumLock=Off" in run(bmc, bios(WANTED, reboot=True))["msg"]
    assert "failed" not in run(bmc, bios(ALREADY_SO, reboot=True))
    assert bmc.writes == []

    assert run(bmc, bios(WANTED, reboot=True, discard_pending=True))["attributes"] == WANTED
    assert bmc.bios.settings["NumLock"] == "On"


def test_a_pending_value_that_would_undo_a_wanted_one_is_not_overlooked(start_bmc):
    bmc = start_bmc(powered_on=True)
    bmc.bios.stage({"MmioAbove4Gb": "Disabled"}, create_job=True)
    assert "discard_pending" in run(bmc, bios(ALREADY_SO))["msg"]
    assert run(bmc, bios(ALREADY_SO, reboot=True, discard_pending=True))["changed"]
    assert (bmc.bios.pending, bmc.resets) == ({}, [])


def test_our_values_without_a_job_get_one_although_a_patch_that_adds_nothing_makes_none(start_bmc):
    bmc = start_bmc()
    stage = bmc.bios.stage
    stage(WANTED, create_job=False)
    bmc.bios.stage = lambda values, create_job: stage(values, create_job and values != bmc.bios.pending)
    assert run(bmc, bios(WANTED, reboot=True))["attributes"] == WANTED


@pytest.mark.parametrize("status", ["Disabled", "InRecovery"])
def test_a_lifecycle_controller_that_will_never_be_ready_is_not_waited_for(start_bmc, monkeypatch, status):
    monkeypatch.setattr(Api, "_controller_status", lambda *_: Reply(200, {"LCStatus": status}))
    bmc = start_bmc()
    assert f"Lifecycle Controller is {status}" in run(bmc, bios(WANTED), wait=0)["msg"]
    assert bmc.writes == []


def test_somebody_elses_running_job_is_let_finish(start_bmc):
    bmc = start_bmc()
    bmc.bios.stage({"NumLock": "Off"}, create_job=True)
    release = clearing(bmc, "stuck_job", "the BIOS job to end")
    run(bmc, power("on"))
    wait_until(lambda: job_states(bmc) == ["Running"], "the job to start")
    assert run(bmc, bios(WANTED, reboot=True, discard_pending=True), on_progress=release)["attributes"] == WANTED
    assert job_states(bmc) == ["Completed", "Completed"]


@pytest.mark.parametrize(("fault", "state"), [("failing_job", "Failed"), ("job_with_errors", "CompletedWithErrors")])
def test_a_failed_job_is_reported_and_the_next_run_tries_again(start_bmc, fault, state):
    bmc = start_bmc()
    bmc.plant(fault)
    result = run(bmc, bios(WANTED, reboot=True))
    assert f"ended as {state}" in result["msg"]
    assert "LogicalProc" in result["msg"]
    assert (result["changed"], bmc.resets) == (True, ["On"])
    assert f"ended as {state}" in run(bmc, bios(WANTED, wait_applied=True))["msg"]

    bmc.clear(fault)
    assert run(bmc, bios(WANTED, reboot=True))["attributes"] == WANTED


def test_a_busy_lifecycle_controller_is_waited_for(start_bmc):
    bmc = start_bmc()
    release = clearing(bmc, "controller_busy", "Lifecycle Controller")
    assert run(bmc, bios(WANTED), on_progress=release)["reboot_required"]
    assert [entry.status for entry in bmc.writes] == [202]


@pytest.mark.parametrize(("fault", "wait"), [("stuck_post", "POST to end"), ("stuck_job", "the BIOS job to end")])
def test_a_second_run_does_not_restart_a_server_that_is_applying_the_settings(start_bmc, fault, wait):
    bmc = start_bmc()
    release = clearing(bmc, fault, wait)
    run(bmc, bios(WANTED))
    run(bmc, power("on"))
    assert "Gave up waiting" in run(bmc, bios(WANTED, reboot=True), wait=0.1)["msg"]
    assert run(bmc, bios(WANTED, reboot=True), on_progress=release)["attributes"] == WANTED
    assert (job_states(bmc), bmc.resets) == (["Completed"], ["On"])


class Killed(BaseException):
    pass


def starts_a_pass_or_writes(request):
    return request.path_url == "/redfish/v1/" or request.method != "GET"


@pytest.mark.parametrize(
    "may_die_after", [starts_a_pass_or_writes, pytest.param(lambda _: True, id="any_request", marks=pytest.mark.slow)]
)
def test_a_run_that_is_killed_finishes_when_started_again(start_bmc, monkeypatch, may_die_after):
    send = Transport.send

    def send_then_die(transport, request, **options):
        response = send(transport, request, **options)
        if may_die_after(request) and next(sent) == last_request:
            raise Killed
        return response

    monkeypatch.setattr(Transport, "send", send_then_die)
    for last_request in itertools.count(1):
        bmc, sent = start_bmc(powered_on=True), itertools.count(1)
        try:
            run(bmc, bios(WANTED, reboot=True))
            break
        except Killed:
            assert run(bmc, bios(WANTED, reboot=True))["attributes"] == WANTED, last_request
        assert (job_states(bmc), bmc.boots, bmc.resets.count("On")) == (["Completed"], ["Hdd"], 1), last_request
        bmc.stop()
    assert last_request > 8
