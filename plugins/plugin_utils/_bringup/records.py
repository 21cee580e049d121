"""What the controller remembers about each host, so that a killed run can go on and an installed host is safe."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

from ...module_utils._core.stored import StoredDocument
from .._fleet.state_dir import locked

INSTALLING = "installing"
INSTALLED = "installed"
_BELIEVE_EMPTY_SECONDS = 24 * 3600


@dataclass
class HostRecord:
    os: str | None = None
    """`installing` from when we found it empty until its host key is recorded; `installed` once we see an OS."""
    adopted: bool = False
    """MAAS manages it, and it had an OS before we knew of it."""
    empty_until: float = 0
    """We found it empty. Until this time, we believe that although we have since powered it on."""
    booting_until: float = 0
    """We started a boot. Until this time, silence is worth waiting out."""

    def note_empty(self, now: float) -> None:
        self.os, self.empty_until = INSTALLING, now + _BELIEVE_EMPTY_SECONDS

    def has_arrived(self) -> None:
        self.os, self.empty_until, self.booting_until = INSTALLED, 0, 0


def read_record(state_dir: Path, name: str) -> HostRecord:
    return HostRecord(**_document(state_dir, name).read())


def read_records(state_dir: Path) -> dict[str, HostRecord]:
    names = [unquote(path.stem) for path in (state_dir / "hosts").glob("[!.]*.json")]
    return {name: read_record(state_dir, name) for name in names}


@contextmanager
def editing_record(state_dir: Path, name: str) -> Iterator[HostRecord]:
    """Each host has a file of its own, so that thousands of forks do not each rewrite the whole fleet's."""
    document = _document(state_dir, name)
    with locked(state_dir):
        record = read_record(state_dir, name)
        before = replace(record)
        yield record
        if record != before or not document.path.exists():
            document.write(asdict(record))


def claim_reboot_turn(state_dir: Path, rack: str, interval: float, now: float) -> float:
    """Return when the next host of this rack may reboot. The forks of one task have nothing else in common."""
    document = StoredDocument(state_dir / "racks" / f"{quote(rack, safe='')}.json", version=1)
    with locked(state_dir):
        turn: float = max(now, document.read().get("last_reboot", 0) + interval)
        document.write({"last_reboot": turn})
    return turn


def wait_for_reboot_turn(state_dir: Path, name: str, rack: str | None, interval: float, boot_seconds: float) -> None:
    turn = claim_reboot_turn(state_dir, rack, interval, time.time()) if rack else time.time()
    with editing_record(state_dir, name) as record:
        record.booting_until = turn + boot_seconds
    time.sleep(max(0, turn - time.time()))


def _document(state_dir: Path, name: str) -> StoredDocument:
    return StoredDocument(state_dir / "hosts" / f"{quote(name, safe='')}.json", version=1)
