"""Each mistake gives one instruction, and nothing else."""

import csv
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import ISOLATED, End
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.cabling.floor_list import write_floor_list
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.labelling import InventoryHost
from tests.support.cabling import (
    HEADER,
    added,
    changed,
    check,
    codes,
    dead,
    described,
    labelled,
    moved,
    only,
    plan_of,
    port,
    pulled,
    read,
    rows_of,
    swapped,
)
from tests.support.fabric_model import fat_tree, guid_of

# A leaf has its four hosts in ports 1 to 4, and its spines in 5 to 8.
TREE = fat_tree(rails=4)
TWINS = fat_tree(rails=4, ports=64)
PLAN = plan_of(TREE)
FACTORY = "MT4129 ConnectX7   Mellanox Technologies"


def leaf(number, rail=0):
    return port(TREE, f"leaf-g0-r{rail}", number)


def adapter(name):
    return port(TREE, name)


def test_a_fabric_as_planned_has_no_finding():
    outcome = check(TREE, PLAN)

    assert (outcome.findings, outcome.verdict) == ([], Verdict.HEALTHY)
    assert outcome.headline == "81 cables against plan.csv"
    assert (outcome.summary["host_links"]["matching"], outcome.summary["switch_links"]["matching"]) == (33, 48)


def test_a_swapped_pair_is_one_instruction_with_its_place_and_labels():
    rows = [[*row, f"C{number}", "3 m", "A12", "40"] for number, row in enumerate(rows_of(TREE))]
    rows = [row for row in rows if row[2] == "leaf-g0-r0"]
    plan = read([[*HEADER, "Cable ID", "Length", "Z-Rack", "Z-U"], *rows])

    found = check(swapped(TREE, leaf(1), leaf(3)), plan).findings[0]

    assert found.finding.message == (
        "Swap cable C2 (length 3 m) from gpu003 mlx5_0, now in leaf-g0-r0 port 1 (rack A12, U40), "
        "with cable C0 (length 3 m) from gpu001 mlx5_0, now in leaf-g0-r0 port 3 (rack A12, U40)."
    )
    assert found.hosts == ["gpu001", "gpu003"]


@pytest.mark.parametrize(
    ("one", "other", "where"),
    [
        (leaf(5), leaf(7), "leaf-g0-r0 port 5"),
        (port(TREE, "spine-p0-1", 1), port(TREE, "spine-p0-1", 2), "spine-p0-1 port 1"),
        (adapter("gpu002 mlx5_0"), adapter("gpu002 mlx5_3"), "gpu002 mlx5_0"),
    ],
)
def test_a_swap_is_undone_where_the_two_plugs_are_side_by_side(one, other, where):
    assert only(check(swapped(TREE, one, other), PLAN), "swapped").finding.component == where


def test_a_rotation_is_one_instruction():
    outcome = check(moved(TREE, {leaf(5): leaf(6), leaf(6): leaf(7), leaf(7): leaf(5)}), PLAN)

    message = only(outcome, "swapped").finding.message
    assert message.startswith("Rotate 3 cables")
    assert "from spine-p0-0 port 1, now in leaf-g0-r0 port 6, to port 5" in message
    assert outcome.summary["switch_links"]["miswired"] == 3


def test_a_long_rotation_is_one_finding_with_a_row_for_each_move(tmp_path):
    ring = [port(TREE, f"spine-p0-{spine}", number) for spine in (0, 1) for number in (1, 2, 3, 4, 5)]
    outcome = check(moved(TREE, dict(zip(ring, ring[1:] + ring[:1], strict=True))), PLAN)

    assert only(outcome, "swapped").finding.message.startswith("10 cables at spine-p0-[0-1] are in one another's ports")
    assert write_floor_list(tmp_path / "list.csv", outcome.instructions) == 10
    assert "now in spine-p0-0 port 2, to port 1." in (tmp_path / "list.csv").read_text()


def test_a_cable_with_one_wrong_end_is_one_move():
    outcome = check(moved(TREE, {leaf(5): leaf(20)}), PLAN)

    message = only(outcome, "miswired").finding.message
    assert message == "Move the cable from spine-p0-0 port 1, now in leaf-g0-r0 port 20, to port 5."
    assert [outcome.summary["switch_links"][key] for key in ("miswired", "missing", "unplanned")] == [1, 0, 0]


def test_a_name_that_is_misspelt_in_one_row_is_suspected():
    rows = [["gpu02", *row[1:]] if row[:2] == ["gpu002", "mlx5_0"] else row for row in rows_of(TREE)]

    assert "gpu02 is nowhere in the fabric" in only(check(TREE, rows), "miswired").finding.message


