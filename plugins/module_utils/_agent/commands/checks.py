"""`gpufleet checks`"""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from ..._core.findings import Action, Verdict
from ..._node.health.check import Check, Symptom
from ..._node.health.configuration import find_check
from ..._node.health.registry import CHECKS, FAMILIES, checks_for
from ..._node.health.settings import Settings
from ..._node.health.verdict import VERDICT_VERSION
from ..._node.system import System
from ..outcome import Outcome
from ..report import paragraphs
from ..site_settings import load_settings
from ..terminal import BOLD, DIM, Style

_MORE = "`gpufleet checks CHECK` shows what one reads and finds, and its thresholds. -v shows that for all."


def run(arguments: Namespace, system: System, style: Style) -> Outcome:
    settings = load_settings(system, arguments.settings)
    checks = every = checks_for(settings)
    if arguments.check is not None:
        checks = (find_check(arguments.check, {check.name: check for check in every}),)
    document = {"version": VERDICT_VERSION, "checks": [_description(check, settings) for check in checks]}
    if arguments.check is not None or arguments.verbose:
        return Outcome(0, paragraphs(*(_in_full(style, check, settings) for check in checks)), document)

    indent = max(len(check.name) for check in every) + len("    ")
    blocks = []
    for family, members in {**FAMILIES, "Site scripts": every[len(CHECKS) :]}.items():
        rows = [line for check in members for line in style.row(f"  {check.name}", indent, _title(check, settings))]
        blocks.append([style.paint(family, BOLD), *rows] if rows else [])
    return Outcome(0, paragraphs(*blocks, style.lines(_MORE, DIM)), document)


def _title(check: Check, settings: Settings) -> str:
    return check.title + (" (skipped on this node)" if check.name in settings.skip_checks else "")


def _in_full(style: Style, check: Check, settings: Settings) -> list[str]:
    finds = [(symptom.code, f"{_consequence(symptom)}: {symptom.meaning}") for symptom in check.finds]
    if check.other_codes:
        pattern = check.other_codes.replace(r"\d+", "N")
        finds.append((pattern, "From a table. `gpufleet explain CODE` looks one up."))
    thresholds = []
    for name, threshold in check.thresholds.items():
        value = _value(check, name, settings)
        default = "" if value == threshold.default else f" (by default {threshold.default:.12g})"
        thresholds.append((f"{name} = {value:.12g}", threshold.meaning + default))

    lines = style.lines(f"{check.name}: {_title(check, settings)}", BOLD)
    lines += ["  Reads", *style.row("", len("    "), check.reads)]
    for heading, rows in (("Finds", finds), ("Thresholds", thresholds)):
        lines += [f"  {heading}", *style.table(rows, margin="    ")] if rows else []
    return lines


def _consequence(symptom: Symptom) -> str:
    verdict = "note" if symptom.verdict is Verdict.HEALTHY else symptom.verdict.value
    return verdict if symptom.action is Action.NONE else f"{verdict} -> {symptom.action.value}"


def _value(check: Check, name: str, settings: Settings) -> float:
    return settings.threshold(check.name, name, check.thresholds[name].default)


def _description(check: Check, settings: Settings) -> dict[str, Any]:
    return {
        "name": check.name,
        "title": check.title,
        "skipped": check.name in settings.skip_checks,
        "reads": check.reads,
        "finds": [{**vars(each), "verdict": each.verdict.value, "action": each.action.value} for each in check.finds],
        "thresholds": {
            name: {"value": _value(check, name, settings), **vars(threshold)}
            for name, threshold in check.thresholds.items()
        },
    }
