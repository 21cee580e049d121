"""The metrics that the controller and the supervisor write, read by Prometheus's own parser."""

import getpass
import os
from dataclasses import replace

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import Holder, NodeState
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.metrics import Metrics
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Books, Controls, Mark, Stage
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring.repair_metrics import repair_metrics
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring.sweep_metrics import sweep_metrics
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import Settings
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_state import FabricState
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.report import build_report
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._status.document import Situation, status_document
from tests.support.fabric_health import watched
from tests.support.fabric_model import guid_of
from tests.support.ledgers import case_of, server
from tests.support.monitoring import samples_of
from tests.support.reports import NOW, document, finding, host, report_of


def named(samples, name):
    return {
        series.removeprefix(f"gpufleet_{name}"): value for series, value in samples.items() if f"_{name}{{" in series
    }


def test_a_bmcs_findings_name_their_host_stay_text_and_are_bounded():
    odd = finding("bmc_fans", 'a "b"\\\n} 7', "degraded")
    many = [finding("bmc_events", f"event {number}", "degraded") for number in range(50)]
    hosts = [
        replace(host("gpu1", rack="r1"), bmc=document(odd)),
        replace(host("gpu2"), bmc=document(*many)),
        host("gpu3"),
    ]

    samples = samples_of(sweep_metrics(report_of(*hosts)))

    found = named(samples, "bmc_findings")
    assert r'{instance="gpu1",rack="r1",check="bmc_fans",code="a \"b\"\\ } 7",verdict="degraded"}' in found
    assert (len(found), sum(found.values())) == (1 + 11, 51)
    assert len(named(samples, "bmc_verdict")) == 2


def test_a_dead_switch_comes_with_its_rack_and_the_hosts_behind_it():
    site = watched()
    site.whole.nodes[guid_of(site.whole, "leaf-g0-r1")].rack = "n01"
    site.look()
    site.without("leaf-g0-r1")
    site.look()

    samples = samples_of(sweep_metrics(build_report([host("gpu001")], NOW, FabricState(site.fabric, site.section))))

    assert named(samples, "fabric_findings") == {
        '{check="fabric_switches",code="down",verdict="faulty",component="leaf-g0-r1",rack="n01"}': 1
    }
    assert list(named(samples, "fabric_cut_off")) == ['{instance="gpu001"}', '{instance="gpu002"}']
    assert sum(named(samples, "fabric_links").values()) == len(site.fabric.links)


def test_repair_says_who_is_out_by_whom_and_how_many_spares_are_left():
    one = server(1)
    books = Books(
        {one.serial: one}, {one.serial: case_of(one, Stage.WAITING)}, controls=Controls(breaker=Mark(1, "us", "why"))
    )
    nodes = {"gpu002": NodeState(Holder.PERSON, "bo is testing", NOW)}
    status = status_document(Situation(books, nodes, Settings(), ["gpu001", "gpu002", "gpu003"], NOW, 2))

    samples = samples_of(repair_metrics(status, {"gpu001": "r1"}))

    assert list(named(samples, "repair_out")) == [
        '{instance="gpu001",rack="r1",out_by="gpufleet",purpose="repair",stage="waiting",reason="Xid 79",ticket=""}',
        '{instance="gpu002",rack="",out_by="person",purpose="",stage="",reason="bo is testing",ticket=""}',
    ]
    assert (samples["gpufleet_repair_spares"], samples["gpufleet_repair_breaker_tripped"]) == (-1, 1)


def test_a_job_is_exported_where_the_node_has_a_place_for_it_and_clears_its_users_old_runs_away(tmp_path):
    exported = tmp_path / "exported"
    Metrics("run", tmp_path / "metrics.prom", exported).write({"step": 1})
    assert not exported.exists()

    exported.mkdir()
    old, recent, foreign = (exported / f"{name}.prom" for name in (f"{os.getuid()}-a", f"{os.getuid()}-b", "x-a"))
    for path in (old, recent, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, 0))
    Metrics("run", tmp_path / "metrics.prom", exported).write({"step": 2, "loss": float("inf")})

    own = exported / f"{os.getuid()}-run.prom"
    assert set(exported.iterdir()) == {own, recent, foreign}
    assert samples_of(own.read_text())[f'gpufleet_job_step{{run="run",user="{getpass.getuser()}"}}'] == 2
