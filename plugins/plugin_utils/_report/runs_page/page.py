"""acceptance.html, which lists the runs. Each leaves a short summary for it, since their reports are large."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from ....module_utils._core.errors import FleetError
from ....module_utils._core.stored import StoredDocument, stored_json
from ....module_utils._node.accept.results import Status
from ..._accept.records import Run
from ..accept_page.page import headline_of
from ..frame.frame import render_page
from ..listing.listing import LISTING
from ..text import utc

SUMMARY = ".summary.json"
_VERSION = 1
_MOST_RUNS = 500
_MOST_FAILED = 20
_SIGNS = {"with failures": "faulty", "incomplete": "unknown", "passed": "healthy"}


@dataclass(frozen=True)
class Summary:
    folder: str
    level: str
    started_at: float
    headline: str
    kind: str
    failed: dict[str, str | None]
    """Serials by name."""
    has_more_failed: bool


def summary_json(run: Run, folder: str) -> str:
    failed = [(server.name, server.serial) for server in run.servers if server.status is Status.FAILED]
    is_whole = run.ended_at is not None and all(server.status is Status.PASSED for server in run.servers)
    kind = "with failures" if failed else "passed" if is_whole else "incomplete"
    named = dict(failed[:_MOST_FAILED])
    summary = Summary(folder, run.level, run.started_at, headline_of(run), kind, named, len(named) < len(failed))
    return stored_json(_VERSION, asdict(summary))


def runs_page(directory: Path, now: float) -> str:
    runs = sorted(_summaries(directory), key=lambda each: -each.started_at)[:_MOST_RUNS]
    counts = Counter(each.kind for each in runs)
    kinds = {kind: (sign, counts[kind]) for kind, sign in _SIGNS.items()}
    return render_page(
        Path(__file__).parent, "Acceptance", now, None, [LISTING], runs=runs, kinds=kinds, signs=_SIGNS, utc=utc
    )


def _summaries(directory: Path) -> Iterator[Summary]:
    """A run whose folder was removed, or whose summary is damaged, is left out."""
    for path in directory.glob(f"*{SUMMARY}"):
        with contextlib.suppress(FleetError, TypeError):
            summary = Summary(**StoredDocument(path, _VERSION).read())
            if (directory / summary.folder).is_dir():
                yield summary
