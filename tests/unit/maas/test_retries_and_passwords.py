"""Failures that get another attempt, and a BMC password that has changed."""

from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.diagnosis import passing_failure
from lab.maas import Status


@pytest.mark.parametrize(
    ("fault", "write", "reason"),
    [
        ("no_pxe_once", "commission", "Failed commissioning: Node operation 'Commissioning' timed out"),
        ("deployment_fails_once", "deploy", "Failed deployment: Installation failed"),
    ],
)
def test_a_failure_that_passes_is_retried_and_reported(make_site, fault, write, reason):
    site = make_site(node_timeout_seconds=0.05)
    site.maas.plant(fault, site.server.mac)

    result = site.run(retries=1).finished["gpu001"].result

    assert [line[: len(reason)] for line in result["retried"]] == [reason]
    assert site.writes().count(write) == 2
    assert (result["newly_deployed"], result["ip_address"]) == (True, site.server.address)


@pytest.mark.parametrize(("fault", "write"), [("commissioning_fails", "commission"), ("deployment_fails", "deploy")])
def test_a_failure_that_stays_is_given_up_on(site, fault, write):
    site.maas.plant(fault, site.server.mac)

    assert "That was attempt 3 of this run" in site.run(retries=2).failed["gpu001"]
    assert site.writes().count(write) == 3


@pytest.mark.parametrize(("fault", "fields"), [("no_power", {}), ("testing_fails", {}), (None, {"bmc_password": "x9"})])
def test_a_failure_that_cannot_pass_is_not_retried(site, fault, fields):
    if fault:
        site.maas.plant(fault, site.server.mac)

    assert site.run(retries=5, **fields).failed
    assert site.writes() == ["POST", "commission"]


def test_a_power_failure_of_an_earlier_attempt_does_not_rule_out_a_retry(site):
    site.run(bmc_password="mistyped")
    site.maas.plant("deployment_fails_once", site.server.mac)

    assert site.run(retries=1).failed == {}


@pytest.mark.parametrize("status", [Status.NEW, Status.DEPLOYING, Status.DEPLOYED, Status.BROKEN, Status.RESCUE_MODE])
def test_a_new_password_reaches_a_machine_of_any_status_and_nothing_else_does(site, status):
    site.run("enlisted")
    site.maas.set_status(site.server.mac, status, "alice")
    site.maas.requests.clear()
    before = dict(site.machine.power_parameters)
    fields = {"bmc_password": "rotated", "bmc_system_id": "DGX", "hostname": "renamed"}

    preview = site.run("password_synced", check_mode=True, **fields)
    run = site.run("password_synced", **fields)

    assert preview.changed == run.changed == {"gpu001"}
    assert site.run("password_synced", **fields).changed == set()
    assert site.machine.power_parameters == {**before, "power_pass": "rotated"}
    assert (site.machine.hostname, site.machine.status, site.writes()) == ("gpu001", status, ["PUT"])
    assert "rotated" not in repr(run)


@pytest.mark.parametrize(
    ("fields", "locked", "pending"),
    [
        ({"mac": "02:00:00:00:00:99"}, False, ""),
        ({"bmc_username": "operator"}, False, ""),
        ({"hostname": "gpu002", "bmc_address": "bmc2.invalid"}, False, "with another BMC"),
        ({}, True, "is locked"),
    ],
)
def test_a_password_is_not_given_to_a_machine_that_it_may_not_belong_to(site, fields, locked, pending):
    site.run("enlisted")
    site.machine.locked = locked

    step = site.run("password_synced", bmc_password="rotated", **fields).finished["gpu001"]

    assert site.writes() == ["POST"]
    assert [pending in line for line in step.pending] == [True] * bool(pending)


@pytest.mark.parametrize("operation", ["on", "off", "cycle"])
def test_no_kind_of_power_failure_is_taken_for_one_that_passes(operation):
    event = {"type": "Marking node failed", "description": f"Power {operation} for the node failed: refused"}
    api = SimpleNamespace(events=lambda machine, count: [event])

    assert passing_failure(api, SimpleNamespace(status=Status.FAILED_DEPLOYMENT)) is None
