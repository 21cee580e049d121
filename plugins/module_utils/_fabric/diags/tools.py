"""Run the programs of infiniband-diags."""

from __future__ import annotations

from ..._core.commands import MOST_OUTPUT, CommandNotFoundError, Completed, run
from ..._core.errors import FleetError
from ..connection import Connection

_NO_PORT = ("can't open UMAD port", "Failed to open", "can't open MAD port")


def run_tool(connection: Connection, program: str, *arguments: str, most_bytes: int = MOST_OUTPUT) -> Completed:
    """The status is left to the caller: some exit with 0 after a failure, and some with 1 after a success."""
    through = ["-C", connection.adapter] if connection.adapter else []
    try:
        answer = run([program, *through, *arguments], connection.timeout, most_bytes=most_bytes)
    except CommandNotFoundError:
        raise FleetError(
            f"{program} is not installed. Run this on a host of the fabric that has infiniband-diags."
        ) from None
    if answer.status != 0 and any(words in answer.stderr for words in _NO_PORT):
        raise FleetError(
            f"{program} cannot use {connection.adapter or 'any adapter'} of this host: {answer.complaint} "
            "It needs root, the module ib_umad and an InfiniBand port."
        )
    return answer
