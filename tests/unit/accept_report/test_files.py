"""What the vendor gets, and what the terminal shows."""

import csv
import json
import math
import re
from dataclasses import replace
from html import unescape

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.results import Status
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.levels import TESTS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.records import Reading
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report.distributions import distributions_of
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report.methods import METHODS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report.serials import parts_at
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report.sharing import shareable
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report.table import MOST_ROWS, lines_for
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report.writing import write_reports
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.accept_page.plots import WIDTH, plot_of
from tests.support.accept_runs import BEGAN, delivery, failing, good_server, run_of, slowed, untested, with_outcome


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    run = replace(delivery(11, "standard"), skipped_tests=("burn_in",), options={"gpu_diag": {"level": 2}})
    return write_reports(run, tmp_path_factory.mktemp("reports"))


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def words_of(path):
    body = path.read_text().partition("<body>")[2].partition("<script")[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_each_server_has_one_row_with_its_result_and_its_failed_part(files):
    rows = {row["host"]: row for row in rows_of(files["csv"])}
    slow = rows["gpu003"]

    assert [row["result"] for row in rows.values()].count("passed") == 7
    assert (slow["serial"], slow["result"], slow["gpu_stress"], slow["burn_in"]) == (
        "TAG0003",
        "failed",
        "failed",
        "skipped",
    )
    assert slow["failed_parts"] == "GPU slot 4 (0000:5d:00.0): 16500034"
    assert (float(slow["matmul_tflops"]), float(slow["matmul_tflops_fleet_median"])) == (547.8, 660)
    assert (slow["Driver"], slow["ended"]) == ("570.158.01", "2027-01-15T08:01:00Z")
    assert (rows["gpu007"]["result"], rows["gpu007"]["reasons"].count("busy")) == ("not tested", 1)
    assert rows["gpu008"]["serial_remark"] == "It has no serial number."
    assert rows["gpu010"]["serial_remark"] == "2 servers have this serial number: gpu009, gpu010."


def test_the_spreadsheet_and_the_json_have_every_measurement(files):
    document, rows = json.loads(files["json"].read_text()), rows_of(files["measurements"])
    readings = [
        each for server in document["servers"] for test in server["tests"].values() for each in test["readings"]
    ]
    odd = [(row["part_serial"], row["percent_from_median"]) for row in rows if row["judgement"] == "out of line"]

    assert (document["version"], document["counts"]) == (1, {"failed": 3, "not tested": 1, "passed": 7})
    assert len(rows) == len(readings) == 10 * 86
    assert odd == [("16500034", "-17.0"), ("MT2300053", "-75.0")]


def test_the_page_holds_measured_against_expected(files):
    words = words_of(files["html"])
    for expected in (
        "7 of 11 servers passed, with 1 test skipped",
        "Skipped Fabric burn-in",
        "DCGM diagnostic DCGM level 2",
        "cable mlx5_3: MT2300053",
        "mlx5_3 96.5 Gb/s ≥ 350 386 -75%",
        "2.3.5 · 1 server: gpu008",
        "No serial gpu008 passed",
        "TAG0009 not unique gpu010",
    ):
        assert expected in words


def test_a_fault_of_the_configuration_names_no_part_as_failed(tmp_path):
    server = failing(good_server(1), "gpu_diag", "misconfigured", "ECC is off.", "0000:18:00.0", Action.FIX_CONFIG)
    files = write_reports(run_of(server), tmp_path)
    [row], words = rows_of(files["csv"]), words_of(files["html"])

    assert (row["result"], row["failed_parts"]) == ("failed", "")
    assert row["reasons"] == "gpu_diag (configuration): ECC is off."
    assert "Configuration, not hardware: ECC is off." in words
    assert "16500011" not in words


def test_a_narrow_miss_does_not_read_as_the_limit_itself(tmp_path):
    readings = (Reading("nvlink_busbw", "node", 459.96, limit=460, is_out_of_line=True),)
    run = run_of(with_outcome(good_server(1), "nvlink", readings=readings, status=Status.FAILED))
    words = words_of(write_reports(run, tmp_path)["html"])

    assert "459.96 GB/s ≥ 460" in words
    assert words.count("459.96") == 3, "among the failures, under the plot and in the list of servers"


def test_a_plot_draws_an_outlier_beyond_the_limit_and_names_it():
    servers = [good_server(1), slowed(good_server(2), "rdma_loopback", share=0.5)]
    plot = plot_of(next(each for each in distributions_of(servers) if each.name == "loopback_bandwidth"))

    assert 0 < plot.names[0].x < plot.limit.x < plot.median.x < WIDTH
    assert [label.text for label in (*plot.names, plot.limit, plot.median)] == ["gpu002", "limit 350", "median 388"]


def test_a_later_run_leaves_the_fleets_report_as_it_is(files):
    before = files["html"].read_bytes()
    later = write_reports(run_of(good_server(3), at=BEGAN + 900, id="../.."), files["html"].parents[2])

    assert files["html"].read_bytes() == before
    assert later["html"].resolve().parents[1] == files["html"].resolve().parents[1]
    assert "The server passed" in words_of(later["html"])


def test_nothing_of_the_site_reaches_the_vendor_and_a_hosts_text_stays_text(tmp_path):
    message = (
        "=1+1 <img src=x> at 10.1.2.3:29500, fd00::17, /home/ada/venv or https://ada:pw@wiki.corp/a: HF_TOKEN=abc."
    )
    details = {"Image": "registry.corp:5000/ml/torch:25.01", "BMC": "7.10.30.0"}
    server = failing(good_server(1, serial="=cmd\x1b[2J", details=details), "disk", "slow", message)
    server = failing(server, "gpu_stress", "wrong product", message, evidence=["ada's job"])
    files = write_reports(run_of(server), tmp_path)
    sent = "".join(path.read_text() for path in files["html"].parent.iterdir())

    secrets = ("10.1.2.3", "fd00", "/home/ada", "wiki.corp", "=abc", "registry.corp", "s job", "\x1b")
    assert [secret for secret in secrets if secret in sent] == []
    assert "<img" not in files["html"].read_text()
    assert "=1+1 <img src=x> at" in words_of(files["html"])
    assert [rows_of(files["csv"])[0][name] for name in ("serial", "Image", "BMC")] == [
        "'=cmd",
        "ml/torch:25.01",
        "7.10.30.0",
    ]
    assert "ada's job" in files["evidence"].read_text()


def test_what_tells_of_the_hardware_is_not_taken_for_the_sites():
    message = (
        "0000:18:00.0, 0c42:a103:0001:abcd and /dev/nvme0n1 at 12:30:45 gave 3.15 GB/s (NET/IB/GDRDMA), 96.00.74.00.01."
        " See /etc/nccl.conf and /var/log/nvidia-dcgm."
    )
    (server,) = shareable(run_of(failing(good_server(1), "nvlink", "slow", message))).servers
    assert [finding.message for outcome in server.outcomes for finding in outcome.findings] == [message]


def test_a_value_that_is_no_number_or_has_nothing_to_be_judged_by_is_said_so(tmp_path):
    readings = (Reading("training_loss", "node", math.nan, is_out_of_line=True), Reading("disk_read", "node", 0))
    run = run_of(with_outcome(good_server(1), "nvlink", readings=readings, status=Status.FAILED), ended_at=None)
    files = write_reports(run, tmp_path)

    json.loads(files["json"].read_text(), parse_constant=pytest.fail)
    assert all(words in words_of(files["html"]) for words in ("Unfinished", "no number", "Not judged"))
    assert lines_for(run)[-1] == "Measured, with no limit and no median to judge by: disk_read."


def test_a_part_is_not_taken_for_one_with_a_longer_name():
    server = good_server(1, outcomes=(), parts={"adapter mlx5_1": "A", "cable mlx5_1": "B", "cable mlx5_10": "C"})
    assert list(parts_at(server, "mlx5_1").values()) == ["A", "B"]


def test_every_test_has_an_account_of_its_method():
    assert set(METHODS) == set(TESTS)


def test_the_table_names_each_failure_and_folds_what_many_share():
    alike = [failing(good_server(number), "nvlink", "slow", "It is slow.") for number in range(4, 4 + MOST_ROWS)]
    fabric = Finding("nccl_group", "most fail", "fabric", Verdict.FAULTY, Action.TICKET, "Most groups are slow.")
    run = run_of(slowed(good_server(1)), untested(good_server(2), "Busy."), good_server(3), *alike, findings=(fabric,))

    assert " ".join(" ".join(lines_for(run)).split()) == (
        "FAILED SERIAL TEST WHY gpu[004-023] - nvlink 20 servers, such as gpu004: It is slow. "
        "gpu001 TAG0001 gpu_stress 0000:18:00.0 gives 528, expected about 660 like its peers. "
        "GPU slot 1 (0000:18:00.0) is 16500011. "
        "NOT TESTED TEST WHY gpu002 6 tests Busy. "
        "NO ONE SERVER TEST WHAT faulty nccl_group Most groups are slow. "
        "Acceptance at the level quick, in 5 minutes: 23 servers, 21 failed, 1 not tested, 1 passed."
    )
