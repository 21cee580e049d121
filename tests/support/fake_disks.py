"""Disks for a FakeSystem. They are sparse files; lsblk, wipefs, mdadm, ZFS, mkfs and mount are scripted over them."""

import json
import os
from dataclasses import dataclass, field

from ansible_collections.gpufleet.cluster.plugins.module_utils._core import commands

SIZE = 4 * 2**20
ARRAY = "/dev/md127"
_ROOT_MOUNT = "/dev/nvme0n1p2 / ext4 rw 0 0\n"


@dataclass
class Block:
    type: str = "disk"
    mounts: list = field(default_factory=list)
    children: list = field(default_factory=list)
    signatures: list = field(default_factory=list)
    read_only: bool = False


def signature(kind, label=None, uuid="1234"):
    return {"type": kind, "label": label, "uuid": uuid}


class FakeDisks:
    def __init__(self, system):
        self.system = system
        self.blocks = {}
        self.pools = {}
        self.pool_mountpoint = "legacy"
        self.writes = []
        programs = {"lsblk": self._lsblk, "wipefs": self._wipefs, "cmp": self._cmp, "mount": self._mount}
        programs |= {"mdadm": self._mdadm, "mkfs.ext4": self._mkfs, "zpool": self._zpool}
        system.programs.update(programs, zfs=lambda _: self.pool_mountpoint)
        self.add("/dev/nvme0n1", children=["/dev/nvme0n1p2"], signatures=[signature("gpt")])
        self.add("/dev/nvme0n1p2", type="part", mounts=["/var/lib/bound", "/"])
        system.write("/etc/fstab", f"# the installer's\n{_ROOT_MOUNT}")
        self.reboot()

    def add(self, path, **facts):
        self.blocks[path] = Block(**facts)
        os.truncate(self.system.write(path), SIZE)

    def link(self, name, path):
        link = self.system.path(f"/dev/disk/by-id/{name}")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(f"../../{path.removeprefix('/dev/')}")

    def scribble(self, path, offset):
        with self.system.path(path).open("r+b") as stream:
            stream.seek(offset)
            stream.write(b"x")

    def reboot(self):
        """Into a system that has not assembled, imported or mounted anything."""
        self.system.write("/proc/self/mounts", _ROOT_MOUNT)
        self.pools.clear()
        for block in self.blocks.values():
            block.children = [child for child in block.children if child != ARRAY]

    def _lsblk(self, _):
        def entry(path):
            block = self.blocks[path]
            facts = {"type": block.type, "size": SIZE, "ro": block.read_only, "mountpoints": block.mounts or [None]}
            return {"name": path, **facts, **({"children": [*map(entry, block.children)]} if block.children else {})}

        return json.dumps(
            {"blockdevices": [entry(path) for path, block in self.blocks.items() if block.type == "disk"]}
        )

    def _wipefs(self, arguments):
        assert "--no-act" in arguments
        signatures = self.blocks[arguments[-1]].signatures
        return (1, "probing initialization failed") if signatures is None else json.dumps({"signatures": signatures})

    def _cmp(self, arguments):
        *options, device, zeros = arguments
        return commands.run(["cmp", *options, str(self.system.path(device)), zeros], 60).status, ""

    def _mdadm(self, arguments):
        self.writes.append(f"mdadm {arguments[0]}")
        members = [word for word in arguments if word in self.blocks]
        if arguments[0] == "--create":
            options = dict(word.split("=") for word in arguments if "=" in word)
            assert int(options["--raid-devices"]) == len(members)
            label = f"{options['--homehost']}:{options['--name']}"
            for member in members:
                self.blocks[member].signatures = [signature("linux_raid_member", label)]
            self.add(ARRAY, type="raid0")
            self.scribble(ARRAY, 0)  # What lay in the middle of the first disk.
        for member in members:
            self.blocks[member].children = [ARRAY]

    def _mkfs(self, arguments):
        self.writes.append("mkfs.ext4")
        self.blocks[arguments[-1]].signatures = [signature("ext4", arguments[arguments.index("-L") + 1], "fs-1")]

    def _zpool(self, arguments):
        if arguments[0] == "list":
            return "\n".join(self.pools)
        self.writes.append(f"zpool {arguments[0]}")
        devices = [word for word in arguments if word.startswith("/dev/")]
        name = arguments[-1] if arguments[0] == "import" else arguments[-len(devices) - 1]
        self.pools[name] = devices
        for device in devices if arguments[0] == "create" else []:
            disk = f"/dev/{self.system.path(device).resolve().name}"
            self.blocks[disk] = Block(children=[f"{disk}p1", f"{disk}p9"], signatures=[signature("gpt")])
            self.add(f"{disk}p1", type="part", signatures=[signature("zfs_member", name)] * 4)
            self.add(f"{disk}p9", type="part")
        return ""

    def _mount(self, arguments):
        self.writes.append("mount")
        _, filesystem, _, options, source, path = arguments
        source = {"UUID=fs-1": ARRAY, **{pool: pool for pool in self.pools}}[source]
        self.system.write("/proc/self/mounts", f"{_ROOT_MOUNT}{source} {path} {filesystem} rw,{options} 0 0\n")
