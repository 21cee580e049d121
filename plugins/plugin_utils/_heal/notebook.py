"""The file in which a pass or an upgrade hands its notes from task to task."""

from __future__ import annotations

import os
import pickle
import tempfile
from pathlib import Path
from typing import Generic, TypeVar

from ansible import constants

from ...module_utils._core.errors import FleetError

Content = TypeVar("Content")


class Notebook(Generic[Content]):
    """A pickle is safe here: Ansible makes the directory for each run, for its user alone, and then removes it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = _directory() / Path(name).name

    @classmethod
    def create(cls) -> Notebook[Content]:
        descriptor, path = tempfile.mkstemp(prefix="pass-", dir=_directory())
        os.close(descriptor)
        return cls(Path(path).name)

    def read(self) -> Content:
        try:
            notes: Content = pickle.loads(self._path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            raise FleetError(f"{self._path} cannot be read. `notes` must come from the step `begin`.") from None
        return notes

    def write(self, notes: Content) -> None:
        try:
            self._path.write_bytes(pickle.dumps(notes))
        except OSError as error:
            raise FleetError(
                f"{self._path} cannot be written: {error.strerror}. Make room, or set local_tmp."
            ) from None


def _directory() -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
