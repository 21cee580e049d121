"""Which checkpoints in a directory are good, and which are surplus."""

import errno
import io
import os
import pickle
import random
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints import manifest
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints.interval import Interval
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints.shelf import Shelf
from tests.support.checkpoints import (
    LAYOUTS,
    accelerate,
    dcp,
    deepspeed,
    hugging_face,
    megatron,
    plain,
    safetensors,
    save,
    torch_file,
)
from tests.unit.jobs.shelves import shelf_of, spoil, steps_in


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_save_that_was_cut_short_at_any_file_is_passed_over(tmp_path, layout):
    files = list(layout(1000).items())
    assert shelf_of(tmp_path / "whole", layout, 900, 1000).choose().good.step == 1000

    for count, (name, content) in enumerate(files):
        # Once all its files are whole, a checkpoint is good even if its tracker has been cut off.
        lengths = [None] if name.startswith("latest") else [None, 0, len(content) // 2]
        for length in lengths:
            shelf = shelf_of(tmp_path / f"{count}-{length}", layout, 900)
            save(shelf.directory, {**dict(files[:count]), **({} if length is None else {name: content[:length]})})

            assert shelf.choose().good.step == 900, (name, length)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_that_is_cut_off_or_lost_after_the_save_is_noticed(tmp_path, layout):
    name, content = next(iter(layout(1000).items()))
    shelf = shelf_of(tmp_path, layout, 900, 1000)

    (tmp_path / name).write_bytes(content[:-100])
    assert shelf.choose().good.step == 900

    (tmp_path / name).unlink()
    assert shelf.choose().good.step == 900


@pytest.mark.parametrize("layout", LAYOUTS)
def test_zeros_inside_a_file_are_found_by_the_manifest(tmp_path, layout):
    shelf = shelf_of(tmp_path, layout, 900, 1000)
    assert [each.step for each in shelf.seal()] == [1000, 900]
    assert (shelf.seal(), shelf.choose().good.step) == ([], 1000)

    spoil(tmp_path / next(iter(layout(1000))))

    assert shelf.choose().good.step == 900
    assert "does not match its checksum" in shelf.choose().passed_over[0].flaw


@pytest.mark.parametrize("layout", [dcp, megatron, deepspeed, plain])
def test_without_a_manifest_only_a_deep_look_finds_them(tmp_path, layout):
    shelf_of(tmp_path, layout, 900, 1000)
    spoil(tmp_path / next(iter(layout(1000))))

    assert [Shelf(tmp_path, is_deep).choose().good.step for is_deep in (False, True)] == [1000, 900]


def test_manifests_go_both_ways_with_sha256sum(tmp_path):
    shelf = shelf_of(tmp_path, dcp, 1, 2)
    subprocess.run("sha256sum ./* .metadata >SHA256SUMS", shell=True, cwd=tmp_path / "step-2", check=True)
    shelf.seal()

    assert [(each.flaw, each.has_manifest) for each in shelf.judged()] == [(None, True)] * 2
    assert subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=tmp_path / "step-1", check=False).returncode == 0


def test_dcp_s_metadata_is_read_without_running_it(tmp_path):
    class Harmful:
        def __reduce__(self):
            return open, (str(tmp_path / "was-run"), "w")

    save(tmp_path, {**dcp(1), "step-1/.metadata": pickle.dumps(Harmful())})
    Shelf(tmp_path).choose()

    assert not (tmp_path / "was-run").exists()


@pytest.mark.parametrize(("layout", "tracked"), [(megatron, "900"), (deepspeed, "global_step900")])
def test_a_bad_one_is_set_aside_and_the_tracker_names_the_good_one(tmp_path, layout, tracked):
    shelf = shelf_of(tmp_path, layout, 900, 1000)
    first, *_, tracker = layout(1000)
    (tmp_path / first).write_bytes(b"")

    shelf.make_newest(shelf.choose())

    assert [each.step for each in shelf.checkpoints()] == [900]
    assert (tmp_path / tracker).read_text() == tracked
    assert len(list(tmp_path.glob(f"set-aside/*/{first}"))) == 1


def test_pruning_keeps_the_last_good_ones_and_all_that_is_newer_wanted_or_foreign(tmp_path):
    shelf = shelf_of(tmp_path, hugging_face, *range(100, 1001, 100))
    for step in (800, 1000):
        (tmp_path / f"checkpoint-{step}/trainer_state.json").unlink()
    (tmp_path / "checkpoint-900/trainer_state.json").write_text('{"best_model_checkpoint": "/out/checkpoint-200"}')
    (tmp_path / "best").symlink_to("checkpoint-100")
    save(tmp_path, {"7/sample.png": b"", "step-5/notes.txt": b""})

    for checkpoint in shelf.surplus(keep=2, keep_every=500):
        shelf.remove(checkpoint)

    kept = {f"checkpoint-{step}" for step in (100, 200, 500, 700, 800, 900, 1000)}
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "best", "7", "step-5"}


