"""The settings of the registry mirror."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._core import schema
from ...module_utils._core.errors import FleetError
from ...module_utils._core.image_names import DOCKER_HUB, REGISTRY, SITE, folder_of
from . import readers

DEFAULT_PORT = 5000
DEFAULT_UPSTREAMS = [{"name": DOCKER_HUB}, {"name": "nvcr.io"}, {"name": "ghcr.io"}]


@dataclass(frozen=True)
class Upstream:
    name: str = schema.required(schema.matching(REGISTRY, "a registry as it stands in an image's name, like nvcr.io"))
    url: str | None = schema.optional(readers.server_url)
    username: str | None = schema.optional(schema.secret)
    password: str | None = schema.optional(schema.secret)
    authentication: str = schema.optional(schema.one_of("token", "basic"), "token")

    def __post_init__(self) -> None:
        if self.name == SITE:
            raise FleetError(f"{SITE} is the name of the site's own registry, and cannot be an upstream.")
        if (self.username is None) != (self.password is None):
            raise FleetError(f"The upstream {self.name} needs both a username and a password, or neither.")

    @property
    def origin(self) -> str:
        return self.url or f"https://{'registry-1.docker.io' if self.name == DOCKER_HUB else self.name}"

    @property
    def folder(self) -> str:
        return folder_of(self.name)


@dataclass(frozen=True)
class User:
    name: str = schema.required(readers.user_name)
    password: str = schema.required(schema.secret)


read_upstreams = readers.named_records(Upstream)


@dataclass(frozen=True)
class RegistrySettings:
    upstreams: list[Upstream] = schema.required(read_upstreams)
    port: int = schema.required(readers.port)
    path: str = schema.required(readers.directory)
    max_size: int = schema.required(schema.size)
    min_free: int = schema.required(schema.size)
    tag_seconds: int = schema.required(schema.whole_number)
    users: list[User] = schema.required(readers.named_records(User))
    allowed_networks: list[str] = schema.several(readers.network)
    proxy: str | None = schema.optional(readers.server_url)

    @property
    def push_port(self) -> int:
        return self.port + 1

    @property
    def cache_port(self) -> int:
        return self.port + 2
