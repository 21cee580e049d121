"""Read why OpenSSH did not get in."""

from __future__ import annotations

import re
from dataclasses import dataclass

_SILENCE = re.compile(
    r"(Connection|Operation) timed out(?! during banner)|No route to host|Network is unreachable|Host is down"
    r"|Could not resolve hostname|Name or service not known"
)
# This is what ssh calls the far end when it goes through a jump host.
_BEHIND_JUMP_HOST = "UNKNOWN port 65535"
_ANSIBLES_PREAMBLE = re.compile(r"connect to the host via ssh: |can be reached over ssh: ")
_NOISE = re.compile(r"^(debug\d|OpenSSH_|Warning: Permanently added)")


@dataclass(frozen=True)
class Refusal:
    silent: bool
    """Nothing is at the address. Whatever we do not recognise counts as an answer, which is the careful side."""
    reason: str


def read_refusal(message: str) -> Refusal:
    if "HOST IDENTIFICATION HAS CHANGED" in message:
        return Refusal(
            silent=False,
            reason="Its SSH host key has changed. If it was reinstalled on purpose, remove the old key from "
            "known_hosts with `ssh-keygen -R`, then trust the new one.",
        )
    if "Host key verification failed" in message:
        return Refusal(
            silent=False,
            reason="Its SSH host key is not known. Add it to known_hosts, or trust it on first contact: run once "
            "with StrictHostKeyChecking=accept-new in ansible_ssh_common_args.",
        )
    text = _ANSIBLES_PREAMBLE.split(message)[-1]
    lines = [line.strip() for line in text.splitlines() if line.strip() and not _NOISE.match(line)]
    if any(_BEHIND_JUMP_HOST in line for line in lines):
        return _read_behind_jump_host(lines)
    return _read_direct(" ".join(lines[-2:]))


def _read_direct(text: str) -> Refusal:
    said = text.removeprefix("ssh: ").rstrip(".")
    if _SILENCE.search(said):
        return Refusal(silent=True, reason=f"It does not answer SSH ({said}).")
    return Refusal(silent=False, reason=f"SSH did not get in ({said}). Check ansible_user, the key and sshd.")


def _read_behind_jump_host(lines: list[str]) -> Refusal:
    for line in lines:
        if "open failed: connect failed: " in line:
            return _read_direct(line.split("connect failed: ")[-1])
        if "ssh: connect to host " in line:
            return Refusal(silent=False, reason=f"SSH did not reach the jump host ({line.removeprefix('ssh: ')}).")
    # With ControlPersist, ssh discards what the jump host said, so these two cannot be told apart.
    return Refusal(silent=True, reason="It does not answer SSH through the jump host, or the jump host is down.")
