"""host_users and scratch_volume through ansible-playbook. They run in check mode: this machine is not theirs."""

import contextlib
import os
import struct

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core import commands
from tests.support.playbooks import run_tasks

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="reading /etc/shadow and block devices needs root")
SIZE = 16 * 2**20


def task(module, register, **options):
    return {f"gpufleet.cluster.{module}": options, "register": register, "ignore_errors": True}


@pytest.fixture
def new_disk(tmp_path):
    """Makes a loop device, with some bytes at given offsets."""
    with contextlib.ExitStack() as cleanup:

        def attach(name, content=None):
            with (tmp_path / name).open("wb") as image:
                image.truncate(SIZE)
                for offset, data in (content or {}).items():
                    image.seek(offset)
                    image.write(data)
            answer = commands.run(["losetup", "--find", "--show", str(tmp_path / name)], 60)
            if answer.status != 0:
                pytest.skip(f"no loop devices here: {answer.complaint}")
            cleanup.callback(commands.run, ["losetup", "--detach", answer.stdout.strip()], 60)
            return answer.stdout.strip()

        yield attach


def raid_superblock(name):
    """Enough of an md 1.2 superblock for libblkid: magic, version, UUID, name, its own sector and a checksum."""
    block = bytearray(struct.pack("<II8x16s32s", 0xA92B4EFC, 1, b"u" * 16, name).ljust(256, b"\0"))
    struct.pack_into("<Q", block, 144, 8)
    total = sum(struct.unpack("<64I", block))
    struct.pack_into("<I", block, 216, (total + (total >> 32)) & 0xFFFFFFFF)
    return {4096: bytes(block)}


def test_scratch_volume_tells_empty_disks_from_the_rest(tmp_path, new_disk):
    empty = [new_disk("a"), new_disk("b")]
    ours = [new_disk(name, raid_superblock(b"any:scratch")) for name in "cd"]
    formatted, tail, claimed = new_disk("e"), new_disk("f", {SIZE - 1: b"x"}), new_disk("g")
    foreign = new_disk("h", raid_superblock(b"filer:0"))
    commands.run(["mkfs.ext4", "-q", formatted], 60).checked()
    options = {"type": "mdraid", "path": str(tmp_path / "scratch")}
    tasks = [
        task("scratch_volume", "new", devices=empty, **options),
        task("scratch_volume", "found", devices=ours, **options),
        task("scratch_volume", "refused", devices=[*empty, formatted, tail, claimed, foreign], **options),
    ]
    with os.fdopen(os.open(claimed, os.O_RDONLY | os.O_EXCL)):
        run = run_tasks(tmp_path, tasks, "--check", "--diff")

    assert sorted(run.results["new"]["devices"]) == sorted(empty), run.output
    assert "+create the RAID 0 array scratch on" in run.output
    assert run.results["found"]["diff"][0]["after"].startswith("assemble the array scratch")
    assert set(run.results["refused"]["msg"].splitlines()[1:-1]) == {
        f"- {formatted} has a signature of ext4.",
        f"- {tail} has data in its last MiB.",
        f"- {claimed} is in use.",
        f"- {foreign} has a signature of linux_raid_member.",
    }
    assert (tmp_path / "a").read_bytes() == bytes(SIZE)


def test_host_users_previews_and_refuses(tmp_path):
    tasks = [
        task("host_users", "nobody", users=[]),
        task("host_users", "new", users=[{"name": "gpufleet-test", "shell": "/bin/sh"}]),
        task("host_users", "refused", users=[{"name": "root", "state": "absent"}, {"name": "Not A Name"}]),
    ]
    run = run_tasks(tmp_path, tasks, "--check", "--diff")
    assert [run.results[name]["changed"] for name in ("nobody", "new")] == [False, True], run.output
    assert "+shell: /bin/sh" in run.output
    assert "root: this is a system account" in run.results["refused"]["msg"]
    assert "'Not A Name' is not a user name" in run.results["refused"]["msg"]
