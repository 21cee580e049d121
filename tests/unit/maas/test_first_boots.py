"""What MAAS has on record after each way in which a first boot fails."""

import re

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Target
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.api import MaasApi
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.fleet import describe_machines
from tests.support.waiting import wait_until

TIMED_OUT = ["Marking node failed", "Failed commissioning"]


def history(site):
    targets = {"gpu001": Target("gpu001", {"mac": site.server.mac, "serial": "abc1234"})}
    found = describe_machines(lambda: MaasApi(site.client()), targets, ["hardware", "history"])
    return found.results["gpu001"].result


@pytest.fixture
def site(make_site):
    site = make_site(node_timeout_seconds=0.05)
    site.maas.hardware(site.server.mac).serial = "ABC1234"
    return site


@pytest.mark.parametrize(
    ("fault", "events", "words"),
    [
        ("no_power", ["Marking node failed", "Failed commissioning", "Failed to power on node"], "never transitioned"),
        ("no_pxe", TIMED_OUT, "timed out"),
        ("wrong_cable", TIMED_OUT, "timed out"),
        ("wrong_clock", ["Performing PXE boot", "Loading ephemeral", *TIMED_OUT], "timed out"),
    ],
)
def test_a_boot_that_stalls_leaves_events_and_no_failed_script(site, fault, events, words):
    site.maas.plant(fault, site.server.mac)

    assert words in site.run().failed["gpu001"]

    seen = history(site)
    assert [event["type"] for event in reversed(seen["events"])] == ["Commissioning", "Powering on", *events]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", seen["events"][0]["created"])
    assert (seen["failed_scripts"], seen["disks"], seen["serial"]) == ([], [], None)


def test_a_server_on_the_wrong_port_is_found_by_its_serial(site):
    site.maas.plant("wrong_cable", site.server.mac)
    site.run()

    (stranger,) = wait_until(lambda: history(site)["enlisted_as"], "enlistment")

    assert stranger["mac"] == "02:aa:00:80:00:01"


@pytest.mark.parametrize(
    ("fault", "script", "ending"),
    [
        ("commissioning_fails", "20-maas-01-install-lldpd", "Unable to locate package lldpd"),
        ("testing_fails", "smartctl-validate", "FAILED!"),
        ("deployment_fails", "/tmp/install.log", "while running command."),
    ],
)
def test_a_failed_script_comes_with_the_end_of_its_output(site, fault, script, ending):
    site.maas.plant(fault, site.server.mac)
    site.run()

    (failed,) = history(site)["failed_scripts"]

    assert (failed["name"], failed["status"]) == (script, "failed")
    assert failed["output"].endswith(ending)


@pytest.mark.parametrize(("fault", "serials"), [("no_boot_drive", ["DATA0", "DATA1"]), ("no_storage", [])])
def test_a_server_that_lacks_drives_commissions_all_the_same(site, fault, serials):
    site.maas.plant(fault, site.server.mac)
    site.run("commissioned")

    seen = history(site)

    assert (seen["status"], seen["serial"], seen["enlisted_as"]) == ("ready", "ABC1234", [])
    assert [disk["serial"] for disk in seen["disks"]] == serials
    assert seen["interfaces"] == [{"name": "eth0", "mac": site.server.mac, "link": True}]


def test_a_machine_that_maas_does_not_know_has_an_empty_history(site):
    assert (history(site)["exists"], history(site)["events"]) == (False, [])
