"""What is on a disk. A disk counts as empty only when every probe has worked and found nothing."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from ..._core.errors import FleetError
from ..system import System
from .disks import Device

_MIB = 2**20
_CMP_DIFFERENT = 1


@dataclass(frozen=True)
class Signature:
    type: str
    label: str | None
    uuid: str | None


def read_signatures(system: System, path: str) -> list[Signature]:
    """Without --all or --offset, wipefs only lists. It reads the disk, where lsblk repeats what udev once saw."""
    answer = system.run(["wipefs", "--no-act", "--json", "--output", "TYPE,LABEL,UUID", path]).checked()
    try:
        entries = json.loads(answer.stdout)["signatures"] if answer.stdout.strip() else []
        return [Signature(entry["type"], entry["label"], entry["uuid"]) for entry in entries]
    except (ValueError, KeyError, TypeError) as error:
        raise FleetError(f"The output of wipefs for {path} cannot be read ({error!r}).") from None


def find_signature(system: System, devices: Sequence[Device], kind: str, label: str) -> dict[str, Signature]:
    """By path. A device that cannot be probed is left out: `refuse_unless_empty` names it before any write."""
    found = {}
    for device in devices:
        try:
            signatures = read_signatures(system, device.path)
        except FleetError:
            continue
        for signature in signatures:
            if (signature.type, signature.label) == (kind, label):
                found[device.path] = signature
    return found


def refuse_unless_empty(system: System, devices: Sequence[Device], must_be_zeroed: bool = True) -> None:
    reasons = []
    for device in devices:
        try:
            reason = _why_taken(system, device) or (_why_not_zeroed(system, device) if must_be_zeroed else None)
        except FleetError as error:
            reason = f"cannot be probed: {str(error).rstrip('.')}"
        if reason:
            reasons.append(f"- {device.path} {reason}.")
    if reasons:
        advice = "Leave them out of `devices`, or erase them yourself (`blkdiscard`) if nobody needs what is on them."
        raise FleetError("\n".join(["These disks may hold data, so no scratch volume was made:", *reasons, advice]))


def _why_taken(system: System, device: Device) -> str | None:
    mounts = [mount for member in device.family() for mount in member.mounts]
    if mounts:
        return f"is mounted on {', '.join(mounts)}"
    if device.children:
        return f"holds {', '.join(child.path for child in device.children)}"
    if device.is_read_only:
        return "is read-only"
    kinds = dict.fromkeys(signature.type for signature in read_signatures(system, device.path))
    if kinds:
        return f"has a signature of {', '.join(kinds)}"
    # The kernel also knows the users that lsblk does not show, such as a mount in another namespace.
    try:
        os.close(os.open(system.path(device.path), os.O_RDONLY | os.O_EXCL | os.O_NONBLOCK))
    except OSError as error:
        return "is in use" if error.errno == errno.EBUSY else f"cannot be opened: {error.strerror}"
    return None


def _why_not_zeroed(system: System, device: Device) -> str | None:
    for end, offset in (("first", 0), ("last", max(0, device.size - _MIB))):
        answer = system.run(["cmp", f"--bytes={_MIB}", f"--ignore-initial={offset}:0", device.path, "/dev/zero"])
        if answer.status == _CMP_DIFFERENT:
            return f"has data in its {end} MiB"
        answer.checked()
    return None
