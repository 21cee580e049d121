"""What the supervisor's keeper resumes from, sets aside, seals and prunes."""

import errno
import os

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints import manifest
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints.shelf import Shelf
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.keeper import Keeper
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.plan import Keeping
from tests.support.checkpoints import (
    dcp,
    deepspeed,
    folder,
    hugging_face,
    megatron,
    megatron_distributed,
    nested_dcp,
    plain,
    save,
    torch_file,
)
from tests.unit.jobs.shelves import shelf_of, spoil, steps_in


def keeper_of(directory, said=None, **options):
    return Keeper(Keeping(directory, **options), ([] if said is None else said).append)


@pytest.mark.parametrize("files", [{"README.md": b"# Model card"}, {"rng_state_0.pth": torch_file()}])
def test_the_barest_start_of_a_hugging_face_save_is_set_aside(tmp_path, files):
    save(tmp_path / "checkpoint-1", files)

    assert keeper_of(tmp_path).choose(None) is None
    assert not (tmp_path / "checkpoint-1").exists()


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