def test_cables_that_are_all_one_port_off_move_into_free_ports_one_after_another():
    message = only(check(moved(TREE, {leaf(7): leaf(8), leaf(8): leaf(21)}), PLAN), "miswired").finding.message

    assert message.index("port 8, to port 7") < message.index("port 21, to port 8")


def test_a_cable_in_the_port_of_a_missing_one_is_a_move_and_a_missing_cable():
    fabric = moved(pulled(TREE, leaf(6)), {leaf(5): leaf(6)})

    assert codes(check(fabric, PLAN)) == ["missing", "miswired"]


def test_a_pulled_cable_is_missing_and_stops_only_its_own_host():
    uplink = only(check(pulled(TREE, leaf(5)), PLAN), "missing")
    downlink = only(check(pulled(TREE, leaf(2)), PLAN), "missing")

    assert (uplink.finding.verdict, uplink.hosts, uplink.cables) == (Verdict.DEGRADED, [], [TREE.link_at[leaf(5)].ends])
    assert (downlink.finding.verdict, downlink.hosts) == (Verdict.FAULTY, ["gpu002"])
    assert "between leaf-g0-r0 port 2 and gpu002 mlx5_0" in downlink.finding.message


@pytest.mark.parametrize(
    ("names", "hosts"),
    [(["spine-p0-2"], 0), (["core-1-1"], 0), (["leaf-g1-r2"], 4), (["leaf-g1-r2", "spine-p1-0"], 4)],
)
def test_dead_switches_are_one_finding(names, hosts):
    found = only(check(dead(TREE, *names), PLAN), "absent switch")

    assert (found.finding.component, len(found.hosts)) == (",".join(names), hosts)
    assert found.finding.verdict is Verdict.FAULTY


def test_a_dead_switch_has_the_guid_that_the_plan_gives():
    fabric, guid = dead(TREE, "spine-p0-2"), guid_of(TREE, "spine-p0-2")
    by_guid = [[guid if cell == "spine-p0-2" else cell for cell in row] for row in rows_of(TREE)]
    beside = [[*row, *(guid if name == "spine-p0-2" else "" for name in row[::2])] for row in rows_of(TREE)]

    found = only(check(fabric, read([[*HEADER, "A-GUID", "Z-GUID"], *beside])), "absent switch")

    assert (found.finding.component, found.switches) == ("spine-p0-2", [guid])
    assert only(check(fabric, by_guid), "absent switch").switches == [guid]
    assert only(check(fabric, PLAN), "absent switch").switches == []


def test_a_dead_chassis_is_one_finding_under_its_own_name():
    rows = [["leaf-g0-r0", 30 + blade, "director", f"Blade {blade}_Port 2/20"] for blade in (1, 2, 3)]

    assert only(check(TREE, rows_of(TREE) + rows), "absent switch").finding.component == "director"


def by_adapter_guid(row, number):
    is_host = row[1].startswith("mlx5")
    return [guid_of(TREE, f"{row[0]} {row[1]}"), number(int(row[1][-1])), *row[2:]] if is_host else row


@pytest.mark.parametrize("number", [lambda rail: "", lambda rail: 1, lambda rail: rail + 1])
def test_adapters_that_the_plan_names_by_guid_vanish_together(number, tmp_path):
    rows = [by_adapter_guid(row, number) for row in rows_of(TREE)]
    # UFM does not say how many ports an adapter has.
    nodes = {guid: replace(node, port_count=0) if node.host else node for guid, node in TREE.nodes.items()}
    tree = replace(TREE, nodes=nodes)

    outcome = check(dead(tree, "gpu002"), rows)

    assert (len(only(outcome, "missing").cables), outcome.verdict) == (4, Verdict.FAULTY)
    assert write_floor_list(tmp_path / "list.csv", outcome.instructions) == 4
    assert only(check(pulled(tree, leaf(2, rail=3)), rows), "missing").finding.verdict is Verdict.FAULTY


def test_adapters_that_the_plan_names_by_guid_are_told_apart_by_position():
    rows = [[*by_adapter_guid(row, str), row[0].replace("gpu", "r")] for row in rows_of(TREE)]

    outcome = check(dead(TREE, "gpu002", "gpu007"), read([[*HEADER, "A-Rack"], *rows]))

    assert [found.finding.component for found in outcome.findings] == ["rack r002", "rack r007"]


def test_both_ports_of_an_absent_adapter_are_missing():
    rows = [["0x0002c90300000001", number, "leaf-g0-r0", 30 + number] for number in (1, 2)]

    assert len(only(check(TREE, rows_of(TREE) + rows), "missing").cables) == 2


