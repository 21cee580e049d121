"""A dashboard in few words, and in Grafana's JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_WIDTH = 24
_TAG = "gpufleet"
_NOT_IN_TABLES = ("Time", "Value", "__name__", "job", "agent")
_TO_THE_HOST = {"title": "This host", "url": "/d/gpufleet-node?var-host=${__value.raw}"}


@dataclass(frozen=True)
class Figure:
    """The present value."""

    title: str
    query: str
    unit: str = "none"
    legend: str = ""
    """With one, that is shown instead of the value."""


@dataclass(frozen=True)
class Graph:
    title: str
    queries: Mapping[str, str]
    """By legend."""
    unit: str = "none"


@dataclass(frozen=True)
class Table:
    """The labels of the present series."""

    title: str
    query: str


Panel = Union[Figure, Graph, Table]


@dataclass(frozen=True)
class Dashboard:
    name: str
    title: str
    rows: Sequence[Sequence[Panel]]
    choices: Mapping[str, str] = field(default_factory=dict)
    """The queries of its variables, by name."""


def dashboard_json(dashboard: Dashboard) -> dict[str, Any]:
    source = {"name": "datasource", "label": "Prometheus", "type": "datasource", "query": "prometheus"}
    choices = [
        {"name": name, "type": "query", "datasource": _SOURCE, "query": query, "refresh": 2, "sort": 1}
        for name, query in dashboard.choices.items()
    ]
    return {
        "uid": f"gpufleet-{dashboard.name}",
        "title": dashboard.title,
        "tags": [_TAG],
        "schemaVersion": 39,
        "time": {"from": "now-6h", "to": "now"},
        "refresh": "1m",
        "graphTooltip": 1,
        "links": [{"type": "dashboards", "tags": [_TAG], "keepTime": True}],
        "templating": {"list": [source, *choices]},
        "panels": [{"id": number, **panel} for number, panel in enumerate(_laid_out(dashboard.rows), 1)],
    }


def _laid_out(rows: Sequence[Sequence[Panel]]) -> Iterator[dict[str, Any]]:
    top = 0
    for row in rows:
        width, height = _WIDTH // len(row), 4 if isinstance(row[0], Figure) else 8
        for column, panel in enumerate(row):
            place = {"x": column * width, "y": top, "w": width, "h": height}
            yield {"title": panel.title, "datasource": _SOURCE, "gridPos": place, **_content(panel)}
        top += height


def _content(panel: Panel) -> dict[str, Any]:
    if isinstance(panel, Graph):
        queries = enumerate(panel.queries.items())
        return {
            "type": "timeseries",
            "targets": [
                {"refId": f"Q{number}", "expr": query, "legendFormat": legend} for number, (legend, query) in queries
            ],
            "fieldConfig": {"defaults": {"unit": panel.unit}, "overrides": []},
        }
    now = {"refId": "Q0", "expr": panel.query, "instant": True, "range": False}
    if isinstance(panel, Figure):
        return {
            "type": "stat",
            "targets": [{**now, "legendFormat": panel.legend}],
            "options": {"colorMode": "none", "graphMode": "none", "textMode": "name" if panel.legend else "value"},
            "fieldConfig": {"defaults": {"unit": panel.unit}, "overrides": []},
        }
    linked = {
        "matcher": {"id": "byName", "options": "instance"},
        "properties": [{"id": "links", "value": [_TO_THE_HOST]}],
    }
    return {
        "type": "table",
        "targets": [{**now, "format": "table"}],
        "transformations": [{"id": "organize", "options": {"excludeByName": dict.fromkeys(_NOT_IN_TABLES, True)}}],
        "fieldConfig": {"defaults": {"noValue": "None"}, "overrides": [linked]},
    }
