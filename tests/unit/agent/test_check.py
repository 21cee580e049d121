"""`gpufleet check`, and what all commands share."""

import json
import os
import re

import pytest
import yaml
from hypothesis import given, strategies

from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.report import Report
from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.terminal import Style, printable
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.check import NotApplicableError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import CHECKS
from tests.support.playbooks import PROJECT
from tests.unit.agent.symptoms import FALLEN, FATAL, HALF_RATE, HISTORY, NOTICE, SETTINGS, SLOW


@pytest.mark.parametrize(
    ("behaviour", "verdict", "status"),
    [
        ([], "healthy", 0),
        ([NOTICE.at("node", "odd")], "healthy", 0),
        ([HALF_RATE], "degraded", 1),
        ([FALLEN], "faulty", 2),
        (FleetError("No tool."), "unknown", 3),
    ],
)
def test_the_exit_status_is_the_verdict(gpufleet, judges, behaviour, verdict, status):
    judges["gpus"] = behaviour
    readable, for_programs = gpufleet("check"), gpufleet("check", "--json")

    assert (readable.status, for_programs.status, readable.err, for_programs.err) == (status, status, "", "")
    assert readable.out.startswith(f"gpu001: {verdict.upper()}")
    assert for_programs.json["verdict"] == verdict


@pytest.mark.parametrize(
    ("argv", "reason"),
    [
        (["chek"], "invalid choice"),
        (["check", "--bogus"], "--bogus"),
        (["check", "--timeout", "0"], "more than 0"),
        (["check", "--timeout", "nan"], "more than 0"),
        (["check", "--only", "gpu"], "Did you mean gpus?"),
        (["check", "--skip", "nothing"], "There is no check nothing"),
        (["check", "--profile", "dgx_h10"], "Did you mean dgx_h100"),
        (["check", "--profile", "absent.json"], "No such file"),
        (["check", "--settings", "absent.json"], "No such file"),
        (["check", "--publish", "--only", "gpus"], "whole node"),
        (["check", "--publish", "--skip", "gpus"], "whole node"),
        (["check", "--valid-for", "5"], "need --publish"),
        (["explain"], "FILE"),
    ],
)
def test_a_mistake_is_unknown_and_never_faulty(gpufleet, judges, system, argv, reason):
    readable, for_programs = gpufleet(*argv), gpufleet(*argv, "--json")

    assert (readable.status, readable.out, for_programs.status, for_programs.err) == (3, "", 3, "")
    assert reason in readable.err
    assert for_programs.json["verdict"] == "unknown"
    assert reason in for_programs.json["summary"]
    assert not system.path("/run").exists()


def test_the_settings_in_etc_apply_unless_others_are_named(gpufleet, judges, system):
    system.write(SETTINGS, '{"skip_checks": ["gpus"]}')
    others = system.write("/tmp/others.json", '{"skip_checks": ["links"]}')

    assert gpufleet("check", "--json").json["checks"]["skipped"] == ["gpus"]
    assert gpufleet("check", "--json", "--settings", others).json["checks"]["skipped"] == ["links"]
    assert gpufleet("check", "--json", "--skip", "log").json["checks"]["ran"] == ["links"]
    assert gpufleet("check", "--json", "--only", "gpus,log").json["checks"]["ran"] == ["gpus", "log"]


def test_settings_behind_a_broken_link_are_not_taken_for_none(gpufleet, judges, system):
    system.path(SETTINGS).parent.mkdir(parents=True)
    system.path(SETTINGS).symlink_to("gone")

    answer = gpufleet("check")
    assert answer.status == 3
    assert "health.json: It cannot be read" in answer.err


def test_a_profile_on_the_command_line_takes_the_place_of_the_nodes(gpufleet, judges, system):
    system.write(SETTINGS, json.dumps({"profile": {"gpus": {"count": 2}}, "timeout": 9}))
    file = system.write("/tmp/own.json", json.dumps({"extends": "hgx_a100", "gpus": {"count": 4}}))
    seen = []
    judges["gpus"] = lambda node: seen.append(
        (node.profile.gpus.count, node.profile.gpus.nvlinks, node.settings.timeout)
    )

    for options in ([], ["--profile", "hgx_h100"], ["--profile", file], ["--profile", "none", "--timeout", "2"]):
        gpufleet("check", *options)

    assert seen == [(2, None, 9), (8, 18, 9), (4, 12, 9), (None, None, 2)]


def test_the_history_is_saved_where_it_can_be_and_is_not_missed_where_not(gpufleet, judges, system):
    judges["links"] = lambda node: [HALF_RATE][: node.growth("mlx5_0", "errors", next(readings), 60)]
    readings = iter([5, 6, 7])
    assert [gpufleet("check").status for _ in range(2)] == [0, 1]

    system.path(HISTORY).unlink()
    system.path(HISTORY).parent.rmdir()
    system.path(HISTORY).parent.symlink_to("nowhere")
    answer = gpufleet("check")
    assert (answer.status, answer.err) == (0, "")


