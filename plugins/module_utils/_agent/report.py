"""A verdict and its findings as a person reads them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._core.findings import Action, Finding, Verdict, worst_first
from .._core.wording import counted
from .._node.health.result import Health
from .folding import distinct, examples, fold
from .terminal import BOLD, DIM, GREEN, MAGENTA, RED, YELLOW, Style, printable

_INDENT = 10
_MOST_NAMES = 8
_COLOURS = {Verdict.HEALTHY: GREEN, Verdict.DEGRADED: YELLOW, Verdict.UNKNOWN: MAGENTA, Verdict.FAULTY: RED}
_MEANINGS = {
    Verdict.HEALTHY: "",
    Verdict.DEGRADED: " (can run jobs, needs attention)",
    Verdict.UNKNOWN: " (could not be checked)",
    Verdict.FAULTY: " (must not run jobs)",
}
_NEXT_STEPS = {
    Action.WATCH: "Nothing for now. Look again if it comes back or grows.",
    Action.RESTART_JOB: "Restart the job. The fault is most likely its own, and not the hardware's.",
    Action.FIX_CONFIG: "Correct the setting or the software that is named. No part needs replacing.",
    Action.RESET_GPU: "Stop all that uses the GPU, then run `nvidia-smi --gpu-reset`. If that fails, reboot.",
    Action.REBOOT: "Take the node out of service and reboot it. If the fault comes back, power-cycle it.",
    Action.POWER_CYCLE: "Take the node out of service, then switch its power off and on. A reboot is not enough.",
    Action.TICKET: "Have the hardware seen to. Run `gpufleet bundle` before any reboot: the vendor will ask for it.",
}


@dataclass(frozen=True)
class Report:
    style: Style
    is_verbose: bool = False

    def of_node(self, host: str | None, health: Health) -> list[str]:
        # With nothing else to show, why nothing ran is the whole story.
        is_idle = not health.ran and not health.findings
        return paragraphs(
            [self.headline(host or "This node", health.verdict)],
            *self.findings(health.findings),
            self._set_aside(health) if self.is_verbose else [],
            self._checks(health) if self.is_verbose or is_idle else [],
            self.next_steps(health.findings),
            self.style.lines(self._tally(health), DIM) if health.titles else [],
        )

    def headline(self, subject: str, verdict: Verdict) -> str:
        word = self.style.paint(verdict.value.upper(), _COLOURS[verdict])
        return f"{printable(subject)}: {word}{_MEANINGS[verdict]}"

    def findings(self, findings: Iterable[Finding]) -> list[list[str]]:
        """A paragraph for each group."""
        return [self._group(group) for group in fold(findings)]

    def next_steps(self, findings: Iterable[Finding]) -> list[str]:
        actions = dict.fromkeys(finding.action for finding in worst_first(findings))
        rows = [(action.value, _NEXT_STEPS[action]) for action in actions if action is not Action.NONE]
        return [self.style.paint("What to do", BOLD), *self.style.table(rows)] if rows else []

    def _group(self, group: Sequence[Finding]) -> list[str]:
        verdict = group[0].verdict
        label = "note" if verdict is Verdict.HEALTHY else verdict.value
        lines = self.style.row(label, _INDENT, self._title(group), _COLOURS[verdict], BOLD)
        messages = distinct(finding.message for finding in group)
        shown = messages if self.is_verbose else examples(messages)
        for message in shown:
            lines += self.style.row("", _INDENT, message)
            evidence = distinct(line for each in group if each.message == message for line in each.evidence)
            for line in evidence if self.is_verbose else []:
                lines += self.style.row(" " * _INDENT + "|", _INDENT + 2, line, DIM, DIM)
        if len(shown) < len(messages):
            lines += self.style.row("", _INDENT, f"and {len(messages) - len(shown)} more; -v shows all", colour=DIM)
        return lines

    def _title(self, group: Sequence[Finding]) -> str:
        first, checks = group[0], distinct(finding.check for finding in group)
        if len(checks) > 1:
            return f"{len(checks)} checks for one reason: {self._names(checks)}"
        parts = distinct(finding.component for finding in group if finding.component != "node")
        where = f" ({self._names(parts)})" if parts else ""
        action = "" if first.action is Action.NONE else f" -> {first.action.value}"
        return f"{first.check}: {first.code}{where}{action}"

    def _names(self, names: Sequence[str]) -> str:
        if self.is_verbose or len(names) <= _MOST_NAMES:
            return ", ".join(names)
        return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES} more"

    def _set_aside(self, health: Health) -> list[str]:
        rows = [
            (f"silenced until {silence.until}", one_line(finding) + (f" [{silence.reason}]" if silence.reason else ""))
            for finding, silence in health.silenced
        ]
        return self.style.table([*rows, *(("acknowledged", one_line(each)) for each in health.acknowledged)], margin="")

    def _checks(self, health: Health) -> list[str]:
        states = {name: "passed" if state == "healthy" else state for name, state in check_states(health).items()}
        states.update({each.check: "silenced" for each, _ in health.silenced if states.get(each.check) == "passed"})
        states.update({name: f"does not apply: {reason}" for name, reason in health.not_applicable.items()})
        rows = [(name, state) for name, state in states.items() if state != "skipped"]
        return self.style.table(rows, margin="")

    def _tally(self, health: Health) -> str:
        others = (
            (health.could_not_run, "could not run"),
            (health.not_applicable, "did not apply"),
            (health.skipped, "skipped"),
        )
        checks = [f"{counted(len(health.ran), 'check')} ran", *(f"{len(of)} {fate}" for of, fate in others if of)]
        aside = ((health.silenced, "silenced"), (health.acknowledged, "acknowledged"))
        findings = [f"{counted(len(of), 'finding')} {fate}" for of, fate in aside if of]
        return "; ".join(filter(None, [", ".join(checks), ", ".join(findings)])) + "."


def check_states(health: Health) -> dict[str, str]:
    """For each check its worst verdict, or `not_applicable`, or `skipped`."""
    states = dict.fromkeys(health.titles, Verdict.HEALTHY.value)
    states.update(dict.fromkeys(health.could_not_run, Verdict.UNKNOWN.value))
    states.update(dict.fromkeys(health.not_applicable, "not_applicable"))
    states.update(dict.fromkeys(health.skipped, "skipped"))
    states.update({finding.check: finding.verdict.value for finding in reversed(worst_first(health.findings))})
    return states


def one_line(finding: Finding) -> str:
    return f"{finding.check}: {finding.code} ({finding.component}): {finding.message}"


def paragraphs(*blocks: Sequence[str]) -> list[str]:
    """The lines of those that are not empty, with an empty line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]
