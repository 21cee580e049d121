"""Files that one task leaves for a later task of the same run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible import constants

from ...module_utils._core.errors import FleetError


def run_directory() -> Path:
    """Ansible makes it for each run, for its user alone, and removes it at the end."""
    return Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


@contextmanager
def needing_room(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FleetError(f"{path} cannot be written: {error.strerror}. Make room, or set local_tmp.") from None


def write_json(path: Path, content: Any) -> None:
    with needing_room(path):
        path.write_text(json.dumps(content), encoding="ascii")


def read_json(path: Path, advice: str) -> Any:
    try:
        return json.loads(path.read_text(encoding="ascii"))
    except (OSError, ValueError):
        raise FleetError(f"{path} cannot be read. {advice}") from None
