"""Dumps, snapshots and checkpoints' files that are large."""

import json
import os

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.sizes import SizeLimit
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs import case
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints.files import check_file
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.hosts import taking
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.hosts.snapshot import Snapshot
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.snapshots import Snapshots


def huge(path, start):
    path.write_bytes(start)
    os.truncate(path, 2**36)
    return path


def case_of(path):
    gathered = case.Case()
    gathered.add_path(path)
    return gathered


def test_a_snapshot_that_was_saved_is_read_back_whatever_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(case, "_DUMP", SizeLimit(2**10, ""))
    Snapshots({"gpu1": Snapshot("gpu1", setup={"long": "x" * 3 * 2**20}).to_dict()}).save(tmp_path)

    gathered = case_of(tmp_path)

    assert (list(gathered.snapshots), gathered.gaps) == (["gpu1"], [])


def test_a_dump_of_megabytes_on_one_line_is_read_up_to_the_limit(tmp_path, monkeypatch):
    dump = {"version": "2.4", "pg_config": {}, "entries": [], "padding": "x" * 3 * 2**20}
    (tmp_path / "rank_3.json").write_text(json.dumps(dump))
    assert list(case_of(tmp_path).dumps) == [3]

    monkeypatch.setattr(case, "_DUMP", SizeLimit(2**20, ""))
    assert "over the limit of 1 MiB" in case_of(tmp_path).gaps[0]


def test_a_huge_pickle_is_a_gap(tmp_path):
    assert "over the limit of 64 MiB" in case_of(huge(tmp_path / "rank_3", b"\x80\x02")).gaps[0]


def test_a_node_leaves_out_a_dump_that_is_too_large_and_takes_the_end_of_a_log(tmp_path):
    dump, log = huge(tmp_path / "rank_3", b"\x80\x02"), huge(tmp_path / "job.log", b"start")
    snapshot = Snapshot("gpu1")

    taking._add_files(snapshot, [f"{tmp_path}/*"])

    assert list(snapshot.files) == [str(log)]
    assert snapshot.gaps == [f"{dump} is over the limit of 16 MiB. Copy it, and give it to `gpufleet diagnose`."]


def test_huge_json_in_a_checkpoint_is_neither_read_nor_held_against_it(tmp_path):
    assert check_file(huge(tmp_path / "samples.json", b"["), is_deep=True) is None
