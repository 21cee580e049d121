"""The graph on the controller, and beside it what each later step has found in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument
from ...module_utils._fabric.graph import GRAPH_VERSION, from_data, to_data
from ...module_utils._fabric.model import Fabric
from .findings import FabricFinding

_SECTION_VERSION = 1


@dataclass(frozen=True)
class Section:
    """One step's outcome: `cabling`, `health`, `isolation` or `burn_in`."""

    findings: Sequence[FabricFinding]
    headline: str
    """One line for the report, which says what was looked at: `12,281 cables against plan.xlsx`."""
    summary: dict[str, Any] = field(default_factory=dict)


class GraphFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def in_state_dir(cls, state_dir: Path) -> GraphFile:
        """The one that every step uses unless it is given another."""
        return cls(state_dir / "fabric" / "graph.json")

    @cached_property
    def fabric(self) -> Fabric:
        data = StoredDocument(self.path, GRAPH_VERSION).read()
        if not data:
            raise FleetError(f"There is no graph in {self.path}. Run fabric_info first.")
        try:
            return from_data(data)
        except (KeyError, TypeError, ValueError):
            raise FleetError(f"{self.path} is not a graph. Run fabric_info again.") from None

    def write(self, fabric: Fabric) -> None:
        StoredDocument(self.path, GRAPH_VERSION).write(to_data(fabric), indent=None)
        self.fabric = fabric

    def put(self, name: str, section: Section) -> None:
        findings = [finding.to_dict() for finding in section.findings]
        self._document(name).write({**vars(section), "findings": findings, "taken_at": self.fabric.taken_at})

    def section(self, name: str) -> Section | None:
        """None if that step has not run on this graph."""
        data = self._document(name).read()
        if data.get("taken_at") != self.fabric.taken_at:
            return None
        return Section(
            [FabricFinding.from_dict(entry) for entry in data["findings"]], data["headline"], data["summary"]
        )

    def section_path(self, name: str) -> Path:
        return self.path.with_name(f"{self.path.stem}.{name}.json")

    def _document(self, name: str) -> StoredDocument:
        return StoredDocument(self.section_path(name), _SECTION_VERSION)
