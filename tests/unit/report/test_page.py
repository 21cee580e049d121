"""What can be said of the page without a browser."""

import base64
import hashlib
import json
from collections import Counter
from html.parser import HTMLParser

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.health_page.page import health_page
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.health_page.racks import arrange, short_label
from tests.support.reports import HOSTILE, fleet, host, hostile_fleet, report_of


class Page(HTMLParser):
    def __init__(self, gathered):
        super().__init__()
        self.tags, self.embedded, self.text = [], [], ""
        self.feed(health_page(report_of(*gathered)))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem in ("script", "style"):
            self.embedded.append(data)
        else:
            self.text += data

    def values_of(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def layout(*gathered):
    return [(rack.name, [slot and slot.name for slot in rack.slots]) for rack in arrange(report_of(*gathered).hosts)]


def test_racks_are_in_natural_order_with_the_highest_unit_on_top():
    placed = [host("a", rack="r10", unit=9), host("b", rack="r10", unit=17), host("c", rack="r9", unit=0)]

    assert layout(*placed) == [("r9", ["c"]), ("r10", ["b", "a"])]


def test_hosts_without_a_place_or_in_the_same_place_still_appear():
    placed = [
        host("a"),
        host("b", unit=3),
        host("c", rack="r"),
        host("d", rack="r", unit=1),
        host("e", rack="r", unit=1),
    ]

    assert layout(*placed) == [("r", ["d", "e", "c"]), (None, ["a", "b"])]


def test_a_unit_that_most_racks_fill_is_left_open_in_the_others():
    hosts = fleet(6, per_rack=2, troubled=False)

    assert layout(*hosts[1:])[0] == ("r01", ["gpu002", None])


@pytest.mark.parametrize(
    ("name", "label"),
    [("gpu017", "017"), ("n1", "n1"), ("gpu017.dc1.example", "017"), ("10.0.0.17", "17"), ("login", "logi")],
)
def test_a_small_tile_shows_what_tells_a_host_from_its_neighbours(name, label):
    assert short_label(name, 4) == label


@pytest.mark.parametrize("size", [0, 1, 6, 100, 511])
def test_every_host_is_on_the_map_once_with_its_verdict_in_words(size):
    gathered = fleet(size, troubled=size > 1)

    titles = {tag["href"]: tag["title"] for _, tag in Page(gathered).tags if "data-host" in tag}

    assert len(titles) == size
    for each in report_of(*gathered).hosts:
        assert titles[f"#{each.name}"].startswith(f"{each.name}: {each.verdict.value}")


def test_the_problems_are_in_the_markup():
    text = Page(fleet(511)).text

    assert "477 of 511 hosts can run jobs" in text
    for words in (
        "GPU 0000:9b:00.0 has fallen off the bus",
        "gpu[003,092,183,276,364,454]",
        "Power cycle",
        "565.57.01",
    ):
        assert words in text


def test_the_policy_allows_the_pages_own_style_and_script_and_nothing_else():
    page = Page(fleet(6))
    style, _, script = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in page.embedded)
    policy = page.values_of("content")[0].split("; ")

    assert policy[:3] == ["default-src 'none'", f"style-src 'sha256-{style}'", f"script-src 'sha256-{script}'"]
    assert [link for link in page.values_of("href") + page.values_of("src") if link[0] != "#"] == [
        "data:,",
        *(f"{name}.html" for name in ("health", "fabric", "acceptance", "repair")),
    ]


@pytest.mark.parametrize("others", [3, 200])
def test_hostile_text_adds_no_markup(others):
    hostile, harmless = Page(hostile_fleet(HOSTILE, others)), Page(hostile_fleet("harmless", others))

    def shape(page):
        return Counter((tag, *attributes) for tag, attributes in page.tags)

    assert shape(hostile) == shape(harmless)
    assert HOSTILE in hostile.text
    assert HOSTILE in [each["name"] for each in json.loads(hostile.embedded[1])["hosts"]]


def test_a_healthy_host_adds_little_to_the_page():
    small, large = (len(health_page(report_of(*fleet(size, troubled=False)))) for size in (200, 400))

    assert (large - small) / 200 < 500
