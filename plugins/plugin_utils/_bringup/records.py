"""What the controller remembers about each host, so that a killed run can go on and an installed host is safe."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ...module_utils._core.stored import StoredDocument
from .._fleet.state_dir import locked

INSTALLING = "installing"
INSTALLED = "installed"


@dataclass
class HostRecord:
    os: str | None = None
    """`installing` from when we found it empty until its host key is recorded; `installed` once we have logged in."""
    booting_until: float = 0
    """We started a boot. Until this time, silence is worth waiting out."""
    rack: str | None = None
    rebooted_at: float = 0
    """With `rack`, this lets the forks of one task take turns."""


def read_records(state_dir: Path) -> dict[str, HostRecord]:
    return {name: HostRecord(**fields) for name, fields in _document(state_dir).read().get("hosts", {}).items()}


@contextmanager
def editing_records(state_dir: Path) -> Iterator[dict[str, HostRecord]]:
    with locked(state_dir):
        records = read_records(state_dir)
        before = _as_json(records)
        yield records
        if _as_json(records) != before:
            _document(state_dir).write({"hosts": _as_json(records)})


def claim_reboot_turn(
    records: dict[str, HostRecord], name: str, rack: str | None, interval: float, now: float
) -> float:
    """Return when this host may reboot."""
    others = [record.rebooted_at for other, record in records.items() if other != name and record.rack == rack]
    record = records.setdefault(name, HostRecord())
    record.rack = rack
    record.rebooted_at = max([now, *(moment + interval for moment in others)])
    return record.rebooted_at


def _as_json(records: dict[str, HostRecord]) -> dict[str, dict[str, object]]:
    return {name: {key: value for key, value in asdict(record).items() if value} for name, record in records.items()}


def _document(state_dir: Path) -> StoredDocument:
    return StoredDocument(state_dir / "hosts.json", version=1)
