"""Where a BMC listens."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import urlsplit

from .._core.errors import FleetError

_DEFAULT_PORTS = {"https": 443, "http": 80}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int

    @property
    def endpoint(self) -> str:
        """The one spelling under which its certificate is pinned."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.endpoint}"


def parse_address(text: str) -> Address:
    """Read a host, a host:port or a URL."""
    text = text.strip()
    if "@" in text:
        raise FleetError("The BMC's address holds credentials. Give them as the user name and the password instead.")
    problem = FleetError(f"'{text}' is not a BMC's address. Give a host, host:port or https://host:port.")
    is_bare_ipv6 = text.count(":") > 1 and "[" not in text and "/" not in text
    url = text if "://" in text else f"https://[{text}]" if is_bare_ipv6 else f"https://{text}"
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise problem from None
    has_other_path = parts.path.rstrip("/") not in ("", "/redfish/v1")
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or " " in text or has_other_path:
        raise problem
    return Address(parts.scheme, parts.hostname, port or _DEFAULT_PORTS[parts.scheme])
