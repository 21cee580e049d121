"""A Lustre client reaches every target. Its mount goes on answering when a storage target is lost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ...._core.findings import Action, Verdict
from ...._core.names import some_of
from ..check import Check, Problem, Symptom, Threshold
from ..node import Node
from .parsers.lustre import Target
from .sources import filesystems

RECONNECTING = Symptom("reconnecting", Verdict.DEGRADED, Action.WATCH, "A target is not connected, so its files hang")
DISCONNECTED = Symptom("disconnected", Verdict.FAULTY, Action.REBOOT, "It has not been in any pass for `minutes`")

_TARGETS_NAMED = 4


def _lustre(node: Node) -> Iterator[Problem]:
    lost: dict[str, list[Target]] = defaultdict(list)
    for target in node.read(filesystems.lustre_targets):
        if not target.is_connected and not target.is_deactivated:
            lost[target.filesystem].append(target)
    for filesystem, targets in lost.items():
        names = sorted({target.name for target in targets})
        seconds = max(node.lasted(name) for name in names)
        symptom = DISCONNECTED if seconds >= node.threshold("minutes") * 60 else RECONNECTING
        message = f"no connection to {some_of(names, _TARGETS_NAMED)}: look at the servers first, and then at LNet"
        yield symptom.at(filesystem, message, [f"{target.name} {target.state}" for target in targets])


LUSTRE = Check(
    "lustre",
    "Lustre",
    _lustre,
    reads="`lctl get_param`, for each metadata and storage target. One that was deactivated is left out",
    finds=(RECONNECTING, DISCONNECTED),
    thresholds={"minutes": Threshold(20, "so that a server's failover and recovery drain no fleet")},
)
