"""The fleet's SSH host keys, in the state directory."""

from __future__ import annotations

import base64
import hmac
from pathlib import Path

from ...module_utils._core.files import write_atomically
from .._fleet.state_dir import locked


def known_hosts_path(state_dir: Path) -> Path:
    return state_dir / "known_hosts"


def replace_keys(state_dir: Path, new_lines: list[str]) -> None:
    """Record these lines, and forget every earlier key of the hosts that they name."""
    names = {name for line in new_lines for name in line.split()[0].split(",")}
    path = known_hosts_path(state_dir)
    with locked(state_dir):
        old_lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        kept = [line for line in old_lines if not _names_any(line, names)]
        write_atomically(path, "".join(f"{line}\n" for line in [*kept, *new_lines]).encode())


def _names_any(line: str, names: set[str]) -> bool:
    hosts = line.split()[0] if line.strip() else ""
    if not hosts.startswith("|1|"):
        return not names.isdisjoint(hosts.split(","))
    # Debian and Ubuntu set HashKnownHosts.
    salt, digest = (base64.b64decode(part) for part in hosts.split("|")[2:4])
    return any(hmac.digest(salt, name.encode(), "sha1") == digest for name in names)
