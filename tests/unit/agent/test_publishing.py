"""`check --publish`, `status`, and the follower's part in the verdict."""

import json
import os
import re
import stat
import time

import pytest
from hypothesis import given, strategies

from ansible_collections.gpufleet.cluster.plugins.module_utils._agent import published
from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.metrics import MOST_KINDS_OF_FINDING
from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.publishing import (
    SECONDS_WITHOUT_A_PASS,
    Publisher,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.site_settings import load_settings
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.check import NotApplicableError, Symptom
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.result import Health
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.verdict import parse_published, why_stale
from tests.support.waiting import wait_until
from tests.unit.agent.symptoms import FALLEN, HALF_RATE, HISTORY, SETTINGS, VERDICT

METRICS = "/var/lib/prometheus/node-exporter/gpufleet.prom"
SAMPLE = re.compile(r'(gpufleet_\w+(?:\{(?:\w+="(?:[^"\\\n]|\\["\\])*",?)+\})?) ([0-9.]+)')


@pytest.fixture
def follower(system):
    return Publisher(system, lambda: load_settings(system, None), None)


def stored(system):
    return json.loads(system.path(VERDICT).read_text())


def edit(system, **changes):
    system.write(VERDICT, json.dumps({**stored(system), **changes}))


def samples(path):
    pairs = [SAMPLE.fullmatch(line).groups() for line in path.read_text().splitlines() if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs)
    return {series: float(value) for series, value in pairs}


def test_a_published_verdict_is_what_status_shows_to_anyone(gpufleet, judges, system):
    judges["log"] = [FALLEN]
    umask = os.umask(0o077)
    try:
        answer = gpufleet("check", "--publish", "--valid-for", "100", "--json")
    finally:
        os.umask(umask)
    judges["log"] = AssertionError("status must run nothing")
    shown, document = gpufleet("status", "--json"), stored(system)

    assert (answer.status, shown.status) == (0, 2)
    assert answer.json == shown.json == document
    assert document["expires_at"] == pytest.approx(document["checked_at"] + document["duration"] + 100, abs=0.01)
    modes = [stat.S_IMODE(system.path(path).stat().st_mode) for path in (VERDICT, "/run/gpufleet", published.LOCK_FILE)]
    assert modes == [0o644, 0o755, 0o600]
    assert "fallen off the bus" in gpufleet("status").out


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda system: system.path(VERDICT).unlink(), "No verdict is published"),
        (lambda system: system.write(VERDICT, system.read(VERDICT)[:100]), "damaged"),
        (lambda system: system.write(VERDICT, "[]"), "damaged"),
        (lambda system: edit(system, expires_at=None), "damaged"),
        (lambda system: edit(system, expires_at=float("inf")), "damaged"),
        (lambda system: edit(system, verdict="degraded"), "damaged"),
        (lambda system: edit(system, version=2), "not in format 1"),
        (lambda system: edit(system, expires_at=1), "has expired"),
        (lambda system: edit(system, checked_at=4e9, expires_at=5e9), "from the future"),
        (lambda system: system.write("/proc/sys/kernel/random/boot_id", "second boot"), "before the last reboot"),
    ],
)
def test_a_verdict_that_cannot_be_trusted_is_unknown(gpufleet, judges, system, spoil, reason):
    gpufleet("check", "--publish")
    assert gpufleet("status").status == 0
    spoil(system)

    answer = gpufleet("status", "--json")
    assert (answer.status, answer.json["verdict"], answer.json["action"]) == (3, "unknown", "none")
    assert reason in answer.json["summary"]
    assert reason in gpufleet("status").out


@pytest.mark.parametrize(("now", "holds"), [(900, False), (990, True), (1299.9, True), (1300, False)])
def test_a_verdict_holds_until_it_expires_and_forgives_a_small_step_of_the_clock(now, holds):
    assert (why_stale({"boot_id": "a", "checked_at": 1000, "expires_at": 1300}, "a", now) is None) == holds


