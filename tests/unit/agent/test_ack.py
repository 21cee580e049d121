"""`gpufleet ack`"""

import json
import shlex
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health import registry
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.check import UNREADABLE, NotApplicableError
from tests.unit.agent.symptoms import FALLEN, FATAL, HALF_RATE, SLOW, VERDICT

ACKNOWLEDGED = "/var/lib/gpufleet/acknowledged.json"
OTHER_GPU = FATAL.at("0000:4c:00.0", "another GPU has fallen off the bus", occurrence="line 2")
FLAP = SLOW.at("mlx5_1", "mlx5_1 went down", occurrence="1 flap")


def left(gpufleet):
    return sorted(finding["component"] for finding in gpufleet("check", "--json").json["findings"])


def test_with_no_selector_it_lists_and_offers_a_command_that_works(gpufleet, judges, system):
    judges.update(log=[FALLEN], links=[HALF_RATE])
    answer = gpufleet("ack")

    assert (answer.status, "fallen off" in answer.out, "200 Gb/s" in answer.out) == (0, True, False)
    assert not system.path(ACKNOWLEDGED).exists()
    gpufleet(*shlex.split(answer.out.partition("sudo gpufleet ")[2].splitlines()[0]))
    assert left(gpufleet) == ["mlx5_0"]


@pytest.mark.parametrize(
    ("options", "remaining"),
    [
        (["--all"], ["mlx5_0"]),
        (["--check", "log"], ["mlx5_0", "mlx5_1"]),
        (["--code", "xid *", "--component", "0000:3b*"], ["0000:4c:00.0", "mlx5_0", "mlx5_1"]),
        (["--check", "links"], ["0000:3b:00.0", "0000:4c:00.0", "mlx5_0"]),
    ],
)
def test_only_what_is_selected_and_has_happened_is_retired(gpufleet, judges, system, options, remaining):
    judges.update(log=[FALLEN, OTHER_GPU], links=[HALF_RATE, FLAP])
    answer = gpufleet("ack", *options)

    assert answer.status == 0
    assert f"Acknowledged {4 - len(remaining)} finding" in answer.out
    assert left(gpufleet) == remaining
    assert not system.path(VERDICT).exists()


def test_what_happens_again_counts_again(gpufleet, judges):
    judges["log"] = [FALLEN]
    gpufleet("ack", "--all")
    assert gpufleet("ack", "--check", "log").status == 0

    judges["log"] = [FATAL.at(FALLEN.component, FALLEN.message, occurrence="line 9")]
    assert gpufleet("check").status == 2


def test_a_rise_that_the_acknowledging_pass_saw_first_is_retired_too(gpufleet, judges):
    errors = [0]

    def grows(node):
        if node.growth("mlx5_0", "errors", errors[-1], 60):
            yield SLOW.at("mlx5_0", "errors grow", occurrence="growing" + str(len(errors)))

    judges["links"] = grows
    gpufleet("check")
    errors.append(50)
    assert gpufleet("ack", "--all").out.startswith("Acknowledged 1 ")
    errors.append(50)
    assert gpufleet("check").status == 0


def test_a_grave_rise_is_not_retired_with_a_mild_one_on_the_same_part(gpufleet, judges):
    errors = [0]

    def grows(node):
        for symptom in (SLOW, FATAL):
            if node.growth("mlx5_0", symptom.code, errors[-1], 60):
                yield symptom.at("mlx5_0", "errors grow", occurrence=str(errors[-1]))

    judges["links"] = grows
    gpufleet("check")
    errors.append(50)
    gpufleet("ack", "--code", SLOW.code)

    assert [finding["code"] for finding in gpufleet("check", "--json").json["findings"]] == [FATAL.code]


