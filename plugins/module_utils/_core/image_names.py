"""Images' names, and where the mirror has them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .errors import FleetError

DOCKER_HUB = "docker.io"
SITE = "site.internal"
"""The registry of the site's own images."""
_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
REGISTRY = rf"{_LABEL}(?:(?:\.{_LABEL})+(?::[0-9]{{1,5}})?|:[0-9]{{1,5}})"
"""Docker takes the first part of a name for a registry if it has a dot or a port."""
MANIFEST_TYPES = ", ".join(
    [
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    ]
)
DIGEST = r"sha256:[0-9a-f]{64}"

_PART = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_IMAGE = re.compile(
    rf"(?:(?P<registry>{REGISTRY}|localhost)/)?(?P<repository>{_PART}(?:/{_PART})*)"
    rf"(?::(?P<tag>\w[\w.-]{{0,127}}))?(?:@(?P<digest>{DIGEST}))?",
    re.ASCII,
)
_NAMES_OF_DOCKER_HUB = (None, "index.docker.io", "registry-1.docker.io")


def folder_of(registry: str) -> str:
    """The first part of a path on the mirror. It has a dot, which tells it from a namespace of Docker Hub."""
    return registry.replace(":", ".")


@dataclass(frozen=True)
class Image:
    registry: str
    repository: str
    tag: str | None
    digest: str | None

    @classmethod
    def named(cls, name: str) -> Image:
        found = _IMAGE.fullmatch(name.strip())
        if not found:
            raise FleetError(f"{name!r} is not the name of an image, such as nvcr.io/nvidia/pytorch:25.09-py3.")
        registry = DOCKER_HUB if found["registry"] in _NAMES_OF_DOCKER_HUB else found["registry"]
        is_official = registry == DOCKER_HUB and "/" not in found["repository"]
        repository = f"library/{found['repository']}" if is_official else found["repository"]
        return cls(registry, repository, None if found["digest"] else found["tag"] or "latest", found["digest"])

    @property
    def reference(self) -> str:
        return self.digest or str(self.tag)

    @property
    def on_mirror(self) -> str:
        return f"{folder_of(self.registry)}/{self.repository}"

    def at(self, mirror: str) -> str:
        return f"{mirror}/{self.on_mirror}{self._ending}"

    def __str__(self) -> str:
        return f"{self.registry}/{self.repository}{self._ending}"

    @property
    def _ending(self) -> str:
        return f"@{self.digest}" if self.digest else f":{self.tag}"
