"""What `bmc_discovery` has found, by serial."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument
from .._fleet.run_files import run_directory
from .._fleet.state_dir import locked

_FILE_NAME = "bmc_discovery.json"


@dataclass(frozen=True)
class Found:
    node_serial: str
    bmc_address: str | None = None
    """None where the inventory has its own, or the BMC has left it."""
    bmc_mac: str | None = None
    node_mac: str | None = None
    pin: str | None = None
    """The pin under `bmc_address`, which the BMC takes along when it moves."""


class Discovered:
    """Check mode keeps its finds in the run's temporary directory, so that the later tasks can be rehearsed too."""

    def __init__(self, state_dir: Path) -> None:
        self._lasting = StoredDocument(state_dir / _FILE_NAME, version=1)
        self._rehearsed = StoredDocument(run_directory() / _FILE_NAME, version=1)

    def of(self, serial: str | None, bmc_mac: str | None) -> Found | None:
        if serial:
            return self._by_serial.get(_key(serial))
        return self._by_bmc_mac.get(bmc_mac) if bmc_mac else None

    def all(self) -> list[Found]:
        return list(self._by_serial.values())

    def rehearsed(self) -> list[Found]:
        return list(_read(self._rehearsed).values())

    def end_rehearsal(self) -> None:
        self._rehearsed.path.unlink(missing_ok=True)

    def store(self, finds: list[Found], check_mode: bool) -> None:
        """A BMC at an address means that whichever was there before has left."""
        document = self._rehearsed if check_mode else self._lasting
        addresses = {found.bmc_address for found in finds} - {None}
        with locked(document.path.parent):
            known = {**_read(self._lasting), **_read(self._rehearsed)} if check_mode else _read(document)
            servers = {key: asdict(found) for key, found in known.items()}
            for entry in servers.values():
                if entry["bmc_address"] in addresses:
                    entry["bmc_address"] = None
            document.write({"servers": {**servers, **{_key(found.node_serial): asdict(found) for found in finds}}})

    @cached_property
    def _by_serial(self) -> dict[str, Found]:
        return {**_read(self._lasting), **_read(self._rehearsed)}

    @cached_property
    def _by_bmc_mac(self) -> dict[str | None, Found]:
        return {found.bmc_mac: found for found in self._by_serial.values()}


def _key(serial: str) -> str:
    return serial.strip().upper()


def _read(document: StoredDocument) -> dict[str, Found]:
    servers: Any = document.read().get("servers", {})
    try:
        return {key: Found(**entry) for key, entry in servers.items()}
    except (AttributeError, TypeError):
        raise FleetError(f"{document.path} is damaged. Remove it, and run bmc_discovery again.") from None
