"""One seeded year, under one regime."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from rehearsal.year.assumptions import Assumptions
from rehearsal.year.baseline import Baseline
from rehearsal.year.healing import Healing
from rehearsal.year.regime import Regime
from rehearsal.year.site import Site
from rehearsal.year.tally import Tally
from rehearsal.year.training import Training
from rehearsal.year.troubles import Troubles
from tests.support.repair_world import HarmError

_IN_MEMORY = Path("/dev/shm")


def with_healing(assumptions: Assumptions, seed: int, thorough: bool = False) -> Tally:
    return _live_through(
        assumptions, seed, lambda site, training: Healing(site, training, thorough), drains_itself=True
    )


def with_drains_alone(assumptions: Assumptions, seed: int) -> Tally:
    return _live_through(assumptions, seed, lambda site, _: Baseline(site), drains_itself=False)


def _live_through(
    assumptions: Assumptions, seed: int, regime_for: Callable[[Site, Training], Regime], drains_itself: bool
) -> Tally:
    # The ledger waits for the disk in each of its many writes.
    with tempfile.TemporaryDirectory(dir=_IN_MEMORY if _IN_MEMORY.is_dir() else None) as directory:
        site = Site(assumptions, Path(directory), drains_itself)
        began_at, training = site.agenda.now(), Training(site)
        with site.world:
            try:
                regime = regime_for(site, training)
                site.on_change = regime.notice_a_change
                Troubles(site, training, regime, seed).plan()
                training.start()
                site.agenda.run_for(assumptions.duration)
            except HarmError as harm:
                site.tally.harm = str(harm)
        training.end()
        site.tally.seconds = site.agenda.now() - began_at
        return site.tally
