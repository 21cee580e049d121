"""What a run hands to later jobs, and whether it fails the playbook."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ....module_utils._core.findings import Verdict, worst_first
from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.results import Status
from ..._report.text import printable
from ..records import Run, Server
from ..settings import FAILED, NOT_TESTED

_WIDTH = 200
_LONGEST_REASON = 400


def summary_of(run: Run | None, state: str, left: Mapping[str, str], reports: Mapping[str, Path]) -> dict[str, Any]:
    servers = run.servers if run and run.ended_at else ()
    return {
        "state": state,
        "run": run and run.id,
        "level": run and run.level,
        "passed_hosts": [server.name for server in servers if server.status is Status.PASSED],
        "failed_hosts": {server.name: _why(server) for server in servers if server.status is Status.FAILED},
        "not_tested_hosts": {server.name: _why(server) for server in servers if server.status is Status.NOT_TESTED},
        "left_hosts": sorted(left),
        "findings": [printable(finding.message, _LONGEST_REASON) for finding in (run.findings if run else ())],
        "reports": {kind: str(path) for kind, path in reports.items()},
    }


def failure_of(run: Run, fail_on: Collection[str]) -> str:
    sentences = []
    for word, status, verdict in (
        (FAILED, Status.FAILED, Verdict.FAULTY),
        (NOT_TESTED, Status.NOT_TESTED, Verdict.UNKNOWN),
    ):
        if word not in fail_on:
            continue
        if names := [server.name for server in run.servers if server.status is status]:
            sentences.append(f"{counted(len(names), 'server')} {status.value}: {host_ranges(names, _WIDTH)}.")
        if codes := sorted({finding.code for finding in run.findings if finding.verdict is verdict}):
            sentences.append(f"The fleet as a whole is {verdict.value}: {', '.join(codes)}.")
    return " ".join(sentences)


def _why(server: Server) -> str:
    for outcome in server.outcomes:
        if outcome.status is server.status and outcome.findings:
            return printable(f"{outcome.test}: {worst_first(outcome.findings)[0].message}", _LONGEST_REASON)
    return "No test of this level applies to it."