SOUND = {
    "version": 1,
    "host": "a",
    "boot_id": "b",
    "checked_at": 1,
    "expires_at": 2,
    **Health.unknown("a", "b").to_dict(),
}
ANY_JSON = strategies.recursive(
    strategies.none() | strategies.floats() | strategies.integers() | strategies.text(max_size=3),
    lambda inner: strategies.lists(inner, max_size=2) | strategies.dictionaries(strategies.text(max_size=3), inner),
    max_leaves=4,
)


@given(strategies.sampled_from(sorted(SOUND)), ANY_JSON)
def test_no_damage_makes_a_verdict_healthy_or_its_reader_crash(key, value):
    assert parse_published(json.dumps(SOUND))["verdict"] == "unknown"
    try:
        document = parse_published(json.dumps({**SOUND, key: value}))
    except FleetError:
        return
    assert document["verdict"] == "unknown"
    why_stale(document, "b", 1.5)


def test_broken_settings_are_published_as_unknown(gpufleet, judges, system):
    gpufleet("check", "--publish")
    system.write(SETTINGS, '{"timeuot": 5}')

    assert gpufleet("check", "--publish").status == 0
    assert gpufleet("status").status == 3
    assert "Did you mean timeout?" in stored(system)["summary"]


def test_a_var_that_cannot_be_written_does_not_hold_back_the_verdict(gpufleet, judges, system):
    system.path("/var").symlink_to("nowhere")
    answer = gpufleet("check", "--publish", "--metrics", system.path(METRICS))

    assert (answer.status, stored(system)["verdict"]) == (0, "healthy")
    assert "gpufleet.prom cannot be written" in answer.err
    assert "history.json cannot be written" in answer.err


def test_a_verdict_that_cannot_be_published_is_an_error(gpufleet, judges, system):
    system.write("/run")
    answer = gpufleet("check", "--publish")

    assert answer.status == 3
    assert "cannot be written" in answer.err


def test_nobody_waits_for_the_lock_for_ever(gpufleet, judges, system, monkeypatch):
    monkeypatch.setattr(published, "_SECONDS_FOR_THE_LOCK", 0.1)
    with published.locked(system):
        answer = gpufleet("check", "--publish")

    assert answer.status == 3
    assert "Another gpufleet" in answer.err


def test_metrics_go_to_node_exporter_where_it_is_installed(gpufleet, judges, system):
    judges.update(gpus=NotApplicableError("none"), links=[HALF_RATE, HALF_RATE])
    gpufleet("check", "--publish")
    assert not system.path(METRICS).parent.exists()

    system.path(METRICS).parent.mkdir(parents=True)
    gpufleet("check", "--publish")
    document = stored(system)
    assert {series: value for series, value in samples(system.path(METRICS)).items() if "{" in series and value} == {
        'gpufleet_verdict{verdict="degraded"}': 1,
        'gpufleet_action{action="ticket"}': 1,
        'gpufleet_check_state{check="gpus",state="not_applicable"}': 1,
        'gpufleet_check_state{check="links",state="degraded"}': 1,
        'gpufleet_check_state{check="log",state="healthy"}': 1,
        'gpufleet_findings{check="links",code="slow",verdict="degraded",action="ticket"}': 2,
    }
    times = [f"gpufleet_{name}_seconds" for name in ("pass_timestamp", "expiry_timestamp", "pass_duration")]
    assert [samples(system.path(METRICS))[name] for name in times] == [
        document[key] for key in ("checked_at", "expires_at", "duration")
    ]


def test_metrics_stay_few_and_well_formed_whatever_is_found(gpufleet, judges, system):
    codes = ['a"b\\c\nd', 'a"b\\c\td', "x" * 63 + "\\y", *(f"Xid {number}" for number in range(500))]
    judges["log"] = [*(Symptom(code, Verdict.DEGRADED, Action.WATCH, "").at("GPU", "") for code in codes), FALLEN]
    gpufleet("check", "--publish", "--metrics", system.path("/m.prom"))
    findings = {series: value for series, value in samples(system.path("/m.prom")).items() if "code=" in series}

    assert (len(findings), sum(findings.values())) == (MOST_KINDS_OF_FINDING + 1, len(codes) + 1)
    assert any('verdict="faulty"' in series and "Xid 79" in series for series in findings)


