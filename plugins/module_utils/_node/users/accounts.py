"""The accounts and groups that this host has."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..._core.errors import FleetError
from ..system import System

_FIRST_ORDINARY_ID = 1000
_NOBODY = 65534
_GETENT_NOT_FOUND = 2


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    home: str
    shell: str
    is_locked_without_password: bool
    expiry_day: str


@dataclass(frozen=True)
class Group:
    gid: int
    members: list[str]


class Accounts:
    """The local files, read once. Only these can be changed with useradd and usermod."""

    def __init__(self, system: System) -> None:
        shadow = {row[0]: row for row in _table(system, "/etc/shadow", columns=9)}
        self.users: dict[str, Account] = {}
        for name, _, uid, gid, _, home, shell in _table(system, "/etc/passwd", columns=7):
            password, expiry_day = (shadow[name][1], shadow[name][7]) if name in shadow else ("", "")
            self.users[name] = Account(name, int(uid), int(gid), home, shell, password in ("!", "!!"), expiry_day)
        self.groups = {
            name: Group(int(gid), members.split(","))
            for name, _, gid, members in _table(system, "/etc/group", columns=4)
        }
        setting = re.search(r"^UID_MIN\s+(\d+)", system.read("/etc/login.defs") or "", re.MULTILINE)
        self._first_ordinary_id = int(setting[1]) if setting else _FIRST_ORDINARY_ID

    def belongs_to_system(self, uid_or_gid: int) -> bool:
        return uid_or_gid < self._first_ordinary_id or uid_or_gid == _NOBODY


def look_up(system: System, names_and_uids: Iterable[str]) -> dict[str, int]:
    """The uids by name of those that exist, here or in a directory such as LDAP."""
    keys = list(names_and_uids)
    if not keys:
        return {}
    answer = system.run(["getent", "passwd", *keys])
    if answer.status != _GETENT_NOT_FOUND:
        answer.checked()
    return {name: int(uid) for name, uid in re.findall(r"^([^:\n]+):[^:]*:(\d+):", answer.stdout, re.MULTILINE)}


def logged_in_uids(system: System) -> set[int]:
    """Who started this process. The kernel's login uid survives sudo and su, but not every login sets it."""
    candidates = [system.read("/proc/self/loginuid"), os.environ.get("SUDO_UID")]
    return {int(uid) for uid in candidates if uid and uid.isdigit()}


def _table(system: System, path: str, columns: int) -> list[list[str]]:
    lines = system.path(path).read_text(encoding="utf-8", errors="replace").split("\n")
    # Lines that start with + or - refer to NIS.
    rows = [line.split(":") for line in lines if line.strip() and line[0] not in "#+-"]
    for row in rows:
        if len(row) != columns:
            raise FleetError(f"{path} has a damaged line for {row[0]}. Repair it with `pwck` or `grpck`.")
    return rows
