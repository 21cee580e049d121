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
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.keeper import Keeper
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.plan import Keeping
from tests.support.checkpoints import (
    LAYOUTS,
    accelerate,
    dcp,
    deepspeed,
    folder,
    hugging_face,
    megatron,
    megatron_distributed,
    nested_dcp,
    plain,
    safetensors,
    save,
    torch_file,
)


def shelf_of(directory, layout, *steps, **options):
    for step in steps:
        save(directory, layout(step))
    return Shelf(directory, **options)


def keeper_of(directory, said=None, **options):
    return Keeper(Keeping(directory, **options), ([] if said is None else said).append)


def steps_in(directory):
    return [each.step for each in Shelf(directory).checkpoints()]


def spoil(path):
    content = path.read_bytes()
    path.write_bytes(content[:1000] + bytes(4096) + content[5096:])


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


@pytest.mark.parametrize("files", [{"README.md": b"# Model card"}, {"rng_state_0.pth": torch_file()}])
def test_the_barest_start_of_a_hugging_face_save_is_set_aside(tmp_path, files):
    save(tmp_path / "checkpoint-1", files)

    assert keeper_of(tmp_path).choose(None) is None
    assert not (tmp_path / "checkpoint-1").exists()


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


def test_a_link_to_a_checkpoint_elsewhere_is_resumed_from_and_never_pruned(tmp_path):
    save(tmp_path / "archive", dcp(1))
    (tmp_path / "run").mkdir()
    (tmp_path / "run/step-1").symlink_to(tmp_path / "archive/step-1")
    assert keeper_of(tmp_path / "run").choose(None).step == 1

    assert [each.step for each in shelf_of(tmp_path / "run", dcp, 2, 3, 4).surplus(keep=2)] == [2]


def test_megatron_s_release_is_resumed_from_and_never_pruned(tmp_path):
    save(tmp_path, {name.replace("iter_0000000", "release"): content for name, content in megatron(0).items()})
    tracker = tmp_path / "latest_checkpointed_iteration.txt"
    tracker.write_text("release")
    assert (keeper_of(tmp_path).choose(None).path.name, tracker.read_text()) == ("release", "release")

    assert [each.step for each in shelf_of(tmp_path, megatron, 1, 2, 3).surplus(keep=2)] == [1]


def test_going_back_turns_megatron_s_train_state_back_too(tmp_path):
    shelf_of(tmp_path, megatron_distributed, 900, 1000)

    assert keeper_of(tmp_path).choose(before_step=950).step == 900
    assert (tmp_path / "latest_train_state.pt").read_bytes() == (tmp_path / "iter_0000900/train_state.pt").read_bytes()


def test_going_back_turns_both_of_megatron_deepspeed_s_trackers_and_a_link_back(tmp_path):
    shelf_of(tmp_path, deepspeed, 900, 1000)
    (tmp_path / "latest_checkpointed_iteration.txt").write_text("1000")
    (tmp_path / "last").symlink_to("global_step1000")

    keeper_of(tmp_path).choose(before_step=950)

    assert (tmp_path / "latest_checkpointed_iteration.txt").read_text() == "900"
    assert (tmp_path / "last").resolve().name == "global_step900"


def test_it_is_told_when_megatron_has_no_tracker_to_resume_by(tmp_path):
    shelf_of(tmp_path, megatron, 900)
    (tmp_path / "latest_checkpointed_iteration.txt").unlink()
    said = []

    keeper_of(tmp_path, said).choose(None)

    assert "Megatron starts from nothing unless it holds 900" in said[0]


def test_what_is_set_aside_never_replaces_what_was_set_aside_before(tmp_path):
    keeper = keeper_of(shelf_of(tmp_path, plain, 1).directory)
    for _ in range(3):
        save(tmp_path, plain(2))
        keeper.choose(before_step=2)

    assert len(list(tmp_path.glob("set-aside/*/ckpt_2.pt"))) == 3


