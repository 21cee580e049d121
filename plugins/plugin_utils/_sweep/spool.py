"""Carry a sweep from task to task. As task results, verdicts would be copied to every host and logged."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils._node.health.result import Health
from ...module_utils._node.health.verdict import VERDICT_VERSION
from .._fabric.findings import FabricFinding
from .._fabric.graph_file import GraphFile, Section
from .._fabric.health.symptoms import UNREAD
from .._fleet.run_files import read_json, run_directory, write_json
from .._report.fabric_state import FabricState
from .._report.gathered import Gathered

_BMC_NOT_ASKED = Health.unknown("sweep", "Its BMC was not asked. See the error earlier in this run.", "BMC not asked")


@dataclass(frozen=True)
class Spool:
    directory: Path

    @classmethod
    def create(cls, options: Mapping[str, Any], gathered: Iterable[Gathered], waiting: Iterable[Gathered]) -> Spool:
        spool = cls(Path(tempfile.mkdtemp(prefix="sweep-", dir=run_directory())))
        (spool.directory / "hosts").mkdir()
        write_json(spool.directory / "options.json", options)
        write_json(spool.directory / "gathered.json", [vars(host) for host in gathered])
        spool.put_bmcs(dict.fromkeys(options.get("bmc_hosts", []), _BMC_NOT_ASKED), parts={})
        for host in waiting:
            spool.put(host)
        return spool

    def options(self) -> dict[str, Any]:
        return dict(_read(self.directory / "options.json"))

    def is_waiting_for(self, name: str) -> bool:
        return self._file_of(name).exists()

    def put(self, host: Gathered) -> None:
        write_json(self._file_of(host.name), vars(host))

    def put_bmcs(self, verdicts: Mapping[str, Health], parts: Mapping[str, Mapping[str, str]]) -> None:
        stamp = {"version": VERDICT_VERSION, "checked_at": time.time()}
        stamped = {name: {**stamp, **health.to_dict()} for name, health in verdicts.items()}
        write_json(self.directory / "bmcs.json", stamped)
        write_json(self.directory / "bmc_parts.json", parts)

    def gathered(self) -> list[Gathered]:
        """In the order in which the hosts were asked for."""
        entries = [*_read(self.directory / "gathered.json"), *map(_read, (self.directory / "hosts").iterdir())]
        hosts = (Gathered(**{**entry, "problem": entry["problem"] and tuple(entry["problem"])}) for entry in entries)
        latest = {host.name: host for host in hosts}
        bmcs, parts = _read(self.directory / "bmcs.json"), _read(self.directory / "bmc_parts.json")
        return [replace(host, bmc=bmcs.get(name), bmc_parts=parts.get(name, {})) for name, host in latest.items()]

    @property
    def graph(self) -> GraphFile:
        return GraphFile(self.directory / "graph.json")

    def put_fabric(self, error: str | None) -> None:
        """That the fabric was asked, and what went wrong if anything did. Its findings are beside `graph`."""
        write_json(self.directory / "fabric.json", {"error": error})

    def fabric(self, hosts: Collection[str]) -> FabricState | None:
        if not (self.directory / "fabric.json").exists():
            return None
        graph = self.graph
        fabric = graph.fabric if graph.path.exists() else None
        if fabric and (section := graph.section("health")):
            return FabricState(fabric, section, hosts)
        error = _read(self.directory / "fabric.json")["error"] or "See the error earlier in this run."
        finding = FabricFinding(UNREAD.at("fabric", f"The fabric could not be checked. {error}"))
        return FabricState(fabric, Section([finding], "Its links and switches were not checked."), hosts)

    def _file_of(self, name: str) -> Path:
        return self.directory / "hosts" / f"{quote(name, safe='')}.json"


def _read(path: Path) -> Any:
    return read_json(path, "`sweep` must come from the step `gather` of this run.")
