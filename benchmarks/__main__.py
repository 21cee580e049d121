"""Run the benchmarks, and fail if a figure misses its target."""

import argparse
import os
import sys
import traceback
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
    failed = [name for name in arguments.names or BENCHMARKS if not _holds(name, arguments.size)]
    print(f"Missed or broken: {', '.join(failed)}." if failed else "Every measured target is met.")
    return 1 if failed else 0


def _holds(name: str, size: int | None) -> bool:
    """One that breaks must not cost the figures of the others."""
    try:
        figures = BENCHMARKS[name](size)
        print(*figures, sep="\n", flush=True)
    except Exception:
        print(f"BROKEN  {name}\n{traceback.format_exc()}", flush=True)
        return False
    return all(figure.holds for figure in figures)


if __name__ == "__main__":
    sys.exit(main())
