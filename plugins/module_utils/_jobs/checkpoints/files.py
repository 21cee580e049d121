"""Tell whether the files that trainers save are whole. Nothing in them is run."""

from __future__ import annotations

import errno
import json
import os
import struct
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from ..._core.errors import FleetError

TORCH_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt")
STATE_SUFFIXES = (*TORCH_SUFFIXES, ".distcp", ".safetensors", ".pkl")
ARCHIVE_START = b"PK\x03\x04"
BYTES_AT_ONCE = 2**22
_LARGEST_HEADER = 2**27
_LARGEST_JSON = 2**27


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (Path(parent, name) for parent, _, names in os.walk(path, onerror=_raise) for name in names)
    return sorted(found, key=str)


def check_file(path: Path, is_deep: bool) -> None:
    """Raise if it is cut off. A file of an unknown kind passes, and so does JSON that is too large to parse."""
    if path.suffix in TORCH_SUFFIXES:
        _check_torch_file(path, is_deep)
    elif path.suffix == ".safetensors":
        with path.open("rb") as file:
            check_safetensors(file, path.name)
    elif path.suffix == ".json" and path.stat().st_size <= _LARGEST_JSON:
        read_json(path)


def read_json(path: Path) -> Any:
    """The first value, since JSON Lines go by this suffix too."""
    try:
        return json.JSONDecoder().raw_decode(path.read_text(encoding="utf-8-sig", errors="replace").lstrip())[0]
    except (ValueError, RecursionError):
        raise FleetError(f"{path.name} is cut off or damaged") from None


def check_archive(file: BinaryIO, name: str, is_deep: bool) -> None:
    """torch.save writes a zip, whose list of contents comes last. torch.load does not look at its checksums."""
    try:
        with zipfile.ZipFile(file) as archive:
            # PyTorch can be told to leave them at 0.
            for member in [each for each in archive.infolist() if each.CRC] if is_deep else ():
                with archive.open(member) as content:
                    while content.read(BYTES_AT_ONCE):
                        pass
    except Exception as error:
        # zipfile reports a file server's error as a bad file, and a damaged offset as an invalid seek.
        for cause in (error, error.__context__):
            if isinstance(cause, OSError) and cause.errno not in (None, errno.EINVAL):
                raise cause from None
        raise FleetError(f"{name} is cut off or damaged") from None


def check_safetensors(file: BinaryIO, name: str) -> None:
    """They reach from the file's present position to its end."""
    size = os.fstat(file.fileno()).st_size - file.tell()
    try:
        (length,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(min(length, _LARGEST_HEADER)))
        ends = [tensor["data_offsets"][1] for key, tensor in header.items() if key != "__metadata__"]
        is_whole = size == 8 + length + max(ends, default=0)
    except (struct.error, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        is_whole = False
    if not is_whole:
        raise FleetError(f"{name} is cut off or damaged")


def _check_torch_file(path: Path, is_deep: bool) -> None:
    with path.open("rb") as file:
        start = file.read(len(ARCHIVE_START))
        if not start:
            raise FleetError(f"{path.name} is empty")
        if ARCHIVE_START.startswith(start):
            check_archive(file, path.name, is_deep)
        # A .bin may also be raw numbers.
        elif not any(start) and path.suffix != ".bin":
            raise FleetError(f"{path.name} starts with zeros")


def _raise(error: OSError) -> None:
    raise error
