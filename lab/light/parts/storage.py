"""Drives and filesystems: a mirrored system disk, a striped ZFS pool for scratch, homes on NFS and data on Lustre."""

import json
import os
import shutil
from functools import partial

from lab.light.node import Fault, LightNode

_NVME_DRIVES = 4
_FILESYSTEMS = "/run/lab/filesystems"
_POOL_STATUS = "/usr/share/lab/zpool-status"
# Blocks: all, free, available. Inodes: all, free.
_ROOMY = "100000000 80000000 75000000 25000000 24000000"
_MOUNTS = """\
/dev/md0 / ext4 rw,relatime 0 0
scratch /scratch zfs rw,noatime,xattr,noacl 0 0
filer:/home /home nfs4 rw,relatime,vers=4.2,hard,proto=tcp 0 0
10.0.0.1@o2ib:/data /data lustre rw,nosuid,nodev,checksum,flock,lazystatfs 0 0
systemd-1 /archive autofs rw,relatime,fd=52,pgrp=1,timeout=600,direct 0 0
"""
_SHARED_DATA = "10.0.0.1@o2ib:/data /data lustre _netdev,nofail,flock,x-gpufleet.shared 0 0\n"
_STORAGE_TARGETS = "/run/lab/lustre/osc.*.ost_server_uuid"
_MDSTAT = """\
Personalities : [raid1]
md0 : active raid1 nvme1n1p2[1] nvme0n1p2[0]
      1874715648 blocks super 1.2 [2/2] [UU]
      bitmap: 3/14 pages [12KB], 65536KB chunk

unused devices: <none>
"""
_POOL = """\
  pool: scratch
 state: ONLINE
config:

\tNAME        STATE     READ WRITE CKSUM
\tscratch     ONLINE       0     0     0
\t  nvme2n1   ONLINE       0     0     0
\t  nvme3n1   ONLINE       0     0     0

errors: No known data errors
"""


def build(node: LightNode) -> None:
    node.write("/proc/self/mounts", _MOUNTS)
    node.write(_FILESYSTEMS, "".join(f"{path} {_ROOMY}\n" for path in ("/", "/scratch", "/home", "/data")))
    node.write("/etc/fstab", _SHARED_DATA)
    node.write("/run/lab/lustre/mdc.*.mds_server_uuid", "data-MDT0000_UUID\tFULL\n")
    node.write(_STORAGE_TARGETS, "data-OST0000_UUID\tFULL\ndata-OST0001_UUID\tIDLE\n")
    real_stat = node.path("/usr/libexec/lab/stat")
    real_stat.parent.mkdir(parents=True, exist_ok=True)
    real_stat.symlink_to(str(shutil.which("stat", path=os.defpath)))

    node.write("/proc/mdstat", _MDSTAT)
    node.write("/proc/spl/kstat/zfs/scratch/state", "ONLINE\n")
    node.write(_POOL_STATUS, _POOL)
    for index in range(_NVME_DRIVES):
        _add_drive(node, index, "Amazon EC2 NVMe Instance Storage" if node.fabric == "efa" else "Dell Ent NVMe CM7")
    if node.fabric == "efa":
        _add_drive(node, _NVME_DRIVES, "Amazon Elastic Block Store")


def _add_drive(node: LightNode, index: int, model: str) -> None:
    files = {"model": f"{model:40}", "serial": f"{_serial(index):20}", "state": "live", "transport": "pcie"}
    for name, text in files.items():
        node.write(f"/sys/class/nvme/nvme{index}/{name}", f"{text}\n")
    _write_smart(node, index)


def _serial(index: int) -> str:
    return f"LABNVME{index}"


def _write_smart(node: LightNode, index: int = 2, **changes: int) -> None:
    good = {"critical_warning": 0, "temperature": 38, "available_spare": 100, "available_spare_threshold": 10}
    log = {**good, "percentage_used": 3, "media_errors": 0, "num_err_log_entries": 62, **changes}
    device = f"/dev/nvme{index}"
    report = {
        "json_format_version": [1, 0],
        "smartctl": {"version": [7, 3], "exit_status": 8 if log["critical_warning"] else 0},
        "device": {"name": device, "info_name": device, "type": "nvme", "protocol": "NVMe"},
        "model_name": node.read(f"/sys/class/nvme/nvme{index}/model").strip(),
        "serial_number": _serial(index),
        "smart_status": {"passed": not log["critical_warning"], "nvme": {"value": log["critical_warning"]}},
        "nvme_smart_health_information_log": log,
    }
    node.write(f"/usr/share/lab/smart/nvme{index}.json", json.dumps(report, indent=2) + "\n")


def _answer(node: LightNode, path: str, answer: str) -> None:
    node.replace(_FILESYSTEMS, f"{path} {_ROOMY}", f"{path} {answer}")


def _lose_half_the_mirror(node: LightNode) -> None:
    node.replace("/proc/mdstat", "nvme1n1p2[1]", "nvme1n1p2[1](F)")
    node.replace("/proc/mdstat", "[2/2] [UU]", "[2/1] [U_]")


def _suspend_the_pool(node: LightNode) -> None:
    node.write("/proc/spl/kstat/zfs/scratch/state", "SUSPENDED\n")
    node.replace(_POOL_STATUS, "state: ONLINE", "state: SUSPENDED")
    node.replace(
        _POOL_STATUS, "nvme3n1   ONLINE       0     0     0", "nvme3n1   FAULTED      9    31     0  too many errors"
    )
    node.replace(_POOL_STATUS, "No known data errors", "List of errors unavailable: pool I/O is currently suspended")


FAULTS: tuple[Fault, ...] = (
    Fault(
        "disk-full",
        "The root filesystem is 99% full",
        partial(_answer, path="/", answer="100000000 6000000 900000 25000000 24000000"),
    ),
    Fault(
        "root-read-only",
        "The root filesystem was remounted read-only",
        lambda node: node.replace("/proc/self/mounts", "ext4 rw", "ext4 ro"),
    ),
    Fault(
        "mount-missing",
        "The homes are not mounted",
        lambda node: node.replace("/proc/self/mounts", _MOUNTS.splitlines(keepends=True)[2], ""),
    ),
    Fault(
        "share-unmounted",
        "Lustre is in /etc/fstab, and is not mounted",
        lambda node: node.replace("/proc/self/mounts", _MOUNTS.splitlines(keepends=True)[3], ""),
    ),
    Fault(
        "lustre-target-lost",
        "A storage target of Lustre cannot be reached",
        lambda node: node.replace(_STORAGE_TARGETS, "FULL", "CONNECTING"),
    ),
    Fault("mount-hung", "The NFS server does not answer", partial(_answer, path="/home", answer="hangs")),
    Fault("mount-stale", "The NFS export is gone", partial(_answer, path="/home", answer="stale")),
    Fault("nvme-missing", "An NVMe drive has left the bus", lambda node: node.remove("/sys/class/nvme/nvme3")),
    Fault(
        "nvme-spare-exhausted",
        "An NVMe drive has run out of spare blocks",
        partial(_write_smart, critical_warning=1, available_spare=2),
    ),
    Fault(
        "nvme-media-errors",
        "An NVMe drive has had media errors",
        partial(_write_smart, media_errors=7),
    ),
    Fault("raid-degraded", "Half of the system disk's mirror has failed", _lose_half_the_mirror),
    Fault("zfs-suspended", "A drive of the striped scratch pool has failed", _suspend_the_pool),
)
