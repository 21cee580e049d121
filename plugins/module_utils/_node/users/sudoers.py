"""Passwordless sudo, in one file for each user."""

from __future__ import annotations

from ..._core.files import write_atomically
from ..system import System


def rule_path(name: str) -> str:
    # sudo skips files with a dot in their name. No user name has a plus sign.
    return f"/etc/sudoers.d/gpufleet-{name.replace('.', '+')}"


def rule(name: str) -> str:
    return f"{name} ALL=(ALL:ALL) NOPASSWD: ALL"


def grant(system: System, name: str) -> None:
    """One bad file breaks sudo for everyone, so it is checked under a name that sudo skips."""
    path = system.path(rule_path(name))
    draft = path.with_name(f"{path.name}.draft")
    write_atomically(draft, f"{rule(name)}\n".encode(), mode=0o440)
    try:
        system.run(["visudo", "--check", "--file", str(draft)]).checked()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def revoke(system: System, name: str) -> None:
    system.path(rule_path(name)).unlink()