@pytest.mark.parametrize("names", [{"mlx5_2": "mlx5_1", "mlx5_1": "mlx5_2"}, {"mlx5_1": "mlx5_7"}])
def test_nobody_is_sent_to_recable_every_host_for_a_plan_that_counts_their_ports_otherwise(names, tmp_path):
    rows = [[row[0], names.get(row[1], row[1]), *row[2:]] for row in rows_of(TREE)]

    outcome = check(swapped(TREE, leaf(5), leaf(6)), rows)

    assert codes(outcome) == ["other order", "swapped"]
    assert f"the cable of {names['mlx5_1']} is in mlx5_1" in outcome.findings[0].finding.message
    assert write_floor_list(tmp_path / "list.csv", outcome.instructions) == 1
    assert codes(check(TREE, rows, host_ports={planned: real for real, planned in names.items()})) == []


def test_the_same_swap_at_half_of_the_hosts_is_still_a_swap():
    fabric = TREE
    for number in (1, 2, 3, 4):
        fabric = swapped(fabric, leaf(number), leaf(number, rail=1))

    assert codes(check(fabric, PLAN)) == ["swapped"] * 4


def test_a_dead_switch_that_the_graph_still_lists_is_one_finding_too():
    fabric = replace(dead(TREE, "spine-p0-2"), nodes=TREE.nodes)

    assert only(check(fabric, PLAN), "absent switch").switches == [guid_of(TREE, "spine-p0-2")]


def test_a_host_that_is_off_is_one_finding_under_its_inventory_name():
    outcome = check(
        dead(TREE, "gpu003"),
        PLAN,
        inventory_names=["GPU003.example.org"],
        inventory_host=lambda name: InventoryHost("r7", 9),
    )

    found = only(outcome, "absent host")
    assert found.hosts == ["GPU003.example.org"]
    assert "(rack r7, U9) is not in the fabric: none of its cables" in found.finding.message


def test_twin_ports_are_named_by_their_cage():
    plan = plan_of(TWINS)

    one = only(check(pulled(TWINS, leaf(5)), plan), "missing").finding.message
    both = only(check(pulled(TWINS, leaf(5), leaf(6)), plan), "missing").finding.message
    cages = moved(TWINS, {leaf(5): leaf(7), leaf(6): leaf(8), leaf(7): leaf(5), leaf(8): leaf(6)})

    assert "leaf-g0-r0 port 3/1" in one
    assert "also cuts its twin: spine-p0-0 port 1/2 (to leaf-g0-r1 port 3/1) and leaf-g0-r0 port 3/2" in one
    assert both.startswith("Both ports in the cage of leaf-g0-r0 port 3/1 have no link")
    assert only(check(cages, plan), "swapped").finding.message == (
        "Swap the transceivers in leaf-g0-r0 cage 3 and leaf-g0-r0 cage 4, each with both its cables."
    )


def exchanged(*pairs):
    places = {guid_of(TREE, one): guid_of(TREE, other) for pair in pairs for one, other in (pair, pair[::-1])}
    return moved(TREE, {end: End(places[end.guid], end.port) for end in TREE.link_at if end.guid in places})


@pytest.mark.parametrize(
    ("pairs", "component"),
    [
        ([("leaf-g0-r1", "leaf-g1-r1")], "leaf-g[0-1]-r1"),
        ([("spine-p0-0", "spine-p0-3")], "spine-p0-[0,3]"),
        ([(f"gpu002 mlx5_{rail}", f"gpu007 mlx5_{rail}") for rail in range(4)], "gpu[002,007]"),
    ],
)
def test_two_devices_in_each_others_place_are_one_finding(pairs, component):
    outcome = check(exchanged(*pairs), PLAN)

    assert only(outcome, "swapped devices").finding.component == component
    assert outcome.summary["host_links"]["miswired"] + outcome.summary["switch_links"]["miswired"] >= 8


def test_switches_without_names_are_known_by_their_cables_and_still_checked():
    fabric = swapped(TREE, leaf(5), leaf(6))
    fabric = described(fabric, dict.fromkeys((node.name for node in TREE.switches), "Quantum Mellanox Technologies"))

    outcome = check(pulled(fabric, leaf(2, rail=1)), PLAN)

    assert codes(outcome) == ["missing", "other name", "swapped"]
    assert outcome.summary["switch_links"]["matching"] == 46


def test_a_space_in_a_hosts_name_does_not_make_the_rest_a_device():
    rows = [[row[0].replace("gpu", "GPU "), *row[1:]] for row in rows_of(TREE)]

    assert only(check(TREE, rows), "other name").finding.component == "GPU [001-008]"


def test_a_host_under_another_name_is_one_finding():
    fabric = described(TREE, {f"gpu002 mlx5_{rail}": f"spare1 mlx5_{rail}" for rail in range(4)})

    assert only(check(fabric, PLAN), "other name").finding.message.startswith("spare1 is cabled as the plan's gpu002.")


