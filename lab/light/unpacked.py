"""Programs from the distribution's packages, unpacked into the user's cache instead of installed."""

import contextlib
import fcntl
import functools
import os
import tempfile
from pathlib import Path

from lab.commands import call
from lab.errors import LabError

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("GPUFLEET_LAB_CACHE") or _USER_CACHE / "gpufleet-lab").resolve() / "unpacked"
_TIMEOUT = 600


@functools.cache
def find(pattern: str, *packages: str) -> Path:
    """The file of the host that matches, or else that of the first package. The others are its libraries.

    A package whose name differs between systems is given as `newer|older`.
    """
    installed = next(Path("/").glob(pattern), None)
    if installed is not None:
        return installed
    directory = CACHE / packages[0].partition("|")[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            _unpack(packages, directory)
    return next(directory.glob(pattern))


def _unpack(packages: tuple[str, ...], directory: Path) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        work = Path(name)
        try:
            _apt(work, "-oAPT::Update::Post-Invoke::=", "update")
            for package in packages:
                _download(work, package.split("|"))
        except LabError as error:
            raise LabError(f"The lab needs {directory.name}, and cannot fetch it. Install it.\n{error}") from None
        for file in work.glob("*.deb"):
            call("dpkg-deb", "--extract", file, work / "root")
        (work / "root").rename(directory)


def _download(work: Path, names: list[str]) -> None:
    for name in names[:-1]:
        with contextlib.suppress(LabError):
            _apt(work, "download", name)
            return
    _apt(work, "download", names[-1])


def _apt(work: Path, *arguments: str) -> None:
    # With lists of its own, apt needs no root.
    lists = CACHE / "lists"
    (lists / "partial").mkdir(parents=True, exist_ok=True)
    own = (f"-oDir::State::Lists={lists}", f"-oDir::Cache={work}", "-oDir::Cache::pkgcache=pkgcache.bin")
    call("env", "-C", work, "apt-get", *own, *arguments, timeout=_TIMEOUT)
