import json
import re
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.files import write_reports
from tests.support.playbooks import PROJECT
from tests.support.reports import NOW, fleet, report_of, xid_79


@pytest.fixture
def written(tmp_path):
    return write_reports(report_of(*fleet(6)), tmp_path / "reports")


def test_the_lists_hold_the_healthy_hosts_and_those_that_may_run_jobs(written):
    assert written["healthy"].read_text() == "gpu001\ngpu003\ngpu006\n"
    assert written["usable"].read_text() == "gpu001\ngpu003\ngpu005\ngpu006\n"


def test_a_host_under_an_acceptance_test_is_in_neither_list(tmp_path):
    tested, free = fleet(2, troubled=False)

    written = write_reports(report_of(replace(tested, is_under_test=True), free), tmp_path)

    assert written["usable"].read_text() == written["healthy"].read_text() == "gpu002\n"


def test_the_json_holds_every_host_the_problems_and_the_outliers(written):
    data = json.loads(written["json"].read_text())
    said, faulty = fleet(6)[1].document, data["hosts"]["gpu002"]

    assert (data["version"], data["time"]) == (1, NOW)
    assert data["counts"] == {"faulty": 1, "unknown": 1, "degraded": 1, "healthy": 3}
    assert list(data["hosts"]) == [f"gpu00{number}" for number in range(1, 7)]
    assert (faulty["rack"], faulty["unit"], faulty["source"], faulty["stale"]) == ("r01", 7, "published", None)
    for key in ("verdict", "action", "findings", "silenced", "checks", "facts", "checked_at"):
        assert faulty[key] == said[key]
    assert data["problems"][0] == {
        "verdict": "faulty",
        "action": "power_cycle",
        "checks": ["kernel_log"],
        "code": "Xid 79",
        "hosts": ["gpu002"],
        "messages": [{"message": xid_79("19").message, "hosts": ["gpu002"]}],
    }
    assert data["outliers"] == [
        {
            "fact": "driver",
            "among": {"profile": "dell_xe9680", "model": "PowerEdge XE9680", "gpu_model": "NVIDIA H100 80GB HBM3"},
            "compared": 5,
            "majority": "570.158.01",
            "values": [{"value": "565.57.01", "hosts": ["gpu005"]}],
        }
    ]


def test_the_manual_names_every_key_of_the_json(written):
    data = json.loads(written["json"].read_text())
    documented = set(re.findall(r"`(\w+)`", (PROJECT / "docs/reports.md").read_text()))

    assert {*data, *data["hosts"]["gpu001"], *data["problems"][0], *data["outliers"][0]} - documented == set()


def test_a_reader_of_the_last_report_keeps_it_whole_while_the_next_is_written(written):
    directory = written["healthy"].parent
    with written["healthy"].open() as reader:
        write_reports(report_of(), directory)

        assert reader.read() == "gpu001\ngpu003\ngpu006\n"
    assert written["healthy"].read_text() == ""
    assert {path.name for path in directory.iterdir()} == {
        *("health.json", "health.prom", "healthy.txt", "usable.txt"),
        *("health.html", "fabric.html", "acceptance.html", "repair.html"),
    }


def test_a_part_of_the_fleet_links_to_the_fleets_pages_and_replaces_none(tmp_path):
    (tmp_path / "repair.html").write_text("the real one")

    page = write_reports(report_of(), tmp_path, is_partial=True)["html"]

    assert (page.parent.name, 'href="../repair.html"' in page.read_text()) == ("partial", True)
    assert (tmp_path / "repair.html").read_text() == "the real one"
    assert "<code>health.yml</code> writes this page" in (tmp_path / "health.html").read_text()


def test_a_directory_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(FleetError, match=r"file/reports/usable\.txt cannot be written: Not a directory"):
        write_reports(report_of(), tmp_path / "file" / "reports")