def test_nothing_is_pruned_until_two_are_good(tmp_path):
    shelf = shelf_of(tmp_path, dcp, 1, 2, 3)
    shelf.seal()
    for step in (2, 3):
        spoil(tmp_path / f"step-{step}/__0_0.distcp")

    assert shelf.surplus(keep=2) == []
    with pytest.raises(FleetError, match="At least 2"):
        shelf.surplus(keep=1)


@pytest.mark.parametrize(("save_seconds", "minutes", "percent"), [(5, 11, 1.5), (60, 38, 5.2)])
def test_the_interval_is_youngs(save_seconds, minutes, percent):
    interval = Interval(save_seconds, nodes=511)

    assert (round(interval.seconds / 60), round(interval.lost_share * 100, 1)) == (minutes, percent)


def test_accelerate_s_checkpoints_need_no_trainer_state(tmp_path):
    shelf = shelf_of(tmp_path, accelerate, 900, 1000)
    assert shelf.choose().good.step == 1000

    (tmp_path / "checkpoint-1000/random_states_0.pkl").unlink()
    assert shelf.choose().good.step == 900


@pytest.mark.parametrize(
    "extra",
    [
        {"metrics.json": b'{"loss": 2}\n{"loss": 1}\n'},
        {".cache/huggingface/download/model.safetensors.metadata": b"1234abcd\n"},
        {"offsets.bin": b"PK" + bytes(100)},
    ],
    ids=["JSON lines", "the hub's notes", "raw numbers"],
)
def test_other_files_do_not_spoil_a_checkpoint(tmp_path, extra):
    shelf = shelf_of(tmp_path, hugging_face, 1)
    save(tmp_path / "checkpoint-1", extra)

    choice = shelf.choose()
    assert (choice.good.step, choice.passed_over) == (1, [])


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        (megatron, [f"iter_0000001/mp_rank_00_00{stage}/model_optim_rng.pt" for stage in range(3)]),
        (
            deepspeed,
            [f"global_step1/bf16_zero_pp_rank_{data}_mp_rank_01_optim_states.pt" for data in range(2)],
        ),
    ],
    ids=["pipeline stage", "ZeRO partition"],
)
def test_a_missing_rank_is_noticed_in_every_kind_of_parallelism(tmp_path, layout, names):
    shelf = shelf_of(tmp_path, layout, 1)
    save(tmp_path, dict.fromkeys(names, torch_file()))
    assert shelf.choose().good

    (tmp_path / names[1]).unlink()
    assert "is missing" in shelf.choose().passed_over[0].flaw


def test_megatron_s_first_save_is_not_good_before_it_has_weights(tmp_path):
    save(tmp_path, {"iter_0000001/common.pt": torch_file()})

    assert Shelf(tmp_path).choose().good is None


def test_dcp_without_collectives_needs_the_ranks_that_have_not_begun(tmp_path):
    for step, ranks in ((1, 2), (2, 1)):
        for rank in range(ranks):
            files = {f"__{rank}_0.distcp": torch_file(), f"__{rank}.metadata": pickle.dumps([])}
            save(tmp_path / f"step-{step}", files)

    assert Shelf(tmp_path).choose().good.step == 1


def save_one_shard(directory, content, *pieces):
    described = [SimpleNamespace(relative_path="__0_0.distcp", offset=at, length=length) for at, length in pieces]
    save(directory / "step-1", {"__0_0.distcp": content, ".metadata": pickle.dumps(described)})


@pytest.mark.parametrize("cut", [0, 10])
def test_a_dcp_shard_of_safetensors_is_as_long_as_its_header_says(tmp_path, cut):
    content = safetensors()
    save_one_shard(tmp_path, content[: len(content) - cut], (0, 4000), (0, 4000))

    assert (Shelf(tmp_path, is_deep=True).choose().good is None) == bool(cut)


def test_a_deep_look_does_not_hold_a_whole_tensor_in_memory(tmp_path):
    content = torch_file("x" * 40_000)
    save_one_shard(tmp_path, content, (0, len(content)))

    tracemalloc.start()
    good = Shelf(tmp_path, is_deep=True).choose().good
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert good
    assert peak < len(content) / 2