@pytest.mark.parametrize("description", [FACTORY, "localhost HCA-1", "gpu002 HCA-1"])
def test_an_adapter_that_cannot_be_named_is_unknown_and_not_accused(description):
    outcome = check(described(TREE, {"gpu002 mlx5_0": description}), PLAN)

    found = only(outcome, "unconfirmed")
    assert (found.finding.verdict, found.hosts, found.cables) == (Verdict.UNKNOWN, [], [])
    assert outcome.summary["host_links"]["unknown"] == 1


def test_a_swap_with_a_nameless_adapter_is_made_at_the_switch():
    fabric = described(swapped(TREE, leaf(1), leaf(2)), {"gpu002 mlx5_0": FACTORY})

    assert only(check(fabric, PLAN), "swapped").finding.component == "leaf-g0-r0 port 1"


def test_a_disabled_port_is_not_a_cable_to_plug_in():
    outcome = check(replace(pulled(TREE, leaf(5)), disabled_ports=[leaf(5)]), PLAN)

    assert only(outcome, "disabled").finding.message.startswith("leaf-g0-r0 port 5 is disabled")
    assert outcome.summary["switch_links"]["out_of_service"] == 1


@pytest.mark.parametrize("plan", [PLAN, None])
@pytest.mark.parametrize("end", [leaf(2), leaf(5)])
def test_nothing_is_said_of_a_link_that_isolation_reports(plan, end):
    ours = [TREE.link_at[end].ends]

    assert codes(check(replace(pulled(TREE, end), disabled_ports=[end]), plan, taken_out=ours)) == []
    assert codes(check(changed(TREE, end, state=ISOLATED, width=1), plan)) == []


def test_with_gaps_what_is_absent_is_unknown_and_what_is_seen_still_counts():
    fabric = replace(dead(swapped(TREE, leaf(5), leaf(6)), "leaf-g1-r0"), gaps=["A switch did not answer."])

    outcome = check(fabric, PLAN)

    assert (codes(outcome), outcome.verdict) == (["incomplete", "swapped"], Verdict.UNKNOWN)
    assert (outcome.findings[0].hosts, outcome.findings[0].finding.evidence[0]) == ([], "A switch did not answer.")
    assert [outcome.summary["host_links"][key] for key in ("missing", "unknown")] == [0, 4]


def test_what_a_partial_plan_leaves_out_is_one_harmless_finding_and_still_checked_by_itself():
    hosts_only = [row for row in rows_of(TREE) if row[0].startswith("gpu")]

    outcome = check(TREE, hosts_only)

    assert (
        only(outcome, "unplanned").finding.message
        == "The plan does not mention 49 cables: 48 between switches; 1 to sm."
    )
    assert outcome.verdict is Verdict.HEALTHY
    assert codes(check(pulled(TREE, leaf(5)), hosts_only)) == ["uneven uplinks", "unplanned"]


def test_a_cable_too_many_is_said_once():
    found = only(check(added(TREE, leaf(30), leaf(30, rail=1)), PLAN), "extra")

    assert found.finding.message.startswith("Remove the cable between leaf-g0-r0 port 30 and leaf-g0-r1 port 30")


def test_the_plans_speed_holds_over_what_other_links_have():
    plan = read([[*HEADER, "Speed"], *([*row, "HDR100" if row[0] == "gpu001" else "HDR"] for row in rows_of(TREE))])

    found = only(check(changed(TREE, leaf(1), leaf(2), width=2), plan), "narrow")

    assert found.hosts == ["gpu002"]
    assert "runs at 2xHDR, 100 Gb/s, where the plan has 200 Gb/s" in found.finding.message


def test_the_technicians_list_is_in_walking_order_and_holds_only_text(tmp_path):
    fabric = pulled(TWINS, leaf(2), leaf(3, rail=1), leaf(1, rail=2), leaf(4, rail=3))
    for rail, rack, unit in [(0, "r10", 1), (1, "r9", 30), (2, "r9", 4)]:
        fabric = labelled(fabric, f"leaf-g0-r{rail}", rack=rack, unit=unit)
    plan = read([[*HEADER, "Label"], *([*row, "=1+1"] for row in rows_of(TWINS))])
    path = tmp_path / "cabling.csv"

    assert write_floor_list(path, check(fabric, plan).instructions) == 4

    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert [(row["rack"], row["unit"], row["port"]) for row in rows] == [
        ("r9", "4", "'1/1"),
        ("r9", "30", "'2/1"),
        ("r10", "1", "'1/2"),
        ("", "", "'2/2"),
    ]
    assert (rows[2]["cables"], rows[2]["plan_rows"]) == ("'=1+1", "plan.csv, row 3")
    assert write_floor_list(path, []) == 0
    assert len(path.read_text().splitlines()) == 1
