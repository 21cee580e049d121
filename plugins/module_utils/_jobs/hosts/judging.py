"""Join what the logs suggest with what the hosts say of themselves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ..._core.findings import Action, Finding, Verdict, worst_first
from ..diagnosis import Cause, Diagnosis, Fate, hosts_in_words
from ..logs.signs import KILLED_FOR_MEMORY
from ..majority import Split
from .snapshot import Snapshot

_MOST_QUOTES = 4
_CAUSES_BY_CHECK = {
    Cause.CONFIGURATION: ("fabric_manager", "gpu_versions", "gpu_leftovers", "gpu_containers", "gpudirect"),
    Cause.GPU_HARDWARE: ("gpu_*", "nvlink*", "nvswitch_*", "xid", "sxid", "driver_log", "fabric_manager_log"),
    Cause.NETWORK: ("fabric_*", "adapter_*", "transceiver_*", "rdma_*", "roce*", "efa*", "ethernet"),
    Cause.STORAGE: ("disk_*", "mounts", "lustre", "nvme_*", "drive_*", "md_raid", "zfs"),
}
_FATES_OF_A_KILL = (Fate.CRASHED, Fate.HUNG, Fate.UNKNOWN)
_HARDWARE_ACTIONS = (Action.RESET_GPU, Action.REBOOT, Action.POWER_CYCLE, Action.TICKET)


def with_convictions(diagnosis: Diagnosis, snapshots: Mapping[str, Snapshot]) -> Diagnosis:
    """A faulty host becomes the cause where the logs suspect it, or where they leave the cause open."""
    faults = {host: found for host, each in snapshots.items() if (found := _faults(each))}
    if not faults:
        return diagnosis
    lines = [f"{host}: {found[0].check}: {found[0].message}" for host, found in sorted(faults.items())[:_MOST_QUOTES]]
    noted = replace(diagnosis, faulty_hosts=frozenset(faults), evidence=(*diagnosis.evidence, *lines))
    guilty = sorted(faults.keys() & diagnosis.suspect_hosts)
    # What is wrong with most hosts is more likely the profile than the reason for this failure.
    if not guilty and _is_open(diagnosis) and len(faults) * 2 <= max(len(snapshots), 2):
        guilty = sorted(faults)
    if not guilty or not (_is_open(diagnosis) or diagnosis.blame_hardware):
        return noted
    finding = faults[guilty[0]][0]
    cause, fault = _cause_of(finding), finding.message.rstrip(".")
    return replace(
        noted,
        cause=diagnosis.cause if cause is Cause.UNKNOWN and diagnosis.blame_hardware else cause,
        summary=f"{diagnosis.summary} The checks of {hosts_in_words(guilty)} find a fault: {fault}.",
        advice="Restart without that host. heal.yml, or `gpufleet check` on it, says what it needs.",
        retry=True,
        blame_hardware=diagnosis.blame_hardware
        or (cause is not Cause.CONFIGURATION and finding.action in _HARDWARE_ACTIONS),
        suspect_hosts=frozenset(guilty),
        suspect_ranks=diagnosis.suspect_ranks if diagnosis.suspect_hosts & set(guilty) else frozenset(),
    )


def with_memory_kills(diagnosis: Diagnosis, snapshots: Mapping[str, Snapshot]) -> Diagnosis:
    hosts = sorted(host for host, snapshot in snapshots.items() if snapshot.memory_kills)
    if diagnosis.suspect_hosts:
        hosts = [host for host in hosts if host in diagnosis.suspect_hosts]
    if not hosts or diagnosis.cause is not Cause.UNKNOWN or diagnosis.fate not in _FATES_OF_A_KILL:
        return diagnosis
    lines = (f"{host}: {snapshots[host].memory_kills[-1]}" for host in hosts[:_MOST_QUOTES])
    noted = replace(diagnosis, evidence=(*diagnosis.evidence, *lines))
    if diagnosis.fate is Fate.HUNG:
        # With NCCL, the peers of a killed rank only time out. Where ranks still run, it was another process.
        hosts = [host for host in hosts if not snapshots[host].processes]
    if not hosts:
        return noted
    return replace(
        noted,
        fate=Fate.CRASHED,
        cause=Cause.HOST_OUT_OF_MEMORY,
        summary=f"The kernel of {hosts_in_words(hosts)} killed a process for lack of memory.",
        advice=KILLED_FOR_MEMORY.advice,
        retry=False,
        suspect_hosts=frozenset(hosts),
    )


def unreachable_hosts(snapshots: Mapping[str, Snapshot]) -> Diagnosis | None:
    lost = frozenset(host for host, snapshot in snapshots.items() if snapshot.is_unreachable)
    if not lost or len(lost) * 2 > len(snapshots):
        return None
    summary = f"{hosts_in_words(lost)} did not answer."
    advice = "Restart without it. health.yml asks its BMC why it is down."
    return Diagnosis(Fate.CRASHED, Cause.UNKNOWN, summary, advice, retry=True, suspect_hosts=lost)


def hosts_without_ranks(snapshots: Mapping[str, Snapshot]) -> Diagnosis | None:
    """Where the others' ranks are alive, and are fewer than the job expects."""
    counts = {host: len(each.processes) for host, each in snapshots.items() if not each.is_unreachable}
    expected = max((each.world_size or 0 for each in snapshots.values()), default=0)
    most = max(counts.values(), default=0)
    short = frozenset(host for host, count in counts.items() if count < most)
    if not short or most * len(counts) != expected or len(short) * 2 > len(counts):
        return None
    summary = f"Of {expected} ranks, {expected - sum(counts.values())} are not running, on {hosts_in_words(short)}."
    advice = "Read that host's own log: its ranks have ended, or were never started."
    return Diagnosis(Fate.HUNG, Cause.UNKNOWN, summary, advice, retry=True, suspect_hosts=short)


