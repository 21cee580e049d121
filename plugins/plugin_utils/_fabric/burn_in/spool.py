"""Carry a burn-in from task to task. As task results, its plan would be copied to every host."""

from __future__ import annotations

import shutil
from typing import Any
from urllib.parse import quote, unquote

from ....module_utils._core.errors import FleetError
from ....module_utils._core.stored import StoredDocument
from ..._fleet.run_files import run_directory

_VERSION = 1


class Spool:
    def __init__(self) -> None:
        self._directory = run_directory() / "burn-in"

    def clear(self, folder: str = "") -> None:
        shutil.rmtree(self._directory / folder, ignore_errors=True)

    def put(self, name: str, content: dict[str, Any], folder: str = "") -> None:
        self._document(name, folder).write(content, indent=None)

    def get(self, name: str, folder: str = "") -> dict[str, Any]:
        """Empty if there is none."""
        return self._document(name, folder).read()

    def left_by(self, step: str, name: str) -> dict[str, Any]:
        if content := self.get(name):
            return content
        raise FleetError(f"The step {step} must come first, in the same run.")

    def all_in(self, folder: str) -> dict[str, dict[str, Any]]:
        names = (unquote(path.stem) for path in sorted((self._directory / folder).glob("*.json")))
        return {name: self.get(name, folder) for name in names}

    def _document(self, name: str, folder: str) -> StoredDocument:
        return StoredDocument(self._directory / folder / f"{quote(name, safe='')}.json", _VERSION)
