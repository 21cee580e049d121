"""The file in which a pass or an upgrade hands its notes from task to task."""

from __future__ import annotations

import os
import pickle
import tempfile
from pathlib import Path
from typing import Generic, TypeVar

from ...module_utils._core.errors import FleetError
from .._fleet.run_files import needing_room, run_directory

Content = TypeVar("Content")


class Notebook(Generic[Content]):
    """A pickle is safe here, since no other user can write to the run's directory."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = run_directory() / Path(name).name

    @classmethod
    def create(cls) -> Notebook[Content]:
        descriptor, path = tempfile.mkstemp(prefix="pass-", dir=run_directory())
        os.close(descriptor)
        return cls(Path(path).name)

    def read(self) -> Content:
        try:
            notes: Content = pickle.loads(self._path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            raise FleetError(f"{self._path} cannot be read. `notes` must come from the step `begin`.") from None
        return notes

    def write(self, notes: Content) -> None:
        with needing_room(self._path):
            self._path.write_bytes(pickle.dumps(notes))
