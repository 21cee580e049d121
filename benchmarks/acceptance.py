"""How surely, and in how many rounds, acceptance finds the bad nodes of a simulated fleet."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmarks.acceptance_world import Fault, World, of_host
from benchmarks.figures import SMALL_FLEET, Figure, Measured, Targets
from plugins.module_utils._core.profiles import Profile, resolve_profile
from plugins.module_utils._node.accept.results import Status
from plugins.plugin_utils._accept.judging.records import Candidate, Judgement
from plugins.plugin_utils._accept.search.search import conclude, next_teams
from plugins.plugin_utils._accept.search.trials import Trial

SEEDS = range(7000, 7030)
"""No test uses these."""
_ENDLESS = 200


@dataclass(frozen=True)
class Searched:
    judgement: Judgement
    rounds: list[list[Trial]]

    def hosts(self, status: str) -> set[str]:
        return {name for name, outcome in self.judgement.outcomes.items() if outcome.status is Status(status)}


@dataclass(frozen=True)
class Tally:
    planted: int
    found: int
    accused: int
    """Good nodes that failed."""
    unproven: int
    """Good nodes that were left as not tested."""
    rounds: list[int]


def search(
    test: str, world: World, profile: Profile | None = None, leaving: Callable[[int], Iterable[str]] = lambda round_: ()
) -> Searched:
    """`leaving` gives the hosts that have gone by a round."""
    candidates = [Candidate(name, "ours", profile or Profile(), world.racks[name]) for name in world.hosts]
    rounds: list[list[Trial]] = []
    while teams := next_teams(test, candidates, rounds, gone := set(leaving(len(rounds)))):
        members = [name for team in teams for name in team]
        if len(members) != len(set(members) - gone) or len(rounds) == _ENDLESS:
            raise RuntimeError(f"Round {len(rounds) + 1} cannot be run: {teams}")
        rounds.append([Trial(team, world.run(test, team, len(rounds))) for team in teams])
    return Searched(conclude(test, candidates, rounds, gone), rounds)


def simulate(test: str, seeds: Iterable[int], is_worst_case: bool, count: int = SMALL_FLEET) -> Tally:
    """Up to 5% of the nodes are 20% to 90% slow. In the worst case 5% are, and by exactly 20%."""
    planted = found = accused = unproven = 0
    rounds = []
    for seed in seeds:
        world, chance = World(count, seed=seed), random.Random(f"faults {seed}")
        most = max(1, count // 20)
        bad = chance.sample(world.hosts, most if is_worst_case else chance.randint(0, most))
        for name in bad:
            rail = chance.choice([None, chance.randrange(world.rails)])
            world.faults.append(Fault(of_host(name), 0.8 if is_worst_case else chance.uniform(0.1, 0.8), rail))
        # Every other fleet has limits to meet as well as peers.
        searched = search(test, world, resolve_profile("dell_xe9680") if seed % 2 else None)
        planted += len(bad)
        found += len(searched.hosts("failed").intersection(bad))
        accused += len(searched.hosts("failed").difference(bad))
        unproven += len(searched.hosts("not tested").difference(bad))
        rounds.append(len(searched.rounds))
    return Tally(planted, found, accused, unproven, rounds)


def rounds_to_isolate(size: int, seed: int) -> int:
    """Those spent on groups of `size`, half of the fleet, when one node is 30% slow in them and in no smaller group."""
    world = World(2 * size, seed=seed, rails=0)
    culprit = random.Random(f"faults {seed}").choice(world.hosts)
    world.faults.append(Fault(of_host(culprit), 0.7, from_size=size))
    searched = search("nccl_group", world)
    if searched.hosts("failed") != {culprit}:
        raise RuntimeError(
            f"With seed {seed} and groups of {size}, {searched.hosts('failed')} failed, and not {culprit}."
        )
    return sum(len(trials[0].members) == size for trials in searched.rounds)


def run(count: int, seeds: Sequence[int] = SEEDS) -> list[Figure]:
    figures = []
    for test in ("nccl_pair", "rdma_pair"):
        sound = fmean(len(search(test, World(count, seed=seed)).rounds) for seed in seeds[:3])
        for is_worst_case, case in ((False, "up to 5% at least 20% slow"), (True, "5% exactly 20% slow")):
            tally = simulate(test, seeds, is_worst_case, count)
            figures += _of_pairs(f"{test} on {count} nodes, {case}", tally, count, sound)
    sizes = [2**power for power in range(3, (count // 2).bit_length() + 1)]
    return [*figures, *(_of_a_group(size, seeds[:3]) for size in sizes)]


def _of_pairs(name: str, tally: Tally, count: int, rounds_if_sound: float) -> list[Figure]:
    fleets = len(tally.rounds)
    return [
        Figure(
            f"{name}: found",
            Measured(tally.found),
            "those planted",
            Measured(tally.planted),
            "nodes",
            Targets(least_ratio=0.99),
            f"In {fleets} fleets with 3% noise.",
        ),
        Figure(
            f"{name}: accused though good",
            Measured(tally.accused),
            "the good ones",
            Measured(fleets * count - tally.planted),
            "nodes",
            Targets(most_amount=0),
            f"{tally.unproven} were left as not tested.",
        ),
        Figure(
            f"{name}: rounds",
            Measured(fmean(tally.rounds)),
            "those of a sound fleet",
            Measured(rounds_if_sound),
            "rounds",
            Targets(most_amount=4),
            f"The mean. The most were {max(tally.rounds)}.",
        ),
    ]


def _of_a_group(size: int, seeds: Sequence[int]) -> Figure:
    return Figure(
        f"Isolating one node in a group of {size}",
        Measured(fmean(rounds_to_isolate(size, seed) for seed in seeds)),
        "those of halving it",
        Measured(math.log2(size)),
        "rounds",
        Targets(most_amount=math.log2(size) + 5),
        f"With two such groups in the fleet; the mean of {len(seeds)} fleets, the first round included.",
    )
