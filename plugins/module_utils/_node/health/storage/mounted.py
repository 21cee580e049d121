"""What jobs need is mounted, and every network filesystem answers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ...._core.commands import Completed
from ...._core.findings import Action, Verdict
from ...mounts import Mount, is_cut_off
from ..check import UNREADABLE, Check, NotApplicableError, Problem, Symptom, Threshold
from ..node import Node
from ..starting import patient_after_boot
from .sources import filesystems

MISSING = Symptom("missing", Verdict.FAULTY, Action.FIX_CONFIG, "One of `require.mounts` is not mounted")
UNMOUNTED = Symptom("unmounted", Verdict.FAULTY, Action.FIX_CONFIG, "One of `shared_storage_mounts` is not mounted")
READ_ONLY = Symptom("read-only", Verdict.FAULTY, Action.FIX_CONFIG, "Either is read-only, unless /etc/fstab says so")
SLOW = Symptom("slow", Verdict.DEGRADED, Action.WATCH, "A network filesystem does not answer within `timeout`")
HUNG = Symptom("hung", Verdict.FAULTY, Action.REBOOT, "It has not answered in any pass for `minutes`")
STALE = Symptom("stale", Verdict.FAULTY, Action.FIX_CONFIG, "A network filesystem has lost its server or export")
ABANDONED = Symptom(
    "abandoned", Verdict.DEGRADED, Action.FIX_CONFIG, "A FUSE mount that is not required hangs, or has lost its daemon"
)

# It answers and does not let us in, or it was unmounted a moment ago.
_NO_FAULT = re.compile("Permission denied|Key has expired|Required key not available|No such file or directory")


def _mounts(node: Node) -> Iterator[Problem]:
    mounts, required = node.read(filesystems.mounts), node.read(filesystems.required_paths)
    shared = {entry.path: entry for entry in node.read(filesystems.shared_storage)}
    required = list(dict.fromkeys([*required, *shared]))
    for path in required:
        if path in shared and not (path in mounts and mounts[path].is_of_type(shared[path].type)):
            yield UNMOUNTED.at(path, f"{shared[path].source} is not mounted on {path}: run site.yml, which says why")
        else:
            yield from _presence(path, mounts, node)
    answers = node.read(filesystems.remote_answers)
    if not required and not answers.results and not answers.failures:
        raise NotApplicableError("no network filesystem is mounted, and no mount is required")
    for path, reason in answers.failures.items():
        yield UNREADABLE.at(path, f"{path} cannot be asked whether it answers", [reason])
    for path, answer in answers.results.items():
        yield from _liveness(mounts[path], answer, node)


def _presence(path: str, mounts: Mapping[str, Mount], node: Node) -> Iterator[Problem]:
    mount = mounts.get(path)
    if mount is None:
        if not any(other.type == "autofs" and other.holds(path) for other in mounts.values()):
            yield MISSING.at(path, f"expected a filesystem on {path}, but nothing is mounted there")
    elif not mount.is_writable and node.read(filesystems.meant_to_be_writable).get(path, True):
        yield READ_ONLY.at(path, f"{path} is read-only, expected writable", [_described(mount)])


def _liveness(mount: Mount, answer: Completed | None, node: Node) -> Iterator[Problem]:
    path, evidence = mount.path, [_described(mount)]
    is_needed = path in node.read(filesystems.required_paths) or not mount.is_fuse
    if answer is None:
        symptom = HUNG if node.lasted(path) >= node.threshold("minutes") * 60 else SLOW
        message = f"{path} ({mount.type}) does not answer: look at its server first"
        yield (symptom if is_needed else ABANDONED).at(path, message, evidence)
    elif answer.status != 0:
        reason = answer.complaint.rpartition(": ")[2]
        if is_cut_off(reason):
            message = f"{path} ({mount.type}) answers '{reason}': mount it again"
            yield (STALE if is_needed else ABANDONED).at(path, message, evidence)
        elif not _NO_FAULT.search(reason):
            yield UNREADABLE.at(path, f"{path} gives an unfamiliar error", [answer.complaint, *evidence])


def _described(mount: Mount) -> str:
    return f"{mount.source} on {mount.path} type {mount.type}"


_MOUNTS = Check(
    "mounts",
    "Mounts",
    _mounts,
    reads="/proc/self/mounts, and `stat` on each network or FUSE mount. Idle automounts and users' own are left alone",
    finds=(MISSING, UNMOUNTED, READ_ONLY, SLOW, HUNG, STALE, ABANDONED),
    thresholds={"minutes": Threshold(5, "so that a burst of checkpoints, or a server's failover, drains no fleet")},
)
MOUNTS = patient_after_boot(_MOUNTS, UNMOUNTED)
