"""Files as entries for `host_component`, and the templates that they come from."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

File = dict[str, str]

UNITS = "/etc/systemd/system"


class Templates:
    def __init__(self, directory: Path) -> None:
        self._environment = Environment(
            loader=FileSystemLoader(directory),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._environment.filters["quoted"] = json.dumps

    def render(self, template: str, /, **values: Any) -> str:
        return "# Managed by gpufleet.cluster.\n" + self._environment.get_template(f"{template}.j2").render(values)

    def unit_files(self, directory: str, names: list[str], /, **values: Any) -> list[File]:
        return [public_file(f"{UNITS}/{name}", self.render(f"{directory}/{name}", **values)) for name in names]


def public_file(path: str, content: str) -> File:
    return {"path": path, "content": content}


def secret_file(path: str, content: str, group: str = "root") -> File:
    return {"path": path, "secret_content": content, "mode": "0640", "group": group}


def script_file(path: str, content: str) -> File:
    return {"path": path, "content": f"#!/bin/bash\n{content}", "mode": "0755"}
