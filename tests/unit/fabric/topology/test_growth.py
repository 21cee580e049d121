"""Four times the fabric, with four times the faults, costs about four times the calls."""

import cProfile
import pstats
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import End
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.graph_file import Section
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.acknowledging import acknowledge
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.planner import Candidate, plan
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.report import CHECK, REFUSED
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.situation import Limits, Situation
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_report import build_fabric_report
from tests.support.cabling import check, codes, moved, plan_of
from tests.support.fabric_health import Watched
from tests.support.fabric_model import cable_between, fat_tree


def hosts_of(fabric):
    return sorted({node.host for node in fabric.nodes.values() if node.rail is not None})


def checking_swapped_hosts(pods):
    fabric = fat_tree(pods, hosts=8)
    ports = {node.name: End(node.guid, 1) for node in fabric.nodes.values()}
    hosts, targets = hosts_of(fabric), {}
    for pair in zip(hosts[::2], hosts[1::2], strict=True):
        for device in ("mlx5_0", "mlx5_1"):
            one, other = (ports[f"{host} {device}"] for host in pair)
            targets |= {one: other, other: one}
    plan, swapped = plan_of(fabric), moved(fabric, targets)
    assert codes(check(swapped, plan)) == ["swapped devices"] * (len(hosts) // 2)
    return lambda: check(swapped, plan)


def acknowledging_every_host(pods):
    site = Watched(pods=pods, hosts=8)
    site.look()
    return lambda: acknowledge(site.history, site.fabric, hosts_of(site.fabric))


def reporting_bad_links_that_stay_in(pods):
    site = Watched(pods=pods, hosts=8)
    site.look()
    site.add(*site.fabric.link_at, SymbolErrorCounter=900)
    refusals = [replace(found, finding=replace(found.finding, check=CHECK, code=REFUSED)) for found in site.look()]
    sections = {"health": site.section, "isolation": Section(refusals, "")}
    assert len(build_fabric_report(site.fabric, sections).findings) == len(site.fabric.links)
    return lambda: build_fabric_report(site.fabric, sections)


def guarding_an_uplink_of_every_leaf(pods):
    fabric = fat_tree(pods, groups=4, hosts=1)
    fabric = replace(fabric, origin=fabric.managers[0].end)
    pairs = [(f"leaf-g{group}-r{rail}", f"spine-p{group // 4}-0") for group in range(4 * pods) for rail in range(2)]
    candidates = [Candidate(cable_between(fabric, *pair), "errors") for pair in pairs]
    situation, limits = Situation(fabric, fabric, fabric), Limits(max_isolated=0)
    assert {refusal.guard for refusal in plan(candidates, situation, limits).refused} == {"cap"}
    return lambda: plan(candidates, situation, limits)


def calls_of(work):
    profile = cProfile.Profile()
    profile.runcall(work)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "case",
    [
        checking_swapped_hosts,
        acknowledging_every_host,
        reporting_bad_links_that_stay_in,
        guarding_an_uplink_of_every_leaf,
    ],
)
def test_the_work_grows_with_the_fabric_and_no_faster(case):
    assert calls_of(case(pods=16)) < 4.5 * calls_of(case(pods=4))
