"""Run one of the programs on the cards under a /sys."""

from pathlib import Path

from . import flint, mlxconfig
from .card import RefusedError

PROGRAMS = {"flint": (flint.main, 1), "mlxconfig": (mlxconfig.main, 3)}
"""Each with the status with which it fails."""


def run(sys: Path, program: str, arguments: list[str]) -> tuple[int, str]:
    main, failure = PROGRAMS[program]
    try:
        return 0, main(sys, arguments)
    except RefusedError as refusal:
        return failure, f"-E- {refusal}\n"
