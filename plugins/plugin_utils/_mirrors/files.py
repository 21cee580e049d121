"""What one host of the file mirror is to have."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import stored_json
from ...module_utils._mirrors.files import places
from .._fleet.component_files import UNITS, public_file, secret_file
from .._fleet.service_hosts import ServiceHost
from .file_accounts import ADMIN, OwnAccounts, identities
from .file_layout import Layout
from .file_settings import FileSettings
from .rendering import render, unit_files

WEED = "/usr/local/bin/weed"
_PACKAGES = {"firewall": ["nftables"], "watch": ["iproute2"], "engine": ["nginx", "rclone"], "etcd": ["etcd-server"]}
_ACCOUNT = "gpufleet-files"
_SYSUSERS = f"/etc/sysusers.d/{_ACCOUNT}.conf"
_ENGINE = f"{places.DIRECTORY}/engine"
STORE = f"{_ENGINE}/store"
_GATEWAY = f"{places.DIRECTORY}/gateway"
_AFTER_NFTABLES = f"{UNITS}/nftables.service.d/gpufleet-files.conf"
_MEGABYTE = 1 << 20
_LARGEST_VOLUME = 8192 * _MEGABYTE
# A volume holds one bucket's objects alone, so there must be many.
_FEWEST_VOLUMES = 128


def file_components(
    settings: FileSettings, layout: Layout, host: ServiceHost, own: OwnAccounts, is_new: bool
) -> list[dict[str, Any]]:
    """Return options of `host_component`, in order. Apart, a new bucket, user or host spares the engine."""
    volume_size = max(_MEGABYTE, min(_LARGEST_VOLUME, settings.max_size // _FEWEST_VOLUMES))
    values = {
        "settings": settings,
        "layout": layout,
        "host": host,
        "weed": f"{WEED} -logtostderr -config_dir={_ENGINE}",
        "engine": _ENGINE,
        "gateway": _GATEWAY,
        "volume_megabytes": volume_size // _MEGABYTE,
        "volumes": settings.max_size // volume_size,
    }
    return [
        _account(),
        _firewall(values),
        *([_watch(values)] if layout.is_replicated else []),
        # A restart breaks off every job's reads and writes.
        {**_engine(settings, layout, host, values), "disruptive": not is_new},
        _gateway(settings, own, values),
        _upkeep(settings, layout, host, own, values),
    ]


def packages(is_replicated: bool) -> list[str]:
    parts = list(_PACKAGES) if is_replicated else ["firewall", "engine"]
    return [name for part in parts for name in _PACKAGES[part]]


def refuse_another_store(recorded: str, settings: FileSettings, layout: Layout) -> None:
    """With other voters or another directory, every object would seem to have gone, unsent checkpoints too."""
    if recorded.split() != _store(settings, layout).split():
        raise FleetError(
            f"This file mirror keeps its objects in {', '.join(recorded.split())}, and would lose them with "
            f"{', '.join(_store(settings, layout).split())}. Put the settings back, or see `Changing the hosts` in "
            "docs/file-mirror.md."
        )


def _store(settings: FileSettings, layout: Layout) -> str:
    return "".join(f"{place}\n" for place in (settings.path, *layout.of_voters("master")))


def _account() -> dict[str, Any]:
    return {
        "name": "file mirror's account",
        "files": [public_file(_SYSUSERS, f'u {_ACCOUNT} - "File mirror"\n')],
        "commands": [f"systemd-sysusers {_SYSUSERS}"],
    }


def _firewall(values: dict[str, Any]) -> dict[str, Any]:
    unit = "gpufleet-files-firewall.service"
    return {
        "name": "file mirror's firewall",
        "packages": _PACKAGES["firewall"],
        "files": [
            public_file(f"{_ENGINE}/firewall.nft", render("files/firewall.nft", **values)),
            public_file(_AFTER_NFTABLES, render("files/after-nftables.conf", **values)),
            *unit_files("files", [unit], **values),
        ],
        "reloadable_services": [unit],
    }


def _watch(values: dict[str, Any]) -> dict[str, Any]:
    unit = "gpufleet-files-watch.service"
    return {
        "name": "file mirror's watch",
        "packages": _PACKAGES["watch"],
        "files": [
            public_file(f"{_ENGINE}/watch-peers", render("files/watch-peers", **values)),
            *unit_files("files", [unit], **values),
        ],
        "services": [unit],
    }


def _engine(settings: FileSettings, layout: Layout, host: ServiceHost, values: dict[str, Any]) -> dict[str, Any]:
    votes = host in layout.voters
    has_etcd = votes and layout.is_replicated
    parts = [*(["etcd"] if has_etcd else []), *(["master"] if votes else []), "volume", "filer"]
    units = [f"gpufleet-files-{part}.service" for part in parts]
    configs = ("filer.toml", "master.toml")
    directories = " ".join(f"{settings.path}/{name}" for name in (*parts, "temp"))
    return {
        "name": "file mirror",
        "packages": [*_PACKAGES["engine"], *(_PACKAGES["etcd"] if has_etcd else [])],
        "unwanted_services": ["nginx.service", "etcd.service"],
        "programs": [{"path": WEED, "url": settings.archive_url, "checksum": settings.archive_checksum}],
        "files": [
            *(public_file(f"{_ENGINE}/{name}", render(f"files/{name}", **values)) for name in configs),
            public_file(STORE, _store(settings, layout)),
            *unit_files("files", units, **values),
        ],
        "commands": [f"install --directory --mode 0700 --owner {_ACCOUNT} --group {_ACCOUNT} {directories}"],
        "services": units,
    }


def _gateway(settings: FileSettings, own: OwnAccounts, values: dict[str, Any]) -> dict[str, Any]:
    gateway, front = "gpufleet-files-gateway.service", "gpufleet-files-front.service"
    users = json.dumps({"identities": identities(settings, own)}, indent=2)
    return {
        "name": "file mirror's S3 front",
        "files": [
            secret_file(f"{_GATEWAY}/users.json", users, _ACCOUNT),
            public_file(f"{_GATEWAY}/nginx.conf", render("files/nginx.conf", **values)),
            *unit_files("files", [gateway, front], **values),
        ],
        # Told to read its users again, the gateway would keep those who have been removed.
        "services": [gateway],
        "reloadable_services": [front],
    }


def _upkeep(
    settings: FileSettings, layout: Layout, host: ServiceHost, own: OwnAccounts, values: dict[str, Any]
) -> dict[str, Any]:
    for_the_host = places.MirrorSettings(
        weed=WEED,
        masters=layout.of_voters("master"),
        own_master=host.at(layout.port("master")) if host in layout.voters else None,
        filer=host.at(layout.port("filer")),
        admin=own.at(host.at(layout.front_port), ADMIN),
        buckets=[bucket.for_the_host for bucket in settings.buckets],
        verify=settings.write_back_verify,
        markers=settings.write_back_markers,
    )
    return {
        "name": "write-back of checkpoints",
        "files": [
            secret_file(places.SETTINGS, stored_json(places.VERSION, asdict(for_the_host))),
            *unit_files("files", ["gpufleet-write-back.service", "gpufleet-write-back.timer"], **values),
        ],
        "services": ["gpufleet-write-back.timer"],
    }
