"""The SSH keys that MAAS puts on each machine that the API key's user deploys."""

from __future__ import annotations

import base64
import hashlib
from dataclasses import dataclass

from ..._core.errors import FleetError
from ..client import MaasClient
from .plan import Plan, SiteObject, Write

_PATH = "account/prefs/sshkeys/"


@dataclass(frozen=True)
class SshKeys(SiteObject):
    public_keys: list[str]
    state: str = "present"

    def plan(self, client: MaasClient) -> Plan:
        wanted = {_checked(number, key): key.strip() for number, key in enumerate(self.public_keys, start=1)}
        stored = [(_fingerprint(entry["key"]), entry) for entry in client.read(_PATH)]
        before = {fingerprint: _comment(entry["key"]) for fingerprint, entry in stored}
        if self.state == "absent":
            after = {fingerprint: comment for fingerprint, comment in before.items() if fingerprint not in wanted}
            writes = [Write("DELETE", f"{_PATH}{entry['id']}/") for known, entry in stored if known in wanted]
        else:
            missing = {fingerprint: key for fingerprint, key in wanted.items() if fingerprint not in before}
            after = {**before, **{fingerprint: _comment(key) for fingerprint, key in missing.items()}}
            writes = [Write("POST", _PATH, {"key": key}) for key in missing.values()]
        return Plan("SSH keys", before, after, next(iter(writes), None))


def _checked(number: int, key: str) -> str:
    """The errors never quote the key, which might be a private one."""
    if "PRIVATE KEY" in key:
        raise FleetError(f"SSH key {number} is a private key, and was not sent. Give the text of its .pub file.")
    fields = key.split()
    if len(key.strip().splitlines()) != 1 or len(fields) < 2 or fields[0].encode() not in _decoded(fields[1]):
        raise FleetError(f"SSH key {number} is not one public key, such as 'ssh-ed25519 AAAA... comment'.")
    return _fingerprint(key)


def _fingerprint(key: str) -> str:
    """As `ssh-keygen -l` prints it. The comment is no part of it."""
    digest = hashlib.sha256(_decoded(key.split()[1])).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return b""


def _comment(key: str) -> str:
    return " ".join(key.split()[2:])
