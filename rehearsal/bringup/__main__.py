"""Rehearse, and fail unless exactly what was planted was found."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab import paths
from lab.errors import LabError
from lab.interrupts import Interrupted, raise_on_interrupt
from lab.table import print_table
from rehearsal.bringup import plantings
from rehearsal.bringup.comparison import Comparison
from rehearsal.bringup.playing import Player
from rehearsal.bringup.site import delivered_site
from rehearsal.bringup.stages import Rehearsal

_REFERENCE_SIZE, _REFERENCE_BAD_LINKS = 511, 100
_SMALLEST, _LARGEST = 12, 1023
# One for each stage that finds some.
_FEWEST_BAD_SERVERS, _FEWEST_BAD_LINKS = 4, 8
_MOST_SURPRISES = 10


def main(words: Sequence[str]) -> int:
    options = _options(words)
    raise_on_interrupt()
    try:
        comparisons = _rehearse(options)
    except LabError as error:
        print(f"\n{error}", file=sys.stderr)
        return 1
    except Interrupted as interrupt:
        return interrupt.exit_status

    print()
    print_table([("STAGE", "PLANTED", "FOUND", "UNFOUNDED"), *map(_row, comparisons)])
    if any(each.surprises for each in comparisons):
        print(f"\nIt failed. The playbooks' output and reports are in {options.output}.")
        return 1
    print(f"\nEvery fault was found with its cause, and nothing sound was accused. See {options.output}.")
    return 0


def _options(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make rehearsal ARGS=", description=__doc__)
    parser.add_argument("--size", type=int, default=_REFERENCE_SIZE, help="servers (default: %(default)s)")
    parser.add_argument("--bad-servers", type=int, help="(default: a tenth)")
    parser.add_argument("--bad-links", type=int, help="(default: 100 at 511 servers)")
    parser.add_argument("--seed", type=int, default=1, help="of where the faults go (default: %(default)s)")
    parser.add_argument("--output", type=Path, default=paths.PROJECT / "build/rehearsal", help="for logs and reports")
    options = parser.parse_args(words)
    if not _SMALLEST <= options.size <= _LARGEST:
        parser.error(f"--size must be from {_SMALLEST} to {_LARGEST}")
    if options.bad_servers is None:
        options.bad_servers = max(_FEWEST_BAD_SERVERS, options.size // 10)
    if options.bad_links is None:
        options.bad_links = max(_FEWEST_BAD_LINKS, options.size * _REFERENCE_BAD_LINKS // _REFERENCE_SIZE)
    if options.bad_servers < _FEWEST_BAD_SERVERS or options.bad_links < _FEWEST_BAD_LINKS:
        parser.error(f"each stage needs a fault: at least {_FEWEST_BAD_SERVERS} servers and {_FEWEST_BAD_LINKS} links")
    return options


def _rehearse(options: argparse.Namespace) -> list[Comparison]:
    logs, state = options.output / "logs", options.output / "reports"
    for earlier in (logs, state):
        shutil.rmtree(earlier, ignore_errors=True)
    logs.mkdir(parents=True)
    comparisons = []
    with (
        tempfile.TemporaryDirectory() as directory,
        delivered_site(Path(directory), options.size, repair_budget=options.bad_servers) as site,
    ):
        wiring = site.fabric.wiring
        planted = plantings.draw(wiring, options.bad_servers, options.bad_links, options.seed)
        (logs / "planted.txt").write_text("".join(f"{each.kind.moment.value}: {each}\n" for each in planted))
        print(f"Simulated: {options.size} servers and {len(wiring.cables):,} links, with faults in")
        print(f"{options.bad_servers} servers and {options.bad_links} links. The playbooks print to {logs}.\n")
        try:
            for comparison in Rehearsal(
                site, planted, Player(site, logs), f"sqlite:///{site.state}/ledger.sqlite"
            ).run():
                _tell(comparison.surprises, logs / "surprises.txt")
                comparisons.append(comparison)
        finally:
            if site.reports.exists():
                shutil.copytree(site.reports, state)
    return comparisons


def _tell(surprises: list[str], log: Path) -> None:
    with log.open("a") as lines:
        lines.writelines(f"{surprise}\n" for surprise in surprises)
    for surprise in surprises[:_MOST_SURPRISES]:
        print(f"  {surprise}", flush=True)
    if len(surprises) > _MOST_SURPRISES:
        print(f"  {len(surprises) - _MOST_SURPRISES} more are in {log}.", flush=True)


def _row(each: Comparison) -> tuple[str, ...]:
    return each.stage, *map(str, (each.planted, each.planted - len(each.missed), len(each.unfounded)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