def test_the_worst_comes_first_and_each_action_is_put_into_words(gpufleet, judges):
    judges.update(gpus=[NOTICE.at("node", "something odd"), HALF_RATE], links=FleetError("No tool."), log=[FALLEN])
    out = gpufleet("check").out

    places = [
        out.index(text) for text in ("fallen off", "No tool.", "200 Gb/s", "something odd", "reboot it", "vendor")
    ]
    assert places == sorted(places)
    assert "NVRM" not in out
    assert "| NVRM: Xid 79" in gpufleet("check", "-v").out


def test_one_reason_is_given_once(gpufleet, judges):
    judges.update(gpus=FleetError("No driver."), log=FleetError("No driver."))
    judges["links"] = [SLOW.at(f"mlx5_{rail}", f"mlx5_{rail} is slow") for rail in range(8)]
    out = gpufleet("check").out

    assert (out.count("No driver."), out.count(" is slow")) == (1, 1)
    assert "2 checks for one reason: gpus, log" in out
    assert all(f"mlx5_{rail}" in out for rail in range(8))
    assert gpufleet("check", "-v").out.count(" is slow") == 8


def test_folding_does_not_hide_a_message_of_another_sort(gpufleet, judges):
    judges["links"] = [SLOW.at(f"mlx5_{rail}", f"mlx5_{rail} is {'slow' if rail < 7 else 'hot'}") for rail in range(8)]

    assert "mlx5_7 is hot" in gpufleet("check").out


def test_when_nothing_ran_the_reason_is_shown(gpufleet, judges):
    judges["links"] = NotApplicableError("there are no adapters")
    answer = gpufleet("check", "--only", "links")

    assert answer.status == 3
    assert "there are no adapters" in answer.out


@pytest.mark.parametrize(("user", "hints"), [(0, 0), (1000, 1)])
def test_a_user_is_told_once_that_root_is_needed(gpufleet, judges, monkeypatch, user, hints):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    assert "need root" not in gpufleet("check").out

    judges.update(gpus=FleetError("Permission denied."), log=FleetError("Not permitted."))
    assert gpufleet("check").out.count("need root") == hints


def test_text_from_a_tool_cannot_control_the_terminal(gpufleet, judges):
    nasty = "a\x1b[2J\x1b]0;title\x07\rb\x9b\u202e\udcff\nc"
    judges["log"] = [FATAL.at(nasty, nasty, [nasty])]
    out = gpufleet("check", "-v").out

    assert out.count("a b c") == 3
    assert all(line.isprintable() for line in out.split("\n"))


@given(strategies.text())
def test_any_text_becomes_one_printable_line(text):
    assert printable(text).isprintable()


def test_on_a_terminal_long_lines_wrap_in_their_column():
    finding = Finding("gpus", "hot", "GPU 0", Verdict.FAULTY, Action.TICKET, "word " * 40)
    (lines,) = Report(Style(width=60)).findings([finding])

    assert max(map(len, lines)) <= 60
    assert {line.index("word") for line in lines[1:]} == {10}


def test_the_version_is_the_collections(gpufleet):
    answer = gpufleet("--version")

    assert answer.status == 0
    assert answer.out == f"gpufleet {yaml.safe_load((PROJECT / 'galaxy.yml').read_text())['version']}\n"


@pytest.mark.parametrize(
    "command",
    [
        *("check", "status", "explain", "ack", "bundle", "profile", "checks", "follow"),
        *("diagnose", "checkpoint", "drain-if-faulty", "prolog", "snapshot", "write-back"),
    ],
)
def test_every_command_has_help_with_examples_and_is_in_the_manual(gpufleet, command):
    answer = gpufleet(command, "--help")
    manual = (PROJECT / "docs/program.md").read_text()
    row = next(line for line in manual.splitlines() if line.startswith("| `") and re.search(f"`{command}[ `]", line))
    manual += "".join((PROJECT / "docs" / page).read_text() for page in re.findall(r"\]\(([\w-]+\.md)", row))
    options = {word.strip("[],;") for word in answer.out.partition("examples:")[0].split()} - {"--help", "--verbose"}

    assert answer.status == 0
    assert f"gpufleet {command}" in answer.out.partition("examples:")[2]
    assert [word for word in options if word.startswith("--") and word not in manual] == []


def test_every_check_is_listed_and_described(gpufleet):
    listed, described = gpufleet("checks").out, gpufleet("checks", "-v").out

    assert [check.name for check in CHECKS if f"  {check.name} " not in listed] == []
    assert [symptom.code for check in CHECKS for symptom in check.finds if symptom.code not in described] == []
    assert [each["name"] for each in gpufleet("checks", "--json").json["checks"]] == [check.name for check in CHECKS]


def test_a_check_is_described_with_the_sites_threshold(gpufleet, system):
    system.write(SETTINGS, json.dumps({"thresholds": {"disk_space": {"faulty_percent": 99}}}))
    out = gpufleet("checks", "disk_space").out

    assert "faulty_percent = 99" in out
    assert "(by default 95)" in out
    assert "Did you mean disk_space" in gpufleet("checks", "diskspace").err
