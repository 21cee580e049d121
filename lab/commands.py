"""Run the host's programs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from lab.errors import LabError

_LINES_OF_OUTPUT = 20


def call(*command: str | Path, stdin: str = "", env: Mapping[str, str] | None = None, timeout: float = 120) -> str:
    """Return the output of a command that must succeed."""
    try:
        result = subprocess.run(
            command,
            input=stdin,
            env={**os.environ, "LC_ALL": "C", **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise LabError(f"{command[0]} is not installed.") from None
    except subprocess.TimeoutExpired:
        raise LabError(f"{command[0]} did not finish in {timeout:.0f} seconds.") from None
    if result.returncode:
        raise LabError(f"{command[0]} failed with status {result.returncode}:\n{tail(result.stdout + result.stderr)}")
    return result.stdout


def tail(output: str) -> str:
    return "\n".join(output.splitlines()[-_LINES_OF_OUTPUT:])
