"""What the upstream sends when many cold clients ask at once, with the mirrors and without."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks.figures import Figure, Measured, Targets
from tests.support.mirrors.files import S3, file_mirror
from tests.support.mirrors.registries import registry_mirror, start_registry
from tests.support.mirrors.seaweed import MISSING

CLIENTS = 20
_HOSTS = 3
_BYTES = 20 << 20
_SECONDS_OF_A_DOWNLOAD = {"fast": 1.5, "slow": 15}


def run(clients: int) -> list[Figure]:
    figures = [_layer(clients, kind) for kind in _SECONDS_OF_A_DOWNLOAD]
    try:
        return [*figures, *_objects(clients)]
    except pytest.skip.Exception:
        print(f"Skipped: the file mirror. {MISSING}.")
        return figures


def _layer(clients: int, kind: str) -> Figure:
    with registry_mirror(_HOSTS) as mirror:
        mirror.set_up()
        plain = start_registry(mirror.hosts[0], 6000, mirror.uplink.url)
        [ours], [theirs] = (mirror.upstream.push(f"library/{name}", layers=[os.urandom(_BYTES)]) for name in "ab")
        mirror.uplink.bytes_per_second = _BYTES / _SECONDS_OF_A_DOWNLOAD[kind]
        mirror.pull_at_once("library/a", clients)
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(plain.pull, ["library/b"] * clients))
        through_mirror, through_plain = (len(mirror.uplink.downloads(layer)) for layer in (ours, theirs))
    _require_a_download(through_mirror)
    return Figure(
        f"Downloads of a layer from a {kind} upstream",
        Measured(through_mirror),
        "those of a plain pull-through registry",
        Measured(through_plain),
        "downloads",
        Targets(most_amount=2),
        _conditions(clients, kind),
    )


def _objects(clients: int) -> list[Figure]:
    figures = []
    with file_mirror(_HOSTS) as mirror:
        direct = S3(replace(mirror.upstream.account, endpoint=mirror.uplink.url))
        for kind, seconds in _SECONDS_OF_A_DOWNLOAD.items():
            mirror.upstream.put(f"lake/sets/{kind}", {name: os.urandom(_BYTES) for name in "ab"})
            mirror.learn(f"data/{kind}")
            mirror.uplink.bytes_per_second = _BYTES / seconds
            mirror.read_at_once(f"data/{kind}", "a", clients)
            with ThreadPoolExecutor(clients) as pool:
                list(pool.map(direct.get, [f"lake/sets/{kind}"] * clients, [["b"]] * clients))
            through_mirror, without = (
                sum(each.size for each in mirror.uplink.downloads(f"/{kind}/{name}")) / _BYTES for name in "ab"
            )
            _require_a_download(through_mirror)
            figures.append(
                Figure(
                    f"Bytes of an object from a {kind} upstream",
                    Measured(through_mirror),
                    "those without the mirror",
                    Measured(without),
                    "copies",
                    Targets(most_amount=2),
                    _conditions(clients, kind),
                )
            )
    return figures


def _require_a_download(copies: float) -> None:
    if copies < 1:
        raise RuntimeError("The upstream sent less than one copy, so the mirror was not cold or the count is wrong.")


def _conditions(clients: int, kind: str) -> str:
    return f"{clients} cold clients, {_HOSTS} mirror hosts, {_BYTES >> 20} MiB in {_SECONDS_OF_A_DOWNLOAD[kind]:g} s."
