"""Simulated years, from the command line to the table."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.hard_faults import is_hard
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import CHECKS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health import catalog as out_of_band
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy import rules
from rehearsal.year import causes, report, simulation
from rehearsal.year.__main__ import main
from rehearsal.year.assumptions import Assumptions
from rehearsal.year.options import read_wishes
from tests.support.playbooks import PROJECT
from tests.support.repair_world.defects import Defect

BAD_DAYS = ["--size=12", "--spares=4", "--days=2", "--failure-rate=200", "heal_max_out=4"]
SHOWING = {each for cause in causes.MIX for each in cause.outcomes if isinstance(each, Defect) and each.code}


def test_the_mix_is_that_of_419_interruptions_and_each_cause_is_divided_whole():
    assert sum(cause.count for cause in causes.MIX) == 419
    assert [sum(cause.outcomes.values()) for cause in causes.MIX] == [pytest.approx(1)] * len(causes.MIX)


@pytest.mark.parametrize("defect", sorted({*SHOWING, causes.FLUKE}, key=repr), ids=repr)
def test_a_simulated_defect_shows_as_the_real_check_would_report_it(defect):
    (check,) = (check for check in (*CHECKS, *out_of_band.CHECKS) if check.name == defect.check)
    reported = [(symptom.code, symptom.verdict, symptom.action) for symptom in check.finds]
    row = f"| `{defect.code}` | `{defect.verdict.value}` | `{defect.action.value}` |"

    assert (defect.code, defect.verdict, defect.action) in reported or row in (PROJECT / "docs/xid.md").read_text()
    assert defect.is_hard == is_hard(defect.check, defect.code)


def test_a_seed_gives_one_result_and_says_that_it_is_a_simulation(capsys):
    outputs = [(main([*BAD_DAYS, f"--seed={seed}"]), capsys.readouterr().out) for seed in (1, 1, 2)]

    assert outputs[0] == outputs[1]
    assert outputs[0][1].split("MEAN")[1] != outputs[2][1].split("MEAN")[1]
    assert outputs[0][0] == 0
    assert outputs[0][1].startswith("A simulation, not a field result: 1 run of 2 days. One job takes 8 of 12 servers")


def test_a_policy_that_breaks_a_rule_gets_no_figures(monkeypatch, capsys):
    monkeypatch.setattr(rules, "is_switched_on", lambda *_: True)

    assert main([*BAD_DAYS, "heal_reboot=false"]) == 1

    output = capsys.readouterr().out
    assert "A safety rule was broken. OBSERVE_ONLY" in output
    assert "Goodput" not in output


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--size=1", "not a whole number from 2"),
        ("--size=5e2", "not a whole number"),
        ("--failure-rate=nan", "not a number"),
        ("--spares=five", "a share, such as 5%"),
        ("--spares=511", "none of the 511 servers is left"),
        ("heal_max_ot=8%", "heal_max_out"),
        ("heal_max_out=0", "must be a number of hosts"),
        ("max_out=8%", "not a setting such as"),
        ("heal_tickets=false", "must stay on"),
        ("heal_drain=false", "must stay on"),
    ],
)
def test_a_mistake_is_refused_in_words(words, complaint, capsys):
    with pytest.raises(SystemExit):
        read_wishes(words.split())

    assert complaint in capsys.readouterr().err


def test_the_command_lines_defaults_are_the_assumptions():
    assert read_wishes([]).assumptions == Assumptions()


@pytest.mark.slow
def test_the_passes_and_hosts_that_are_skipped_would_have_changed_nothing():
    words = "--size=24 --spares=8 --days=8 --failure-rate=150 --mishaps=80 heal_max_out=8"
    assumptions = read_wishes(words.split()).assumptions

    quick, thorough = (simulation.with_healing(assumptions, 0, thorough) for thorough in (False, True))

    assert all(quick.mishaps.values())
    assert (quick.harm, thorough.harm) == (None, None)
    assert (quick.interruptions, quick.calls) == (thorough.interruptions, thorough.calls)
    for figure in ("useful_seconds", "out_seconds", "false_alarm_seconds"):
        assert getattr(quick, figure) == pytest.approx(getattr(thorough, figure), rel=0.01)


@pytest.mark.slow
def test_in_a_year_of_511_servers_no_rule_is_broken_and_the_job_rarely_waits_for_a_person():
    year = simulation.with_healing(Assumptions(), seed=1)

    assert year.harm is None
    assert year.interruptions.total() == pytest.approx(3.8 / 1000 * 485 * 365, rel=0.15)
    assert report.unaided_share([year]) >= 0.95
