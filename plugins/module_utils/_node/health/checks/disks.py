"""Local filesystems have room."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.errors import FleetError
from ...._core.findings import Action, Verdict
from .. import sources
from ..check import Check, Expectations, Node, Problem

# Full, these stop a kernel upgrade but no job.
_NOT_FOR_JOBS = ("/boot", "/boot/efi", "/efi")


def _space(node: Node) -> Iterator[Problem]:
    if node.read(sources.root_is_read_only):
        message = "/ is read-only, as after a disk error: see `journalctl -k`"
        yield Problem("read-only", "/", Verdict.FAULTY, Action.REBOOT, message)
    measured = node.read(sources.disk_usage)
    if not measured.results and not measured.failures:
        raise FleetError("No local filesystem is mounted for writing.")
    for path, reason in measured.failures.items():
        yield Problem("unreadable", path, Verdict.UNKNOWN, Action.NONE, f"{path} cannot be measured", [reason])
    for path, usage in measured.results.items():
        yield from _fullness(path, "space", usage.used_blocks, usage.available_blocks, node.expected)
        yield from _fullness(path, "inodes", usage.used_inodes, usage.available_inodes, node.expected)


def _fullness(path: str, resource: str, used: int, available: int, expected: Expectations) -> Iterator[Problem]:
    # Some filesystems have no fixed number of inodes, and report none.
    percent = 100 * used // (used + available) if used + available else 0
    if percent >= expected.disk_degraded_percent:
        stops_jobs = percent >= expected.disk_faulty_percent and path not in _NOT_FOR_JOBS
        message = f"{path} has used {percent}% of its {resource}, expected under {expected.disk_degraded_percent}%"
        verdict = Verdict.FAULTY if stops_jobs else Verdict.DEGRADED
        yield Problem(f"low on {resource}", path, verdict, Action.FIX_CONFIG, message)


SPACE = Check("disk_space", "Disk space", _space)
