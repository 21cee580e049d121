"""Which hosts reimage.yml wipes, refuses or only finishes."""

import socket
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.variables import HostVariables
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._reimage.plan import Need, Observation, decide
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._reimage.progress import Progress
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._reimage.selection import check_limit, why_not_eligible
from tests.support.hostvars import Hostvars

GROUPS = {"all": ["gpu1", "gpu2", "gpu3", "maas1"], "gpu_nodes": ["gpu1", "gpu2", "gpu3"], "rack1": ["gpu1"]}
NOW, DAY = 10**9, 24 * 3600
IDLE = {"login": "ok", "busy": False}
BUSY = {"login": "ok", "busy": True, "hold_reason": "busy: 8 GPU processes"}
SILENT = {"login": "silent", "reason": "It does not answer SSH."}


@pytest.mark.parametrize("limit", ["gpu1,gpu2", " gpu1, gpu2,", "gpu1:gpu2", "gpu1 gpu2"])
def test_a_list_of_names_is_accepted(limit):
    check_limit(limit, ["gpu1", "gpu2"], GROUPS)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        *[(limit, "there is no limit") for limit in (None, "", " , ")],
        *[(limit, "the group") for limit in ("all", "rack1", "gpu1,rack1", "gpu1:gpu_nodes")],
        *[(limit, "the pattern") for limit in ("*", "gpu?", "gpu[1:2]", "~gpu1", "!gpu2", "gpu1:&rack1", "@hosts")],
        ("gpu1,gpu22", "Did you mean"),
        ("gpu2", "gpu1, which --limit does not name"),
        ("gpu1,gpu2,gpu3", "every host"),
    ],
)
def test_any_other_limit_is_refused(limit, words):
    with pytest.raises(FleetError, match=words):
        check_limit(limit, ["gpu1"], GROUPS)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, None),
        ({"group_names": ["maas"]}, "the MAAS server"),
        ({"maas_url": "http://10.0.0.7:5240/MAAS"}, "the MAAS server"),
        ({"maas_url": "https://GPU1.example.com/MAAS"}, "the MAAS server"),
        ({"bmc_delegate_to": "gpu1"}, "from this very host"),
        ({"maas_delegate_to": "10.0.0.7"}, "from this very host"),
        ({"ansible_connection": "local"}, "that Ansible runs on"),
        ({"ansible_host": f"{socket.gethostname()}.example.com"}, "that Ansible runs on"),
        ({"node_mac": ""}, "MAAS does not install it"),
        ({"node_serial": ""}, "Set node_serial"),
    ],
)
def test_a_host_that_cannot_be_reinstalled_safely_is_not_eligible(variables, words):
    usual = {"ansible_host": "10.0.0.7", "maas_url": "http://maas1/MAAS", "node_mac": "m", "node_serial": "s"}
    inventory = Hostvars(gpu1={**usual, "bmc_address": "10.1.0.7", **variables})
    templar = SimpleNamespace(copy_with_new_env=lambda **_: SimpleNamespace(template=lambda value: value))

    reason = why_not_eligible(HostVariables("gpu1", {"hostvars": inventory}, templar))

    assert words in reason if words else reason is None


def seen(node=IDLE, earlier=None, others=None, machine=None, **facts):
    disks = [{"serial": "BOOT0", "in_layout": True}, {"serial": "DATA0", "in_layout": False}]
    record = {"status": "deployed", "installation_id": 7, "serial": "ABC1234", "disks": disks, **(machine or {})}
    bmc = {"serial": "ABC1234", "serial_number": "CN99"}
    return Observation("gpu1", node, bmc, record, NOW, progress={"gpu1": earlier, **(others or {})}, **facts)


def earlier(stage, replaces=6, age=60):
    return Progress(stage, replaces, ["BOOT0"], ["gpu1", "gpu2"], NOW - age, NOW - age)


@pytest.mark.parametrize(
    ("observation", "words"),
    [
        (seen(BUSY), "8 GPU processes"),
        (seen(BUSY, may_be_unreachable=True, again=True), "running a job"),
        (seen({"login": "ok"}), "running a job"),
        (seen(SILENT), "-e reimage_unreachable=gpu1"),
        (seen({"login": "installer", "busy": False}), "cannot be told"),
        (seen(os_serial="XYZ9876\n"), "The OS that answers at its address has the serial XYZ9876, but"),
        (seen(machine={"serial": "XYZ9876"}), "Correct node_mac"),
        (seen(machine={"status": "absent"}), "site.yml installs it"),
        (seen(machine={"status": "deploying"}), "Let that finish"),
        (seen(machine={"installation_id": None}), "did not install its OS"),
        (seen(SILENT, machine={"status": "ready"}, may_be_unreachable=True), "os_root_disk"),
        # A run that was killed before the release gives the next one no licence.
        (seen(BUSY, earlier("installing", replaces=7)), "running a job"),
        (seen(SILENT, earlier("installing", replaces=7)), "cannot be told"),
        (seen(BUSY, earlier("installing"), machine={"status": "ready"}), "running a job"),
        (seen(SILENT, earlier("installing"), machine={"status": "failed_releasing"}), "cannot be told"),
        (seen(SILENT, earlier("installing", age=DAY), machine={"status": "ready"}, has_root_disk_choice=True), "told"),
    ],
)
def test_a_host_in_doubt_is_not_wiped(observation, words):
    with pytest.raises(FleetError, match=words):
        decide(observation)


@pytest.mark.parametrize(
    ("observation", "need"),
    [
        (seen(os_serial="abc1234\n"), Need.WIPE),
        (seen(os_serial="CN99", machine={"serial": None}), Need.WIPE),
        (seen(os_serial="To Be Filled By O.E.M."), Need.WIPE),
        (seen(SILENT, may_be_unreachable=True), Need.WIPE),
        (seen(SILENT, earlier("installing"), machine={"status": "ready"}), Need.FINISH_INSTALLING),
        (seen(SILENT, earlier("installing"), machine={"status": "deploying"}), Need.FINISH_INSTALLING),
        (seen(SILENT, earlier("installing", age=9 * DAY)), Need.FINISH_INSTALLING),
        (seen(IDLE, earlier("installed")), Need.CONFIGURE),
        (seen(IDLE, earlier("installed"), again=True), Need.WIPE),
        (seen(IDLE, earlier("installed", age=DAY)), Need.WIPE),
        (seen(IDLE, earlier("done")), Need.WIPE),
    ],
)
def test_a_reimage_starts_or_goes_on(observation, need):
    assert decide(observation) is need


@pytest.mark.parametrize(("status", "serials"), [("deployed", ["BOOT0"]), ("ready", [])])
def test_only_the_layout_of_a_deployed_machine_tells_which_disk_is_the_os(status, serials):
    assert seen(machine={"status": status}).os_disks == serials


@pytest.mark.parametrize(
    ("other", "need"),
    [
        (None, Need.CONFIGURE),
        (earlier("installing"), Need.CONFIGURE),
        (earlier("done", age=600), Need.CONFIGURE),
        (replace(earlier("done"), updated=NOW), Need.WIPE),
    ],
)
def test_a_host_that_is_done_is_spared_until_those_named_with_it_are(other, need):
    assert decide(seen(IDLE, earlier("done"), {"gpu2": other})) is need
