"""Hand a fleet's details from task to task in a file. AWX drops a large result, and Ansible is slow to pass one on."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants

from ...module_utils._core.errors import FleetError


def set_aside(result: Mapping[str, Any]) -> dict[str, Any]:
    """Put `hosts_file` in the place of `hosts`."""
    # Ansible makes this directory for each run, for its user alone, and removes it at the end.
    directory = constants.DEFAULT_LOCAL_TMP  # type: ignore[attr-defined]
    try:
        with tempfile.NamedTemporaryFile("w", prefix="hosts-", suffix=".json", dir=directory, delete=False) as file:
            json.dump(result["hosts"], file)
    except OSError as error:
        raise FleetError(f"{directory} cannot be written: {error.strerror}. Make room, or set local_tmp.") from None
    return {**{key: value for key, value in result.items() if key != "hosts"}, "hosts_file": file.name}


def hosts_of(result: Mapping[str, Any]) -> dict[str, Any]:
    """Whether they were set aside or not. A task that failed has none."""
    if "hosts_file" not in result:
        return dict(result.get("hosts", {}))
    try:
        return dict(json.loads(Path(result["hosts_file"]).read_text(encoding="ascii")))
    except (OSError, ValueError):
        raise FleetError(f"{result['hosts_file']} cannot be read. It lasts only for the run that wrote it.") from None
