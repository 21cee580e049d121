"""How one logs in to a light node, and the faults that keep one out."""

import os
from pathlib import Path

from lab.commands import call
from lab.light.node import Fault, LightNode

USER = "lab"
UNREACHABLE = "/run/lab/unreachable"
SSH_HANGS = "/run/lab/ssh-hangs"
SESSION_HANGS = "/run/lab/session-hangs"
SSHD_CONFIG = "/etc/ssh/sshd_config"

_CONFIG = """\
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/authorized_keys
# OpenSSH's default, sntrup761, would cost a large lab more than all that it runs.
KexAlgorithms curve25519-sha256
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
UsePAM no
PrintLastLog no
LogLevel ERROR
"""


def add_sshd(node: LightNode, user_key: Path) -> str:
    """Make the keys and the accounts, and return the public host key."""
    host_key = node.path("/etc/ssh/ssh_host_ed25519_key")
    node.write(SSHD_CONFIG, _CONFIG)
    for key in (host_key, user_key):
        call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
    node.write("/etc/ssh/authorized_keys", user_key.with_suffix(".pub").read_text())
    node.append(
        "/etc/passwd", f"{USER}:x:{os.getuid()}:{os.getgid()}::/root:/bin/sh\nsshd:x:65534:65534::/:/bin/false\n"
    )
    node.path("/run/sshd").mkdir(mode=0o755)
    return host_key.with_suffix(".pub").read_text().strip()


FAULTS = (
    Fault("unreachable", "SSH connections are reset", lambda node: node.write(UNREACHABLE, "")),
    Fault("ssh-hangs", "The SSH port accepts, and says nothing", lambda node: node.write(SSH_HANGS, "")),
    Fault("session-hangs", "A login succeeds, and its command never ends", lambda node: node.write(SESSION_HANGS, "")),
    Fault("hangs-at-boot", "It does not come back from a reboot, but from a power cycle", lambda _: None),
    Fault("sudo-needs-password", "sudo wants the password `lab`", lambda node: node.write("/run/lab/password", "lab")),
)
