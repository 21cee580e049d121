"""The action joins the run's results with the inventory, and keeps the list from run to run."""

import csv
from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._triage.floor_list import FloorList
from tests.support.access import Site

SILENT_BMC = {"failed_hosts": {"a": "No answer."}, "failure_kinds": {"a": "unreachable"}}
WHOLE = {"findings": [], "checks": {"could_not_run": {}}}
UNCOUNTED = {"findings": [], "checks": {"could_not_run": {"bmc_census": "The BMC answered 500."}}}
NO_GPU = {"check": "bmc_census", "code": "gpu missing", "verdict": "faulty", "action": "ticket"}
SHORT = {**WHOLE, "findings": [{**NO_GPU, "component": "GPUs", "message": "found 7 GPUs", "evidence": []}]}


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.hosts["a"] = {"node_rack": "r2", "node_unit": 9, "node_serial": "7XK2M93", "node_mac": "B0-7B-25-D4-9A-10"}
    site.hosts["a"]["bmc_address"] = "127.0.0.1:1"
    site.hosts["b"] = {"node_rack": "r1"}
    return site


def listed(site, bmcs=None, **options):
    result = site.run("boot_triage", bmcs={"hosts": bmcs or {}}, **options)
    with Path(result["path"]).open(encoding="utf-8-sig", newline="") as rows:
        return {row["host"]: row["cause"] for row in csv.DictReader(rows)}


def test_a_row_joins_the_inventory_with_the_first_failure_and_check_mode_writes_nothing(site):
    later = {"failed_hosts": {"a": "Refused.", "b": "No such setting."}, "failure_kinds": {"a": "password"}}

    result = site.run("boot_triage", check=True, results=[{"skipped": True}, SILENT_BMC, later])

    assert list(result["hosts"]) == ["a"]
    row = result["hosts"]["a"]
    assert (row["rack"], row["unit"], row["serial"], row["mac"]) == ("r2", 9, "7XK2M93", "b0:7b:25:d4:9a:10")
    assert (row["cause"], row["evidence"]) == ("bmc_unreachable", "No answer.")
    assert not site.state.exists()


def test_a_server_stays_listed_until_it_runs_and_its_bmc_answers(site):
    assert listed(site, results=[SILENT_BMC]) == {"a": "bmc_unreachable"}
    assert listed(site, hosts=["b"], running_hosts=["b"]) == {"a": "bmc_unreachable"}
    assert listed(site, {"a": WHOLE}) == {"a": "bmc_unreachable"}
    assert listed(site, running_hosts=["a"]) == {"a": "bmc_unreachable"}
    assert listed(site, {"a": UNCOUNTED}, running_hosts=["a"]) == {}


def test_a_missing_part_is_not_mended_by_a_census_that_could_not_run(site):
    assert listed(site, {"a": SHORT}, running_hosts=["a"]) == {"a": "missing_part"}
    assert listed(site, {"a": UNCOUNTED}, running_hosts=["a"]) == {"a": "missing_part"}
    assert listed(site, {"a": WHOLE}, running_hosts=["a"]) == {}


def test_a_server_that_has_left_the_inventory_leaves_the_list(site):
    listed(site, results=[SILENT_BMC])
    del site.hosts["a"]

    assert listed(site) == {}


@pytest.mark.parametrize("content", ["{", '{"version": 1, "hosts": {"a": {}}}', '{"version": 1, "hosts": []}'])
def test_a_damaged_list_is_reported_by_triage_and_does_not_stop_the_plan(site, content):
    path = FloorList(site.state).csv_path.with_suffix(".json")
    path.parent.mkdir(parents=True)
    path.write_text(content)

    assert f"{path} is damaged" in site.run("boot_triage")["msg"]
    assert FloorList(site.state).hosts() == []
