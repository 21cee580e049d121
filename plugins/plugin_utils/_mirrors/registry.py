"""What one host of the registry mirror is to have."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from ...module_utils._core.image_names import MANIFEST_TYPES, SITE
from ...module_utils._core.stored import stored_json
from ...module_utils._mirrors.images import places
from .._fleet.component_files import File, public_file, secret_file
from .._fleet.service_hosts import ServiceHost
from .authority import Authority
from .registry_settings import RegistrySettings, Upstream, User
from .rendering import render, unit_files

PACKAGES = ["nginx", "docker-registry"]
_ACCOUNT = "docker-registry"
_FRONT = "gpufleet-registry-mirror.service"
_REGISTRIES = "gpufleet-registries.target"
_TRIMMING = "gpufleet-registry-trim.timer"
_OTHER_UNITS = ("gpufleet-registry@.service", "gpufleet-registry-trim.service")


def registry_component(
    settings: RegistrySettings,
    hosts: Sequence[ServiceHost],
    host: ServiceHost,
    authority: Authority,
    has_old_nginx: bool = False,
) -> dict[str, Any]:
    """Return the options of `host_component`."""
    is_home = host == hosts[0]
    values = {
        "settings": settings,
        "hosts": hosts,
        "host": host,
        "is_home": is_home,
        "has_old_nginx": has_old_nginx,
        "instances": [*(upstream.folder for upstream in settings.upstreams), *([SITE] if is_home else [])],
        "config": places.MIRROR_DIRECTORY,
        "site": SITE,
        "manifest_types": MANIFEST_TYPES,
        "peer_name": places.PEER_NAME,
    }
    identity = authority.identity_of(host).pem
    files = [
        public_file(f"{places.MIRROR_DIRECTORY}/nginx.conf", render("registry/nginx.conf", **values)),
        public_file(places.MIRROR_AUTHORITY, authority.own.certificate_pem),
        secret_file(places.MIRROR_IDENTITY, identity, _ACCOUNT),
        secret_file(places.MIRROR_SETTINGS, _for_warming(settings, host)),
        *(_pull_through_file(upstream, settings) for upstream in settings.upstreams),
        *(_site_files(settings, salt=identity) if is_home else []),
        *unit_files("registry", [_FRONT, _REGISTRIES, _TRIMMING, *_OTHER_UNITS], **values),
    ]
    directories = " ".join(f"{settings.path}/{name}" for name in ("cache", "temp", "pulled", "site"))
    return {
        "name": "registry mirror",
        "packages": PACKAGES,
        "unwanted_services": ["nginx.service", "docker-registry.service"],
        "files": files,
        "owned_directories": [places.MIRROR_DIRECTORY],
        "commands": [f"install --directory --owner {_ACCOUNT} --group {_ACCOUNT} {directories}"],
        "services": [_REGISTRIES, _TRIMMING],
        "reloadable_services": [_FRONT],
    }


def _pull_through_file(upstream: Upstream, settings: RegistrySettings) -> File:
    proxy = {"remoteurl": upstream.origin}
    if upstream.username and upstream.password:
        if upstream.authentication == "basic":
            # docker-registry 2.8 offers its username and password only to a token service.
            login = f"{quote(upstream.username, safe='')}:{quote(upstream.password, safe='')}"
            proxy["remoteurl"] = upstream.origin.replace("://", f"://{login}@")
        else:
            proxy.update(username=upstream.username, password=upstream.password)
    return _registry_file(upstream.folder, f"{settings.path}/pulled/{upstream.folder}", proxy)


def _site_files(settings: RegistrySettings, salt: str) -> list[File]:
    users = "".join(f"{user.name}:{_hashed(user, salt)}\n" for user in settings.users)
    return [
        _registry_file(SITE, f"{settings.path}/site", proxy={}),
        secret_file(f"{places.MIRROR_DIRECTORY}/users", f"# Who may push.\n{users}", _ACCOUNT),
    ]


def _registry_file(folder: str, storage: str, proxy: dict[str, str]) -> File:
    content = render("registry/registry.yml", folder=folder, storage=storage, proxy=proxy)
    return secret_file(f"{places.MIRROR_DIRECTORY}/{folder}.yml", content, _ACCOUNT)


def _hashed(user: User, secret: str) -> str:
    """In the one salted form that nginx reads without the system's crypt(). A random salt would change on each run."""
    salt = hashlib.sha256(f"{secret}{user.name}".encode()).digest()[:16]
    return "{SSHA}" + base64.b64encode(hashlib.sha1(user.password.encode() + salt).digest() + salt).decode()


def _for_warming(settings: RegistrySettings, host: ServiceHost) -> str:
    sources = {
        upstream.name: asdict(places.Source(upstream.origin, upstream.username, upstream.password, settings.proxy))
        for upstream in settings.upstreams
    }
    return stored_json(places.VERSION, {"cache": host.at(settings.cache_port), "sources": sources})
