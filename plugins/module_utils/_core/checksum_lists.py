"""Read a list of checksums as `sha256sum` writes it, with or without `--tag`."""

from __future__ import annotations

import re
from posixpath import basename

from .errors import FleetError

_DIGEST = "(?P<digest>[0-9a-fA-F]{64})"
_FORMS = (re.compile(rf"{_DIGEST}[ \t][ *]?(?P<path>.+)"), re.compile(rf"SHA256 ?\((?P<path>.+)\) ?= {_DIGEST}\s*"))


def parse_checksums(text: str, name: str) -> dict[str, str]:
    """By path. A line that cannot be read is an error, since its file would go unchecked."""
    listed: dict[str, str] = {}
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        found = next(filter(None, (form.fullmatch(line.lstrip()) for form in _FORMS)), None)
        if not found:
            raise FleetError(f"{name} is damaged: line {number} is not a SHA-256 sum and a path")
        path, digest = found["path"].removeprefix("./"), found["digest"].lower()
        # `sha256sum * > SHA256SUMS` lists the list itself.
        if path != basename(name) and listed.setdefault(path, digest) != digest:
            raise FleetError(f"{name} is damaged: it gives {path} two sums")
    if not listed:
        raise FleetError(f"{name} is damaged: it lists no file")
    return listed
