"""Stands in for a page that no playbook has written yet, so that no link is dead."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from ..frame.frame import PAGES, render_page

_PLAYBOOKS = {"health": "health.yml", "fabric": "fabric.yml", "acceptance": "accept.yml", "repair": "status.yml"}


def fill_in_absent_pages(directory: Path) -> None:
    for name, label in PAGES.items():
        path = directory / f"{name}.html"
        if not path.exists():
            page = render_page(Path(__file__).parent, label, time.time(), None, page=name, playbook=_PLAYBOOKS[name])
            # Another run may have written the real one meanwhile.
            with contextlib.suppress(OSError), path.open("x", encoding="utf-8") as file:
                file.write(page)