@pytest.mark.parametrize(("between", "status"), [([], 2), (FleetError("no answer"), 0), ([FALLEN], 0)])
def test_a_count_that_was_cleared_and_is_the_same_again_counts_again(gpufleet, judges, monkeypatch, between, status):
    monkeypatch.setattr(registry, "CHECKS", [replace(check, can_be_cleared=True) for check in registry.CHECKS])
    judges["gpus"] = [FALLEN]
    gpufleet("ack", "--all")
    judges["gpus"] = between
    gpufleet("check")
    judges["gpus"] = [FALLEN]

    assert gpufleet("check").status == status
    gpufleet("ack", "--all")
    assert gpufleet("check").status == 0


def test_a_verdict_that_was_published_with_a_profile_is_not_renewed_without_it(gpufleet, judges):
    judges.update(log=[FALLEN], links=lambda node: [HALF_RATE] if node.profile.gpus.count else [])
    gpufleet("check", "--publish", "--profile", "hgx_h100")

    assert "left to the next pass" in gpufleet("ack", "--all").out
    assert HALF_RATE.message in gpufleet("status").out


def test_a_present_state_is_refused_with_the_alternatives(gpufleet, judges, system):
    judges["links"] = [HALF_RATE]
    answer = gpufleet("ack", "--component", "mlx5_0")

    assert answer.status == 3
    assert "Repair it, or silence it" in answer.out
    assert not system.path(ACKNOWLEDGED).exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--code", "Xid 97"], "No finding matches"),
        (["--check", "logs"], "Did you mean log?"),
        (["--all", "--check", "log"], "--all takes no --check"),
    ],
)
def test_a_selector_that_selects_nothing_fails(gpufleet, judges, options, reason):
    judges["log"] = [FALLEN]

    answer = gpufleet("ack", *options)
    assert answer.status == 3
    assert reason in answer.out + answer.err
    assert gpufleet("check").status == 2


def test_the_published_verdict_follows_at_once_on_its_old_terms(gpufleet, judges, system):
    judges["log"] = [FALLEN]
    gpufleet("check", "--publish", "--valid-for", "77", "--metrics", system.path("/m.prom"))

    assert "Published healthy" in gpufleet("ack", "--all").out
    shown = gpufleet("status", "--json").json
    assert (shown["verdict"], len(shown["acknowledged"])) == ("healthy", 1)
    assert shown["expires_at"] - shown["checked_at"] - shown["duration"] == pytest.approx(77, abs=0.01)
    assert 'gpufleet_verdict{verdict="healthy"} 1' in system.read("/m.prom")


@pytest.mark.parametrize(
    ("log", "is_kept"),
    [
        ([FALLEN], True),
        (FleetError("No journal."), True),
        (NotApplicableError("no driver today"), True),
        ([UNREADABLE.at("GPU", "cut off")], True),
        ([], False),
    ],
)
def test_an_old_acknowledgement_stays_until_its_event_is_known_to_be_gone(gpufleet, judges, system, log, is_kept):
    old = {"check": "log", "code": "Xid 79", "component": FALLEN.component, "occurrence": "line 1", "at": 1}
    system.write(ACKNOWLEDGED, json.dumps({"version": 1, "acknowledged": [old]}))
    judges.update(log=log, links=[FLAP])
    gpufleet("ack", "--check", "links")

    entries = json.loads(system.read(ACKNOWLEDGED))["acknowledged"]
    assert [entry["check"] for entry in entries] == ["log"] * is_kept + ["links"]


def test_someone_elses_acknowledgement_during_the_pass_is_not_lost(gpufleet, judges):
    def is_interrupted(node):
        judges["links"] = [FLAP]
        gpufleet("ack", "--check", "log")
        return [FLAP]

    judges.update(log=[FALLEN], links=is_interrupted)
    gpufleet("ack", "--check", "links")

    assert left(gpufleet) == []


def test_damaged_acknowledgements_are_not_overwritten(gpufleet, judges, system):
    system.write(ACKNOWLEDGED, "{")
    judges["log"] = [FALLEN]

    answer = gpufleet("ack", "--all")
    assert answer.status == 3
    assert "acknowledged.json is damaged" in answer.err
    assert system.read(ACKNOWLEDGED) == "{"
