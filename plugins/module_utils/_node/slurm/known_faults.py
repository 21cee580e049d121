"""The hard faults with which this node has been out of service. Whoever resumed it has overruled those."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable

from ..._core.errors import FleetError
from ..._core.findings import Finding
from ..._core.stored import StoredDocument
from ..health.hard_faults import OF_THIS_BOOT
from ..system import System, boot_id

KNOWN_FAULTS_FILE = "/var/lib/gpufleet/drained_for.json"
# For a node whose disk is the fault.
_FALLBACK_FILE = "/run/gpufleet/drained_for.json"
_VERSION = 1
_SECONDS_OVERRULED = 86400


class KnownFaults:
    def __init__(self, system: System, now: float) -> None:
        self._now, self._boot_id = now, boot_id(system)
        self._file = StoredDocument(system.path(KNOWN_FAULTS_FILE), _VERSION)
        self._fallback = StoredDocument(system.path(_FALLBACK_FILE), _VERSION)
        self._last_out: dict[str, float] = (self._fallback.read() or self._file.read()).get("last_out", {})

    def __contains__(self, fault: Finding) -> bool:
        last_out = self._last_out.get(self._key(fault))
        return last_out is not None and self._now - last_out < _SECONDS_OVERRULED

    def note_out_with(self, faults: Iterable[Finding]) -> None:
        self._save({**self._last_out, **{self._key(fault): self._now for fault in faults}})

    def forget_those_gone(self, faults: Iterable[Finding], conclusive_checks: Collection[str]) -> None:
        present = set(map(self._key, faults))
        kept = {
            key: last_out
            for key, last_out in self._last_out.items()
            if key in present or key.partition("|")[0] not in conclusive_checks
        }
        if kept != self._last_out:
            self._save(kept)

    def _key(self, fault: Finding) -> str:
        key = f"{fault.check}|{fault.code}|{fault.component}"
        return f"{key}|{self._boot_id}" if fault.check in OF_THIS_BOOT else key

    def _save(self, last_out: dict[str, float]) -> None:
        self._last_out = last_out
        try:
            self._file.write({"last_out": last_out})
        except FleetError:
            self._fallback.write({"last_out": last_out})
        else:
            with contextlib.suppress(OSError):
                self._fallback.path.unlink()
