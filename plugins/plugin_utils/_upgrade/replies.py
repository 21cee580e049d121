"""Read what the tasks of upgrade.yml have registered."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from .._fleet.variables import HostVariables
from .._heal.work import one_line, result_of
from .._ledger.records import Outcome
from .._repair.observations import Sighting
from .._repair.policy.upgrades.batches import Candidate
from . import versions
from .rollout import Report
from .survey import Notes, Wish
from .versions import Standing

Options = Mapping[str, Any]


def wish_of(host: HostVariables, sighting: Sighting, notes: Notes, options: Options) -> Wish:
    target = f"{notes.settings.what} {notes.versions.get(host.name, '')}".strip()
    is_canary = host.name in notes.settings.canary
    candidate = Candidate(host.name, target, host.text("node_profile"), sighting.rack, is_canary)
    return Wish(candidate, _standing(host.name, sighting.details, notes, options))


def of_the_guard(reply: Mapping[str, Any]) -> tuple[Outcome, str]:
    return Outcome(reply.get("outcome", Outcome.UNKNOWN.value)), one_line(reply.get("detail") or reply.get("msg"))


def report_of(name: str, notes: Notes, options: Options) -> Report:
    if error := options["errors"].get(name):
        return Report(one_line(error), None)
    retest = options["replies"][name]
    standing = _standing(name, retest.get("details") or {}, notes, options) or Standing()
    problem = f"It still needs {standing.change}." if standing.change else standing.doubt
    return Report(problem and one_line(problem), partial(result_of, reply=retest))


def _standing(name: str, details: Mapping[str, str], notes: Notes, options: Options) -> Standing | None:
    if notes.settings.what == "firmware":
        return versions.of_firmware(name, options["bmcs"], options["adapters"].get(name) or {})
    wanted = notes.versions.get(name)
    return None if wanted is None else versions.of_software(notes.settings.what, wanted, details)
