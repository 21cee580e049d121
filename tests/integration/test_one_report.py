"""The four pages as one report, in Chromium, for 511 hosts of which one has markup for a name and in its log."""

from urllib.parse import quote

import pytest

from tests.support.browser import chromium
from tests.support.reports import HOSTILE
from tests.support.sample_site import write_sample
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
PAGES = ("health", "fabric", "acceptance", "repair")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reports")
    write_sample(directory, HOSTILE)
    return directory


@pytest.fixture(scope="module")
def running():
    with chromium() as started:
        yield started


@pytest.fixture
def browser(running):
    yield running
    assert running.console() == []
    assert [url for url in running.requests() if not url.startswith(("file:", "data:"))] == []
    assert running.run("return window.planted") is None


def arrive(browser, page):
    script = "return document.readyState === 'complete' && location.pathname"
    wait_until(lambda: str(browser.run(script)).endswith(f"/{page}.html"), page)


def shown(browser, section, what="dataset.host"):
    rows = f"[...document.querySelectorAll('{section} [data-kind]')].filter(row => row.checkVisibility())"
    return browser.run(f"return {rows}.map(row => row.{what})")


@pytest.mark.parametrize("start", PAGES)
def test_each_page_leads_to_the_others_and_says_which_it_is(browser, report, start):
    for page in PAGES:
        browser.open(report / f"{start}.html")
        browser.click(f'.pages [href="{page}.html"]')
        arrive(browser, page)

        assert browser.text(".pages [aria-current]").lower() == page


@pytest.mark.parametrize("page", PAGES)
def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(browser, report, page):
    browser.open(report / f"{page}.html", size=(360, 740))

    assert HOSTILE.partition(" src=")[0] in browser.run("return document.querySelector('main').textContent")
    assert browser.run("return document.querySelectorAll('img').length") == 0
    assert browser.run("return document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("name", ["gpu003", HOSTILE])
def test_a_host_leads_to_its_own_repairs_and_back(browser, report, name):
    browser.open(report / "health.html", "#" + quote(name, safe=""))
    browser.click('#page-host a[href^="repair.html"]')
    arrive(browser, "repair")

    assert set(shown(browser, "#page-cases")) == {name} == set(shown(browser, "#page-offenders"))

    browser.click("#page-cases tr:not([hidden]) th a")
    arrive(browser, "health")
    assert browser.text("#page-host h2") == name


def test_the_history_is_searched_down_to_its_log_lines_and_filtered_by_kind(browser, report):
    browser.open(report / "repair.html")
    browser.click('[data-filter="planned stops"]')
    assert len(shown(browser, "#page-cases")) == 511
    assert browser.text("#page-cases .found") == "511 of 691."

    browser.click('[data-filter="planned stops"]')
    browser.click('[data-filter="failures"]')
    browser.type("#page-search", "dimm b4")
    found = shown(browser, "#page-cases", "textContent")
    assert found
    assert all("memory_errors" in row for row in found)


def test_what_failed_differs_from_what_was_planned_by_more_than_colour(browser, report):
    browser.open(report / "repair.html")
    signs = (
        "return [...document.querySelectorAll('[data-filter] .sign')].map(s => getComputedStyle(s, ':before').content)"
    )
    outlines = "return ['failed', 'planned'].map(k => getComputedStyle(document.querySelector('rect.' + k)).stroke)"

    assert len(set(browser.run(signs))) == 2
    assert [outline == "none" for outline in browser.run(outlines)] == [True, False]


def test_the_fabrics_findings_are_filtered(browser, report):
    browser.open(report / "fabric.html")
    browser.click('[data-filter="degraded"]')

    assert shown(browser, "main", "dataset.kind") == ["degraded"]


def test_a_run_is_found_by_a_failed_serial_and_its_page_stands_alone_for_the_vendor(browser, report, tmp_path):
    browser.open(report / "acceptance.html")
    browser.type("#page-search", "TAG0005")
    browser.click('#page-runs tr:not([hidden]) a[href^="acceptance/"]')
    wait_until(lambda: "of 511 servers passed" in browser.text("h1") and "Last" not in browser.text("h1"), "the run")
    browser.click('.pages [href$="repair.html"]')
    arrive(browser, "repair")

    sent = tmp_path / "acceptance.html"
    sent.write_bytes(min(report.glob("acceptance/*/acceptance.html")).read_bytes())
    browser.open(sent)
    assert browser.text(".pages") == ""
