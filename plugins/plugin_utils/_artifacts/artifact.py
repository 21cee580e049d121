"""Something that a role downloads."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import urlsplit

from ...module_utils._core.errors import FleetError

PACKAGE, REPOSITORY, FILE, IMAGE, SNAP, BOOT_IMAGE = "package", "repository", "file", "image", "snap", "boot_image"
KINDS = (REPOSITORY, FILE, IMAGE, SNAP, BOOT_IMAGE, PACKAGE)


@dataclass(frozen=True)
class Artifact:
    kind: str
    name: str
    variable: str | None = None
    """The one that points the role elsewhere."""
    checksum: str | None = None
    system: str | None = None
    """For a package: the release and the architecture whose apt installs it."""
    path: str | None = None
    """What the role adds to the variable's address."""


def download(kind: str, url: str, variable: str, checksum: str | None = None) -> Artifact:
    return Artifact(kind, public_address(url, variable), variable, checksum or None)


def public_address(url: str, variable: str) -> str:
    """Without the parts that may hold a password or a token."""
    parts = urlsplit(url)
    if "@" in parts.path + parts.query + parts.fragment and "@" not in parts.netloc:
        raise FleetError(f"{variable} has an @ after a /, ? or #. In a password, write those as %2F, %3F and %23.")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