@pytest.mark.slow
def test_any_damage_to_an_archive_s_contents_list_gives_a_verdict(tmp_path):
    chance, whole = random.Random(0), torch_file()
    for _ in range(300):
        content = bytearray(whole)
        content[-chance.randrange(1, 90)] = chance.randrange(256)
        save(tmp_path, {"ckpt_1.pt": content})

        assert len(list(Shelf(tmp_path, is_deep=True).judged())) == 1


def test_a_file_server_s_error_condemns_no_checkpoint(tmp_path, monkeypatch):
    class Failing(io.BytesIO):
        def seek(self, *arguments):
            raise OSError(errno.EIO, "Input/output error")

    shelf, real = shelf_of(tmp_path, plain, 1), zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda file: real(Failing()))

    with pytest.raises(FleetError, match="cannot be read: Input/output error"):
        shelf.choose()


def test_weights_saved_beside_the_checkpoints_are_neither_resumed_from_nor_counted_nor_pruned(tmp_path):
    shelf = shelf_of(tmp_path, plain, 100, 200, 300)
    save(tmp_path, {f"model_{step}.pt": torch_file() for step in (100, 200, 300, 400)})

    assert shelf.choose().good.path.name == "ckpt_300.pt"
    assert [each.path.name for each in shelf.surplus(keep=2)] == ["ckpt_100.pt"]


def test_one_series_is_not_pruned_in_favour_of_another(tmp_path):
    shelf = shelf_of(tmp_path, plain, 1, 2)
    save(tmp_path, {f"step_{step}.pt": torch_file() for step in (100, 200, 300)})

    assert [each.path.name for each in shelf.surplus(keep=2)] == ["step_100.pt"]


def test_numbered_shards_of_data_are_no_checkpoints(tmp_path):
    save(tmp_path, {f"{number:05}.bin": b"tokens" for number in range(4)})

    assert steps_in(tmp_path) == []


def test_sealing_keeps_the_times_by_which_hugging_face_deletes_the_oldest(tmp_path):
    shelf = shelf_of(tmp_path, hugging_face, 1, 2)
    for step in (1, 2):
        os.utime(tmp_path / f"checkpoint-{step}", (step, step))

    assert len(shelf.seal()) == 2
    assert [(tmp_path / f"checkpoint-{step}").stat().st_mtime for step in (1, 2)] == [1, 2]


def test_files_that_come_and_go_are_left_out_of_the_manifest(tmp_path):
    shelf = shelf_of(tmp_path, dcp, 1)
    save(tmp_path / "step-1", {".nfs0001": b"x", "upload.lock": b""})
    (tmp_path / "step-1/dashboard").symlink_to("nowhere")
    shelf.seal()

    for name in (".nfs0001", "upload.lock"):
        (tmp_path / "step-1" / name).unlink()

    assert [(each.flaw, each.has_manifest) for each in shelf.judged()] == [(None, True)]


def test_one_that_the_trainer_has_removed_first_does_not_stop_the_pruning(tmp_path):
    shelf = shelf_of(tmp_path, plain, 1, 2, 3, 4)
    surplus = shelf.surplus(keep=2)
    surplus[0].path.unlink()

    for checkpoint in surplus:
        shelf.remove(checkpoint)

    assert steps_in(tmp_path) == [4, 3]


def test_a_program_can_end_while_a_checkpoint_is_being_sealed(tmp_path):
    save(tmp_path, dcp(1))
    program = f"""
import pathlib, threading
from {manifest.__package__} import manifest
has_begun = threading.Event()
manifest.sha256_of = lambda path: (has_begun.set(), threading.Event().wait())
threading.Thread(target=manifest.write_manifest, args=[pathlib.Path("step-1")], daemon=True).start()
assert has_begun.wait(10)
"""
    root = Path(manifest.__file__).parents[manifest.__name__.count(".")]
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env={"PYTHONPATH": str(root)}, timeout=20, check=True)


def test_only_saved_state_counts_as_a_write_to_a_checkpoint(tmp_path):
    shelf = shelf_of(tmp_path, dcp, 1)
    shelf.seal()
    for shard in tmp_path.glob("step-1/*.distcp"):
        os.utime(shard, (100, 100))
    save(tmp_path, {"train.log": b"waiting", "runs/events.out.tfevents.1": b"", ".being-pruned/ckpt_0.pt": b""})
    assert shelf.last_write() == 100

    save(tmp_path, {"tmp-step-2/__0_0.distcp": b""})
    assert shelf.last_write() > 100
