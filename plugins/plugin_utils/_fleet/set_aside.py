"""Hand a fleet's details from task to task in a file. AWX drops a large result, and Ansible is slow to pass one on."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .run_files import read_json, run_directory, write_json


def set_aside(result: Mapping[str, Any]) -> dict[str, Any]:
    """Put `hosts_file` in the place of `hosts`."""
    path = run_directory() / f"hosts-{uuid.uuid4()}.json"
    write_json(path, result["hosts"])
    return {**{key: value for key, value in result.items() if key != "hosts"}, "hosts_file": str(path)}


def hosts_of(result: Mapping[str, Any]) -> dict[str, Any]:
    """Whether they were set aside or not. A task that failed has none."""
    if "hosts_file" not in result:
        return dict(result.get("hosts", {}))
    return dict(read_json(Path(result["hosts_file"]), "It lasts only for the run that wrote it."))
