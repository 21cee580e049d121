"""Run the benchmarks, and fail if a figure misses its target."""

import argparse
import os
import sys
from collections.abc import Callable

from benchmarks import acceptance, bmcs, fabric, jobs, mirrors, node, repair, report, sheet, slurm, sweep
from benchmarks.figures import SMALL_FLEET, Figure

BENCHMARKS: dict[str, Callable[[int | None], list[Figure]]] = {
    "node": lambda size: node.run(),
    "slurm": lambda size: slurm.run(),
    "sweep": lambda size: sweep.run(size or SMALL_FLEET),
    "sheet": lambda size: sheet.run(size or SMALL_FLEET),
    "bmcs": lambda size: bmcs.run(size or SMALL_FLEET),
    "fabric": lambda size: fabric.run(size or SMALL_FLEET),
    "repair": lambda size: repair.run(size or SMALL_FLEET),
    "report": lambda size: report.run(size or SMALL_FLEET),
    "acceptance": lambda size: acceptance.run(size or SMALL_FLEET),
    "jobs": lambda size: jobs.run(size or jobs.RANKS),
    "mirrors": lambda size: mirrors.run(size or mirrors.CLIENTS),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--size", type=int, help="how many hosts, for a quick try; the targets are for the default")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}. Choose from {', '.join(BENCHMARKS)}.")

    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {sys.version.split()[0]}", flush=True)
    figures = []
    for name in arguments.names or BENCHMARKS:
        for figure in BENCHMARKS[name](arguments.size):
            print(figure, flush=True)
            figures.append(figure)
    return 0 if all(figure.holds for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
