"""The firmware images that the inventory offers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from ..._core.errors import FleetError
from ..._core.schema import flag, list_of, optional, record, required, several, text

BMC, BIOS = "bmc", "bios"
_HEX_DIGITS = {"sha256": 64, "sha384": 96, "sha512": 128}


def _checksum(value: Any, place: str) -> str:
    algorithm, _, digits = text(value, place).lower().rpartition(":")
    algorithm = algorithm or "sha256"
    if len(digits) != _HEX_DIGITS.get(algorithm) or not re.fullmatch("[0-9a-f]+", digits):
        raise FleetError(f"{place} must be sha256: and 64 hexadecimal digits (or sha384 or sha512), not {value!r}.")
    return f"{algorithm}:{digits}"


def _path(value: Any, place: str) -> str:
    path = text(value, place)
    if not PurePosixPath(path).is_absolute():
        raise FleetError(f"{place} must be an absolute path on the host that talks to the BMCs, not {path!r}.")
    return path


def _url(value: Any, place: str) -> str:
    """The errors do not repeat it, since it might hold a secret."""
    url = text(value, place)
    if not re.fullmatch(r"[A-Za-z]+://(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:\d{1,5})?/[!-~]+", url):
        raise FleetError(f"{place} must be a URL such as http://host/file, with no spaces, user name or password.")
    return url


@dataclass(frozen=True)
class Image:
    component: str = required(text)
    version: str = required(text)
    checksum: str = required(_checksum)
    """It also identifies the image, so a bundle that is listed for several components is sent once."""
    src: str | None = optional(_path)
    url: str | None = optional(_url)
    verify: bool = optional(flag, default=True)
    targets: list[str] = several(text)  # noqa: RUF009

    @property
    def query(self) -> str:
        """Of the URL. It may be a signature that gives access."""
        return urlsplit(self.url or "").query

    @property
    def place(self) -> str:
        """Where it is, for messages."""
        return self.src or str(self.url).partition("?")[0]


def parse_images(data: Any, place: str) -> list[Image]:
    images = list_of(record(Image))(data, place)
    checksums: dict[tuple[str, str], str] = {}
    for index, image in enumerate(images):
        entry = f"{place}[{index}]"
        if (image.src is None) == (image.url is None):
            raise FleetError(f"{entry} needs either src or url.")
        if image.src and not image.verify:
            raise FleetError(f"{entry}.verify is for a url. A file is always checked.")
        if image.url and image.verify and urlsplit(image.url).scheme not in ("http", "https"):
            raise FleetError(f"{entry}.url can be checked only over HTTP or HTTPS. Set verify: false to go without.")
        if checksums.setdefault((image.component, image.version), image.checksum) != image.checksum:
            raise FleetError(
                f"{place} has two images for {image.component} {image.version}. Give each model's group its own list."
            )
    return images
