"""Can this machine run the lab? This needs nothing but Python and what every Debian has."""

import os
import platform
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab import cgroups, paths
from lab.commands import call
from lab.errors import LabError

_UNSHARE = ("unshare", "--mount", "--net", "--uts", "--ipc", "--cgroup", "--pid", "--fork", "--mount-proc")
_TRY_OVERLAY = (
    'cd "$1" && mkdir lower upper work && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work lab lower'
)
_TRY_LINKS = "ip link add hub type bridge && ip link add one type veth peer name two"


@dataclass(frozen=True)
class Host:
    """What was found. A refusal is what the attempt printed, and None if it worked or could not be made."""

    platform: str
    has_apt: bool
    is_root: bool
    has_cgroup2: bool
    cgroup_refusal: str | None = None
    namespace_refusal: str | None = None
    overlay_refusal: str | None = None
    link_refusal: str | None = None


def what_is_missing(host: Host) -> list[str]:
    requirements = (
        (host.platform != "Linux x86_64", f"Linux on x86_64: this is {host.platform}."),
        (not host.has_apt, "apt: the lab installs its tools with it. Use Debian or Ubuntu."),
        (not host.is_root, "root: run this with sudo."),
        (not host.has_cgroup2, "cgroup v2: it is mounted neither on /sys/fs/cgroup nor on /sys/fs/cgroup/unified."),
        (host.cgroup_refusal, f"writable cgroups ({host.cgroup_refusal}): a container must be privileged."),
        (host.namespace_refusal, f"namespaces ({host.namespace_refusal}): a container must be privileged."),
        (
            host.overlay_refusal,
            f"overlay mounts ({host.overlay_refusal}): point GPUFLEET_LAB_DIR at ext4, XFS or tmpfs.",
        ),
        (host.link_refusal, f"bridges and veth pairs ({host.link_refusal}): load the bridge and veth modules."),
    )
    return [message for is_missing, message in requirements if is_missing]


def require_capable_host() -> None:
    missing = what_is_missing(_examine())
    if missing:
        raise LabError("\n  - ".join(["This machine cannot run the lab. It lacks:", *missing]))


def _examine() -> Host:
    is_root, hierarchy = os.geteuid() == 0, cgroups.hierarchy()
    namespace_refusal = _refusal("true") if is_root else None
    can_try = is_root and not namespace_refusal
    return Host(
        platform=f"{platform.system()} {platform.machine()}",
        has_apt=shutil.which("apt-get") is not None,
        is_root=is_root,
        has_cgroup2=hierarchy is not None,
        cgroup_refusal=_cgroup_refusal(hierarchy) if is_root and hierarchy else None,
        namespace_refusal=namespace_refusal,
        overlay_refusal=_overlay_refusal() if can_try else None,
        link_refusal=_refusal(_TRY_LINKS) if can_try and shutil.which("ip") else None,
    )


def _refusal(script: str, *arguments: str) -> str | None:
    try:
        call(*_UNSHARE, "sh", "-c", script, "-", *arguments)
    except LabError as error:
        return " ".join(str(error).splitlines()[1:2]) or str(error)
    return None


def _cgroup_refusal(hierarchy: Path) -> str | None:
    try:
        Path(tempfile.mkdtemp(prefix="gpufleet-probe-", dir=hierarchy)).rmdir()
    except OSError as error:
        return error.strerror
    return None


def _overlay_refusal() -> str | None:
    nearest = next(directory for directory in (paths.RUN, *paths.RUN.parents) if directory.is_dir())
    try:
        with tempfile.TemporaryDirectory(prefix="gpufleet-probe-", dir=nearest) as directory:
            return _refusal(_TRY_OVERLAY, directory)
    except OSError as error:
        return error.strerror
