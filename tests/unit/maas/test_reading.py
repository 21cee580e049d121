"""Reading MAAS's replies and the operator's options."""

import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.machine import (
    Status,
    describe,
    failed_scripts,
    read_machine,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.wanted import read_wanted
from tests.support.maas import Server


@pytest.fixture
def recorded(captures):
    return lambda name: json.loads((captures / "metal/maas" / f"{name}.json").read_text())


def test_the_recorded_deployment_is_read(recorded):
    (body,) = (exchange["body"] for exchange in recorded("exchanges-3.4.10") if exchange["note"] == "deploy")

    assert describe(read_machine(body), "unused") == {
        "exists": True,
        "system_id": "etybsy",
        "hostname": "gpu002",
        "status": "deploying",
        "distro_series": "jammy",
        "mac": "02:00:00:00:00:02",
        "ip_address": "192.0.2.12",
        "installation_id": 33,
        "power_state": "unknown",
        "owner": "admin",
        "locked": False,
    }


def test_the_recorded_virtual_machine_and_controller_are_read(recorded):
    machine = read_machine(recorded("gomaasclient-machine"))
    controller = read_machine(recorded("gomaasclient-machines")[0])

    assert (machine.system_id, machine.hostname, machine.power_state) == ("g8xyqs", "causal-quagga", "error")
    assert machine.status is Status.FAILED_EXITING_RESCUE_MODE
    assert (controller.system_id, controller.hostname, controller.status) == ("6gsym8", "mymaas", Status.UNKNOWN)
    assert set(controller.addresses) == {"10.55.32.135", "192.168.122.1"}


def test_recorded_scripts_that_passed_or_were_aborted_have_not_failed(recorded):
    assert [failed_scripts(script_set) for script_set in recorded("gomaasclient-node_results")] == [[], []]


def test_scripts_that_failed_or_timed_out_are_named():
    results = [{"name": f"script{status}", "status": status} for status in range(12)]

    assert [script["status"] for script in failed_scripts({"results": results})] == [3, 4, 8, 11]


def test_a_bonded_machine_with_a_status_from_the_future_is_read():
    boot = {"id": 1, "mac_address": "02:00:00:00:00:0A", "links": []}
    bond = {"id": 2, "mac_address": "02:00:00:00:00:0b", "links": [{"mode": "static", "ip_address": "10.0.0.5"}]}

    machine = read_machine(
        {"system_id": "x", "hostname": "h", "status": 99, "boot_interface": boot, "interface_set": [boot, bond]}
    )

    assert (machine.status, machine.static_addresses) == (Status.UNKNOWN, ("10.0.0.5",))
    assert set(machine.macs) == {"02:00:00:00:00:0a", "02:00:00:00:00:0b"}
    assert describe(machine, "mac").keys() == describe(None, "mac").keys()


@pytest.mark.parametrize(
    ("given", "bare"),
    [
        ("10.0.0.1", "10.0.0.1"),
        ("bmc1:8443", "bmc1:8443"),
        ("https://10.0.0.1/redfish/v1", "10.0.0.1"),
        ("fd00::1", "[fd00::1]"),
        ("https://[fd00::1]:8443", "[fd00::1]:8443"),
    ],
)
def test_maas_gets_a_bare_bmc_address(given, bare):
    options = {"state": "deployed", "architecture": "amd64/generic", "distro_series": "jammy"}

    assert read_wanted({**options, **Server(1).fields(bmc_address=given)}).power["power_address"] == bare
