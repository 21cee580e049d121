"""The job templates on light nodes. Every launch also checks for secrets and for results that are too large."""

import json
import time
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Stage
from lab.light.cluster import running
from tests.support.awx import Awx, synced
from tests.support.ledgers import XID_79, case_of, server, write
from tests.support.postgres import ledger_in_postgres

pytestmark = pytest.mark.slow
REPAIR = {"heal_drain": True, "heal_incident_size": 50, "ledger_url": "{{ vault_ledger_url }}"}


@pytest.fixture
def ledger_url():
    with ledger_in_postgres() as url:
        yield url


@pytest.fixture
def cluster(tmp_path):
    with running(tmp_path, 6) as started:
        (started.directory / "state").mkdir()
        yield started


def awx_for(cluster, ledger_url, *sources, **variables):
    inventory = synced(cluster.directory, cluster.inventory, *sources, **REPAIR, **variables)
    awx = Awx(cluster.directory.parent, inventory, {"ledger": {"url": ledger_url}})
    awx.launch("ledger")
    return awx


def books_at(url):
    with open_ledger(url) as ledger:
        return ledger.read()


def hosts_out(url):
    books = books_at(url)
    return sorted(books.subjects[case.serial].name for case in books.cases.values() if case.removed_at)


def test_jobs_with_fresh_homes_share_one_budget(cluster, ledger_url):
    awx = awx_for(cluster, ledger_url, heal_max_per_hour=1, heal_max_out=3)
    cluster.plant("xid-79", "gpu001")
    first = awx.launch("heal")
    cluster.plant("xid-79", "gpu004")

    second = awx.launch("heal", status=2)

    assert first.artifacts["gpufleet_heal"]["breaker_tripped"] is False
    assert second.artifacts["gpufleet_heal"]["breaker_tripped"] is True
    assert hosts_out(ledger_url) == ["gpu001"]
    assert "1 of 1 removals" in (cluster.directory / "state/reports/repair.html").read_text()


@pytest.mark.parametrize("most_out", [3, "50%"])
def test_two_slices_at_once_stay_within_one_budget_and_keep_each_others_hosts(cluster, ledger_url, most_out):
    awx = awx_for(cluster, ledger_url, heal_max_out=most_out)
    for name in cluster.names[:4]:
        cluster.plant("xid-79", name)

    jobs = [wait() for wait in [awx.start("heal", part=(number, 2)) for number in (1, 2)]]
    jobs += [awx.launch("heal", part=(number, 2), status=None) for number in (1, 2)]

    books = books_at(ledger_url)
    assert [sum(job.artifacts["gpufleet_health"]["counts"].values()) for job in jobs] == [3] * 4, jobs
    # Each slice has two, which alone would fit.
    assert len(hosts_out(ledger_url)) in (2, 3), jobs
    assert books.controls.breaker
    assert (len(books.cases), books.past) == (4, {})
    assert sorted(each.name for each in books.subjects.values() if each.left_at is None) == cluster.names


def test_a_slice_finds_the_head_node_that_another_slice_has(cluster, ledger_url, tmp_path):
    head = {"hosts": {"a_head": {"ansible_host": cluster.address("gpu001")}}, "vars": cluster.variables}
    (tmp_path / "head.json").write_text(json.dumps({"head": head}))
    exported = cluster.node("gpu001").path("/var/lib/gpufleet-metrics")
    exported.mkdir(parents=True)

    awx_for(cluster, ledger_url, tmp_path / "head.json").launch("heal", part=(2, 2))

    assert 'gpufleet_repair_hosts{state="fit"} 6' in (exported / "repair.prom").read_text()
    assert not (exported / "health.prom").exists()


def test_a_slice_leaves_a_host_that_is_out_for_its_link_to_a_pass_that_asks_the_fabric(cluster, ledger_url):
    awx = awx_for(cluster, ledger_url)
    subject, errors = server(1), replace(XID_79, check="fabric_links", code="errors")
    case = case_of(subject, Stage.RETESTING, time.time(), faults=(errors,), repaired_at=time.time())
    write(ledger_url, subjects=[subject], cases=[case])

    awx.launch("heal", part=(1, 2))

    assert books_at(ledger_url).cases == {subject.serial: case}


def test_what_cannot_be_done_safely_in_awx_is_refused(cluster, ledger_url):
    awx = awx_for(cluster, ledger_url)
    assert "Only health.yml and heal.yml can" in awx.launch("site", part=(1, 2), status=2).output

    awx.inventory = synced(cluster.directory, cluster.inventory, has_roster=False, **REPAIR)
    assert "zz.roster.yml" in awx.launch("heal", part=(1, 2), status=2).output
    assert books_at(ledger_url).subjects == {}

    del awx.inventory["gpu_nodes"]["vars"]["gpufleet_state_dir"]
    assert "would end with it" in awx.launch("health", status=2).output
