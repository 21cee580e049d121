"""Real SeaweedFS, etcd, nginx and rclone, with the files that the role writes."""

import hashlib
import itertools
import json
import os
import tempfile
import time
from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.main import main
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.prometheus import TEXTFILE_DIRECTORY
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets.fetching import Fetcher
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets.manifest import MARKER
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets.staging import Order, Staging
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.places import MirrorSettings
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.weed import SECONDS_BETWEEN_TRIES, leads
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import System
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.file_accounts import STAGING
from tests.support.mirrors.files import SLOW_DOWN, TRAINER, file_mirror, read_files
from tests.support.monitoring import samples_of
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
MEGABYTE = 1 << 20


@pytest.fixture(scope="module")
def one_host():
    with file_mirror(1) as mirror:
        yield mirror


@pytest.fixture
def mirror(one_host):
    one_host.uplink.mend()
    return one_host


def stage(mirror, hosts, manifest, path):
    fetcher = Fetcher([mirror.s3(host, STAGING).rclone for host in hosts])
    Staging(Order(path, manifest), fetcher, lambda progress: None, lambda: None).run()
    return {name: content for name, content in read_files(path).items() if name != MARKER}


def write_back(host, capsys, *options):
    capsys.readouterr()
    status = main(["write-back", "--json", *options], System(host.root))
    return status, json.loads(capsys.readouterr().out)["buckets"]["checkpoints"]


def safe_until(host):
    samples = samples_of(host.path(f"{TEXTFILE_DIRECTORY}/gpufleet-write-back.prom").read_text())
    return samples['gpufleet_write_back_safe_until_timestamp_seconds{bucket="checkpoints"}']


def leaders(hosts):
    return [host for host in hosts if leads(MirrorSettings.of_this_host(host.root))]


def test_three_hosts_fetch_an_object_at_most_twice_and_outlive_the_upstream_and_any_one_of_them(tmp_path, capsys):
    with file_mirror(3) as mirror:
        for name, seconds in {"fast": 0.5, "slow": 8}.items():
            content = os.urandom(4 * MEGABYTE)
            mirror.upstream.put(f"lake/sets/{name}", {"big": content})
            mirror.learn(f"data/{name}")
            mirror.uplink.bytes_per_second = len(content) / seconds
            assert mirror.read_at_once(f"data/{name}", "big") == [content] * 20
            assert len(content) <= sum(each.size for each in mirror.uplink.downloads(f"{name}/big")) <= 2 * len(content)

        mirror.uplink.mend()
        files = {f"part-{index}": os.urandom(100_000) for index in range(9)}
        mirror.upstream.put("lake/sets/text", files)
        manifest = mirror.warm("data/text")["manifest"]
        mirror.uplink.is_down = True
        for index, dead in enumerate(mirror.hosts):
            dead.die()
            living = [host for host in mirror.hosts if host is not dead]
            for host in living:
                assert mirror.trainer(host).get("data/text") == files
            assert mirror.warm("data/text", living[0])["manifest"] == manifest
            assert stage(mirror, [dead, *living], manifest, tmp_path / "sets" / str(index)) == files
            if index < len(mirror.hosts) - 1:
                mirror.boot(dead)
                mirror.wait_until_it_takes_writes()

        checkpoint = {"step-1/__0_0.distcp": os.urandom(MEGABYTE), "step-1/.metadata": b"whole"}
        mirror.trainer(living[0]).wait_until(lambda s3: s3.put("checkpoints", checkpoint), "writes to resume")
        [leader] = wait_until(lambda: leaders(living), "a leader")
        leader.path(TEXTFILE_DIRECTORY).mkdir(parents=True)
        written_at = time.time()
        assert write_back(leader, capsys, "--on-leader")[0] == 1
        assert written_at - 600 < safe_until(leader) <= written_at
        mirror.uplink.mend()
        assert write_back(leader, capsys, "--on-leader")[0] == 0
        assert safe_until(leader) > written_at
        assert mirror.upstream.get("lake/runs") == checkpoint


