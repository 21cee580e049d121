"""A host's document is only its word."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.document import LONGEST_TEXT, MOST_FINDINGS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.gathered import Gathered
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.health_page.details import page_data
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.json_report import json_report
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.table import table_lines
from tests.support.light import check
from tests.support.reports import NOTICE, NOW, could_not_run, document, finding, host, low_on_space, report_of, xid_79

TEXT = st.text(st.characters(), max_size=8)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from(["healthy", "faulty", "none"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
ABSENT = object()


def shown(said, **gathered):
    report = report_of(Gathered("gpu1", document=said, **gathered))
    "".join(table_lines(report)).encode()
    json.dumps(page_data(report), allow_nan=False)
    return json.loads(json.dumps(json_report(report), allow_nan=False, ensure_ascii=False).encode())["hosts"]["gpu1"]


def codes(entry):
    return [(found["check"], found["code"]) for found in entry["findings"]]


def places_in(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places_in(value[key])


def test_every_host_is_counted_and_listed_in_natural_order():
    report = report_of(
        host("gpu10"),
        host("gpu9", NOTICE),
        host("gpu2", low_on_space(95)),
        host("gpu3", xid_79("19")),
        Gathered("gpu4"),
    )

    assert report.counts == {"faulty": 1, "unknown": 1, "degraded": 1, "healthy": 2}
    assert report.hosts_with("healthy", "degraded") == ["gpu2", "gpu9", "gpu10"]


def test_the_programs_own_document_is_taken_as_it_is(light_node):
    said = check(light_node(), profile={"gpus": {"count": 9}})

    entry = shown(said)

    assert said["findings"]
    assert (entry["verdict"], entry["action"], entry["facts"]) == (said["verdict"], said["action"], said["facts"])
    assert (codes(entry), entry["checks"]["ran"]) == (codes(said), said["checks"]["ran"])


def test_a_problem_of_the_sweep_makes_the_host_unknown():
    entry = shown(None, problem=("unreachable", "No route to host"))

    assert (entry["verdict"], entry["action"], codes(entry)) == ("unknown", "none", [("sweep", "unreachable")])
    assert entry["findings"][0]["message"] == "No route to host"


@pytest.mark.parametrize(("findings", "was"), [([], "healthy"), ([xid_79("19")], "faulty")])
def test_a_stale_document_is_shown_but_decides_nothing(findings, was):
    entry = shown(document(*findings, age=9000), problem=("stale", "It is old"))

    assert (entry["verdict"], entry["action"], codes(entry)) == ("unknown", "none", [("sweep", "stale")])
    assert entry["stale"] == {"verdict": was, "findings": [found.to_dict() for found in findings]}
    assert (entry["checked_at"], entry["checks"]["ran"]) == (NOW - 9000, [])


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"verdict": "fine"},
        {"verdict": ["healthy"]},
        {"findings": None},
        {"findings": [{"verdict": "healthy"}]},
        {"findings": [{**NOTICE.to_dict(), "action": "explode"}]},
        {"silenced": [7]},
        {"checks": {"ran": "all"}},
        {"facts": {"driver": 570}},
        {"checked_at": float("nan")},
        {"checked_at": 10**400},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_malformed_document_is_unknown_and_its_flaw_is_named(change):
    entry = shown(document() | change)

    assert (entry["verdict"], codes(entry)) == ("unknown", [("sweep", "malformed")])
    (key,) = change
    assert ("not of version 1" if key == "version" else f"`{key}` is malformed") in entry["findings"][0]["message"]


@pytest.mark.parametrize(
    ("stated", "findings", "verdict"),
    [
        ("healthy", [xid_79("19")], "faulty"),
        ("healthy", [low_on_space(95)], "unknown"),
        ("degraded", [], "unknown"),
        ("unknown", [], "unknown"),
        ("faulty", [], "faulty"),
    ],
)
def test_a_verdict_that_contradicts_its_findings_is_unknown_or_worse(stated, findings, verdict):
    entry = shown(document(*findings) | {"verdict": stated})

    assert entry["verdict"] == verdict
    assert ("sweep", "contradictory") in codes(entry)


@pytest.mark.parametrize("stated", ["healthy", "unknown"])
def test_a_host_on_which_no_check_ran_is_unknown(stated):
    said = document() | {"verdict": stated}
    said["checks"]["ran"] = []

    assert codes(shown(said)) == [("sweep", "nothing checked")]


@pytest.mark.parametrize(("silenced", "verdict"), [(could_not_run("no ipmitool", "bmc"), "healthy"), ([], "unknown")])
def test_a_healthy_host_has_no_check_that_could_not_run_unless_that_is_silenced(silenced, verdict):
    said = document(silenced=silenced)
    said["checks"]["could_not_run"] = {"bmc": "no ipmitool"}

    assert shown(said)["verdict"] == verdict


def test_a_flood_is_capped_and_does_not_bury_the_fault():
    flood = finding("a", "b", "degraded", "watch", "m" * 10**6, evidence=["e" * 10**6] * 50).to_dict()
    said = document(xid_79("19"), facts={f"fact{number}": "v" for number in range(10_000)})
    said["findings"][:0] = [flood] * 500

    entry = shown(said)

    assert (entry["verdict"], entry["findings"][0]["code"]) == ("faulty", "Xid 79")
    assert (len(entry["findings"]), entry["findings_left_out"]) == (MOST_FINDINGS, 501 - MOST_FINDINGS)
    assert len(entry["findings"][1]["message"]) == LONGEST_TEXT
    assert len(json.dumps(entry)) < 10**6


@given(ANYTHING | st.dictionaries(st.sampled_from(sorted(document())), ANYTHING).map(lambda d: d | {"version": 1}))
def test_arbitrary_data_is_never_fit_for_jobs(said):
    assert shown(said)["verdict"] in ("unknown", "faulty")


@given(st.data(), ANYTHING | st.just(ABSENT))
def test_no_single_damage_hides_a_fault(data, damage):
    said = document(xid_79("19"), low_on_space(95), silenced=[NOTICE])
    places = list(places_in(said))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    if damage is ABSENT:
        del holder[key]
    else:
        holder[key] = damage

    assert shown(said)["verdict"] == ("faulty" if said.get("version") == 1 else "unknown")
