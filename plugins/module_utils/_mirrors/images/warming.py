"""Put every piece of an image into one host's cache. Caches are not replicated, so each host needs this."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.fanout import fan_out
from ..._core.http import NoAnswerError
from ..._core.image_names import DIGEST, SITE, Image, folder_of
from ..._core.stored import StoredDocument
from ..downloads import Piece
from . import places
from .cache import Cache, Wish
from .upstream import trouble_with

_LAYERS_AT_ONCE = 3
_TRIES = 3
# systemd starts a registry again after 10 s.
_SECONDS_FOR_A_REGISTRY = 25
_SECONDS_BETWEEN_TRIES = 0.5


@dataclass
class Warmed:
    digest: str | None = None
    size: int = 0
    """Of its layers, in bytes."""
    fetched: list[str] = field(default_factory=list)
    """The pieces that the cache lacked."""


@dataclass(frozen=True)
class Warmer:
    cache: Cache
    sources: Mapping[str, places.Source]
    platforms: Sequence[str]
    verifies: bool = False
    """Also read what is in the cache already, and fetch it again if it is damaged."""
    only_looks: bool = False

    def warm(self, image: Image) -> Warmed:
        if image.registry != SITE and image.registry not in self.sources:
            raise FleetError(f"{image.registry} is not mirrored. Add it to registry_mirror_upstreams.")
        warmed = Warmed()
        top = self._manifest(image, image.reference, warmed)
        if top is None:
            return warmed
        warmed.digest = top.digest
        layers = dict(self._layers(image, top.digest, warmed))
        warmed.size = sum(layers.values())
        digests = {digest: digest for digest in layers}
        outcomes = fan_out(digests, lambda digest: self._warm_layer(image, digest, warmed), _LAYERS_AT_ONCE)
        if outcomes.failures:
            raise FleetError(next(iter(outcomes.failures.values())))
        self._see_that_it_stayed(image, list(layers))
        return warmed

    def _layers(self, image: Image, digest: str, warmed: Warmed) -> Iterator[tuple[str, int]]:
        # containerd asks for a manifest by its tag, and then by its digest.
        piece = self._manifest(image, digest, warmed)
        if piece is None:
            return
        children, layers = _read_manifest(piece.start, self.platforms)
        yield from layers.items()
        for child in children:
            yield from self._layers(image, child, warmed)

    def _manifest(self, image: Image, reference: str, warmed: Warmed) -> Piece | None:
        path, digest = f"{image.on_mirror}/manifests/{reference}", reference if ":" in reference else None
        if self.cache.has(path):
            return self.cache.get(path, Wish.CACHED) if self.only_looks else self._fetch(image, path, digest, warmed)
        warmed.fetched.append(path)
        return None if self.only_looks else self._fetch(image, path, digest, warmed)

    def _warm_layer(self, image: Image, digest: str, warmed: Warmed) -> None:
        path = f"{image.on_mirror}/blobs/{digest}"
        if self.cache.has(path) and (not self.verifies or self.cache.get(path, Wish.CACHED).digest == digest):
            return
        warmed.fetched.append(path)
        if not self.only_looks:
            self._fetch(image, path, digest, warmed)

    def _fetch(self, image: Image, path: str, digest: str | None, warmed: Warmed) -> Piece:
        wish, problem = Wish.ANY, ""
        for _ in range(_TRIES):
            try:
                piece = self._get_once_it_runs(image, path, wish)
            except NoAnswerError as error:
                problem = str(error)
                continue
            if not piece.is_there:
                raise self._refusal(image, f"The mirror answers {piece.status} for {path}.")
            if digest in (None, piece.digest):
                return piece
            wish, problem = Wish.FRESH, f"What arrives for {digest} has another checksum."
        raise self._refusal(image, problem)

    def _get_once_it_runs(self, image: Image, path: str, wish: Wish) -> Piece:
        patience = Deadline(_SECONDS_FOR_A_REGISTRY)
        piece = self.cache.get(path, wish)
        if piece.status == HTTPStatus.BAD_GATEWAY and self._trouble(image) is None:
            while piece.status == HTTPStatus.BAD_GATEWAY and not patience.expired:
                patience.pause(_SECONDS_BETWEEN_TRIES)
                piece = self.cache.get(path, wish)
        return piece

    def _see_that_it_stayed(self, image: Image, layers: Sequence[str]) -> None:
        if not self.only_looks and not all(self.cache.has(f"{image.on_mirror}/blobs/{each}") for each in layers):
            raise FleetError(
                "The cache has not kept it. Its disk is full, or registry_mirror_max_size or registry_mirror_min_free "
                "leaves too little room."
            )

    def _trouble(self, image: Image) -> str | None:
        return trouble_with(self.sources[image.registry], image) if image.registry in self.sources else None

    def _refusal(self, image: Image, seen: str) -> FleetError:
        unit = f"gpufleet-registry@{folder_of(image.registry)}"
        if image.registry == SITE:
            return FleetError(f"{seen} Has it been pushed? On the first mirror host, see `journalctl -u {unit}`.")
        return FleetError(self._trouble(image) or f"{seen} See `df`, and `journalctl -u {unit}`.")


def open_cache(root: Path, deadline: Deadline) -> tuple[Cache, dict[str, places.Source]]:
    def inside(path: str) -> Path:
        return root / path.lstrip("/")

    settings = StoredDocument(inside(places.MIRROR_SETTINGS), places.VERSION).read()
    if not settings:
        raise FleetError("This host runs no registry mirror. Put it in the group mirrors, and run site.yml.")
    cache = Cache(settings["cache"], inside(places.MIRROR_AUTHORITY), inside(places.MIRROR_IDENTITY), deadline)
    return cache, {name: places.Source(**source) for name, source in settings["sources"].items()}


def _read_manifest(content: bytes, platforms: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """Return the manifests that it lists for the platforms, and the sizes of its layers."""
    try:
        manifest = json.loads(content)
        if "manifests" in manifest:
            return _chosen(manifest["manifests"], platforms), {}
        # A layer with addresses of its own is not in the registry.
        layers = [each for each in (manifest["config"], *manifest["layers"]) if not each.get("urls")]
        return [], {_digest_of(each): int(each["size"]) for each in layers}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FleetError("Its manifest is in neither OCI's format nor Docker's schema 2.") from None


def _chosen(entries: list[dict[str, Any]], platforms: Sequence[str]) -> list[str]:
    offered = [(_platform_of(entry), _digest_of(entry)) for entry in entries]
    chosen = [digest for has, digest in offered if any(f"{has}/".startswith(f"{wanted}/") for wanted in platforms)]
    if not chosen:
        others = ", ".join(sorted({has for has, _ in offered} - {"", "unknown/unknown"}))
        raise FleetError(f"It is not built for {' or '.join(platforms)}, but for {others or 'nothing that it names'}.")
    return chosen


def _platform_of(entry: dict[str, Any]) -> str:
    return "/".join(filter(None, map(entry.get("platform", {}).get, ("os", "architecture", "variant"))))


def _digest_of(entry: dict[str, Any]) -> str:
    if not re.fullmatch(DIGEST, entry["digest"]):
        raise ValueError
    return str(entry["digest"])
