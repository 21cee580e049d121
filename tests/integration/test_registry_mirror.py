"""Real nginx and docker-registry, with the files that the role writes."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from tests.support.mirrors.registries import (
    PASSWORD,
    asking_for_a_password,
    registry_mirror,
    start_registry,
)
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
MEGABYTE = 1 << 20
STORE = "/var/lib/gpufleet-registry"


@pytest.fixture
def mirror():
    with registry_mirror(3) as three:
        three.set_up(tag_seconds=1)
        yield three


@pytest.fixture
def lone():
    with registry_mirror(1) as one:
        yield one


def cached_files(host):
    return [path for path in host.path(f"{STORE}/cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("seconds", [0.5, 8], ids=["fast", "slower than nginx's usual lock"])
def test_twenty_cold_clients_cause_at_most_two_downloads_of_a_layer(mirror, seconds):
    [layer] = mirror.upstream.push("nvidia/pytorch", layers=[os.urandom(4 * MEGABYTE)])
    mirror.uplink.bytes_per_second = 4 * MEGABYTE / seconds

    assert mirror.pull_at_once("nvcr.io/nvidia/pytorch") == [[layer]] * 20
    assert 1 <= len(mirror.uplink.downloads(layer)) <= 2


def test_a_plain_registry_downloads_it_for_every_client(lone):
    [layer] = lone.upstream.push("library/big", layers=[os.urandom(MEGABYTE)])
    lone.uplink.bytes_per_second = MEGABYTE / 8
    plain = start_registry(lone.hosts[0], 5000, lone.uplink.url)

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(plain.pull, ["library/big"] * 20)) == [[layer]] * 20
    assert len(lone.uplink.downloads(layer)) == 21


def test_a_layer_that_two_images_share_is_fetched_for_the_first_only(mirror):
    content = os.urandom(1000)
    for index in range(6):
        [layer] = mirror.upstream.push(f"library/image{index}", layers=[content])
        assert mirror.client(mirror.hosts[0]).pull(f"library/image{index}") == [layer]

    assert {each.path.split("/")[3] for each in mirror.uplink.downloads(layer)} == {"image0"}


def test_warmed_images_outlive_the_upstream_a_restart_and_any_one_host(mirror):
    layers = [os.urandom(1000), os.urandom(1000)]
    ours, other = mirror.upstream.push("library/ubuntu", layers=layers, architectures=["amd64", "arm64"])
    own = mirror.client(mirror.hosts[0], 5001, ("ada", PASSWORD)).push("team/trainer")
    for host in mirror.hosts:
        assert mirror.warm(host, "ubuntu").fetched
        assert mirror.warm(host, "site.internal/team/trainer").fetched
    assert not mirror.uplink.downloads(other)

    mirror.uplink.is_down = True
    for host in mirror.hosts:
        mirror.boot(host)
    for dead in mirror.hosts:
        dead.die()
        for host in set(mirror.hosts) - {dead}:
            assert mirror.client(host).pull("library/ubuntu") == [ours]
            assert mirror.client(host).pull("site.internal/team/trainer") == own
            assert not mirror.warm(host, "ubuntu").fetched
        mirror.boot(dead)


def test_a_tag_that_moves_is_followed(mirror):
    client = mirror.client(mirror.hosts[1])
    first = mirror.upstream.push("library/app")
    assert client.pull("library/app") == first

    second = mirror.upstream.push("library/app")

    wait_until(lambda: client.pull("library/app") == second, "the new image", interval=0.2)


def test_only_a_user_can_push_and_only_on_the_port_for_it(mirror):
    home, other = mirror.hosts[:2]
    refused = {
        "anonymous": mirror.client(home, 5001),
        "wrong password": mirror.client(home, 5001, ("ada", "guess")),
        "front": mirror.client(home, 5000, ("ada", PASSWORD)),
        "cache": mirror.client(home, 5002),
    }
    paths = ("/v2/team/app/blobs/uploads/", "/v2/site.internal/team/app/blobs/uploads/")
    statuses = {name: {client.ask("POST", path).status_code for path in paths} for name, client in refused.items()}

    assert statuses == {"anonymous": {401}, "wrong password": {401}, "front": {403}, "cache": {400}}
    pushed = mirror.client(home, 5001, ("ada", PASSWORD)).push("team/app", layers=[os.urandom(3 * MEGABYTE)])
    assert mirror.client(other).pull("site.internal/team/app") == pushed


def test_a_client_cannot_make_the_cache_fetch_again_or_take_one_registry_for_another(lone):
    lone.set_up()
    client = lone.client(lone.hosts[0])
    [layer] = lone.upstream.push("library/app")
    client.pull("library/app")

    again = client.ask(
        "GET", f"/v2/library/app/blobs/{layer}", headers={"Cache-Control": "no-cache", "Range": "bytes=0-9"}
    )

    assert (again.headers["X-Cache"], len(again.content)) == ("HIT", 10)
    assert client.ask("GET", "/v2/library/app/manifests/latest?ns=docker.io").status_code == 200
    assert client.ask("GET", "/v2/library/app/manifests/latest?ns=quay.io").status_code == 404
    assert client.ask("GET", "/v2/quay.io/library/app/manifests/latest").status_code == 404


def test_clients_from_other_networks_are_refused(lone):
    lone.set_up(allowed_networks=["10.0.0.0/8"])
    lone.upstream.push("library/app")

    with pytest.raises(requests.HTTPError, match="403"):
        lone.client(lone.hosts[0]).pull("library/app")
    assert lone.warm(lone.hosts[0], "app").fetched


@pytest.mark.parametrize("authentication", ["token", "basic"])
def test_a_private_upstream_is_logged_in_to_and_a_wrong_password_is_named(lone, authentication):
    [host] = lone.hosts
    layers = lone.upstream.push("team/secret")
    lone.uplink.intercept = asking_for_a_password(lone.uplink.url, with_tokens=authentication == "token")
    private = {"name": "harbor.example:8443", "url": lone.uplink.url, "authentication": authentication}

    for login, cause in [({}, "no such public image"), ({"username": "ada", "password": "guess"}, "password of ada")]:
        lone.set_up(upstreams=[private | login])
        with pytest.raises(FleetError, match=cause):
            lone.warm(host, "harbor.example:8443/team/secret")

    lone.set_up(upstreams=[private | {"username": "ada", "password": PASSWORD}])
    assert lone.client(host).pull("harbor.example.8443/team/secret") == layers

    lone.uplink.is_down = True
    failures = [lone.client(host).ask("GET", f"/v2/harbor.example.8443/team/secret/blobs/sha256:{'0' * 64}").text]
    lone.boot(host)
    assert "panic" in host.logs
    assert not [text for text in (*failures, host.logs) if re.search(r"guess|w(:|%3A)rd|007( |%20|\+)(}|%7D)", text)]


def test_warming_says_why_it_cannot(lone):
    lone.set_up()
    [host] = lone.hosts
    lone.upstream.push("library/arm", architectures=["arm64"])

    for name, cause in {
        "missing": "has no such image",
        "quay.io/team/app": "quay.io is not mirrored",
        "site.internal/team/app": "Has it been pushed",
        "arm": "not built for linux/amd64, but for linux/arm64",
    }.items():
        with pytest.raises(FleetError, match=cause):
            lone.warm(host, name)
    lone.uplink.intercept = lambda request: (429, {}, b"")
    with pytest.raises(FleetError, match="limits the rate"):
        lone.warm(host, "other")
    lone.uplink.is_down = True
    with pytest.raises(FleetError, match=f"{lone.uplink.url} does not answer"):
        lone.warm(host, "other")
    host.die()
    with pytest.raises(FleetError, match=r"The cache at .* does not answer"):
        lone.warm(host, "other")


def test_looking_fetches_nothing(lone):
    lone.set_up()
    lone.upstream.push("library/app")
    lone.uplink.passed.clear()

    assert lone.warm(lone.hosts[0], "app", only_looks=True).fetched
    assert not lone.uplink.passed
    assert lone.warm(lone.hosts[0], "app").size > 50_000
    assert not lone.warm(lone.hosts[0], "app", only_looks=True).fetched


def test_a_layer_that_arrives_wrong_fails_and_verifying_mends_the_cache(lone):
    lone.set_up()
    [host] = lone.hosts
    layers = lone.upstream.push("library/app")
    lone.uplink.alter = lambda request, body: body[::-1] if layers[0] in request.path else body

    with pytest.raises(FleetError, match="has another checksum"):
        lone.warm(host, "app")

    lone.uplink.mend()
    assert lone.warm(host, "app", verifies=True).fetched
    assert lone.client(host).pull("library/app") == layers


def test_the_cache_keeps_to_its_size_and_the_registrys_copies_are_trimmed(lone):
    lone.set_up(max_size="5M")
    [host] = lone.hosts
    images = {f"library/app{index}": None for index in range(5)}
    for name in images:
        images[name] = lone.upstream.push(name, layers=[os.urandom(2 * MEGABYTE)])
        lone.client(host).pull(name)

    def copies():
        return [path for path in host.path(f"{STORE}/pulled").rglob("blobs/**/data") if path.stat().st_size > MEGABYTE]

    wait_until(lambda: len(copies()) == 5, "the registry's copies")
    fresh, *old = copies()
    for path in old:
        os.utime(path, (0, time.time() - 3600))
    assert host.start_unit("gpufleet-registry-trim").wait() == 0

    assert copies() == [fresh]
    wait_until(lambda: sum(path.stat().st_size for path in cached_files(host)) <= 5 * MEGABYTE, "the cache to shrink")
    assert {name: lone.client(host).pull(name) for name in images} == images
