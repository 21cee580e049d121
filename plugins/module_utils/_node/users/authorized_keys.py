"""Our block in a user's authorized_keys.

The user controls everything under their home, so it is touched with their rights and never with root's.
That also suits a home on NFS, where root has no rights.
"""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence

from ..._core.errors import FleetError
from ..._core.sizes import SizeLimit
from ..system import System
from .accounts import Account

_BEGIN = "# BEGIN gpufleet.cluster: edits to this block are overwritten"
_END = "# END gpufleet.cluster"
_DIRECTORY = ".ssh"
_FILE = ".ssh/authorized_keys"
_KEYS = SizeLimit(2**24, "Remove from it what is no key.")


def split_block(text: str) -> tuple[list[str], list[str]]:
    """Return the lines inside our block, and everyone else's."""
    ours: list[str] = []
    others: list[str] = []
    inside = False
    for line in text.removesuffix("\n").split("\n") if text else []:
        if line.strip() in (_BEGIN, _END):
            inside = line.strip() == _BEGIN
        else:
            (ours if inside else others).append(line)
    if inside:
        raise FleetError(f"the line '{_END}' is missing from ~/{_FILE}. Put it back after the keys that are ours.")
    return ours, others


def read_keys(system: System, account: Account) -> list[str]:
    with _in_home(system, account) as home:
        return split_block(_read(home))[0]


def has_only_our_keys(system: System, account: Account) -> bool:
    with _in_home(system, account) as home:
        ours, others = split_block(_read(home))
    return bool(ours) and not any(line.strip() and not line.lstrip().startswith("#") for line in others)


def write_keys(system: System, account: Account, keys: Sequence[str]) -> None:
    with _in_home(system, account) as home:
        lines = split_block(_read(home))[1] + ([_BEGIN, *keys, _END] if keys else [])
        with contextlib.suppress(FileExistsError):
            os.mkdir(_DIRECTORY, 0o700, dir_fd=home)
        # The home may be shared, with every node writing at this moment.
        temporary = f"{_FILE}.{os.urandom(8).hex()}"
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=home)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
                stream.flush()
                os.fsync(descriptor)
            os.replace(temporary, _FILE, src_dir_fd=home, dst_dir_fd=home)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary, dir_fd=home)


def _read(home: int) -> str:
    for name, is_right_kind, kind in ((_DIRECTORY, stat.S_ISDIR, "directory"), (_FILE, stat.S_ISREG, "file")):
        try:
            mode = os.lstat(name, dir_fd=home).st_mode
        except FileNotFoundError:
            return ""
        if not is_right_kind(mode):
            raise FleetError(f"~/{name} is a link or special file. Make it a plain {kind}.")
    with os.fdopen(os.open(_FILE, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=home), "rb") as stream:
        return _KEYS.read(stream.read, f"~/{_FILE}").decode(errors="surrogateescape")


@contextlib.contextmanager
def _in_home(system: System, account: Account) -> Iterator[int]:
    try:
        with contextlib.ExitStack() as undo:
            home = os.open(system.path(account.home), os.O_PATH | os.O_DIRECTORY)
            undo.callback(os.close, home)
            if os.geteuid() == 0:
                undo.callback(os.setgroups, os.getgroups())
                os.setgroups([])
                undo.callback(os.setegid, os.getegid())
                os.setegid(account.gid)
                undo.callback(os.seteuid, 0)
                os.seteuid(account.uid)
            yield home
    except OSError as error:
        raise FleetError(
            f"{account.home}/{_FILE} cannot be used: {error.strerror}. "
            f"Check that the home exists, and that it and .ssh belong to {account.name}."
        ) from None
