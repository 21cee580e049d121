"""A partition, and what a task makes of it. Nothing here talks to UFM."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._core.errors import FleetError

DEFAULT_PKEY = 0x7FFF
_FULL_MEMBER_BIT = 0x8000


class Member(NamedTuple):
    membership: str = "full"
    index0: bool = False


@dataclass(frozen=True)
class Partition:
    pkey: int
    ip_over_ib: bool
    members: Mapping[str, Member] = field(default_factory=dict)
    """By port GUID."""

    def to_dict(self) -> dict[str, Any]:
        members = [{"guid": guid, **member._asdict()} for guid, member in sorted(self.members.items())]
        return {"pkey": spelt(self.pkey), "ip_over_ib": self.ip_over_ib, "members": members}

    def __str__(self) -> str:
        lines = [f"pkey: {spelt(self.pkey)}", f"ip_over_ib: {str(self.ip_over_ib).lower()}"]
        for guid, member in sorted(self.members.items()):
            lines.append(f"{guid} {member.membership}{' index0' if member.index0 else ''}")
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Wish:
    """None leaves a setting as it is."""

    pkey: int
    is_present: bool = True
    guids: list[str] | None = None
    exclusive: bool = False
    membership: str | None = None
    index0: bool | None = None
    ip_over_ib: bool | None = None


def spelt(pkey: int) -> str:
    return f"0x{pkey:04x}"


def parse_pkey(value: object) -> int:
    """YAML has made a number of an unquoted 0x12. Hosts show a full member's key with its top bit set."""
    text = str(value).strip().lower()
    if not re.fullmatch("0x[0-9a-f]{1,4}|[1-9][0-9]{0,4}", text) or int(text, 0) > 0xFFFF:
        raise FleetError(f"pkey {value} is not a partition key. Write it in hexadecimal, from 0x0001 to 0x7fff.")
    if not (pkey := int(text, 0) & ~_FULL_MEMBER_BIT):
        raise FleetError(f"pkey {value} is reserved. Partition keys run from 0x0001 to 0x7fff.")
    return pkey


def wished(present: Partition | None, wish: Wish) -> Partition | None:
    """The partition as it should be. None if there should be none."""
    if wish.pkey == DEFAULT_PKEY and (wish.guids or wish.exclusive or not wish.is_present or present is None):
        raise FleetError(
            "0x7fff is the default partition, through which the subnet manager reaches every port. "
            "UFM's API does not change it. Its membership is default_membership in gv.cfg."
        )
    if not wish.is_present:
        if present is None or wish.guids is None:
            return None
        staying = {guid: member for guid, member in present.members.items() if guid not in wish.guids}
        return Partition(present.pkey, present.ip_over_ib, staying)
    if wish.exclusive and wish.guids is None:
        raise FleetError("exclusive needs guids. To empty the partition, give an empty list.")
    if present and wish.ip_over_ib not in (None, present.ip_over_ib):
        raise FleetError(
            f"Partition {spelt(wish.pkey)} exists with ip_over_ib {str(present.ip_over_ib).lower()}. "
            "To change that, delete the partition and create it again, which interrupts its traffic."
        )
    before = present.members if present else {}
    members = {} if wish.exclusive else dict(before)
    for guid in wish.guids or ():
        was = before.get(guid, Member())
        members[guid] = Member(wish.membership or was.membership, was.index0 if wish.index0 is None else wish.index0)
    return Partition(wish.pkey, present.ip_over_ib if present else wish.ip_over_ib is not False, members)
