"""Where Ubuntu's image comes from, and where the BMC finds the medium."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from ...module_utils._bmc.address import Address
from ...module_utils._bmc.image_url import parse_image_url
from ...module_utils._core.errors import FleetError

_HIGHEST_PORT = 65535


@dataclass(frozen=True)
class Delivery:
    """The role's variables of the same names."""

    iso: str
    iso_sha256: str
    serve_address: str
    serve_port: int
    web_url: str
    web_dir: str

    @property
    def local_iso(self) -> Path | None:
        return None if "://" in self.iso else Path(self.iso).expanduser().absolute()

    def served_url(self, medium: Path) -> str:
        return f"{Address('http', self.serve_address, self.serve_port).url}/{medium.name}"

    def problems(self) -> Iterator[str]:
        if not shutil.which("xorriso"):
            yield "The controller needs the program xorriso. Install the package of that name."
        if self.local_iso and not self.local_iso.is_file():
            yield f"first_server_iso: {self.local_iso} is not a file on the controller."
        if not re.fullmatch("[0-9a-fA-F]{64}", self.iso_sha256):
            yield "first_server_iso_sha256 must be the 64 hexadecimal digits from Ubuntu's SHA256SUMS."
        if bool(self.serve_address) == bool(self.web_url):
            yield (
                "Set one of first_server_serve_address (the controller's IP address that the BMC reaches) and "
                "first_server_web_url (your own web server)."
            )
        elif self.web_url:
            yield from self._problems_of_web_server()
        else:
            yield from self._problems_of_own_server()

    def _problems_of_web_server(self) -> Iterator[str]:
        try:
            parse_image_url(f"{self.web_url}/medium.iso")
        except FleetError as error:
            yield str(error).replace("image must be a URL with a host and a file", "first_server_web_url must be a URL")
        if not self.web_dir:
            yield "first_server_web_dir is not set. Name the directory that first_server_web_url publishes."

    def _problems_of_own_server(self) -> Iterator[str]:
        try:
            is_one_address = not ip_address(self.serve_address).is_unspecified
        except ValueError:
            is_one_address = False
        if not is_one_address:
            yield f"first_server_serve_address must be one IP address of the controller, not {self.serve_address}."
        if not 0 < self.serve_port <= _HIGHEST_PORT:
            yield f"first_server_serve_port must be between 1 and {_HIGHEST_PORT}."
