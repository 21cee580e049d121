"""Simulate the years, and fail if a safety rule was broken in one."""

import sys
from collections.abc import Sequence
from functools import partial
from multiprocessing import Pool

from rehearsal.year import report, simulation
from rehearsal.year.assumptions import Assumptions
from rehearsal.year.options import read_wishes
from rehearsal.year.tally import Tally


def main(words: Sequence[str]) -> int:
    wishes = read_wishes(words)
    print(report.introduction(wishes.assumptions, len(wishes.seeds)), end="\n\n", flush=True)
    healed, drained = [], []
    with Pool() as pool:
        years = pool.imap(partial(_under_both_regimes, wishes.assumptions), wishes.seeds)
        for seed, (ours, theirs) in zip(wishes.seeds, years, strict=True):
            verdict = f"A safety rule was broken. {ours.harm}" if ours.harm else "No safety rule was broken."
            print(f"Seed {seed}: goodput {ours.goodput:.2%}, against {theirs.goodput:.2%}. {verdict}", flush=True)
            healed.append(ours)
            drained.append(theirs)
    if any(year.harm for year in healed):
        print("\nA run ends at a broken rule, so there are no figures. Please report this as a bug.")
        return 1
    print(f"\n{report.table(healed, drained)}")
    return 0


def _under_both_regimes(assumptions: Assumptions, seed: int) -> tuple[Tally, Tally]:
    return simulation.with_healing(assumptions, seed), simulation.with_drains_alone(assumptions, seed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
