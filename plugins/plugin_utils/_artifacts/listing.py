"""Every artifact once, as a document and as text."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables
from .._report.text import printable
from .artifact import BOOT_IMAGE, FILE, IMAGE, KINDS, PACKAGE, REPOSITORY, SNAP, Artifact, public_address
from .catalog import DOWNLOADS
from .planned_host import RUNNING_KERNEL, PlannedHost, RoleVariables

VERSION = 1
_HEADINGS = {
    REPOSITORY: "Repositories, besides the distribution's own",
    FILE: "Files",
    IMAGE: "Container images",
    SNAP: "Snaps, with snapd and their base",
    BOOT_IMAGE: "MAAS's boot images, and that of its commissioning release",
}
_WIDTH = 116
_LONGEST_NAME = 500


def list_artifacts(hosts: Iterable[HostVariables], roles: RoleVariables) -> list[dict[str, Any]]:
    stages: dict[Artifact, set[str]] = defaultdict(set)
    for host in hosts:
        for stage, artifact in _downloads_of(host, roles):
            stages[artifact].add(stage)
    in_order = sorted(stages, key=lambda each: (KINDS.index(each.kind), each.system or "", each.name, str(each)))
    return [{**asdict(artifact), "stages": sorted(stages[artifact])} for artifact in in_order]


def _downloads_of(inventory: HostVariables, roles: RoleVariables) -> Iterator[tuple[str, Artifact]]:
    try:
        host = PlannedHost(inventory, roles)
    except FleetError as error:
        raise FleetError(f"{inventory.name}: {error}") from None
    for stage, downloads in DOWNLOADS.items():
        try:
            yield from ((stage, _with_its_path(artifact, host)) for artifact in downloads(host))
        except FleetError as error:
            raise FleetError(f"{inventory.name}: {error}") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            # The roles check these values, and they do not run here.
            raise FleetError(
                f"{inventory.name}: a variable of the stage {stage} is not of the form that its role documents."
            ) from None


def _with_its_path(artifact: Artifact, host: PlannedHost) -> Artifact:
    """Or the reader could not tell how much of the address belongs in the variable."""
    if artifact.kind not in (REPOSITORY, FILE) or not artifact.variable:
        return artifact
    value = host.get(artifact.variable)
    if not (value and isinstance(value, str)):
        return artifact
    base = public_address(value, artifact.variable).rstrip("/")
    path = artifact.name[len(base) :] if artifact.name.startswith(f"{base}/") else ""
    return replace(artifact, path=path) if path.strip("/") else artifact


def as_lines(artifacts: list[dict[str, Any]]) -> Iterator[str]:
    for (kind, system), group in groupby(artifacts, key=lambda each: (each["kind"], each["system"])):
        members = [{**each, "name": printable(str(each["name"]), _LONGEST_NAME)} for each in group]
        if kind == PACKAGE:
            yield f"Packages for {system}, with their dependencies. {RUNNING_KERNEL} is what `uname -r` prints:"
            names = " ".join(each["name"] for each in members)
            yield from (f"  {line}" for line in textwrap.wrap(names, _WIDTH, break_on_hyphens=False))
        else:
            yield f"{_HEADINGS[kind]}:"
            yield from (f"  {each['name']}  ({_setting(each)})" for each in members)
        yield ""


def _setting(artifact: dict[str, Any]) -> str:
    path = printable(artifact["path"] or "", _LONGEST_NAME)
    return f"{artifact['variable']} + {path}" if path else str(artifact["variable"])
