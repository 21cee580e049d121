"""A checkpoint's checksums, in the form of `sha256sum`. A marker only proves that a save has ended."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

from ..._core.checksum_lists import parse_checksums
from ..._core.errors import FleetError
from ..._core.files import sha256_of, write_atomically
from .files import files_in
from .threads import at_once

MANIFEST = "SHA256SUMS"
_PASSING = re.compile(rf"{MANIFEST}|^\.nfs|^\.tmp|\.(?:tmp|lock|log)$")
"""Files that may go or grow while the checkpoint stays good."""


def manifest_of(checkpoint: Path) -> Path:
    return checkpoint / MANIFEST if checkpoint.is_dir() else checkpoint.with_name(f"{checkpoint.name}.sha256")


def write_manifest(checkpoint: Path) -> None:
    manifest, files = manifest_of(checkpoint), _lasting_files(checkpoint)
    before = _stamps(files)
    digests = at_once(sha256_of, files)
    lines = [f"{digest}  {file.relative_to(manifest.parent)}\n" for file, digest in zip(files, digests)]
    if _stamps(_lasting_files(checkpoint)) != before:
        raise FleetError(f"{checkpoint.name} changed while it was read.")
    status = checkpoint.stat()
    write_atomically(manifest, os.fsencode("".join(lines)))
    # Hugging Face's own rotation deletes the directories that were changed longest ago. Only an owner may do this.
    with contextlib.suppress(PermissionError):
        if checkpoint.is_dir():
            os.utime(checkpoint, ns=(status.st_atime_ns, status.st_mtime_ns))


def check_manifest(checkpoint: Path) -> None:
    manifest = manifest_of(checkpoint)
    listed = _read(manifest)
    if missing := next((name for name in listed if not (manifest.parent / name).is_file()), None):
        raise FleetError(f"{missing} is missing")

    def check(name: str) -> None:
        if sha256_of(manifest.parent / name) != listed[name]:
            raise FleetError(f"{name} does not match its checksum")

    at_once(check, list(listed))


def is_all_newer_than_its_manifest(checkpoint: Path) -> bool:
    manifest = manifest_of(checkpoint)
    with contextlib.suppress(FileNotFoundError, FleetError):
        sealed_at = manifest.stat().st_mtime_ns
        return all((manifest.parent / name).stat().st_mtime_ns > sealed_at for name in _read(manifest))
    return False


def _read(manifest: Path) -> dict[str, str]:
    return parse_checksums(os.fsdecode(manifest.read_bytes()), manifest.name)


def _lasting_files(checkpoint: Path) -> list[Path]:
    return [file for file in files_in(checkpoint) if file.is_file() and not _PASSING.search(file.name)]


def _stamps(files: list[Path]) -> dict[Path, tuple[int, int]]:
    return {file: (status.st_size, status.st_mtime_ns) for file in files if (status := file.stat())}
