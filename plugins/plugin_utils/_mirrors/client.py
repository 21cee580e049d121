"""What a node is to have, so that it fetches through the mirrors."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import TypeVar

from ...module_utils._core import image_pulling
from ...module_utils._core.image_names import SITE, folder_of
from ...module_utils._core.stored import stored_json
from ...module_utils._node.component.repositories import CACHED_REPOSITORIES
from .._fleet.component_files import File, public_file, script_file
from .._fleet.service_hosts import ServiceHost
from .rendering import render

Host = TypeVar("Host")

_DOCKER = "/etc/docker/certs.d"
_CONTAINERD = "/etc/containerd/certs.d"
_CHOOSER = "/usr/local/lib/gpufleet/choose-package-cache"


def in_turn_for(node: str, hosts: Sequence[Host]) -> list[Host]:
    """Each node starts with another host, always the same one."""
    first = zlib.crc32(node.encode()) % len(hosts)
    return [*hosts[first:], *hosts[:first]]


def files_for_images(
    node: str, hosts: Sequence[ServiceHost], port: int, registries: Sequence[str], authority: str
) -> list[File]:
    """Docker and containerd read them at each pull."""
    mirrors, names = [host.at(port) for host in in_turn_for(node, hosts)], [*registries, SITE]
    files = [
        public_file(
            image_pulling.SETTINGS, stored_json(image_pulling.VERSION, {"mirrors": mirrors, "registries": names})
        ),
        *(public_file(f"{_DOCKER}/{each}/ca.crt", authority) for each in (*mirrors, hosts[0].at(port + 1))),
    ]
    for name in names:
        content = render("client/hosts.toml", mirrors=mirrors, folder=folder_of(name), certificates=_DOCKER)
        # Docker reads them too, where it keeps its images in containerd.
        files += [public_file(f"{directory}/{name}/hosts.toml", content) for directory in (_CONTAINERD, _DOCKER)]
    return files


def files_for_apt(node: str, hosts: Sequence[ServiceHost], port: int, repositories: Sequence[str]) -> list[File]:
    """With no repositories, they undo what an earlier run has set."""
    caches = [host.at(port) for host in in_turn_for(node, hosts)]
    served = [repository.partition("://")[2] for repository in repositories]
    chooser = render("client/choose-package-cache", caches=caches, served=served)
    setting = f'Acquire::http::Proxy-Auto-Detect "{_CHOOSER}";\n' if repositories else ""
    return [
        script_file(_CHOOSER, chooser),
        public_file(CACHED_REPOSITORIES, "".join(f"{repository}\n" for repository in repositories)),
        public_file("/etc/apt/apt.conf.d/99gpufleet-package-cache", f"# Managed by gpufleet.cluster.\n{setting}"),
    ]
