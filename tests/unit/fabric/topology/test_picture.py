import re
from itertools import combinations

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.connection import Connection
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.discovery import discover
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import Fabric
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.findings import FabricFinding
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.graph_file import Section
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_page.page import fabric_page
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_picture.layout import WIDTH, lay_out
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_report import (
    build_fabric_report,
    fabric_lines,
)
from tests.support.fabric_model import cable_between, fat_tree, guid_of


def bad(message, cables=(), verdict=Verdict.DEGRADED):
    return FabricFinding(Finding("check", "code", "link", verdict, Action.TICKET, message), list(cables))


def report_of(fabric, *findings):
    return build_fabric_report(fabric, {"health": Section(findings, "Every link")})


def assert_legible(fabric):
    layout = lay_out(fabric)
    tiles = layout.tiles.values()
    assert len(tiles) == len(fabric.switches)
    assert all(tile.width >= 34 and tile.x + tile.width <= WIDTH for tile in tiles)
    assert not any(one.y == other.y and abs(one.x - other.x) < one.width for one, other in combinations(tiles, 2))
    return layout


def test_320_switches_fit_on_one_screen_in_their_pods_with_labels_that_tell_them_apart():
    fabric = fat_tree(pods=4, groups=4, rails=8, hosts=2, spines=32, cores=2, ports=64)

    layout = assert_legible(fabric)

    assert [(band.name, band.count) for band in layout.bands] == [("Cores", 64), ("Spines", 128), ("Leaves", 128)]
    assert len(layout.blocks) == 1 + 4 + 4
    assert layout.height < 600
    assert len({(layout.block_of[guid], label) for guid, label in layout.labels.items()}) == 320


def test_a_label_loses_whole_words_only():
    fabric = fat_tree(pods=4, groups=4, rails=8, hosts=2, spines=32, cores=2, ports=64)
    for number, spine in enumerate(node for node in fabric.switches if node.name.startswith("spine")):
        spine.name = f"spine{number:02}"

    labels = lay_out(fabric).labels

    assert [labels[guid_of(fabric, name)] for name in ("spine05", "spine127", "leaf-g0-r1")] == ["05", "127", "g0-r1"]


@pytest.mark.parametrize("name", ["selene.compute", "ibnetdiscover_director", "ndr_dgx", "small_mixed_speeds"])
def test_real_fabrics_are_legible(captures, name):
    assert_legible(discover(Connection("file", path=str(captures / f"fabric/ibnetdiscover/{name}.txt"))))


def test_a_bad_link_is_a_line_between_its_switches_and_no_good_link_is():
    fabric = fat_tree()
    tiles = lay_out(fabric).tiles
    spine, leaf = (tiles[guid_of(fabric, name)] for name in ("spine-p1-2", "leaf-g1-r0"))

    page = fabric_page(report_of(fabric, bad("Errors", [cable_between(fabric, "spine-p1-2", "leaf-g1-r0")])))

    (line,) = re.findall(r'<polyline points="([^"]*)"', page)
    points = [float(number) for number in re.findall(r"[\d.]+", line)]
    assert points[:2] + points[-2:] == pytest.approx(
        [spine.middle[0], spine.y + spine.height, leaf.middle[0], leaf.y], abs=0.1
    )
    assert re.findall(r'class="switch degraded"><title>(\S+)', page) == ["spine-p1-2", "leaf-g1-r0"]


def test_text_from_the_fabric_stays_text():
    fabric = fat_tree()
    fabric.switches[0].name = "<script>1</script>"
    report = report_of(fabric, bad("<img src=x>\x1b[2J", [fabric.links[0].ends]))

    page, table = fabric_page(report), "".join(fabric_lines(report))
    assert ("<script>1" in page, "&lt;script&gt;1" in page) == (False, True)
    assert ("<img" in page, "&lt;img" in page) == (False, True)
    assert ("\x1b" in table, "<img src=x>" in table) == (False, True)


def test_a_discovery_that_saw_nothing_is_unknown_although_no_step_says_so():
    report = build_fabric_report(Fabric({}, [], gaps=["UFM answered with nothing."]), {})

    assert report.verdict is Verdict.UNKNOWN
    assert "UFM answered with nothing." in fabric_page(report)


def test_the_table_has_the_worst_first_and_counts_the_rest():
    findings = [*(bad(f"Mild {number}") for number in range(25)), bad("Grave", verdict=Verdict.FAULTY)]

    lines = fabric_lines(report_of(fat_tree(), *findings))

    assert lines[4].split() == ["1", "faulty", "ticket", "[code]", "Grave"]
    assert lines[-3:] == ["... and 6 more findings.", "", "The fabric's findings: 1 faulty, 25 degraded."]