def test_a_checkpoint_written_during_an_outage_arrives_intact_with_its_markers_last(mirror, capsys):
    [host] = mirror.hosts
    data = {"run/step-5/__0_0.distcp": os.urandom(210 * MEGABYTE), "run/step-5/__1_0.distcp": os.urandom(1000)}
    checkpoint = data | {"run/step-5/.metadata": b"whole", "run/latest": b"step-5"}
    mirror.uplink.is_down = True
    mirror.trainer(host).put("checkpoints", checkpoint)

    status, during = write_back(host, capsys)
    assert (status, during["safe"], during["waiting"]) == (1, 0, sorted(checkpoint))
    assert "send request failed" in during["trouble"]

    mirror.uplink.is_down = False
    assert write_back(host, capsys, "--status")[0] == 1
    assert write_back(host, capsys) == (0, {"safe": 4, "waiting": [], "sent": sorted(checkpoint), "trouble": None})
    assert mirror.upstream.get("lake/runs") == checkpoint
    written = [each.path.split("?")[0].rpartition("/")[2] for each in mirror.uplink.passed if each.method == "PUT"]
    assert written[-2:] == [".metadata", "latest"]
    safe = mirror.trainer(host).get("gpufleet/safe", ["checkpoints.json"])["checkpoints.json"]
    assert json.loads(safe)["safe"].keys() == checkpoint.keys()

    mirror.trainer(host).delete("checkpoints/run/step-5/__1_0.distcp")
    assert write_back(host, capsys)[1]["sent"] == []
    assert "run/step-5/__1_0.distcp" in mirror.upstream.rclone.listing("mirror:lake/runs")
    assert not [each for each in mirror.uplink.passed if each.method == "DELETE"]


def test_nobody_gets_more_than_their_account_allows(mirror):
    [host] = mirror.hosts
    mirror.upstream.put("lake/sets/private", {"a": b"secret"})
    mirror.warm("data/private")
    anonymous, guessing = mirror.s3(host, "", ""), mirror.s3(host, "trainer", "guess")

    for attempt in (
        lambda: anonymous.get("data/private", ["a"]),
        lambda: anonymous.get("data"),
        lambda: anonymous.put("checkpoints", {"a": b"x"}),
        lambda: guessing.get("data"),
        lambda: mirror.trainer(host).put("data", {"a": b"x"}),
        lambda: mirror.trainer(host).get("gpufleet", ["buckets.json"]),
        lambda: mirror.s3(host, STAGING).put("checkpoints", {"a": b"x"}),
    ):
        with pytest.raises(FleetError, match=r"may not do that|key is wrong"):
            attempt()
    assert mirror.trainer(host).get("data/private") == {"a": b"secret"}


def test_buckets_and_warming_wait_for_the_hosts_own_filer_although_the_others_serve_already(monkeypatch):
    with file_mirror(3) as mirror:
        late, pause = mirror.hosts[0], Deadline.pause

        def start_the_filer(deadline, seconds):
            # Not for the short pauses of a few quick tries, which a real start outlasts.
            if seconds == SECONDS_BETWEEN_TRIES:
                monkeypatch.undo()
                late.start_unit("gpufleet-files-filer", keeps_running=True)
            pause(deadline, seconds)

        def stop_the_filer_until_somebody_waits():
            late.stop("gpufleet-files-gateway")
            late.stop("gpufleet-files-filer")
            mirror.wait_until_it_takes_writes(mirror.hosts[1:])
            monkeypatch.setattr(Deadline, "pause", start_the_filer)

        mirror.install(buckets=[*mirror.buckets, mirror.buckets[0] | {"name": "more"}], users=[TRAINER])
        stop_the_filer_until_somebody_waits()
        assert mirror.make_buckets() == ["more"]

        mirror.upstream.put("lake/sets/text", {"part": b"words"})
        stop_the_filer_until_somebody_waits()
        assert mirror.warm("data/text")["files"] == 1


def test_buckets_are_made_once_and_never_repointed_and_no_key_is_left_about(mirror, capsys):
    [host], [data, checkpoints] = mirror.hosts, mirror.buckets
    assert mirror.make_buckets() == []

    for changed, cause in [
        ({"upstream": "s3://lake/other"}, "is a cache of s3://lake/sets at .*, and cannot become"),
        ({"endpoint": "http://127.0.0.1:1"}, "cannot become"),
        ({"write_back": True}, "cannot become written back"),
        ({"secret_key": "guess"}, "the secret key is wrong"),
        ({"name": "new", "upstream": "s3://nowhere"}, "no such bucket"),
    ]:
        mirror.install(buckets=[data | changed, checkpoints])
        with pytest.raises(FleetError, match=cause):
            mirror.make_buckets()
    mirror.install(buckets=[data | {"write_back": True}, checkpoints | {"upstream": "s3://lake/other"}])
    mirror.uplink.passed.clear()
    assert "cannot become" in write_back(host, capsys)[1]["trouble"]
    assert mirror.uplink.passed == []
    mirror.install(buckets=mirror.buckets, users=[TRAINER])

    history = Path(tempfile.gettempdir(), "weed-shell")
    assert data["secret_key"] not in host.logs + (history.read_text() if history.exists() else "")