def test_the_follower_replaces_its_part_and_renews_nothing(gpufleet, judges, system, follower):
    judges["links"] = [HALF_RATE]
    gpufleet("check", "--publish", "--metrics", system.path("/m.prom"))
    before, history = stored(system), system.read(HISTORY)

    def counting(node):
        node.growth("GPU", "bursts", 1, 60)
        return [FALLEN]

    judges.update(log=counting, links=AssertionError("only the log is read"))
    follower.publish_kernel_log()
    follower.publish_kernel_log()

    after = stored(system)
    assert [finding["code"] for finding in after["findings"]] == ["Xid 79", "slow"]
    assert after["summary"].startswith("Log: the GPU has fallen")
    assert [after[key] for key in ("checked_at", "expires_at", "checks")] == [
        before[key] for key in ("checked_at", "expires_at", "checks")
    ]
    assert samples(system.path("/m.prom"))['gpufleet_verdict{verdict="faulty"}'] == 1
    assert system.read(HISTORY) == history


def test_the_follower_reads_the_settings_anew(gpufleet, judges, system, follower):
    judges["log"] = [FALLEN]
    gpufleet("check", "--publish")
    system.write(SETTINGS, json.dumps({"silences": [{"check": "log", "until": "2999-01-01"}]}))
    follower.publish_kernel_log()
    assert (stored(system)["verdict"], len(stored(system)["silenced"])) == ("healthy", 1)

    system.write(SETTINGS, "{")
    follower.publish_kernel_log()
    assert stored(system)["verdict"] == "unknown"


def test_a_log_that_cannot_be_read_does_not_undo_its_fault(gpufleet, judges, system, follower):
    judges["log"] = [FALLEN]
    gpufleet("check", "--publish")
    judges["log"] = FleetError("journalctl failed.")
    follower.publish_kernel_log()

    assert (stored(system)["verdict"], list(stored(system)["checks"]["could_not_run"])) == ("faulty", ["log"])


@pytest.mark.parametrize("has_expired", [False, True])
def test_with_no_valid_verdict_the_follower_publishes_only_a_fault(gpufleet, judges, system, follower, has_expired):
    if has_expired:
        gpufleet("check", "--publish")
        edit(system, expires_at=1)
    assert follower.publish_kernel_log() is None
    assert gpufleet("status").status == 3

    judges["log"] = [FALLEN]
    follower.publish_kernel_log()
    shown = gpufleet("status", "--json")
    assert (shown.status, shown.json["checks"]["ran"]) == (2, ["log"])
    assert list(shown.json["checks"]["could_not_run"]) == ["gpus", "links"]
    assert shown.json["expires_at"] == pytest.approx(shown.json["checked_at"] + SECONDS_WITHOUT_A_PASS, abs=0.01)

    judges["log"] = []
    follower.publish_kernel_log()
    assert gpufleet("status").status == 3


@pytest.mark.parametrize("earlier_verdict", ["valid", "expiring", "none"])
def test_a_slow_pass_does_not_overwrite_a_fault_that_was_logged_meanwhile(
    gpufleet, judges, system, follower, earlier_verdict
):
    if earlier_verdict != "none":
        gpufleet("check", "--publish")

    def reads_the_log_just_too_early(node):
        judges["log"] = [FALLEN]
        follower.publish_kernel_log()
        if earlier_verdict == "expiring":
            edit(system, expires_at=1)

    judges["log"] = reads_the_log_just_too_early
    gpufleet("check", "--publish")

    assert (stored(system)["verdict"], stored(system)["checks"]["ran"]) == ("faulty", ["gpus", "links", "log"])
    assert gpufleet("status").status == 2


def test_a_slow_pass_does_not_overwrite_one_that_began_later(gpufleet, judges, system, follower):
    def is_overtaken(node):
        judges["links"] = [HALF_RATE]
        began = time.time()
        wait_until(lambda: time.time() > began + 0.002, "the clock to move")
        follower.publish_pass(100)

    judges["links"] = is_overtaken
    gpufleet("check", "--publish")

    assert stored(system)["verdict"] == "degraded"
