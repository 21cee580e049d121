import hashlib
import os
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets import manifest, patience
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets.fetching import Fetcher
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.datasets.staging import Order, Staging
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.rclone import RcloneError
from tests.support.fake_debian import KilledError
from tests.support.mirrors.files import read_files, write_files

SOURCE = "mirror:data/text"
FILES = {"a": b"first", "b/c": b"second", "d": b"third", "empty": b""}
BUSY = "busy: 8 GPU processes, python3"


class Node:
    def __init__(self, rclone):
        self.rclone, self.mirrors, self.busy = rclone, [rclone], None
        self.path = rclone.root / "datasets/text"
        self.offer(FILES)

    def offer(self, files):
        write_files(self.rclone.path(SOURCE), files)
        entries = {path: manifest.Entry(len(each), hashlib.sha256(each).hexdigest()) for path, each in files.items()}
        self.digest = manifest.digest_of(entries)
        self.rclone.write(manifest.place_of(self.digest), manifest.VERSION, {"source": "data/text", "files": entries})

    def stage(self, only_looks=False, **order):
        self.rclone.copies.clear()
        staging = Staging(Order(self.path, self.digest, **order), Fetcher(self.mirrors), print, lambda: self.busy)
        return staging.run(only_looks)

    def fail_at(self, name, error, times=1000):
        def hook(source, target, path):
            nonlocal times
            if (source, path) == (SOURCE, name) and (times := times - 1) >= 0:
                write_files(self.rclone.path(target), {path: b"x" * len(FILES[path])})
                raise error

        self.rclone.hooks.append(hook)

    @property
    def fetched(self):
        return [path for source, _, path in self.rclone.copies if source == SOURCE]

    @property
    def files(self):
        return {path: content for path, content in read_files(self.path).items() if path != manifest.MARKER}


@pytest.fixture
def node(rclone, monkeypatch):
    monkeypatch.setattr(patience, "_FIRST_PAUSE", 0)
    return Node(rclone)


def test_a_dataset_is_staged_once_and_leaves_nothing_beside_it(node):
    assert node.stage(only_looks=True)["changed"]
    assert not node.path.parent.exists()

    assert node.stage() == {"changed": True, "files": 4, "size": 16, "damaged": [], "pending": []}
    assert (node.stage()["changed"], node.fetched) == (False, [])
    assert (node.files, list(node.path.parent.iterdir())) == (FILES, [node.path])


def test_a_damaged_file_of_unchanged_size_and_time_is_fetched_again_even_under_a_job(node):
    node.stage()
    node.busy, before = BUSY, (node.path / "b/c").stat()
    (node.path / "b/c").write_bytes(b"SECOND")
    os.utime(node.path / "b/c", ns=(before.st_atime_ns, before.st_mtime_ns))

    assert not node.stage(verify=False)["changed"]
    assert (node.stage()["damaged"], node.fetched, node.files) == (["b/c"], ["b/c"], FILES)


@pytest.mark.parametrize(("busy", "words"), [(None, "is withdrawn"), (BUSY, "is damaged, and is still in place")])
def test_a_dataset_that_cannot_be_mended_is_withdrawn_unless_a_job_runs(node, busy, words):
    node.stage()
    node.busy = busy
    (node.path / "d").write_bytes(b"THIRD")
    node.fail_at("d", RcloneError("send request failed."))

    with pytest.raises(FleetError, match=words):
        node.stage()

    assert node.path.exists() == bool(busy)
    node.rclone.hooks.clear()
    node.stage()
    assert (node.fetched, node.files) == (["d"], FILES)


def test_a_run_that_is_killed_publishes_nothing_and_is_resumed(node):
    node.fail_at("d", KilledError, times=1)
    with pytest.raises(KilledError):
        node.stage()
    assert not node.path.exists()

    node.stage()

    assert (node.fetched, node.files) == (["d", "empty"], FILES)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda node: node.rclone.path(f"{SOURCE}/d").unlink(), "d is missing on the mirror"),
        (lambda node: node.rclone.path(f"{SOURCE}/d").write_bytes(b"THIRD"), "d arrives with another checksum"),
        (lambda node: node.fail_at("d", RcloneError("The disk is full.")), "The disk is full"),
        (lambda node: node.rclone.path(manifest.place_of(node.digest)).unlink(), "no such manifest"),
    ],
)
def test_a_failure_has_its_cause_and_publishes_nothing(node, spoil, cause):
    spoil(node)

    with pytest.raises(FleetError, match=cause):
        node.stage()
    assert not node.path.exists()


@pytest.mark.parametrize("only_looks", [False, True])
def test_too_little_room_is_found_before_anything_is_copied(node, only_looks):
    with pytest.raises(FleetError, match=r"free\. The dataset needs 12\.0 KiB more, and 1\.0 PiB are to stay free"):
        node.stage(only_looks, min_free=1 << 50)
    assert node.fetched == []


def test_slow_down_is_waited_out_and_a_dead_mirror_is_passed_over(node):
    def silence(*_):
        raise RcloneError("send request failed.")

    node.mirrors.insert(0, replace(node.rclone, hooks=[silence]))
    node.stage()
    node.path, node.mirrors = node.path.with_name("again"), [node.rclone]
    node.fail_at("a", RcloneError("The service asks us to slow down (SlowDown)."), times=20)
    node.stage()

    assert node.files == FILES


def test_a_new_version_waits_for_an_idle_node_and_copies_only_what_differs(node):
    node.stage()
    new = {"a": b"first", "b": b"now a file", "d": b"THIRD"}
    node.rclone.path(f"{SOURCE}/b").rename(node.rclone.path("elsewhere"))
    node.offer(new)
    node.busy = BUSY

    assert node.stage()["pending"] == [f"the new {node.path} ({BUSY})"]
    assert (node.fetched, node.files) == (["b", "d"], FILES)
    node.busy = None
    assert node.stage()["changed"]
    assert (node.fetched, node.files, list(node.path.parent.iterdir())) == ([], new, [node.path])


def test_what_was_not_staged_is_left_alone(node):
    write_files(node.path, {"thesis": b"mine"})
    with pytest.raises(FleetError, match="was not staged"):
        node.stage()
    node.path.parent.chmod(0o1777)
    with pytest.raises(FleetError, match="writable by nobody else"):
        node.stage()
    assert node.files == {"thesis": b"mine"}

    node.path = node.path / "unmounted/datasets/text"
    with pytest.raises(FleetError, match="Is the scratch volume set up"):
        node.stage()


def test_a_mirror_host_that_is_silent_is_never_asked(node, rclone):
    asked = []
    node.mirrors = [replace(rclone, is_silent=True, hooks=[lambda *call: asked.append(call)]), rclone]

    node.stage()

    assert (node.files, asked) == (FILES, [])


def test_a_document_is_written_once_the_mirror_has_a_leader_again_but_a_refusal_is_final(rclone, monkeypatch):
    monkeypatch.setattr(f"{RcloneError.__module__}._SECONDS_BETWEEN_WRITES", 0)
    answers = ["The account may not do that (AccessDenied).", "InternalError: please try again. status code: 500."]

    def answer(source, target, path):
        if path and answers:
            raise RcloneError(answers.pop(0))

    rclone.hooks.append(answer)

    with pytest.raises(RcloneError, match="AccessDenied"):
        rclone.write("mirror:gpufleet/note.json", 1, {"a": 1})
    rclone.write("mirror:gpufleet/note.json", 1, {"a": 2})
    assert (answers, rclone.read("mirror:gpufleet/note.json", 1)) == ([], {"a": 2})