def test_warming_follows_the_upstream_and_reads_nothing_twice(mirror, tmp_path):
    files = {"a b/ü+%20.bin": os.urandom(5000), "empty": b"", "gone": b"soon", "changes": b"old"}
    mirror.upstream.put("lake/sets/books", files)
    mirror.upstream.put("lake/sets/books-2", {"other": b"dataset"})

    assert mirror.warm("data/books", only_looks=True) == {"changed": True, "files": 4, "size": 5007, "manifest": None}
    first = mirror.warm("s3://data/books/")
    assert stage(mirror, mirror.hosts, first["manifest"], tmp_path / "sets/books") == files
    mirror.uplink.passed.clear()
    assert mirror.warm("data/books") == first | {"changed": False}
    assert not mirror.uplink.downloads("/sets/books/")

    mirror.upstream.delete("lake/sets/books/gone")
    mirror.upstream.put("lake/sets/books", {"changes": b"new", "added": b"too"})
    del files["gone"]
    second = mirror.warm("data/books")["manifest"]
    assert stage(mirror, mirror.hosts, second, tmp_path / "sets/books") == files | {"changes": b"new", "added": b"too"}


def test_slow_down_is_waited_out(mirror):
    mirror.upstream.put("lake/sets/busy", {"a": b"content"})
    listings, reads = itertools.count(), itertools.count()

    def slow_down(request):
        return SLOW_DOWN if (next(reads) < 18 if "/busy/a" in request.path else next(listings) < 12) else None

    mirror.uplink.intercept = slow_down

    assert mirror.warm("data/busy")["files"] == 1
    assert next(reads) > 18


def test_warming_says_why_it_cannot(mirror):
    sums = f"{hashlib.sha256(b'right').hexdigest()}  ./a\r\n".encode()
    mirror.upstream.put("lake/sets", {"wrong/a": b"wrong", "wrong/SHA256SUMS": sums, "short/SHA256SUMS": sums})
    mirror.upstream.put(
        "lake/sets", {"right/a": b"right", "right/SHA256SUMS": sums, "vanishes/a": b"x", "cold/a": b"x"}
    )
    no_such_key = (404, {}, b"<Error><Code>NoSuchKey</Code></Error>")
    mirror.uplink.intercept = lambda request: no_such_key if "/vanishes/a" in request.path else None

    for source, cause in {
        "dta/x": "no bucket dta. Did you mean data",
        "data/../x": "is not a bucket and a prefix",
        "data/nothing": "has no objects",
        "data/wrong": "data/wrong/a does not match its checksum",
        "data/short": "lacks a, which its SHA256SUMS lists",
        "data/vanishes": "data/vanishes/a cannot be warmed. It is missing upstream",
    }.items():
        with pytest.raises(FleetError, match=cause):
            mirror.warm(source)
    assert mirror.warm("data/right")["files"] == 2

    mirror.uplink.intercept = lambda request: (403, {}, b"<Error><Code>InvalidAccessKeyId</Code></Error>")
    with pytest.raises(FleetError, match="key is wrong"):
        mirror.warm("data/right")
    mirror.uplink.is_down = True
    assert "as it was when it was last warmed" in mirror.warm("data/right")["notice"]
    with pytest.raises(FleetError, match="cannot be listed"):
        mirror.warm("data/cold")


def test_a_full_mirror_says_so():
    with file_mirror(1) as mirror:
        [host] = mirror.hosts
        mirror.upstream.put("lake/sets/more", {"a": os.urandom(MEGABYTE)})
        mirror.install(buckets=mirror.buckets, min_free="9000T")
        mirror.boot(host)
        mirror.s3(host).wait_until(lambda s3: s3.get("gpufleet"), "the mirror to serve")

        with pytest.raises(FleetError, match="The mirror is full"):
            mirror.warm("data/more")
