"""Check an image's content before any BMC gets it."""

from __future__ import annotations

import hashlib
import threading
from http.client import HTTPException
from io import BufferedIOBase
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from .images import Image
from .request import Limits

CHUNK_BYTES = 256 * 1024


class Checksums:
    """The threads of a pass share it, so each image is read once however many servers need it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._problems: dict[tuple[str | None, str], str | None] = {}

    def verify(self, image: Image) -> None:
        if not image.verify:
            return
        key = (image.src or image.url, image.checksum)
        with self._lock:
            if key not in self._problems:
                self._problems[key] = self._problem(image)
        if self._problems[key]:
            raise FleetError(self._problems[key])

    def _problem(self, image: Image) -> str | None:
        try:
            with self._open(image) as stream:
                found = self._digest(stream, algorithm=image.checksum.partition(":")[0])
        except (OSError, HTTPException, OverflowError) as error:
            reason = getattr(error, "strerror", None) or getattr(error, "reason", None) or error
            advice = "Put it on the host" if image.src else "Set verify: false, or make it reachable from the host"
            return f"{image.place} cannot be read ({reason}), so it was not sent. {advice} that talks to the BMCs."
        if found == image.checksum:
            return None
        return (
            f"{image.place} has the checksum {found}, not {image.checksum}, so it was not sent. "
            "Download it again, or correct its checksum."
        )

    def _open(self, image: Image) -> BufferedIOBase:
        if image.src:
            return Path(image.src).open("rb")
        # The BMC will use no proxy either.
        response: BufferedIOBase = build_opener(ProxyHandler({})).open(str(image.url), timeout=self._limits.request)
        return response

    def _digest(self, stream: BufferedIOBase, algorithm: str) -> str:
        deadline, digest = Deadline(self._limits.transfer), hashlib.new(algorithm)
        while chunk := stream.read1(CHUNK_BYTES):
            if deadline.expired:
                raise TimeoutError(f"it takes more than the transfer_timeout of {deadline.seconds:g} s")
            digest.update(chunk)
        return f"{algorithm}:{digest.hexdigest()}"
