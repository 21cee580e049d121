"""What the role registry_mirror leaves on the hosts, for warming and pulling."""

from __future__ import annotations

from dataclasses import dataclass, field

VERSION = 1
MIRROR_DIRECTORY = "/etc/gpufleet/registry-mirror"
MIRROR_SETTINGS = f"{MIRROR_DIRECTORY}/warming.json"
MIRROR_AUTHORITY = f"{MIRROR_DIRECTORY}/authority.crt"
MIRROR_IDENTITY = f"{MIRROR_DIRECTORY}/identity.pem"
PEER_NAME = "mirror.gpufleet.internal"


@dataclass(frozen=True)
class Source:
    url: str
    username: str | None
    password: str | None = field(repr=False)
    proxy: str | None
