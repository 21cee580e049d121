"""The users that an operator asks for, and what can be wrong with the list itself."""

from __future__ import annotations

import base64
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_NAME = re.compile(r"[a-z_][a-z0-9_.-]{0,31}")
_SHELL = re.compile(r"/[\w./+-]+")
_KEY = re.compile(r"(?:^|\s)((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+) +([A-Za-z0-9+/]+=*)(?:\s|$)")
_HIGHEST_UID = 2**32 - 2
# How many length-prefixed fields a whole key has, its type included.
_KEY_FIELDS = {
    "ssh-ed25519": 2,
    "ssh-rsa": 3,
    "ecdsa-sha2-nistp256": 3,
    "ecdsa-sha2-nistp384": 3,
    "ecdsa-sha2-nistp521": 3,
    "sk-ssh-ed25519@openssh.com": 3,
    "sk-ecdsa-sha2-nistp256@openssh.com": 4,
}


@dataclass(frozen=True)
class User:
    name: str
    uid: int | None = None
    groups: Sequence[str] = ()
    shell: str | None = None
    sudo: bool = False
    ssh_keys: Sequence[str] = ()
    state: str = "present"

    @property
    def is_present(self) -> bool:
        return self.state == "present"

    @property
    def has_valid_name(self) -> bool:
        return _NAME.fullmatch(self.name) is not None


def problems_in_list(users: Sequence[User]) -> Iterator[str]:
    for name, count in Counter(user.name for user in users).items():
        if count > 1:
            yield f"{name} is listed {count} times."
    for uid, count in Counter(user.uid for user in users if user.uid is not None).items():
        if count > 1:
            yield f"{' and '.join(user.name for user in users if user.uid == uid)} have the same uid, {uid}."
    for user in users:
        yield from _problems_of(user)


def _problems_of(user: User) -> Iterator[str]:
    if not user.has_valid_name:
        yield f"{user.name!r} is not a user name: use up to 32 of a-z, 0-9, _, . and -, starting with a letter."
    if user.uid is not None and not 0 <= user.uid <= _HIGHEST_UID:
        yield f"{user.name}: uid must be between 0 and {_HIGHEST_UID}."
    if user.shell is not None and not _SHELL.fullmatch(user.shell):
        yield f"{user.name}: shell must be an absolute path, not {user.shell!r}."
    for number, key in enumerate(user.ssh_keys, start=1):
        # The key is not quoted: it may be a private one.
        problem = _key_problem(key.strip())
        if problem:
            yield f"{user.name}: SSH key {number} {problem}."


def _key_problem(key: str) -> str | None:
    if "PRIVATE KEY" in key:
        return "is a private key. Give the .pub file, and replace this key"
    if len(key.splitlines()) > 1 or "\0" in key:
        return "is not a single line. Give each key as an item of its own"
    match = _KEY.search(key)
    if not match or key.startswith("#") or match[1] not in _KEY_FIELDS:
        return "is not an Ed25519, ECDSA or RSA public key, such as 'ssh-ed25519 AAAA... comment'"
    fields = _fields(match[2])
    if len(fields) != _KEY_FIELDS[match[1]] or fields[0] != match[1].encode():
        return "is cut off or damaged. Copy it again"
    return None


def _fields(encoded: str) -> list[bytes]:
    """Nothing, unless the fields fill the key exactly."""
    try:
        rest = base64.b64decode(encoded)
    except ValueError:
        return []
    fields = []
    while rest:
        end = 4 + int.from_bytes(rest[:4], "big")
        if end > len(rest):
            return []
        fields.append(rest[4:end])
        rest = rest[end:]
    return fields
