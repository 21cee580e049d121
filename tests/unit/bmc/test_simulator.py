"""The simulated iDRAC refuses what a real one refuses. These tests talk to it without the product."""

import pytest
import requests

from lab.bmc import BmcSpec, SimulatedBmc
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")

SYSTEM = "/Systems/System.Embedded.1"
PENDING = f"{SYSTEM}/Bios/Settings"
WITH_JOB = {"@Redfish.SettingsApplyTime": {"ApplyTime": "OnReset"}}


@pytest.fixture
def bmc():
    bmc = SimulatedBmc(BmcSpec(post_seconds=0, scheduling_seconds=0, job_seconds=0))
    bmc.start()
    yield bmc
    bmc.stop()


def call(bmc, method, path, body=None, password=BmcSpec.password, headers=None):
    with requests.Session() as session:
        session.trust_env = False
        url = f"https://127.0.0.1:{bmc.port}/redfish/v1{path}"
        return session.request(method, url, json=body, auth=("root", password), headers=headers, verify=False)


def reset(bmc, reset_type):
    return call(bmc, "POST", f"{SYSTEM}/Actions/ComputerSystem.Reset", {"ResetType": reset_type})


def refusal(response):
    return response.status_code, response.json()["error"]["@Message.ExtendedInfo"][0]["MessageId"].split(".")[-1]


def test_a_one_time_override_lasts_one_boot(bmc):
    assert refusal(reset(bmc, "ForceOff")) == (409, "PSU502")
    call(bmc, "PATCH", SYSTEM, {"Boot": {"BootSourceOverrideEnabled": "Once", "BootSourceOverrideTarget": "Pxe"}})
    reset(bmc, "On")
    wait_until(lambda: bmc.boots, "POST")
    assert refusal(reset(bmc, "On")) == (409, "PSU501")
    bmc.os_rebooted()
    wait_until(lambda: bmc.boots == ["Pxe", "Hdd"], "the second POST")


def test_no_reboot_applies_values_that_have_no_job(bmc):
    assert call(bmc, "PATCH", PENDING, {"Attributes": {"LogicalProc": "Disabled"}}).status_code == 200
    reset(bmc, "On")
    wait_until(lambda: bmc.boots, "POST")
    assert bmc.bios.settings["LogicalProc"] == "Enabled"


def test_values_show_while_the_job_runs_and_no_more_are_taken(bmc):
    bmc.plant("stuck_job")
    change = {"Attributes": {"LogicalProc": "Disabled"}, **WITH_JOB}
    assert "JID_" in call(bmc, "PATCH", PENDING, change).headers["Location"]
    assert refusal(call(bmc, "PATCH", PENDING, change)) == (400, "SYS011")
    reset(bmc, "On")
    wait_until(lambda: bmc.bios.settings["LogicalProc"] == "Disabled", "the value")
    assert bmc.bios.open_job.state == "Running"


def test_bad_values_dependent_attributes_and_stale_etags_are_refused(bmc):
    assert refusal(call(bmc, "PATCH", PENDING, {"Attributes": {"LogicalProc": "No"}})) == (400, "SYS426")
    assert refusal(call(bmc, "PATCH", PENDING, {"Attributes": {"ProcC1E": "Disabled"}})) == (400, "SYS410")
    assert call(bmc, "PATCH", PENDING, {}, headers={"If-Match": '"old"'}).status_code == 412


def test_three_wrong_passwords_lock_out_the_right_one(bmc):
    statuses = [call(bmc, "GET", SYSTEM, password=word).status_code for word in ["a", "b", BmcSpec.password, "c"]]
    assert statuses == [401, 401, 200, 401]
    assert call(bmc, "GET", SYSTEM).status_code == 401


def test_the_ninth_session_is_refused(bmc):
    login = {"UserName": "root", "Password": BmcSpec.password}
    responses = [call(bmc, "POST", "/SessionService/Sessions", login) for _ in range(9)]
    assert [response.status_code for response in responses[:8]] == [201] * 8
    assert refusal(responses[8]) == (503, "RAC0218")


def test_a_dead_bmc_answers_again_once_the_fault_is_cleared(bmc):
    bmc.plant("dead")
    with pytest.raises(requests.ConnectionError):
        call(bmc, "GET", SYSTEM)
    bmc.clear("dead")
    assert call(bmc, "GET", SYSTEM).json()["SKU"] == bmc.spec.service_tag
