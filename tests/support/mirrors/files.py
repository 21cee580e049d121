"""A file mirror of real SeaweedFS, etcd and nginx on loopback. Its upstream is another SeaweedFS."""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from ansible_collections.gpufleet.cluster.plugins.action.file_mirror import ARGUMENT_SPEC
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.schema import record
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets.warming import Warming
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.buckets import Buckets
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.places import (
    SETTINGS,
    Account,
    MirrorSettings,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.rclone import Rclone, RcloneError
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.weed import tell_shell
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.service_hosts import ServiceHost
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.file_accounts import ADMIN, OwnAccounts
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.file_layout import Layout
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.file_settings import FileSettings
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.files import WEED, file_components
from tests.support.mirrors.engines import machines, program
from tests.support.mirrors.seaweed import weed
from tests.support.mirrors.uplink import uplink_to
from tests.support.waiting import wait_until

PORT = 8333
TRAINER = {"name": "trainer", "secret_key": "trainer's {{ secret }}", "read": ["data"], "write": ["checkpoints"]}
SLOW_DOWN = (503, {}, b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")


def settings_with(**given):
    defaults = {name: option.get("default") for name, option in ARGUMENT_SPEC.items()}
    del defaults["hosts"], defaults["allow_disruption"]
    archive = {"archive_url": "http://mirror.invalid/weed.tar.gz", "archive_checksum": f"sha256:{'0' * 64}"}
    return record(FileSettings)(defaults | archive | {"buckets": []} | given, "")


@contextmanager
def rclone_on_the_path():
    with mock.patch.dict(os.environ, PATH=f"{os.environ['PATH']}:{program('/usr/bin/rclone').parent}"):
        yield


def write_files(directory, files):
    for path, content in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(content)


def read_files(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@dataclass
class S3:
    account: Account

    @property
    def rclone(self):
        return Rclone({"mirror": self.account}, Deadline(240))

    def put(self, place, files):
        with tempfile.TemporaryDirectory() as directory:
            write_files(Path(directory), files)
            self.rclone.copy(directory, f"mirror:{place}", files)

    def get(self, place, paths=None):
        with tempfile.TemporaryDirectory() as directory:
            self.rclone.copy(f"mirror:{place}", directory, paths or self.rclone.listing(f"mirror:{place}"))
            return read_files(Path(directory))

    def delete(self, place):
        self.rclone._run("deletefile", f"mirror:{place}").checked()

    def wait_until(self, work, what):
        def works():
            try:
                return [work(self)]
            except RcloneError:
                return None

        return wait_until(works, what, timeout=240, interval=0.5)[0]


class FileMirror:
    def __init__(self, hosts):
        self.hosts = hosts
        self.own = OwnAccounts(hosts[0].root / "state")

    def install(self, **given):
        self.settings = settings_with(**{"max_size": "4G", "min_free": "1M"} | given)
        named = [ServiceHost(f"mirror{index}", host.address) for index, host in enumerate(self.hosts)]
        for host, name in zip(self.hosts, named, strict=True):
            for component in file_components(self.settings, Layout(named, PORT), name, self.own, is_new=True):
                host.install(component)
            stored = json.loads(host.path(SETTINGS).read_text())
            host.path(SETTINGS).write_text(json.dumps(stored | {"weed": str(weed())}))
            host.path("/run").mkdir(exist_ok=True)

    def boot(self, host):
        for unit in host.path("/etc/systemd/system").glob("gpufleet-files-*"):
            if unit.stem not in ("gpufleet-files-firewall", "gpufleet-files-watch"):
                host.start_unit(unit.stem, keeps_running=True)

    def wait_until_it_takes_writes(self, hosts=None):
        for host in hosts or self.hosts:
            assert host.wait_for("gpufleet-files-gateway", PORT + 1), host.logs
            self.s3(host).wait_until(lambda s3: s3.put("gpufleet", {"probe": os.urandom(2000)}), "a write")

    def make_buckets(self, only_looks=False):
        return Buckets(MirrorSettings.of_this_host(self.hosts[0].root), Deadline(240)).converge(only_looks)

    def s3(self, host, name=ADMIN, secret_key=None):
        key = self.own.key_of(name) if secret_key is None else secret_key
        return S3(Account(f"http://{host.address}:{PORT}", "us-east-1", name, key))

    def trainer(self, host):
        return self.s3(host, TRAINER["name"], TRAINER["secret_key"])

    def warm(self, source, host=None, only_looks=False):
        mirror = MirrorSettings.of_this_host((host or self.hosts[0]).root)
        return Warming(mirror, source, Deadline(240), report=lambda progress: None).run(only_looks)

    def learn(self, source):
        """The names of its objects, and none of their bytes."""
        mirror = MirrorSettings.of_this_host(self.hosts[0].root)
        tell_shell(mirror, f"remote.meta.sync -dir=/buckets/{source}", Deadline(240))

    def read_at_once(self, place, path, clients=20):
        with ThreadPoolExecutor(clients) as pool:
            hosts = [self.hosts[index % len(self.hosts)] for index in range(clients)]
            return list(pool.map(lambda host: self.trainer(host).get(place, [path])[path], hosts))


@contextmanager
def file_mirror(count, **settings):
    """Its bucket `data` caches the upstream's `lake/sets`, and `checkpoints` goes back to `lake/runs`."""
    all_hosts = machines(count + 1, {WEED: weed()})
    with all_hosts as (far, *hosts), uplink_to(far.address, PORT) as uplink, rclone_on_the_path():
        upstream, mirror = FileMirror([far]), FileMirror(hosts)
        login = {"endpoint": uplink.url, "access_key": ADMIN, "secret_key": upstream.own.key_of(ADMIN)}
        mirror.buckets = [
            {"name": "data", "upstream": "s3://lake/sets", **login},
            {"name": "checkpoints", "upstream": "s3://lake/runs", "write_back": True, **login},
        ]
        mirror.uplink, mirror.upstream = uplink, upstream.s3(far)
        upstream.install()
        mirror.install(buckets=mirror.buckets, users=[TRAINER], **settings)
        upstream.boot(far)
        for host in hosts:
            mirror.boot(host)
        mirror.upstream.wait_until(lambda s3: s3.rclone.make_bucket("mirror:lake"), "the upstream")
        assert mirror.make_buckets() == ["data", "checkpoints"]
        mirror.wait_until_it_takes_writes()
        yield mirror
