"""The certificates that BMCs showed on first contact, kept on the controller."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument
from .run_files import run_directory
from .state_dir import locked


class Pins:
    """SHA-256 fingerprints by host:port."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "bmc_pins.json"
        self._document = StoredDocument(self.path, version=1)

    def read(self) -> dict[str, str]:
        entries = self._document.read().get("sha256", {})
        if not isinstance(entries, dict):
            raise FleetError(f"{self.path} is damaged: sha256 is not a mapping. Restore it from a backup.")
        # A fingerprint that was pasted from openssl has capitals and colons.
        pins = {endpoint: str(fingerprint).replace(":", "").lower() for endpoint, fingerprint in entries.items()}
        for endpoint, fingerprint in pins.items():
            if not re.fullmatch("[0-9a-f]{64}", fingerprint):
                raise FleetError(
                    f"{self.path} is damaged: {endpoint} has no SHA-256 fingerprint. Correct or remove it."
                )
        return pins

    def add(self, fingerprints: Mapping[str, str], replace: Collection[str] = ()) -> None:
        """A pin that another run has stored meanwhile stays, unless it is among those to replace."""
        with locked(self.path.parent):
            pins = self.read()
            pins.update({key: value for key, value in fingerprints.items() if key not in pins or key in replace})
            self._document.write({"sha256": pins})


def rehearse(fingerprints: Mapping[str, str]) -> int:
    """Check mode pins nothing, so every task meets the same new certificates. Count those that no earlier one has."""
    rehearsed = Pins(run_directory())
    unseen = dict(fingerprints.items() - rehearsed.read().items())
    rehearsed.add(unseen, replace=unseen)
    return len(unseen)
