"""The evidence here has the shapes that bmc_health and maas_machine_info document."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.modules.boot_triage import RETURN
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._triage.causes import NEXT_STEPS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._triage.evidence import Evidence, Failure
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._triage.rules import diagnose
from tests.support.playbooks import PROJECT

MAC = "02:00:00:00:00:01"
TIMED_OUT = ("Marking node failed", "Node operation 'Commissioning' timed out after 30 minutes.")
SILENT = ["Commissioning", "Powering on", TIMED_OUT]
STALLED = ["Commissioning", "Powering on", "Performing PXE boot", "Loading ephemeral", TIMED_OUT]
NEVER_STARTED = (["Deploying", ("Marking node failed", "time-out during deployment")], "failed_deployment")
NEVER_CAME_BACK = (["Deploying", "Performing PXE boot", "Installing OS", "Rebooting", TIMED_OUT], "failed_deployment")
YEARS_BEHIND = -7 * 365 * 86400


def finding(check, code, verdict="faulty", action="ticket"):
    said = {"component": "", "message": f"it has {code}", "evidence": []}
    return {"check": check, "code": code, "verdict": verdict, "action": action, **said}


def bmc(first="up", second="down", **values):
    ports = [
        {"name": "NIC.1", "mac": MAC, "link": first},
        {"name": "NIC.2", "mac": "02:00:00:00:00:02", "link": second},
    ]
    return {"model": "XE9680", "power_state": "on", "ports": ports, "clock_offset_seconds": 2, **values}


def machine(events, status="failed_commissioning", output=None, **values):
    pairs = [(event, "") if isinstance(event, str) else event for event in reversed(events)]
    scripts = [{"name": "a-script", "status": "failed", "output": output}] if output else []
    logged = [{"type": kind, "description": description} for kind, description in pairs]
    return {"status": status, "events": logged, "failed_scripts": scripts, **values}


def failed(bmc=None, machine=None, kind=None):
    return Evidence(Failure("The run's reason.", kind), MAC, bmc or {}, machine or {})


def powering_failed(error):
    return machine(["Commissioning", "Powering on", ("Failed to power on node", error)])


def causes(seen, peers=None):
    booted = [Evidence(None, MAC, peer) for peer in ([bmc()] if peers is None else peers)]
    return [diagnosis.cause for diagnosis in diagnose(seen, booted)]


NO_INPUT = finding("bmc_power_supplies", "no power input")
NO_GPU = finding("bmc_census", "gpu missing")
IN_POST = {"in_post": True, "boot_progress": "MemoryInitializationStarted"}
STRANGER = {"hostname": "fond-gecko", "mac": "02:00:00:00:00:02"}
CASES = {
    "a silent BMC": (failed(kind="unreachable"), "bmc_unreachable"),
    "a refused login": (failed(kind="password"), "bmc_password"),
    "another serial": (failed(kind="serial"), "wrong_server"),
    "supplies without input": (failed(bmc(power_state="off", findings=[NO_INPUT]), kind="timeout"), "no_power"),
    "off after a power-on": (failed(bmc(power_state="off"), kind="power"), "no_power"),
    "off although MAAS powered it on": (failed(bmc(power_state="off"), machine(SILENT)), "no_power"),
    "MAAS saw it stay off": (failed(machine=powering_failed("BMC never transitioned from off to on.")), "no_power"),
    "MAAS cannot reach the BMC": (failed(bmc(), powering_failed("Connection timed out")), "power_control"),
    "on after MAAS gave up": (
        failed(bmc(), powering_failed("BMC never transitioned from off to on.")),
        "power_control",
    ),
    "it would not go off": (failed(machine=powering_failed("BMC never transitioned from on to off.")), "power_control"),
    "MAAS timed out and logged no power error": (
        failed(bmc(power_state="off", checks={"ran": ["bmc_power_supplies"]}), machine(*NEVER_STARTED)),
        "power_control",
    ),
    "off again before SSH": (failed(bmc(power_state="off"), kind="no_ssh"), "no_power"),
    "hung after the installation": (failed(bmc(**IN_POST), machine(*NEVER_CAME_BACK)), "stuck_in_post"),
    "silent, with local time for UTC": (failed(bmc(clock_offset_seconds=-6 * 3600), machine(STALLED)), "unknown"),
    "in its self-test for good": (failed(bmc(**IN_POST), kind="timeout"), "stuck_in_post"),
    "no link on the boot port": (failed(bmc("down"), machine(SILENT)), "no_link"),
    "a link on the next port": (failed(bmc("down", "up"), machine(SILENT)), "wrong_cable"),
    "enlisted as a stranger": (failed(bmc(power_state="off"), machine(SILENT, enlisted_as=[STRANGER])), "wrong_cable"),
    "a link and no boot": (failed(bmc(), machine(SILENT)), "no_pxe_offer"),
    "an earlier attempt did boot": (failed(bmc(), machine(STALLED + SILENT)), "no_pxe_offer"),
    "scripts failed unrun": (failed(bmc(), machine([*SILENT[:2], *["Script"] * 15, TIMED_OUT])), "no_pxe_offer"),
    "silent with a dead clock": (failed(bmc(clock_offset_seconds=YEARS_BEHIND), machine(STALLED)), "wrong_clock"),
    "TLS blames the time": (failed(bmc(), machine(STALLED, output="certificate is not yet valid")), "wrong_clock"),
    "no disk matches": (failed(bmc(), machine(STALLED, "ready"), "root_disk"), "missing_drive"),
    "curtin misses a disk": (failed(bmc(), machine(STALLED, output="no disk with serial 'A' found")), "missing_drive"),
    "a failed script": (failed(bmc(), machine(STALLED, output="E: Unable to locate package")), "failed_script"),
    "a failed test": (failed(bmc(), machine(STALLED, "failed_testing", "result: FAILED!")), "failed_test"),
    "broken memory": (failed(bmc(findings=[finding("bmc_memory", "x")]), machine(STALLED)), "hardware_fault"),
    "deployed and silent": (failed(bmc(), kind="no_ssh"), "no_ssh"),
    "silent with nothing to show": (failed(bmc(), machine(STALLED)), "unknown"),
    "up without a GPU": (Evidence(None, MAC, bmc(findings=[NO_GPU])), "missing_part"),
}


@pytest.mark.parametrize(("seen", "cause"), CASES.values(), ids=CASES)
def test_the_evidence_gives_one_cause(seen, cause):
    assert causes(seen) == [cause]


def test_every_cause_is_reached_and_documented():
    manual = (PROJECT / "docs" / "triage.md").read_text()

    assert {cause for _, cause in CASES.values()} == set(NEXT_STEPS)
    for cause in NEXT_STEPS:
        assert f"V({cause})" in RETURN
        assert f"`{cause}`" in manual


@pytest.mark.parametrize(
    "seen",
    [
        Evidence(None, MAC, bmc()),
        Evidence(None, MAC, bmc(findings=[finding("bmc_fans", "unread", "unknown", "none")])),
        failed(bmc(power_state="off")),
        failed(bmc(**IN_POST)),
        failed(bmc(), kind="unreachable"),
        failed(bmc(**IN_POST), machine(SILENT[:2], "commissioning"), "timeout"),
        failed(bmc(), machine(NEVER_CAME_BACK[0][:3], "deploying"), "timeout"),
    ],
    ids=[
        *("healthy", "unreadable sensors", "a bad setting", "a bad setting during a boot", "the BMC is back"),
        *("we gave up as an attempt began", "we gave up on a slow installation"),
    ],
)
def test_a_server_that_is_not_at_fault_is_not_accused(seen):
    assert causes(seen) == []


def test_a_defect_that_cannot_explain_the_failure_does_not_pass_for_its_cause():
    defects = bmc("down", findings=[NO_GPU], clock_offset_seconds=YEARS_BEHIND)

    assert causes(failed(defects, machine(SILENT))) == ["no_link", "missing_part", "wrong_clock"]
    assert causes(failed(bmc(findings=[NO_GPU]), machine(STALLED))) == ["unknown", "missing_part"]


def test_a_wrong_clock_is_not_the_cause_where_it_cannot_be_or_a_likelier_one_is_there():
    late = bmc(clock_offset_seconds=YEARS_BEHIND)
    broken = {**late, "findings": [finding("bmc_memory", "dimm failed")]}

    assert causes(failed(late, machine(*NEVER_CAME_BACK))) == ["unknown", "wrong_clock"]
    assert causes(failed(late, machine(STALLED)), peers=[late]) == ["unknown", "wrong_clock"]
    assert causes(failed(broken, machine(STALLED))) == ["hardware_fault", "wrong_clock"]


def test_nobody_is_sent_to_unplug_a_server_without_hearing_that_it_may_be_flashing():
    seen = Evidence(Failure("Gave up waiting for the firmware update.", "timeout"), MAC, bmc(**IN_POST))

    (diagnosis,) = diagnose(seen, [])

    assert "firmware update" in diagnosis.evidence
    assert "If it is updating firmware, leave it on." in diagnosis.next_step


def test_a_link_is_not_believed_down_where_servers_that_booted_say_the_same():
    assert causes(failed(bmc("down"), machine(SILENT)), peers=[bmc("down")]) == ["no_pxe_offer"]


def test_a_second_port_that_is_up_on_other_servers_too_is_no_wrong_cable():
    assert causes(failed(bmc("down", "up"), machine(SILENT)), peers=[bmc("up", "up")]) == ["no_link"]


def test_events_that_were_cut_off_do_not_prove_that_it_never_booted():
    assert causes(failed(bmc("down"), machine(["Installing OS", TIMED_OUT]))) == ["unknown"]
