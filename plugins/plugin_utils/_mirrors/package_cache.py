"""What a host of the package cache is to have."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...module_utils._core import schema
from .._fleet.component_files import public_file
from .._fleet.service_hosts import ServiceHost
from . import readers
from .rendering import render, unit_files

DEFAULT_PORT = 3142
DEFAULT_REPOSITORIES = [
    "http://archive.ubuntu.com",
    "http://security.ubuntu.com",
    "http://ports.ubuntu.com",
    "http://deb.debian.org",
    "http://security.debian.org",
    "https://developer.download.nvidia.com",
    "https://nvidia.github.io",
    "https://linux.mellanox.com",
]
PACKAGES = ["nginx", "ca-certificates"]
_CONFIG = "/etc/gpufleet/package-cache/nginx.conf"
_UNIT = "gpufleet-package-cache.service"


@dataclass(frozen=True)
class PackageCacheSettings:
    repositories: list[str] = schema.required(schema.list_of(readers.server_url))
    port: int = schema.required(readers.port)
    path: str = schema.required(readers.directory)
    max_size: int = schema.required(schema.size)
    min_free: int = schema.required(schema.size)


def package_cache_component(
    settings: PackageCacheSettings, host: ServiceHost, has_old_nginx: bool = False
) -> dict[str, Any]:
    """Return the options of `host_component`."""
    origins = {repository.partition("://")[2].lower(): repository for repository in settings.repositories}
    values = {"settings": settings, "host": host, "origins": origins, "config": _CONFIG, "has_old_nginx": has_old_nginx}
    return {
        "name": "package cache",
        "packages": PACKAGES,
        "unwanted_services": ["nginx.service"],
        "files": [
            public_file(_CONFIG, render("packages/nginx.conf", **values)),
            *unit_files("packages", [_UNIT], **values),
        ],
        "commands": [
            f"install --directory --owner www-data --group www-data {settings.path}/cache {settings.path}/temp"
        ],
        "reloadable_services": [_UNIT],
    }
