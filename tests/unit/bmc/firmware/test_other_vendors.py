"""Recorded inventories, and a BMC that has tasks in place of Dell's jobs."""

import json
import tracemalloc

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.firmware.images import parse_images
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.firmware.tasks import State, read_tasks
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.power import Shutdown
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.transport import Transport
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Step
from lab.bmc.https import Reply
from tests.support.bmc import bios, power, run
from tests.support.recorded_trees import DELL, DGX, LENOVO, SUPERMICRO

RECORDED = {
    DELL: {
        "bmc": "7.10.30.00",
        "bios": "1.13.2",
        "BIOS.Setup.1-1": "1.13.2",
        "iDRAC.*": "7.10.30.00",
        "Disk.*": "2.3.0",
    },
    SUPERMICRO: {"bmc": "11.01.01", "bios": "1.4", "*CPLD_Motherboard": "F5.11.CB", "HGX_FW_GPU_*": "96.00.61.00.01"},
    DGX: {"bmc": "23.11.20", "bios": "1.1.3", "HGX_FW_NVSwitch_?": "96.10.4A.00.01", "PCIeSwitch_1": "1.0.7"},
    LENOVO: {"bmc": "TGBT42S 2.83 2023-07-05", "bios": "U8E122J", "BMC-*": "42S-2.83", "UEFI*": "22J-1.51"},
}
ROOT = "/redfish/v1"
SYSTEM, MANAGER, TASKS = f"{ROOT}/Systems/1", f"{ROOT}/Managers/1", f"{ROOT}/TaskService/Tasks"


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_versions_are_read_without_rollback_and_staging_images(site, recorded, name):
    result = site.update(recorded(name), versions={key: [value] for key, value in RECORDED[name].items()})
    assert (result["hosts"]["gpu1"]["versions"], result["pending_hosts"]) == (RECORDED[name], {})


@pytest.mark.parametrize("name", RECORDED)
def test_each_recorded_bmc_would_take_a_push_but_only_dell_can_keep_a_url_for_later(site, recorded, name):
    bmc, image = recorded(name), site.offer("bios", "99")
    assert site.update(bmc, check=True, reboot=False)["diff"][0]["before"] == {"bios": RECORDED[name]["bios"]}

    image.update(src=None, url="http://127.0.0.1/bios.bin", verify=False)
    refusal = site.update(bmc, check=True, reboot=False)["failed_hosts"].get("gpu1", "")
    assert ("might restart the running server" in refusal) == (name != DELL)
    assert bmc.writes == []


SUPERMICRO_BMC = {"BMC": {"PreserveCfg": True, "PreserveSdr": True, "PreserveSsl": True}}
SUPERMICRO_BIOS = {"BIOS": {"PreserveME": True, "PreserveNVRAM": True, "PreserveSMBIOS": True}}
APPLY_TIME = "@Redfish.OperationApplyTime"


@pytest.mark.parametrize(
    ("name", "component", "parameters"),
    [
        (SUPERMICRO, "bmc", {"Targets": [MANAGER], APPLY_TIME: "Immediate", "Oem": {"Supermicro": SUPERMICRO_BMC}}),
        (
            SUPERMICRO,
            "bios",
            {"Targets": [f"{SYSTEM}/Bios"], APPLY_TIME: "OnReset", "Oem": {"Supermicro": SUPERMICRO_BIOS}},
        ),
        (DGX, "bios", {}),
        (LENOVO, "bios", {"Targets": [], APPLY_TIME: "OnReset"}),
    ],
)
def test_an_upload_has_the_parameters_that_its_vendor_wants(site, recorded, name, component, parameters):
    bmc = recorded(name)
    site.offer(component, "99")
    site.update(bmc)
    assert f"\r\n\r\n{json.dumps(parameters)}\r\n".encode() in bmc.writes[0].content


@pytest.mark.parametrize("name", [SUPERMICRO, DGX])
def test_a_protocol_that_the_action_info_lacks_is_refused_before_any_write(site, recorded, name):
    bmc = recorded(name)
    site.offer("bmc", "99", src=None, url="nfs://127.0.0.1/bmc.bin", verify=False)
    assert "not NFS" in site.update(bmc)["failed_hosts"]["gpu1"]
    assert bmc.writes == []


