"""The container runtime answers."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.commands import CommandNotFoundError, CommandTimeoutError
from ...._core.errors import FleetError
from ...._core.findings import Action, Verdict
from .. import sources
from ..check import Check, Node, NotApplicableError, Problem


def _docker(node: Node) -> Iterator[Problem]:
    try:
        answer = node.read(sources.docker_info)
    except CommandNotFoundError:
        if not node.expected.require_docker:
            raise NotApplicableError("Docker is not installed") from None
        yield _fault("missing", "expected it, but it is not installed")
        return
    except CommandTimeoutError as error:
        yield _fault("no answer", str(error).rstrip("."))
        return

    if "permission denied" in answer.complaint.lower():
        raise FleetError("No permission to ask Docker. Run this as root.")
    # With --format, some clients exit with 0 although the daemon is down. The version is then empty.
    if answer.status != 0 or not answer.stdout.strip():
        yield _fault("no answer", "the daemon does not answer `docker info`", answer.complaint)


def _fault(code: str, message: str, said: str = "") -> Problem:
    return Problem(code, "docker", Verdict.FAULTY, Action.FIX_CONFIG, message, [said] if said else [])


DOCKER = Check("docker", "Docker", _docker)
