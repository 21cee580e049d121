"""One look at whether a server that is booting has arrived."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._core.commands import CommandTimeoutError, Completed
from ...module_utils._core.errors import FleetError
from .endpoint import SSH_FAILED, SshEndpoint
from .refusals import read_refusal

_LOOK_SECONDS = 20
# A host that is still going down counts as one that does not answer.
_NOT_STOPPING = f"if systemctl is-system-running 2>/dev/null | grep -q stopping; then exit {SSH_FAILED}; fi"
_CLOUD_INIT = "if command -v cloud-init >/dev/null; then cloud-init status --wait; fi"
# cloud-init exits with 2 when it finished with warnings.
_CLOUD_INIT_FINISHED = (0, 2)


@dataclass(frozen=True)
class Arrival:
    waiting_for: str = ""
    host_keys: list[str] = field(default_factory=list)
    """Lines for known_hosts, if the host is new and has arrived."""


def look_at_known_host(endpoint: SshEndpoint) -> Arrival:
    return _look(endpoint, options={}, is_new=False)


def look_at_new_host(endpoint: SshEndpoint) -> Arrival:
    """Accept the key that it shows. Each look starts afresh, since cloud-init may yet replace the key."""
    with tempfile.TemporaryDirectory() as directory:
        seen = Path(directory) / "known_hosts"
        options = {
            "UserKnownHostsFile": f'"{seen}"',
            "GlobalKnownHostsFile": "/dev/null",
            "StrictHostKeyChecking": "accept-new",
            "HashKnownHosts": "no",
            "CheckHostIP": "no",
        }
        arrival = _look(endpoint, options, is_new=True)
        return arrival if arrival.waiting_for else Arrival(host_keys=seen.read_text(encoding="utf-8").splitlines())


def _look(endpoint: SshEndpoint, options: dict[str, str], is_new: bool) -> Arrival:
    try:
        answer = endpoint.run(f"{_NOT_STOPPING}; {_CLOUD_INIT}", _LOOK_SECONDS, options)
    except CommandTimeoutError:
        return Arrival("cloud-init")
    if answer.status == SSH_FAILED:
        return _without_login(endpoint, answer)
    if is_new and answer.status not in _CLOUD_INIT_FINISHED:
        raise FleetError(f"cloud-init failed ({answer.complaint}). See /var/log/cloud-init-output.log on the host.")
    return Arrival()


def _without_login(endpoint: SshEndpoint, answer: Completed) -> Arrival:
    if "Permission denied" in answer.stderr:
        # We type no passwords. Ansible's own connection will.
        return Arrival() if endpoint.uses_password else Arrival("SSH to accept our key")
    if "Host key verification failed" in answer.stderr:
        raise FleetError(read_refusal(answer.stderr).reason)
    return Arrival("SSH")
