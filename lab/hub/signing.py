"""Throwaway OpenPGP keys that sign the lab's repositories."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.commands import call


@dataclass(frozen=True)
class Key:
    home: Path
    owner: str

    def export(self, target: Path) -> None:
        """In binary if the name ends in .gpg, else armoured."""
        target.parent.mkdir(parents=True, exist_ok=True)
        armour = [] if target.suffix == ".gpg" else ["--armor"]
        _gpg(self.home, *armour, "--output", target, "--export", self.owner)

    def clearsign(self, text: str) -> str:
        return _gpg(self.home, "--local-user", self.owner, "--digest-algo", "SHA256", "--clearsign", stdin=text)


@contextmanager
def keyring(home: Path) -> Iterator[Path]:
    home.mkdir(mode=0o700)
    try:
        yield home
    finally:
        call("gpgconf", "--homedir", home, "--kill", "gpg-agent")
        call("gpgconf", "--homedir", home, "--remove-socketdir")


def new_key(home: Path, name: str) -> Key:
    owner = f"{name}@lab.invalid"
    _gpg(home, "--passphrase", "", "--quick-generate-key", owner, "ed25519", "sign", "never")
    return Key(home, owner)


def _gpg(home: Path, *arguments: str | Path, stdin: str = "") -> str:
    return call("gpg", "--batch", "--homedir", home, *arguments, stdin=stdin)
