"""The search among pairs, in a simulated fleet."""

import cProfile
import pstats
from statistics import fmean

import pytest

from benchmarks.acceptance import search, simulate
from benchmarks.acceptance_world import Fault, World, of_host
from plugins.module_utils._core.findings import Action, Finding, Verdict
from plugins.module_utils._core.profiles import parse_profile
from plugins.module_utils._node.accept.results import Measurement, Result
from plugins.plugin_utils._accept.judging.records import Candidate
from plugins.plugin_utils._accept.search.search import conclude, next_teams
from plugins.plugin_utils._accept.search.trials import Trial

LIMITED = parse_profile({"acceptance": {"limits": {"pair_busbw": 400}}})


def host(number):
    return f"gpu{number:03}"


def hosts(*numbers):
    return frozenset(map(host, numbers))


def bad(*numbers, **how):
    return [Fault(of_host(host(number)), **how) for number in numbers]


def pairs(count, faults, test="nccl_pair", profile=None, leaving=lambda round_: (), **world):
    return search(test, World(count, faults, **{"noise": 0.01, "rails": 0, **world}), profile, leaving)


def verdict(searched):
    """Who failed, who was not tested, and what was found about the fleet."""
    return searched.hosts("failed"), searched.hosts("not tested"), [each.code for each in searched.judgement.findings]


def calls_to_give_suspects_their_witnesses(count):
    world = World(count, bad(*range(1, count, 8)), noise=0.01, rails=0)
    candidates = [Candidate(name, "ours", LIMITED, world.racks[name]) for name in world.hosts]
    first = [Trial(team, world.run("nccl_pair", team, 0)) for team in next_teams("nccl_pair", candidates, [])]
    profile = cProfile.Profile()
    assert len(profile.runcall(next_teams, "nccl_pair", candidates, [first])) == count // 4
    return pstats.Stats(profile).total_calls


def test_planning_a_round_grows_with_the_fleet_and_no_faster():
    assert calls_to_give_suspects_their_witnesses(256) < 4.5 * calls_to_give_suspects_their_witnesses(64)


def test_a_sound_fleet_takes_one_round_and_an_odd_node_one_more():
    even, odd = pairs(8, []), pairs(9, [])

    assert (len(even.rounds), len(odd.rounds)) == (1, 2)
    assert verdict(even) == verdict(odd) == (set(), set(), [])
    assert even.judgement.outcomes[host(1)].partners == (host(2),)


@pytest.mark.parametrize("kind", ["slow", "crash"])
@pytest.mark.parametrize(
    ("count", "culprits"),
    [(3, [1]), (3, [2]), (3, [3]), (4, [2]), (9, [9]), (8, [1, 2]), (7, [1, 3]), (16, [1, 3, 5, 7])],
)
def test_the_culprits_fail_and_their_partners_pass(count, culprits, kind):
    assert verdict(pairs(count, bad(*culprits, kind=kind))) == (hosts(*culprits), set(), [])


def test_a_slow_rail_names_the_adapter_and_its_cable():
    searched = pairs(8, bad(3, speed=0.25, rail=1), "rdma_pair", rails=3)

    (finding,) = searched.judgement.outcomes[host(3)].findings
    assert verdict(searched) == (hosts(3), set(), [])
    assert (finding.code, finding.component, len(finding.evidence)) == ("low rail bandwidth", "mlx5_3", 3)
    assert "cable" in finding.message
    assert min(each.value for each in searched.judgement.outcomes[host(4)].readings if each.value > 10) > 350


def test_a_rail_that_nvlink_hides_in_the_whole_figure_is_found():
    searched = pairs(8, bad(3, rail=1), rails=3)

    (finding,) = searched.judgement.outcomes[host(3)].findings
    assert finding.code == "low rail busbw"
    assert "adapter and cable" in finding.message


def test_a_proven_node_that_breaks_convicts_nobody_else():
    breaks = bad(3, when=lambda round_: round_ > 0)

    assert verdict(pairs(12, [*bad(2), *breaks]))[:2] == (hosts(2, 3), set())


