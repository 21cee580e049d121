"""Bring one of UFM's partitions to a wish: read, compare, write, read back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._core.errors import FleetError
from ..._core.identifiers import normalize_guid
from .client import NoDataError, UfmClient
from .listing import read_systems
from .partition import Member, Partition, Wish, parse_pkey, spelt, wished
from .ports import guid_from

_PKEYS = "/resources/pkeys"
_LONGEST_READ_BACK = 60


def manage_partition(client: UfmClient, options: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    pkey = parse_pkey(options["pkey"])
    before = read_partition(client, pkey)
    guids = None if options["guids"] is None else _port_guids(client, options["guids"], before, options["state"])
    settings = {name: options[name] for name in ("exclusive", "membership", "index0", "ip_over_ib")}
    after = wished(before, Wish(pkey, options["state"] == "present", guids, **settings))
    if after != before and not check_mode:
        _write(client, pkey, before, after)
    header = f"partition {spelt(pkey)}"
    return {
        "changed": after != before,
        "partition": after.to_dict() if after else None,
        "diff": {
            "before_header": header,
            "before": str(before or ""),
            "after_header": header,
            "after": str(after or ""),
        },
    }


def read_partition(client: UfmClient, pkey: int) -> Partition | None:
    """From the list of all. Asked for one, UFM says `{}` both when that is absent and when it knows nothing."""
    for key, record in client.read_object(_PKEYS, guids_data="true").items():
        try:
            if parse_pkey(key) == pkey:
                members = dict(map(_member, record["guids"]))
                return Partition(pkey, bool(record["ip_over_ib"]), members)
        except (FleetError, LookupError, TypeError):
            raise NoDataError("UFM's list of partitions is not in a form that is known. Nothing was judged.") from None
    return None


def _member(record: Mapping[str, Any]) -> tuple[str, Member]:
    guid = guid_from(record["guid"]) or str(record["guid"])
    return guid, Member(str(record["membership"]).lower(), bool(record.get("index0")))


def _port_guids(client: UfmClient, given: Sequence[object], present: Partition | None, state: str) -> list[str]:
    """YAML reads 0x12ab as meant, but digits alone as decimal or octal. So a number must be a port that UFM knows."""
    guids = [f"0x{value:016x}" if type(value) is int else normalize_guid(value) for value in given]
    doubtful = {guid for guid, value in zip(guids, given) if type(value) is int}
    doubtful -= present.members.keys() if present else set()
    if doubtful and (present or state == "present"):
        doubtful -= {end.guid for system in read_systems(client) for end in system.ports}
        if doubtful:
            raise FleetError(
                f"YAML has read a GUID as a number, which would be {min(doubtful)}, and UFM knows no such port. "
                "Put the GUIDs in quotes."
            )
    return guids


def _write(client: UfmClient, pkey: int, before: Partition | None, after: Partition | None) -> None:
    if after is None:
        client.write("DELETE", f"{_PKEYS}/{spelt(pkey)}")
    else:
        _write_members(client, before, after)
    _wait_for(client, pkey, lambda now: now == after)


def _wait_for(client: UfmClient, pkey: int, is_reached: Callable[[Partition | None], bool]) -> Partition | None:
    seconds = min(client.timeout, _LONGEST_READ_BACK)
    shown = client.wait_for(lambda: read_partition(client, pkey), is_reached, seconds)
    if not is_reached(shown):
        raise FleetError(
            f"UFM took the change of partition {spelt(pkey)}, but does not show it after {seconds:g} s. "
            "Run this task with --check --diff to see what still differs."
        )
    return shown


def _write_members(client: UfmClient, before: Partition | None, after: Partition) -> None:
    """Members join before others leave, because UFM drops a partition with its last member."""
    identity = {"pkey": spelt(after.pkey), "ip_over_ib": after.ip_over_ib}
    had = before.members if before else {}
    joining = defaultdict(list)
    for guid, member in sorted(after.members.items()):
        if had.get(guid) != member:
            joining[member].append(guid[2:])
    # This call takes one membership for all. It ignores a list of them, and makes each member a full one.
    for member, guids in joining.items():
        client.write("POST", _PKEYS, {**identity, **member._asdict(), "guids": guids})
    if leaving := [guid[2:] for guid in sorted(had.keys() - after.members.keys())]:
        client.write("POST", "/actions/remove_guids_from_pkey", {"pkey": spelt(after.pkey), "guids": leaving})
    # Until the last member has gone, it cannot be told whether the partition goes too.
    if not after.members and _wait_for(client, after.pkey, lambda now: not (now and now.members)) is None:
        client.write("POST", f"{_PKEYS}/add", identity)
