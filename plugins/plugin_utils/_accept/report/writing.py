"""The files of a run of acceptance."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from ..._report.accept_page.page import accept_page
from ..._report.document import LONGEST_TEXT
from ..._report.files import write_files, write_page
from ..._report.runs_page.page import SUMMARY, runs_page, summary_json
from ..._report.text import printable
from ..records import Run
from .document import json_report
from .sharing import shareable
from .sheets import measurements_csv, servers_csv


def write_reports(run: Run, directory: Path) -> dict[str, Path]:
    """Into `directory/acceptance/ID/`, so that no run overwrites another's. Returns the files by kind.

    All in that folder is fit for the vendor. The evidence is not, and so lies beside it.
    """
    shared, name = shareable(run), re.sub(r"^\.|[^\w.-]", "_", run.id)
    contents = {
        "html": (f"{name}/acceptance.html", accept_page(shared)),
        "csv": (f"{name}/servers.csv", servers_csv(shared)),
        "measurements": (f"{name}/measurements.csv", measurements_csv(shared)),
        "json": (f"{name}/acceptance.json", json.dumps(json_report(shared), separators=(",", ":")) + "\n"),
    }
    if evidence := "".join(f"{line}\n" for line in _evidence(run)):
        contents["evidence"] = (f"{name}.evidence.txt", evidence)
    paths = write_files(contents, directory / "acceptance")
    write_files({"summary": (name + SUMMARY, summary_json(shared, name))}, directory / "acceptance")
    write_page({"runs": ("acceptance.html", runs_page(directory / "acceptance", time.time()))}, directory)
    return paths


def _evidence(run: Run) -> Iterator[str]:
    of_servers = ((server.name, each) for server in run.servers for test in server.outcomes for each in test.findings)
    for name, finding in (*(("the fleet", each) for each in run.findings), *of_servers):
        yield printable(f"{name}, {finding.check}, {finding.component}: {finding.message}", 2 * LONGEST_TEXT)
        yield from (f"    {printable(line, LONGEST_TEXT)}" for line in finding.evidence)