def test_a_fabric_that_breaks_after_the_first_round_convicts_nobody():
    world = World(16)
    everything = Fault((frozenset(world.hosts),), when=lambda round_: round_ > 0)

    failed, untested, _ = verdict(pairs(16, [*bad(2), everything]))

    assert failed == set()
    assert hosts(1, 2) <= untested


def test_a_node_that_hangs_is_not_tested_and_its_partner_is_retested():
    searched = pairs(8, bad(2, kind="hang"))

    assert verdict(searched) == (set(), hosts(2), [])
    assert "It ran out of time." in searched.judgement.outcomes[host(2)].findings[0].message


def test_a_trial_that_was_not_tested_is_no_evidence():
    assert verdict(pairs(8, [*bad(2), *bad(2, 6, kind="hang", when=lambda round_: round_ < 2)])) == (
        hosts(2),
        set(),
        [],
    )


def test_a_node_that_leaves_is_in_no_more_teams():
    assert verdict(pairs(8, bad(2), leaving=lambda round_: hosts(2) if round_ else ())) == (set(), hosts(2), [])


@pytest.mark.parametrize("ends", [(hosts(3), hosts(4)), (hosts(1, 2, 3), hosts(4, 5, 6))])
def test_a_bad_path_between_sound_nodes_or_racks_is_no_nodes_fault(ends):
    assert verdict(pairs(12, [Fault(ends)], rack_size=3)) == (set(), set(), ["bad path"])


def slower_between_leaves(count, size, speed):
    everyone = range(1, count + 1)
    leaves = [hosts(*everyone[start : start + size]) for start in range(0, count, size)]
    return [Fault((leaf, hosts(*everyone) - leaf), speed) for leaf in leaves]


@pytest.mark.parametrize("rack_size", [None, 2])
@pytest.mark.parametrize("culprit", [10, 12, 15])
def test_where_pairs_are_slower_between_leaves_the_culprits_partner_is_not_accused(rack_size, culprit):
    searched = pairs(24, [*bad(culprit), *slower_between_leaves(24, 8, 0.8)], rack_size=rack_size)

    assert verdict(searched)[:2] == (hosts(culprit), set())


def test_sound_neighbours_on_two_leaves_show_the_path_and_nobody_is_accused():
    assert verdict(pairs(14, slower_between_leaves(14, 7, 0.8), rack_size=None)) == (set(), set(), ["bad path"])


@pytest.mark.parametrize(("culprit", "is_alone"), [(9, True), (8, False)])
def test_a_node_alone_in_its_rack_is_not_told_from_its_uplinks_and_the_finding_says_so(culprit, is_alone):
    (finding,) = pairs(9, bad(culprit)).judgement.outcomes[host(culprit)].findings

    assert ("links between switches" in finding.message) is is_alone


def test_a_failure_that_does_not_repeat_is_still_told():
    assert verdict(pairs(8, bad(2, kind="crash", when=lambda round_: round_ == 0))) == (
        set(),
        set(),
        ["did not repeat"],
    )


@pytest.mark.parametrize(("rack_size", "behind"), [(4, range(5, 9)), (None, range(5, 11))])
def test_neighbours_that_all_fail_point_at_their_switch(rack_size, behind):
    searched = pairs(24, [Fault((hosts(*behind),))], rack_size=rack_size)

    assert verdict(searched) == (set(), hosts(*behind), ["neighbours fail"])


@pytest.mark.parametrize("profile", [None, LIMITED])
def test_if_most_pairs_fail_no_node_is_accused(profile):
    searched = pairs(16, [Fault((hosts(*range(1, 13)),))], profile=profile)

    assert verdict(searched) == (set(), hosts(*range(1, 13)), ["most teams fail"])
    assert len(searched.rounds) == 1


def test_a_rail_that_is_slow_everywhere_does_not_hide_a_bad_adapter_on_another():
    everyone = hosts(*range(1, 9))
    searched = pairs(8, [Fault((everyone,), rail=0), *bad(3, rail=1)], "rdma_pair", rails=3)

    assert verdict(searched) == (hosts(3), everyone - hosts(3), ["most teams fail"])