def test_no_server_is_stopped_while_an_idrac_rolls_firmware_back(recorded):
    bmc = recorded(DELL)
    for uri in [uri for uri in bmc.documents if "/Oem/Dell/Jobs/JID_" in uri]:
        bmc.documents[uri] = {**json.loads(bmc.documents[uri]), "JobType": "FirmwareRollback", "JobState": "Running"}
    assert "firmware update to end" in run(bmc, power("off"), wait=0)["msg"]
    assert bmc.writes == []


@pytest.mark.parametrize(("name", "count"), [(DELL, 1), (DGX, 9)])
def test_old_recorded_tasks_are_neither_updates_nor_in_the_way(recorded, name, count):
    tasks = []
    run(recorded(name), lambda visit: tasks.extend(read_tasks(visit.server)) or Step())
    assert len(tasks) == count
    assert not any(task.is_update or task.state is State.WORKING for task in tasks)


@pytest.fixture
def plain_bmc(serve_tree):
    """Its task ends at once. The version changes only when the BMC or the server is restarted."""

    def link(uri):
        return {"@odata.id": uri}

    bmc = serve_tree(
        {
            ROOT: {"Systems": link(f"{ROOT}/Systems"), "UpdateService": link("/update"), "Tasks": link("/tasks")},
            f"{ROOT}/Systems": {"Members": [link(SYSTEM)]},
            SYSTEM: {
                "PowerState": "On",
                "BiosVersion": "1",
                "Links": {"ManagedBy": [link(MANAGER)]},
                "Actions": {"#ComputerSystem.Reset": {"target": "/power"}},
            },
            MANAGER: {"FirmwareVersion": "1", "Actions": {"#Manager.Reset": {"target": "/restart"}}},
            "/update": {"MultipartHttpPushUri": "/upload", "MaxImageSizeBytes": 50_000_000},
            "/tasks": {"Tasks": link(TASKS)},
            TASKS: {"Members": []},
        }
    )

    def upload(request):
        bmc.documents[f"{TASKS}/7"] = {"Id": "7", "Name": "Task 7", "TaskState": "Completed", "TaskStatus": "OK"}
        bmc.documents[TASKS]["Members"] = [link(f"{TASKS}/7")]
        return Reply(202, bmc.documents[f"{TASKS}/7"], {"Location": f"{ROOT}/TaskMonitor/a1b2"})

    def restart(request):
        bmc.documents[MANAGER]["FirmwareVersion"], bmc.documents[TASKS]["Members"] = "2", []

    def power(request):
        is_on = request.body["ResetType"] == "On"
        bmc.documents[SYSTEM].update(PowerState="On" if is_on else "Off", BiosVersion="2" if is_on else "1")
        return Reply(204)

    bmc.hooks = {("POST", "/upload"): upload, ("POST", "/restart"): restart, ("POST", "/power"): power}
    return bmc


def test_a_bmc_that_does_not_restart_by_itself_is_restarted_once(site, plain_bmc):
    site.offer("bmc", "2", targets=[MANAGER])
    assert site.update(plain_bmc, settle=0.05)["hosts"]["gpu1"]["versions"] == {"bmc": "2"}
    assert [request.path for request in plain_bmc.writes] == ["/upload", "/restart"]
    parameters = {"Targets": [MANAGER], "@Redfish.OperationApplyTime": "Immediate"}
    assert json.dumps(parameters).encode() in plain_bmc.writes[0].content


def test_a_bmc_that_wants_if_match_for_its_restart_gets_it(site, plain_bmc):
    site.offer("bmc", "2")
    restart = plain_bmc.hooks["POST", "/restart"]
    plain_bmc.hooks["POST", "/restart"] = lambda sent: restart(sent) if "If-Match" in sent.headers else Reply(428)
    assert site.update(plain_bmc, settle=0.05)["hosts"]["gpu1"]["versions"] == {"bmc": "2"}


def test_a_written_image_is_not_sent_again_when_its_task_is_gone(site, plain_bmc):
    site.offer("bios", "2")
    assert site.update(plain_bmc, reboot=False)["hosts"]["gpu1"]["reboot_required"]
    plain_bmc.documents[TASKS]["Members"] = []
    assert site.update(plain_bmc)["hosts"]["gpu1"]["versions"] == {"bios": "2"}
    assert [request.path for request in plain_bmc.writes] == ["/upload", "/power", "/power"]


