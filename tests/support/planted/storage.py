from tests.support.light import Planted

PLANTED = [
    Planted("disk-full", "disk_space", "low on space", "faulty", "fix_config"),
    Planted("root-read-only", "disk_space", "read-only", "faulty", "reboot"),
    Planted(
        "mount-missing", "mounts", "missing", "faulty", "fix_config", {"require": {"mounts": ["/home", "/archive"]}}
    ),
    Planted(
        "mount-hung", "mounts", "hung", "faulty", "reboot", {"timeout": 8, "thresholds": {"mounts": {"minutes": 0}}}
    ),
    Planted("share-unmounted", "mounts", "unmounted", "faulty", "fix_config"),
    Planted("lustre-target-lost", "lustre", "reconnecting", "degraded", "watch"),
    Planted("mount-stale", "mounts", "stale", "faulty", "fix_config"),
    Planted(
        "nvme-missing", "nvme_count", "missing", "faulty", "power_cycle", {"profile": {"host": {"nvme_drives": 4}}}
    ),
    Planted("nvme-spare-exhausted", "drive_smart", "spare exhausted", "faulty", "ticket"),
    Planted("nvme-media-errors", "drive_smart", "media errors", "degraded", "watch"),
    Planted("raid-degraded", "md_raid", "degraded", "degraded", "ticket"),
    Planted("zfs-suspended", "zfs", "failed", "faulty", "ticket"),
]
