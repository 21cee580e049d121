"""The URL of an image that a BMC is to fetch. Its login and its query, which may be a signature, are secret."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from .._core.errors import FleetError

_PROTOCOLS = {"http": "HTTP", "https": "HTTPS", "nfs": "NFS", "cifs": "CIFS", "smb": "CIFS"}


@dataclass(frozen=True)
class ImageUrl:
    location: str = field(repr=False)
    """Without the login, which Redfish takes apart."""
    protocol: str
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @property
    def shown(self) -> str:
        return without_secrets(self.location)

    @property
    def secrets(self) -> list[str]:
        return [self.password or "", self.location.partition("?")[2]]


def parse_image_url(text: str) -> ImageUrl:
    # It does not repeat the URL, which might hold a password.
    problem = FleetError(
        f"image must be a URL with a host and a file, and start with {', '.join(_PROTOCOLS)}. "
        "Percent-encode spaces, an @ in the path, and any / ? # or @ in a password."
    )
    try:
        parts = urlsplit(text.strip())
        is_whole = parts.hostname and parts.port != 0 and parts.path.strip("/")
    except ValueError:
        raise problem from None
    has_stray_mark = "@" in parts.path + parts.fragment or re.search(r"\s", text.strip())
    if parts.scheme not in _PROTOCOLS or not is_whole or has_stray_mark:
        raise problem
    location = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
    username, password = (unquote(part) if part else None for part in (parts.username, parts.password))
    return ImageUrl(location, _PROTOCOLS[parts.scheme], username, password)


def without_secrets(url: str) -> str:
    """Also for what a BMC shows, which somebody else may have inserted with a login in it."""
    return re.sub(r"(?<=//).*@", "", url.partition("?")[0])
