"""The firmware images that the inventory names: their checksums, and what each one holds."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..._core.errors import FleetError
from .. import apt
from ..system import System
from .flint import Flint
from .versions import TRANSCEIVER, Firmware, Version

_CHECKSUM = re.compile(r"(?:sha256:)?([0-9a-f]{64})|sha512:([0-9a-f]{128})")


@dataclass(frozen=True)
class Image:
    src: str | None
    url: str | None
    algorithm: str
    digest: str
    transceiver_version: Version | None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Image:
        src, url, version = options.get("src"), options.get("url"), options.get("transceiver_version")
        if bool(src) == bool(url):
            raise FleetError("Each firmware image needs either src or url.")
        if url and not re.match(r"https?://[^@/]+/", url):
            raise FleetError("A firmware image's url must be HTTP or HTTPS, and hold no user name or password.")
        checksum = _CHECKSUM.fullmatch(options["checksum"].strip().lower())
        if checksum is None:
            raise FleetError(f"The checksum of {_name(src, url)} must be sha256: and the 64 digits from `sha256sum`.")
        algorithm = "sha256" if checksum[1] else "sha512"
        return cls(src, url, algorithm, checksum[1] or checksum[2], Version.parse(version) if version else None)

    @property
    def name(self) -> str:
        return _name(self.src, self.url)

    def verify(self, content: bytes) -> None:
        found = hashlib.new(self.algorithm, content).hexdigest()
        if found != self.digest:
            raise FleetError(
                f"{self.name} has the checksum {self.algorithm}:{found}, not {self.digest}, so nothing was burnt. "
                "Download it again, or correct its checksum."
            )


def choose_images(
    system: System, flint: Flint, images: Sequence[Image], wanted: Iterable[Firmware], directory: Path
) -> dict[Firmware, str]:
    """Check all the images, and return the file for each firmware. What is burnt is the copy that was checked."""
    files: dict[Firmware, str] = {}
    offers = []
    for index, image in enumerate(images):
        content = _fetch(system, image)
        image.verify(content)
        file = directory / f"{index}.bin"
        file.write_bytes(content)
        firmware = _identify(flint, image, str(file))
        files.setdefault(firmware, str(file))
        offers.append(f"{image.name} holds {firmware}")
    for firmware in wanted:
        if firmware not in files:
            raise FleetError(
                f"No image holds {firmware}: {'; '.join(offers)}. Firmware for another PSID or of another version "
                "is refused, so nothing was burnt. Add the right image, or correct the profile."
            )
    return files


def _name(src: str | None, url: str | None) -> str:
    """Without a URL's query, which may hold a token."""
    return Path(src or urlsplit(url or "").path).name


def _fetch(system: System, image: Image) -> bytes:
    if not image.url:
        return Path(str(image.src)).read_bytes()
    try:
        return apt.fetch_file(system, image.url)
    except FleetError as error:
        raise FleetError(re.sub(r"(https?://[^\s?]+)\?\S+", r"\1", str(error))) from None


def _identify(flint: Flint, image: Image, file: str) -> Firmware:
    # flint cannot read a transceiver's image. It only passes it on.
    if image.transceiver_version:
        return Firmware(TRANSCEIVER, image.transceiver_version)
    try:
        found = flint.query_image(file)
    except FleetError as error:
        complaint = str(error).replace(file, image.name)
        raise FleetError(
            f"flint cannot read {image.name}, so nothing was burnt: {complaint}. "
            "Give the unpacked .bin file, and with one for transceivers its transceiver_version."
        ) from None
    return Firmware(found.psid, found.burnt)