@pytest.mark.parametrize(
    "files",
    [
        {"last.ckpt": torch_file()},
        {"llama_step_900.pt": torch_file()},
        {f"run-1/{name}": content for name, content in hugging_face(900).items()},
        {**dcp(900), "step-900/__1_0.distcp": b""},
        {**megatron(900), "iter_0000900/mp_rank_01/model_optim_rng.pt": b""},
        {**hugging_face(900), "checkpoint-900/optimizer.pt": b""},
    ],
    ids=["no number", "unknown name", "a level down", "damaged DCP", "damaged Megatron", "damaged Hugging Face"],
)
def test_the_job_is_not_started_from_nothing_beside_saved_work(tmp_path, files):
    save(tmp_path, files)

    with pytest.raises(FleetError, match="not started from nothing"):
        keeper_of(tmp_path).choose(None)
    assert all((tmp_path / name).exists() for name in files)


def test_the_job_is_not_started_from_nothing_when_its_checkpoints_are_out_of_reach(tmp_path):
    with pytest.raises(FleetError, match="has held one earlier"):
        Keeper(Keeping(tmp_path / "not-mounted"), print, has_resumed_before=True).choose(None)

    (tmp_path / "step-900").symlink_to("/not-mounted/step-900")
    with pytest.raises(FleetError, match="step-900 has gone"):
        keeper_of(tmp_path).choose(None)


@pytest.mark.parametrize("layout", [dcp, megatron, deepspeed, hugging_face, plain, folder, nested_dcp])
def test_a_first_save_that_was_cut_short_does_not_stop_the_job(tmp_path, layout):
    name, content = next(iter(layout(100).items()))
    save(tmp_path, {name: content[:100], "train.log": b"", "data/train.bin": b"tokens", "ckpt_5.pt.tmp": b"PK"})

    assert keeper_of(tmp_path).choose(None) is None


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


@pytest.mark.parametrize(("is_damaged", "step"), [(False, 2), (True, 1)])
def test_a_step_that_is_saved_again_is_sealed_again_if_it_is_sound(tmp_path, is_damaged, step):
    keeper = keeper_of(shelf_of(tmp_path, folder, 1, 2).directory, seals=True)
    keeper.finish()
    os.utime(tmp_path / "step_2/SHA256SUMS", (1, 1))

    save(tmp_path, dict.fromkeys(folder(2), torch_file("other bytes")))
    if is_damaged:
        spoil(tmp_path / "step_2/model.pt")

    assert keeper.choose(None).step == step


def test_the_keeper_reads_only_new_checkpoints_while_there_is_nothing_to_prune(tmp_path, monkeypatch):
    keeper = keeper_of(shelf_of(tmp_path, plain, 1, 2).directory, seals=True, keep=3)
    keeper.choose(None)
    read = []
    monkeypatch.setattr(manifest, "sha256_of", lambda path: read.append(path.name) or "0" * 64)

    save(tmp_path, plain(3))
    keeper.finish()

    assert read == ["ckpt_3.pt"]


def test_a_full_disk_that_stops_the_sealing_does_not_stop_the_pruning(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    said = []
    keeper = keeper_of(shelf_of(tmp_path, dcp, 1, 2, 3).directory, said, seals=True, keep=2)
    monkeypatch.setattr(manifest, "write_atomically", refuse)

    keeper.finish()

    assert (steps_in(tmp_path), keeper.newest_step) == ([3, 2], 3)
    assert "No space left" in said[0]


def test_pruning_that_began_before_a_restart_does_not_remove_what_the_restart_chose(tmp_path, monkeypatch):
    keeper, real = keeper_of(shelf_of(tmp_path, dcp, 1, 2, 3, 4).directory, keep=2), Shelf.surplus

    def surplus_and_then_a_restart(*arguments):
        surplus = real(*arguments)
        keeper.choose(before_step=3)
        return surplus

    monkeypatch.setattr(Shelf, "surplus", surplus_and_then_a_restart)
    keeper.finish()

    assert (steps_in(tmp_path), keeper.newest_step) == ([2, 1], 2)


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
