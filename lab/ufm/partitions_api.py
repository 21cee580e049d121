"""Partitions. They are kept and shown, and not given to the subnet manager: the simulator carries no traffic."""

import re
from functools import partial

from lab.bmc.https import Reply

from .routes import Call, Json, RefusedError, route
from .state import MANAGEMENT_PKEY, Partition, State

_QOS = {"mtu_limit": 2, "service_level": 0, "rate_limit": 2.5}


@route("GET", "/resources/pkeys")
def _partitions(state: State, call: Call) -> object:
    if not (call.flag("guids_data") or call.flag("qos_conf")):
        return [hex(key) for key in state.partitions]
    return {hex(key): _document(call, key, partition) for key, partition in state.partitions.items()}


@route("GET", "/resources/pkeys/*")
def _partition(state: State, call: Call, text: str) -> object:
    key = _key(text)
    return _document(call, key, state.partitions[key]) if key in state.partitions else {}


@route("POST", "/resources/pkeys/add")
def _create(state: State, call: Call) -> object:
    key = _changeable_key(call.field("pkey", str))
    if key in state.partitions:
        raise RefusedError(f"PKey {hex(key)} already exists")
    state.change(partial(_store, state, key, call.field("ip_over_ib", bool, True), {}, replace=True))
    return Reply(201)


@route("POST", "/resources/pkeys")
@route("PUT", "/resources/pkeys")
def _add_or_set(state: State, call: Call) -> object:
    key, guids = _changeable_key(call.field("pkey", str)), _guids(call)
    memberships = [call.field("membership", str, "full")] * len(guids)
    # The guide has the list for both methods. UFM 6.19 ignores it in a POST.
    if call.method == "PUT":
        memberships = call.field("memberships", list, memberships)
    if len(memberships) != len(guids) or any(membership not in ("full", "limited") for membership in memberships):
        raise RefusedError("Invalid membership")
    index0 = call.field("index0", bool, False)
    members = {
        guid: {"guid": guid, "membership": membership, "index0": index0}
        for guid, membership in zip(guids, memberships, strict=True)
    }
    state.change(
        partial(_store, state, key, call.field("ip_over_ib", bool, True), members, replace=call.method == "PUT")
    )
    return Reply(200)


@route("POST", "/actions/remove_guids_from_pkey")
def _remove_members(state: State, call: Call) -> object:
    state.change(partial(_remove, state, _existing_key(state, call.field("pkey", str)), _guids(call)))
    return Reply(200)


@route("DELETE", "/resources/pkeys/*")
def _delete(state: State, _: Call, text: str) -> object:
    state.change(partial(state.partitions.pop, _existing_key(state, text), None))
    return Reply(200)


def _store(state: State, key: int, ip_over_ib: bool, members: dict[str, Json], *, replace: bool) -> None:
    kept = {} if replace or key not in state.partitions else state.partitions[key].members
    state.partitions[key] = Partition(ip_over_ib, kept | members)


def _remove(state: State, key: int, guids: list[str]) -> None:
    """A partition goes with its last member."""
    members = state.partitions.get(key, Partition()).members
    for guid in guids:
        members.pop(guid, None)
    if not members:
        state.partitions.pop(key, None)


def _document(call: Call, key: int, partition: Partition) -> Json:
    name = "management" if key == MANAGEMENT_PKEY else f"api_pkey_{hex(key)}"
    document: Json = {"partition": name, "ip_over_ib": partition.ip_over_ib}
    if call.flag("guids_data"):
        document["guids"] = list(partition.members.values())
    if call.flag("qos_conf"):
        document["qos_conf"] = _QOS
    return document


def _key(text: str) -> int:
    if not re.fullmatch("0x[0-9a-fA-F]{1,4}", text) or not 0 < int(text, 16) <= MANAGEMENT_PKEY:
        raise RefusedError(f"Invalid pkey: {text}")
    return int(text, 16)


def _changeable_key(text: str) -> int:
    if _key(text) == MANAGEMENT_PKEY:
        raise RefusedError("The management pkey cannot be changed")
    return _key(text)


def _existing_key(state: State, text: str) -> int:
    if _changeable_key(text) not in state.partitions:
        raise RefusedError(f"PKey {text} was not found", 404)
    return _key(text)


def _guids(call: Call) -> list[str]:
    """A GUID need not be in the fabric: it may be that of a host that is off."""
    guids = call.field("guids", list)
    if not all(isinstance(guid, str) and re.fullmatch("(0x)?[0-9a-fA-F]{16}", guid) for guid in guids):
        raise RefusedError("Invalid guids")
    return [guid.lower().removeprefix("0x") for guid in guids]
