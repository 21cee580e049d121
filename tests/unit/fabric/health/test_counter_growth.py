"""Links are judged by how their counters grow."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import Link, cable
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.examination import Rules
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.history import read_history, write_history
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.limits import Limits
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.rises import Rise, peak, with_rise
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.isolation.record import (
    ISOLATED,
    RESTORED,
    Isolation,
)
from tests.support.fabric_health import DAY, HOUR, MINUTE, Watched, watched


def test_old_totals_convict_nobody():
    site = Watched()
    site.add(*site.cable(), SymbolErrorCounter=60000, LinkDownedCounter=200)
    assert site.look() == []
    assert "baseline" in site.section.headline
    assert site.look() == []
    assert not site.section.summary["is_baseline"]


@pytest.mark.parametrize(
    ("counter", "amount", "codes"),
    [
        ("SymbolErrorCounter", 6, []),
        ("SymbolErrorCounter", 7, ["some errors"]),
        ("SymbolErrorCounter", 120, ["some errors"]),
        ("SymbolErrorCounter", 121, ["errors!"]),
        ("PortRcvErrors", 101, ["errors!"]),
        ("LinkErrorRecoveryCounter", 1, []),
        ("LinkErrorRecoveryCounter", 6, ["errors!"]),
        ("LocalLinkIntegrityErrors", 6, ["errors!"]),
        ("LinkDownedCounter", 2, ["went down"]),
        ("LinkDownedCounter", 3, ["flapping!"]),
        ("PortXmitWait", 2**32, []),
        ("PortXmitDiscards", 65535, []),
        ("PortRcvSwitchRelayErrors", 65535, []),
        ("PortRcvRemotePhysicalErrors", 65535, []),
    ],
)
def test_only_a_cables_own_counters_convict_it(counter, amount, codes):
    site = watched()
    site.add(*site.cable(), **{counter: amount})
    assert site.codes() == codes


def test_a_cable_has_one_finding_with_both_its_ends_places():
    site = watched(ports=64)
    leaf, spine = (site.fabric.nodes[end.guid] for end in sorted(site.cable(), reverse=True))
    leaf.rack, leaf.unit, spine.rack, spine.unit = "A12", 40, "N2", 7
    site.add(*site.cable(), SymbolErrorCounter=900, PortRcvErrors=500, LinkDownedCounter=5)
    (found,) = site.look()
    assert found.finding.message.startswith(
        "leaf-g0-r0 port 2/2 (rack A12, U40) to spine-p0-1 port 1/1 (rack N2, U7): "
    )
    assert "went down 5 times, which is over the limit of 2 in an hour" in found.finding.message
    assert sum("rose by" in line for line in found.finding.evidence) == 4
    assert (found.cables, found.hosts) == ([site.cable()], [])


@pytest.mark.parametrize(
    ("seconds", "pace", "rate"),
    [
        (12, "in 12 seconds", "4e-10"),
        (10 * MINUTE, "in 10 minutes", "8e-12"),
        (4 * HOUR, "in 4 hours, and by at least 250 in one hour", "3e-13"),
    ],
)
def test_growth_is_given_with_the_time_that_it_took(seconds, pace, rate):
    site = watched()
    site.add(site.cable()[0], SymbolErrorCounter=1000)
    (found,) = site.look(seconds)
    assert f"rose by 1,000 {pace}. The limit is 120 in an hour." in found.finding.message
    assert found.finding.evidence == [f"That is a bit error rate of {rate} or more."]


def test_counters_that_ufm_has_stopped_collecting_are_unknown_and_its_events_stand_in():
    site = watched("ufm")
    site.is_frozen = True
    assert [site.codes(6 * MINUTE) for _ in range(3)] == [[], [], ["unreadable"]]
    assert "has moved for 18 minutes" in site.section.findings[0].finding.message
    site.port_event(110, site.cable()[0], "Threshold is 200, received value is 4000. Peer info: N/A.")
    assert site.codes() == ["errors!", "unreadable"]
    site.is_frozen = False
    assert site.codes() == ["errors!"]


def test_a_finding_outlasts_later_looks_and_ends_after_a_quiet_day():
    site = watched()
    site.add(site.cable()[0], SymbolErrorCounter=500)
    first = site.look()
    assert site.look(MINUTE) == site.look(23 * HOUR) == first
    assert site.look(2 * HOUR) == []


def test_frequent_looks_add_up_and_a_rare_one_is_spread_over_its_time():
    often, seldom = watched(), watched()
    for _ in range(13):
        often.add(often.cable()[0], SymbolErrorCounter=10)
        codes = often.codes(4 * MINUTE)
    seldom.add(seldom.cable()[0], SymbolErrorCounter=500)
    assert (codes, seldom.codes(30 * DAY)) == (["errors!"], [])


def test_downs_that_are_hours_apart_are_flapping_by_the_fifth():
    site, codes = watched(), []
    for _ in range(5):
        site.add(*site.cable(), LinkDownedCounter=1)
        codes += site.codes(3 * HOUR)
    assert codes == ["went down"] * 4 + ["flapping!"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 2 * HOUR), st.integers(1, 1000)), min_size=1, max_size=30))
def test_the_peak_never_falls_and_never_exceeds_what_was_counted(looks):
    rises, now, total, highest = [], 0, 0, 0
    for seconds, amount in looks:
        rises, now, total = with_rise(rises, Rise(now, now + seconds, amount)), now + seconds, total + amount
        assert min(1, HOUR / seconds) * amount - 1e-6 <= peak(rises, HOUR) <= total + 1e-6
        highest, before = peak(rises, DAY * 9), highest
        assert highest > before


def test_a_reset_is_no_growth_and_growth_after_it_counts():
    site = Watched()
    site.add(*site.cable(), SymbolErrorCounter=5000)
    site.look()
    site.reset(*site.totals)
    site.add(*site.cable(), SymbolErrorCounter=300)
    assert site.codes() == []
    site.add(*site.cable(), SymbolErrorCounter=300)
    assert site.codes() == ["errors!"]


def with_old_errors(source="diags"):
    site = Watched(source)
    site.add(*site.cable(), SymbolErrorCounter=5000, LinkDownedCounter=20)
    assert site.look() == []
    return site


def clear_counters(site, keeps_traffic):
    """Returns the true totals."""
    true = {end: site.totals[end] for end in site.cable()}
    site.reset(*true)
    for end in true if keeps_traffic else ():
        site.totals[end]["PortXmitData"] = true[end]["PortXmitData"]
    return true


@pytest.mark.parametrize("source", ["diags", "ufm"])
@pytest.mark.parametrize("pauses", [[HOUR], [MINUTE] * 5])
@pytest.mark.parametrize(("meanwhile", "codes"), [(0, []), (1, []), (900, ["errors!"])])
def test_totals_that_are_back_after_zeros_count_from_where_they_were(source, pauses, meanwhile, codes):
    site = with_old_errors(source)
    site.read_as_zeros.update(site.cable())
    assert not any(site.codes(pause) for pause in pauses)
    site.read_as_zeros.clear()
    site.add(*site.cable(), SymbolErrorCounter=meanwhile)
    assert site.codes() == site.codes() == codes


@pytest.mark.parametrize("keeps_traffic", [False, True])
@pytest.mark.parametrize("amount", [300, 5000])
def test_errors_after_a_true_reset_count_from_zero(keeps_traffic, amount):
    site = with_old_errors()
    clear_counters(site, keeps_traffic)
    assert site.codes() == []
    site.add(*site.cable(), SymbolErrorCounter=amount)
    (found,) = site.look()
    assert found.isolate
    assert f"rose by {amount:,} " in found.finding.message


@pytest.mark.parametrize("keeps_traffic", [False, True])
def test_the_old_errors_again_after_a_reset_are_new(keeps_traffic):
    site = with_old_errors()
    clear_counters(site, keeps_traffic)
    assert site.codes(MINUTE) == []
    site.add(*site.cable(), SymbolErrorCounter=5000, LinkDownedCounter=20)
    assert site.codes() == ["flapping!"]


def test_totals_that_are_back_after_zeros_are_no_growth_where_no_traffic_is_counted():
    site = with_old_errors()
    site.unreported.add("PortXmitData")
    assert site.codes() == []
    site.read_as_zeros.update(site.cable())
    assert site.codes(MINUTE) == []
    site.read_as_zeros.clear()
    assert site.codes() == []


def test_zeros_that_lasted_are_the_baseline():
    site = with_old_errors()
    site.read_as_zeros.update(site.cable())
    assert site.codes(HOUR) == site.codes(HOUR) == []
    site.read_as_zeros.clear()
    assert site.codes() == ["flapping!"]


@pytest.mark.parametrize("keeps_traffic", [False, True])
def test_a_counter_that_fills_up_again_after_a_reset_has_grown(keeps_traffic):
    site = Watched("diags")
    site.add(*site.cable(), SymbolErrorCounter=65535)
    site.look()
    true = clear_counters(site, keeps_traffic)
    site.look()
    site.totals |= true
    assert "errors!" in site.codes()


def test_a_history_without_the_totals_before_zeros_is_read(tmp_path):
    site, path = with_old_errors(), tmp_path / "history.json"
    write_history(path, site.history)
    data = json.loads(path.read_text())
    for entry in data["cables"]:
        del entry["before_zeros"]
    path.write_text(json.dumps(data))
    assert read_history(path) == site.history


def test_totals_from_another_source_are_a_new_baseline():
    site = watched()
    site.add(*site.cable(), SymbolErrorCounter=5000)
    assert site.look(rules=Rules(origin="ufm")) == []
    assert site.section.summary["is_baseline"]


def test_a_full_counter_is_unknown_and_names_the_command_that_clears_it():
    site = Watched()
    end = site.cable()[0]
    site.add(end, LinkDownedCounter=255)
    (found,) = site.look()
    assert (found.finding.code, found.finding.verdict.value, found.isolate) == ("saturated", "unknown", False)
    assert f"`perfquery -R {site.fabric.lid_of(end)} {end.port} 0x0fff`" in found.finding.message


def test_a_silent_port_is_unknown_and_keeps_its_totals():
    site = Watched()
    site.add(*site.cable(), SymbolErrorCounter=5000)
    site.look()
    site.silent = set(site.cable())
    assert site.codes() == ["unreadable"]
    site.silent = set()
    assert site.codes() == []


def test_a_recabled_port_starts_anew():
    site = watched()
    (a, b), (c, d) = site.cable(), site.cable("leaf-g0-r1", "spine-p0-0")
    site.add(a, SymbolErrorCounter=500)
    assert site.codes() == ["errors!"]
    site.add(a, b, c, d, LinkDownedCounter=1, SymbolErrorCounter=500)
    others = [link for link in site.whole.links if link.ends not in ((a, b), (c, d))]
    site.fabric = replace(site.whole, links=[*others, Link(cable(a, d), 4, "HDR"), Link(cable(c, b), 4, "HDR")])
    assert site.codes() == []


def isolation(site, stage, isolated_at, restored_at=None):
    ends = site.cable()
    site.isolations = {ends: [Isolation(ends, ends[0], "", "", "diags", stage, isolated_at, restored_at)]}


def test_a_link_that_we_took_out_and_restored_starts_anew_and_can_fail_again():
    site = watched()
    site.add(*site.cable(), SymbolErrorCounter=500)
    assert site.codes() == ["errors!"]

    isolation(site, ISOLATED, taken_at := site.now + 1)
    site.add(*site.cable(), LinkDownedCounter=1, SymbolErrorCounter=500)
    site.without(cables=[site.cable()])
    (found,) = site.look()
    assert (found.finding.verdict.value, found.isolate) == ("degraded", False)

    isolation(site, RESTORED, taken_at, site.now + 1)
    site.without()
    assert site.codes() == []
    site.add(*site.cable(), LinkDownedCounter=3)
    assert site.codes() == ["flapping!"]


def test_our_own_change_does_not_excuse_a_flapper():
    site = watched()
    isolation(site, RESTORED, site.now + 1, site.now + 2)
    site.add(*site.cable(), LinkDownedCounter=40)
    assert site.codes() == ["flapping!"]


@pytest.mark.parametrize("name", ["all", "LEAF-G0-R0", "leaf-g0-r0 port 4"])
def test_acknowledging_ends_a_finding_until_it_happens_again(name):
    site = watched()
    site.add(*site.cable(), SymbolErrorCounter=500)
    assert site.codes(rules=Rules(acknowledged=["leaf-g0-r1"])) == ["errors!"]
    assert site.codes(rules=Rules(acknowledged=[name])) == site.codes() == []
    site.add(*site.cable(), SymbolErrorCounter=500)
    assert site.codes() == ["errors!"]


def test_a_link_that_is_acknowledged_while_it_is_down_comes_back_without_its_last_errors():
    site = watched()
    site.add(*site.cable(), SymbolErrorCounter=500)
    site.without(cables=[site.cable()])
    site.look(rules=Rules(acknowledged=["leaf-g0-r0"]))
    site.without()
    assert site.codes() == []
    site.add(*site.cable(), SymbolErrorCounter=500)
    assert site.codes() == ["errors!"]


def test_several_names_are_acknowledged_at_once_and_each_must_be_known():
    site = watched()
    site.add(*site.cable(), *site.cable("gpu001 mlx5_1", "leaf-g0-r1"), SymbolErrorCounter=500)
    assert site.codes() == ["errors!", "errors!"]
    with pytest.raises(FleetError, match="'GPU999' cannot"):
        site.look(rules=Rules(acknowledged=["gpu001", "GPU999"]))
    assert site.codes(rules=Rules(acknowledged=["GPU001", str(site.cable()[0]), "leaf-g0-r1"])) == []


def test_a_name_that_nothing_has_is_refused():
    with pytest.raises(FleetError, match="Did you mean leaf-g0-r0"):
        watched().look(rules=Rules(acknowledged=["leaf-g0r0"]))


def test_thresholds_may_be_changed_and_come_as_text():
    site = watched()
    site.add(*site.cable(), SymbolErrorCounter=50)
    assert site.codes(rules=Rules(Limits.given({"symbol_errors_per_hour": "1e1"}))) == ["errors!"]


@pytest.mark.parametrize("values", [{"symbol_errors": 5}, {"downs_per_day": 0}, {"raw_ber": "low"}, {"raw_ber": "nan"}])
def test_a_bad_threshold_is_refused_by_name(values):
    with pytest.raises(FleetError, match=next(iter(values))):
        Limits.given(values)


@pytest.mark.parametrize(("text", "words"), [('{"version": 1, "cables": 3}', "damaged"), ('{"version": 2}', "newer")])
def test_a_history_that_cannot_be_used_is_not_taken_for_none(tmp_path, text, words):
    (tmp_path / "history.json").write_text(text)
    with pytest.raises(FleetError, match=words):
        read_history(tmp_path / "history.json")