@pytest.mark.parametrize("power_state", ["On", "Off"])
def test_a_version_that_shows_before_any_boot_proves_nothing(site, plain_bmc, power_state):
    site.offer("bios", "2")
    system, upload = plain_bmc.documents[SYSTEM], plain_bmc.hooks["POST", "/upload"]
    system["PowerState"] = power_state
    plain_bmc.hooks["POST", "/upload"] = lambda request: system.update(BiosVersion="2") or upload(request)

    def is_proved():
        images = json.loads((site.directory / "state" / "firmware.json").read_text())["images"]
        return any(image["proved"] for image in images.values())

    assert site.update(plain_bmc, reboot=False)["hosts"]["gpu1"]["reboot_required"]
    assert not is_proved()
    assert site.update(plain_bmc)["powered_on_hosts"] == ["gpu1"]
    assert is_proved()


@pytest.mark.parametrize(
    "step",
    [
        power("off"),
        power("cycled"),
        bios({"Turbo": "Enabled"}, Shutdown(0, force=True), reboot=True),
        bios({"Turbo": "Enabled"}),
    ],
    ids=["off", "cycled", "BIOS with a restart", "BIOS for a reboot from the OS"],
)
def test_no_other_task_stops_a_server_during_a_flash(plain_bmc, step):
    staged = {"SettingsObject": {"@odata.id": "/staged"}}
    plain_bmc.documents[SYSTEM]["Bios"] = {"@odata.id": "/bios"}
    plain_bmc.documents["/bios"] = {"Attributes": {"Turbo": "Disabled"}, "@Redfish.Settings": staged}
    plain_bmc.documents["/staged"] = {"Attributes": {"Turbo": "Enabled"}}
    plain_bmc.documents[TASKS]["Members"] = [{"@odata.id": f"{TASKS}/7"}]
    plain_bmc.documents[f"{TASKS}/7"] = {"Id": "7", "Name": "BIOS Update", "TaskState": "Running"}

    assert "the BMC's firmware update to end" in run(plain_bmc, step, wait=0).get("msg", "")
    assert plain_bmc.writes == []


@pytest.mark.parametrize(("statuses", "survives"), [([404, 401, 503], True), ([401, 401, 401], False)])
def test_a_starting_bmc_may_misbehave_but_gets_no_third_login(site, plain_bmc, statuses, survives):
    site.offer("bmc", "2")
    answers, restart = list(statuses), plain_bmc.hooks["POST", "/restart"]

    def starting(request):
        if len(answers) == 1:
            del plain_bmc.hooks["GET", f"{ROOT}/Systems"]
        return Reply(answers.pop(0))

    def restart_slowly(request):
        plain_bmc.hooks["GET", f"{ROOT}/Systems"] = starting
        restart(request)

    plain_bmc.hooks["POST", "/restart"] = restart_slowly
    assert (site.update(plain_bmc, settle=0.05)["failed_hosts"] == {}) == survives
    assert answers == ([] if survives else [401])


def test_an_upload_holds_only_a_small_part_of_the_image_in_memory(site, plain_bmc, monkeypatch):
    site.offer("bios", "2", content=bytes(20_000_000))
    send, sent = Transport.send, []

    def count_in_place_of_sending(self, request, *args, **kwargs):
        if request.url.endswith("/upload"):
            sent.append(sum(map(len, request.body)) == int(request.headers["Content-Length"]) > 20_000_000)
            request.body, request.headers["Content-Length"] = b"", "0"
        return send(self, request, *args, **kwargs)

    monkeypatch.setattr(Transport, "send", count_in_place_of_sending)
    tracemalloc.start()
    try:
        site.update(plain_bmc, reboot=False)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert sent == [True]


GOOD = {"component": "bios", "version": "2", "src": "/srv/b.EXE", "checksum": "AB" * 32}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"version": 2.10}, r"\[1\].version must be text in quotes"),
        ({"checksum": None}, "checksum is missing"),
        ({"checksum": "md5:" + "a" * 32}, "must be sha256:"),
        ({"checksum": "c" * 64}, "two images for bios 2"),
        ({"chksum": "x"}, "Did you mean checksum"),
        ({"src": "b.EXE"}, "absolute path"),
        ({"url": "http://files/b.EXE"}, "either src or url"),
        ({"verify": False}, "always checked"),
        ({"src": None, "url": "nfs://files/b.EXE"}, "verify: false"),
        ({"src": None, "url": "http://me:s3cret@files/b.EXE"}, "user name or password.$"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place(change, complaint):
    with pytest.raises(FleetError, match=complaint):
        parse_images([GOOD, {**GOOD, **change}], "firmware_images")
