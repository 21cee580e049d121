"""`gpufleet ack`"""

from __future__ import annotations

import shlex
from argparse import Namespace

from ..._core.errors import FleetError
from ..._core.findings import Verdict, worst_first
from ..._core.wording import counted
from ..._node.health.configuration import find_check
from ..._node.health.memory_files import load_memory, save_history
from ..._node.health.registry import checks_for
from ..._node.health.result import Health
from ..._node.health.settings import Selector, Settings
from ..._node.health.verdict import check_node
from ..._node.system import System
from ..acknowledging import acknowledge, events_of
from ..outcome import EXIT_STATUSES, Outcome
from ..published import locked, published_if_any, validity_of
from ..publishing import Publisher
from ..report import Report, one_line, paragraphs
from ..site_settings import load_settings
from ..terminal import Style, printable

_PRESENT_STATES = (
    "Not acknowledged, since it is still so. Repair it, or silence it until a date under `silences` in the settings:"
)


def run(arguments: Namespace, system: System, style: Style) -> Outcome:
    selector = Selector(arguments.check, arguments.code, arguments.component)
    if arguments.all and selector != Selector():
        raise FleetError("--all takes no --check, --code or --component.")
    settings = load_settings(system, arguments.settings)
    if arguments.check is not None:
        find_check(arguments.check, {check.name: check for check in checks_for(settings)})
    memory = load_memory(system)
    if memory.unreadable is not None:
        raise FleetError(memory.unreadable)

    health = check_node(system, settings, memory)
    report = Report(style)
    if not arguments.all and selector == Selector():
        return Outcome(0, _listing(report, health))

    chosen = [finding for finding in events_of(health) if selector.selects(finding)]
    refusal = _refusal(report, health, selector)
    if not chosen:
        is_done = arguments.all or any(map(selector.selects, health.acknowledged))
        nothing = (
            "There is nothing new to acknowledge." if is_done else "No finding matches. `gpufleet ack` lists them."
        )
        lines = refusal if refusal and not is_done else paragraphs(style.lines(nothing), refusal)
        return Outcome(0 if is_done else EXIT_STATUSES[Verdict.UNKNOWN], lines)

    with locked(system):
        # An acknowledgement retires the rises of a counter up to its own time, so this reading must be on record.
        save_history(system, memory)
        acknowledge(system, health, chosen, memory.now)
    done = style.lines(f"Acknowledged {counted(len(chosen), 'finding')}. If it happens again, it counts again.")
    done += [line for finding in chosen for line in style.row("", len("  "), one_line(finding))]
    return Outcome(0, paragraphs(done, refusal, _republish(settings, system, style)))


def _republish(settings: Settings, system: System, style: Style) -> list[str]:
    """A pass of its own, which outranks any that began before the acknowledgements were stored."""
    old = published_if_any(system)
    if old is None:
        return []
    if old.get("settings_digest") not in (None, settings.digest):
        # Without the profile of that pass, say, its faults would vanish.
        return style.lines("The published verdict was reached with other settings, so it is left to the next pass.")
    publisher = Publisher(system, lambda: settings, old.get("metrics_file"))
    document = publisher.publish_pass(validity_of(old))
    return style.lines(f"Published {document['verdict']}: {document['summary']}")


def _listing(report: Report, health: Health) -> list[str]:
    events, style = events_of(health), report.style
    if not events:
        return style.lines("There is nothing to acknowledge.") + _unseen(style, health)
    first = worst_first(events)[0]
    one = shlex.join(["--check", first.check, "--code", first.code, "--component", first.component])
    return paragraphs(
        style.lines("These have happened, and can be acknowledged once their cause is dealt with:"),
        *report.findings(events),
        [f"The first:  sudo gpufleet ack {printable(one)}", "All:        sudo gpufleet ack --all"],
        _unseen(style, health),
    )


def _unseen(style: Style, health: Health) -> list[str]:
    number = counted(len(health.could_not_run), "check")
    return style.lines(f"{number} could not run. `sudo gpufleet check` says why.") if health.could_not_run else []


def _refusal(report: Report, health: Health, selector: Selector) -> list[str]:
    events = events_of(health)
    states = [each for each in health.findings if selector.selects(each) and each not in events]
    return paragraphs(report.style.lines(_PRESENT_STATES), *report.findings(states)) if states else []