def with_differences(diagnosis: Diagnosis, snapshots: Mapping[str, Snapshot], has_made_steps: bool) -> Diagnosis:
    lines, odd = _differences([snapshot for snapshot in snapshots.values() if snapshot.setup])
    noted = replace(diagnosis, evidence=(*diagnosis.evidence, *lines[:_MOST_QUOTES]))
    fits_the_logs = bool(odd & diagnosis.suspect_hosts) or not diagnosis.suspect_hosts
    can_follow = diagnosis.cause in (Cause.UNKNOWN, Cause.CONFIGURATION, Cause.COLLECTIVE_MISMATCH) or (
        diagnosis.cause is Cause.USER_CODE and bool(diagnosis.suspect_hosts)
    )
    if has_made_steps or not odd or not fits_the_logs or not can_follow:
        return noted
    return replace(
        noted,
        fate=Fate.CRASHED_AT_START if diagnosis.fate is Fate.CRASHED else diagnosis.fate,
        cause=Cause.CONFIGURATION,
        summary=f"{hosts_in_words(odd)} is not set up like the other hosts. {diagnosis.summary}",
        advice="Give it the same image, code and environment, or restart without it.",
        retry=True,
        suspect_hosts=frozenset(odd),
    )


def _differences(snapshots: Sequence[Snapshot]) -> tuple[list[str], set[str]]:
    lines: list[str] = []
    odd: set[str] = set()
    for name in sorted({name for snapshot in snapshots for name in snapshot.setup}):
        values = {snapshot.host: snapshot.setup[name] for snapshot in snapshots if name in snapshot.setup}
        if name.startswith("$"):
            # A variable that is not set differs too, on a host whose ranks could be looked at.
            values = {each.host: each.setup.get(name, "not set") for each in snapshots if each.processes}
        split = Split(values) if values else None
        if split is None or split.is_unanimous:
            continue
        odd.update(split.odd)
        hosts_by_value = {value: [host for host in values if values[host] == value] for value in values.values()}
        rarest_first = sorted(hosts_by_value.items(), key=lambda item: len(item[1]))[:_MOST_QUOTES]
        lines.append(f"{name}: " + "; ".join(f"{value} on {hosts_in_words(hosts)}" for value, hosts in rarest_first))
    return lines, odd


def _faults(snapshot: Snapshot) -> list[Finding]:
    return worst_first(finding for finding in snapshot.findings if finding.verdict is Verdict.FAULTY)


def _is_open(diagnosis: Diagnosis) -> bool:
    """Whether a host's fault could be behind it. An error that every retry would repeat is the program's own."""
    has_failed = diagnosis.fate not in (Fate.NO_FAILURE, Fate.BUSY, Fate.CANCELLED, Fate.SLOW)
    return has_failed and not diagnosis.blame_hardware and (diagnosis.retry or diagnosis.cause is Cause.UNKNOWN)


def _cause_of(finding: Finding) -> Cause:
    if finding.action is Action.FIX_CONFIG and finding.check != "disk_space":
        return Cause.CONFIGURATION
    fitting = (cause for cause, names in _CAUSES_BY_CHECK.items() if any(fnmatchcase(finding.check, n) for n in names))
    return next(fitting, Cause.UNKNOWN)
