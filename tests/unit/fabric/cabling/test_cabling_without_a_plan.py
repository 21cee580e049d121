"""A fabric's own regularity shows most mistakes."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import INACTIVE, Fabric
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.labelling import InventoryHost
from tests.support.cabling import (
    added,
    changed,
    check,
    codes,
    dead,
    described,
    moved,
    only,
    port,
    pulled,
    rows_of,
    swapped,
    without_rails,
)
from tests.support.fabric_model import Builder, fat_tree

TREE = fat_tree(rails=4, groups=2)


def leaf(number, rail=0):
    return port(TREE, f"leaf-g0-r{rail}", number)


@pytest.mark.parametrize(
    "tree", [TREE, without_rails(TREE), fat_tree(pods=1, cores=0, parallel=2), fat_tree(rails=1, hosts=1)]
)
def test_a_regular_fabric_has_no_finding(tree):
    assert codes(check(tree)) == []


@pytest.mark.parametrize("tree", [TREE, without_rails(TREE)])
def test_two_adapters_on_each_others_rail_are_one_swap(tree):
    found = only(check(swapped(tree, leaf(2), leaf(2, rail=3))), "wrong rail")

    assert found.finding.message.startswith("At gpu002, swap the cables of mlx5_0 and mlx5_3")
    assert found.hosts == ["gpu002"]


def test_one_adapter_on_the_wrong_rail_is_told_its_leaf():
    message = only(check(moved(TREE, {leaf(2): leaf(20, rail=1)})), "wrong rail").finding.message

    assert "the cable of mlx5_0 from leaf-g0-r1 port 20 to leaf-g0-r0" in message


def test_a_fabric_that_is_not_rail_optimised_has_no_wrong_rail():
    build = Builder()
    leaves, spine = [build.switch(f"leaf{number}") for number in range(3)], build.switch("spine")
    for host in range(9):
        for rail in range(2):
            build.adapter(f"gpu{host} mlx5_{rail}", leaves[0 if (host, rail) == (4, 1) else host // 3])
    for each in leaves:
        build.connect(each, spine)

    assert codes(check(build.fabric())) == []


@pytest.mark.parametrize(("tree", "verdict"), [(TREE, Verdict.FAULTY), (without_rails(TREE), Verdict.DEGRADED)])
def test_a_host_without_one_of_its_links_is_found_and_faulty_if_the_inventory_needs_it(tree, verdict):
    found = only(check(pulled(tree, leaf(2, rail=1))), "missing")

    assert (found.hosts, found.finding.verdict) == (["gpu002"], verdict)
    assert found.finding.message == "gpu002 has no link on mlx5_1. Plug in or reseat its cable to leaf-g0-r1."


def test_a_disabled_port_is_named_as_the_likely_cause():
    fabric = replace(pulled(TREE, leaf(2), leaf(6)), disabled_ports=[leaf(2), leaf(6)])

    host, switch = (found.finding.message for found in check(fabric).findings)

    assert "It may lead to a disabled port: leaf-g0-r0 port 2" in host
    assert "Check its port 6 (disabled)" in switch


def test_an_adapter_with_a_factory_description_is_not_taken_for_missing():
    assert codes(check(described(TREE, {"gpu002 mlx5_1": "MT4129 ConnectX7   Mellanox Technologies"}))) == []


def test_the_inventory_tells_which_rails_a_host_should_have():
    rails = [f"mlx5_{rail}" for rail in range(4)]
    most_lack_it = dead(TREE, "leaf-g0-r3", "leaf-g1-r3", "leaf-g2-r3")

    def smaller_second_host(name):
        return InventoryHost(rails=rails[:3] if name == "gpu002" else rails)

    assert codes(check(most_lack_it, inventory_host=lambda name: InventoryHost(rails=rails))) == ["absent switch"] * 3
    assert codes(check(pulled(TREE, leaf(2, rail=3)), inventory_host=smaller_second_host)) == []


def test_rails_that_no_host_has_may_be_another_fabrics_and_accuse_no_host():
    eight_rails = InventoryHost(rails=[f"mlx5_{rail}" for rail in range(8)])

    found = only(check(TREE, inventory_host=lambda name: eight_rails), "absent rail")

    assert (found.finding.verdict, found.hosts) == (Verdict.UNKNOWN, [])
    assert found.finding.component == "mlx5_4, mlx5_5, mlx5_6, mlx5_7"
    assert codes(check(TREE, rows_of(TREE), inventory_host=lambda name: eight_rails)) == []
    assert codes(check(pulled(TREE, leaf(2)), inventory_host=lambda name: eight_rails)) == ["missing", "absent rail"]


def test_rails_are_unknown_while_most_adapters_have_no_name():
    nameless = described(TREE, {node.name: "Mellanox Technologies" for node in TREE.nodes.values() if node.host})

    assert only(check(nameless), "unconfirmed").finding.verdict is Verdict.UNKNOWN
    only(check(nameless, rows_of(TREE)), "unconfirmed")


def test_a_dead_leaf_is_one_finding():
    assert only(check(dead(TREE, "leaf-g1-r2")), "absent switch").hosts == ["gpu005", "gpu006", "gpu007", "gpu008"]


@pytest.mark.parametrize(
    ("name", "below"), [("spine-p1-0", "leaf-g2-r[0-3],leaf-g3-r[0-3]"), ("core-2-1", "spine-p[0-1]-2")]
)
def test_a_dead_spine_or_core_is_one_finding(name, below):
    finding = only(check(dead(TREE, name)), "uneven uplinks").finding

    assert finding.component == below
    assert "dead switch above them" in finding.message


def test_a_missing_uplink_is_told_by_its_port_and_spine():
    assert only(check(pulled(TREE, leaf(6))), "uneven uplinks").finding.message == (
        "leaf-g0-r0 has 3 uplinks. Beside switches like it, it lacks 1 to spine-p0-1. Check its port 6."
    )


def test_an_uplink_to_the_wrong_spine_is_found_although_the_count_is_right():
    fabric = moved(TREE, {port(TREE, "spine-p0-1", 1): port(TREE, "spine-p0-2", 30)})

    assert (
        "lacks 1 to spine-p0-1, and has an extra 1 to spine-p0-2"
        in only(check(fabric), "uneven uplinks").finding.message
    )


def test_an_island_is_named_with_its_hosts():
    found = only(check(pulled(TREE, *(leaf(number, rail=2) for number in range(5, 9)))), "island")

    assert (found.finding.component, len(found.hosts)) == ("leaf-g0-r2", 4)


def test_a_loop_and_a_cable_between_leaves_are_each_said_once():
    joined = added(pulled(TREE, leaf(5), leaf(5, rail=1)), leaf(5), leaf(5, rail=1))

    assert codes(check(added(TREE, leaf(30), leaf(31)))) == ["loop"]
    assert codes(check(joined)) == ["leaf to leaf"]


@pytest.mark.parametrize(
    ("end", "fault", "code", "hosts", "verdict"),
    [
        (leaf(5), {"width": 2}, "narrow", [], Verdict.DEGRADED),
        (leaf(5), {"speed": "EDR"}, "slow", [], Verdict.DEGRADED),
        (leaf(1), {"width": 1}, "narrow", ["gpu001"], Verdict.FAULTY),
        (leaf(1), {"state": INACTIVE}, "inactive", ["gpu001"], Verdict.FAULTY),
    ],
)
def test_a_link_that_is_worse_than_its_like_is_found(end, fault, code, hosts, verdict):
    found = only(check(changed(TREE, end, **fault)), code)

    assert (found.cables, found.hosts, found.finding.verdict) == ([TREE.link_at[end].ends], hosts, verdict)


def test_a_manager_may_have_a_slower_adapter_and_an_unknown_rate_is_not_a_low_one():
    assert codes(check(changed(TREE, port(TREE, "sm mlx5_0"), speed="EDR", width=2), link_speed="HDR")) == []
    assert codes(check(changed(TREE, leaf(5), speed="", width=0))) == []


def test_a_whole_fabric_below_the_option_or_without_a_manager_is_one_finding():
    slow = only(check(TREE, link_speed="NDR"), "slow")

    assert len(slow.cables) == len(TREE.links) - 1
    assert len(only(check(changed(TREE, *TREE.link_at, state=INACTIVE)), "inactive").cables) == len(TREE.links)


def test_many_narrow_links_that_carry_no_job_are_not_faulty():
    tree = fat_tree(rails=2, groups=5)
    storage = [node for node in tree.nodes.values() if node.rail is not None and node.host != "gpu001"]
    tree = replace(tree, nodes={**tree.nodes, **{node.guid: replace(node, rail=None) for node in storage}})

    found = only(check(changed(tree, *(port(tree, node.name) for node in storage), width=1)), "narrow")

    assert (len(found.cables), found.finding.verdict) == (78, Verdict.DEGRADED)


def test_a_partial_or_empty_discovery_is_never_clean():
    assert codes(check(replace(dead(TREE, "leaf-g1-r2", "core-0-0"), gaps=["It timed out."]))) == ["incomplete"]
    assert codes(check(Fabric({}, []))) == ["no cables"]
