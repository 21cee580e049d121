"""A node's disk: the writable top of an overlay on the image."""

import os
import shutil
import uuid
from pathlib import Path

from lab import files
from lab.commands import call
from lab.maas import Installation
from lab.topology import HUB_ADDRESS, MACHINES, PREFIX_LENGTH, SSH_USER

_USER_ID = 1000


class Disk:
    def __init__(self, directory: Path) -> None:
        self.address: str | None = None
        self.installs = 0
        self.known_hosts = directory / "known_hosts"
        self._root = directory / "disk"

    @property
    def is_installed(self) -> bool:
        return self.address is not None

    def install(self, installation: Installation) -> None:
        self.address = None
        shutil.rmtree(self._root, ignore_errors=True)
        files.write(self._root / "etc/machine-id", f"{uuid.uuid4().hex}\n")
        self._write_network(installation)
        self._make_host_keys(installation)
        self._authorize(installation.authorized_keys)
        self.address = installation.address
        self.installs += 1

    def _write_network(self, installation: Installation) -> None:
        files.write(self._root / "etc/hostname", f"{installation.hostname}\n")
        # There is no DNS in the lab.
        hosts = {machine.name: machine.address for machine in MACHINES} | {installation.hostname: installation.address}
        lines = "".join(f"{address} {name}\n" for name, address in hosts.items())
        files.write(self._root / "etc/hosts", f"127.0.0.1 localhost\n{lines}")
        files.write(
            self._root / "etc/systemd/network/10-eth0.network",
            f"[Match]\nName=eth0\n\n[Network]\nAddress={installation.address}/{PREFIX_LENGTH}\nGateway={HUB_ADDRESS}\n",
        )

    def _make_host_keys(self, installation: Installation) -> None:
        directory = self._root / "etc/ssh"
        directory.mkdir()
        lines = []
        for kind in ("ed25519", "ecdsa"):
            key = directory / f"ssh_host_{kind}_key"
            call("ssh-keygen", "-q", "-t", kind, "-N", "", "-C", f"root@{installation.hostname}", "-f", key)
            algorithm, public_key = key.with_suffix(".pub").read_text().split()[:2]
            lines.append(f"{installation.address} {algorithm} {public_key}\n")
        self.known_hosts.write_text("".join(lines))

    def _authorize(self, keys: list[str]) -> None:
        authorized_keys = self._root / "home" / SSH_USER / ".ssh/authorized_keys"
        files.write(authorized_keys, "".join(f"{key}\n" for key in keys), 0o600)
        authorized_keys.parent.chmod(0o700)
        for path in (authorized_keys, *authorized_keys.parents[:2]):
            os.chown(path, _USER_ID, _USER_ID)