@pytest.mark.parametrize(
    ("count", "kind", "codes"),
    [
        (1, "slow", []),
        (2, "slow", ["culprit not found"]),
        (4, "slow", ["most teams fail"]),
        (8, "hang", ["teams not tested"]),
    ],
)
def test_without_a_proven_node_nobody_fails_or_passes(count, kind, codes):
    everyone = hosts(*range(1, count + 1))

    assert verdict(pairs(count, [Fault((everyone,), kind=kind)], profile=LIMITED)) == (set(), everyone, codes)


def without_gpudirect():
    return Finding("nccl_pair", "no gpudirect", "node", Verdict.FAULTY, Action.FIX_CONFIG, "It has none.")


def test_a_node_without_gpudirect_is_named_and_its_partner_retested():
    searched = pairs(8, bad(2), own_findings={host(2): without_gpudirect()})

    assert verdict(searched) == (hosts(2), set(), [])
    assert searched.judgement.outcomes[host(2)].findings == (without_gpudirect(),)
    assert len(searched.rounds) == 2


def test_a_symptom_that_the_partner_echoes_convicts_only_its_source():
    class Echoing(World):
        def run(self, test, team, round_):
            self.own_findings = dict.fromkeys(team if host(2) in team else (), without_gpudirect())
            return super().run(test, team, round_)

    searched = search("nccl_pair", Echoing(8, rails=0))

    assert verdict(searched) == (hosts(2), set(), [])
    assert [each.action for each in searched.judgement.outcomes[host(2)].findings] == [Action.FIX_CONFIG]


def test_an_adapter_that_ran_from_host_memory_is_no_case_for_the_vendor():
    class WithoutPeerMemory(World):
        def run(self, test, team, round_):
            memory = {name: "host" if name == host(2) else "GPU" for name in team}
            gbps = 200 if host(2) in team else 390
            return {
                name: Result(test, (Measurement("rail_bandwidth", "mlx5_0", gbps, f"{memory[name]} memory"),))
                for name in team
            }

    searched = search("rdma_pair", WithoutPeerMemory(8))

    assert verdict(searched) == (hosts(2), set(), [])
    assert [each.action for each in searched.judgement.outcomes[host(2)].findings] == [Action.FIX_CONFIG]


def test_teams_keep_to_one_profile_whatever_the_order_of_the_hosts():
    candidates = [Candidate(host(number), "odd" if number % 2 else "even") for number in range(1, 5)]

    teams = next_teams("nccl_pair", candidates, [])

    assert teams == next_teams("nccl_pair", candidates[::-1], []) == [(host(1), host(3)), (host(2), host(4))]


def test_nodes_with_nothing_to_test_end_the_search():
    candidates, results = (
        [Candidate("a"), Candidate("b")],
        dict.fromkeys("ab", Result("rdma_pair", does_not_apply="EFA.")),
    )
    rounds = [[Trial(("a", "b"), results)]]

    assert next_teams("rdma_pair", candidates, rounds) == []
    assert {each.status.value for each in conclude("rdma_pair", candidates, rounds).outcomes.values()} == {
        "not applicable"
    }


def test_midway_a_suspect_is_neither_failed_nor_passed():
    world = World(8, bad(2), rails=0)
    candidates = [Candidate(name) for name in world.hosts]
    first = [Trial(team, world.run("nccl_pair", team, 0)) for team in next_teams("nccl_pair", candidates, [])]

    outcomes = conclude("nccl_pair", candidates, [first]).outcomes

    assert [outcomes[host(number)].status.value for number in (1, 2, 3)] == ["not tested", "not tested", "passed"]


@pytest.mark.parametrize(
    ("test", "seeds", "is_worst_case"),
    [
        ("nccl_pair", range(1), True),
        pytest.param("nccl_pair", range(100, 112), True, marks=pytest.mark.slow),
        pytest.param("nccl_pair", range(200, 212), False, marks=pytest.mark.slow),
        pytest.param("rdma_pair", range(300, 304), True, marks=pytest.mark.slow),
    ],
)
def test_among_511_nodes_the_bad_are_found_in_four_rounds_and_no_good_one_is_accused(test, seeds, is_worst_case):
    tally = simulate(test, seeds, is_worst_case)
    print(tally)

    assert tally.found >= 0.99 * tally.planted > 0
    assert (tally.accused, tally.unproven) == (0, 0)
    assert fmean(tally.rounds) <= 4
