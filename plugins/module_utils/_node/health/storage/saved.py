"""The saved output that the storage checks can judge."""

from __future__ import annotations

from ...._core.fanout import Outcomes
from ...._core.saved_text import SavedText
from ..saved import Readings, SavedKind
from . import raid, smart, space, zfs
from .parsers.mdstat import MDSTAT_START, parse_mdstat
from .parsers.smartctl import SMARTCTL_START, SmartReport, parse_smartctl
from .parsers.usage import DF_HEADER, parse_df
from .parsers.zpool import POOL_START, parse_zpool_status
from .sources import drives, filesystems


def _smartctl(saved: SavedText) -> Readings | None:
    if not SMARTCTL_START.search(saved.head):
        return None
    reports: dict[str, SmartReport] = {}
    for number, report in enumerate(parse_smartctl(saved.whole()), start=1):
        # The file may hold the reports of several hosts, each with its nvme0.
        reports[f"{report.device} (report {number})" if report.device in reports else report.device] = report
    return {drives.smart_reports: Outcomes(reports)}


def _zpool_status(saved: SavedText) -> Readings | None:
    return {drives.zfs_pools: parse_zpool_status(saved.whole())} if POOL_START.search(saved.head) else None


def _mdstat(saved: SavedText) -> Readings | None:
    return {drives.md_arrays: parse_mdstat(saved.whole())} if MDSTAT_START.search(saved.head) else None


def _df(saved: SavedText) -> Readings | None:
    if not DF_HEADER.search(saved.head):
        return None
    return {filesystems.gone_read_only: [], filesystems.disk_usage: parse_df(saved.whole())}


SAVED_KINDS = (
    SavedKind("smartctl -j", _smartctl, (smart.SMART,)),
    SavedKind("zpool status", _zpool_status, (zfs.ZFS,)),
    SavedKind("/proc/mdstat", _mdstat, (raid.MD_RAID,)),
    SavedKind("df", _df, (space.SPACE,)),
)
