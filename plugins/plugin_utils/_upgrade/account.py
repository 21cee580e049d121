"""What a run says before it starts, and when it ends. Every host that it was asked about has its place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...module_utils._core.names import host_ranges, some_of
from ...module_utils._core.wording import counted
from .._ledger.records import Entry, Stage
from .._repair.policy import budget
from .._repair.policy.draft import Draft
from .._repair.policy.upgrades import batches, cases
from .._report.document import LONGEST_TEXT
from .._report.text import printable
from .survey import Notes


def plan_lines(draft: Draft, notes: Notes) -> list[str]:
    progress, used = notes.progress, budget.usage(draft)
    size = min(notes.settings.batch_size, used.most_out - used.repairs)
    rows = [("Unfinished", host_ranges(in_hand))] if (in_hand := progress.in_hand(draft)) else []
    # The unfinished hosts come first, and so are the canaries of their kinds.
    tried = {progress.candidates[name].kind for name in in_hand}
    for batch in batches.all_batches(draft, progress.waiting, size, tried):
        label = f"Rack {batch[0].rack}" if batch[0].rack else "Batch"
        changes = "; ".join(dict.fromkeys(notes.changes[each.name] for each in batch))
        rows.append((label if batch[0].kind in tried else "Canary", f"{host_ranges(e.name for e in batch)}: {changes}"))
        tried.add(batch[0].kind)
    room = f"heal_max_out allows {counted(used.most_out, 'host')} out of service, and repairs have {used.repairs}."
    return [*_table(rows), *([room] if progress.candidates else ["There is no host to upgrade."])]


@dataclass
class Account:
    draft: Draft
    notes: Notes

    @cached_property
    def drained(self) -> dict[str, str]:
        """Still out for the upgrade, without having failed in this run."""
        progress = self.notes.progress
        return {
            name: "It has passed." if case.stage is Stage.RETURNING else self.notes.busy.get(name, "")
            for name, case in cases.open_cases(self.draft).items()
            if name not in progress.failed
        }

    @cached_property
    def left(self) -> dict[str, str]:
        """These may come back to service on the old version."""
        left, progress, subjects = dict(self.notes.left), self.notes.progress, batches.servers(self.draft)
        for name in progress.candidates.keys() - {*progress.passed, *progress.failed, *self.drained, *left}:
            if why := batches.obstacle(self.draft, subjects[name]) if name in subjects else "gone from the ledger":
                left[name] = f"It is {why}."
            elif name in progress.taken:
                left[name] = "A person has returned it to service."
        return {name: why for name, why in left.items() if name not in self.drained}

    @property
    def upgraded(self) -> list[str]:
        return [name for name in self.notes.progress.passed if name not in self.drained]

    @property
    def to_do(self) -> list[str]:
        return [each.name for each in self.notes.progress.waiting if each.name not in self.left]

    def lines(self) -> list[str]:
        rows = [
            *_rows("Current", dict.fromkeys(self.notes.current, "")),
            *_rows("Upgraded", dict.fromkeys(self.upgraded, "")),
            *_rows("To do", dict.fromkeys(self.to_do, "")),
            *_rows("Still drained", self.drained),
            *_rows("Left behind", self.left),
            *_rows("FAILED", self.notes.progress.failed),
        ]
        again = ["Hosts that were left behind keep their old version. Run this again when they are well."]
        return [*_table(rows), *(again if self.left else [])]

    def summary(self) -> dict[str, Any]:
        return {
            "what": self.notes.settings.what,
            "current_hosts": self.notes.current,
            "upgraded_hosts": self.upgraded,
            "waiting_hosts": self.to_do,
            "drained_hosts": list(self.drained),
            "left_hosts": self.left,
            "failed_hosts": self.notes.progress.failed,
        }

    def failure(self) -> str:
        return "" if self.notes.stop is None else f"The upgrade has stopped. {self.notes.stop}"

    def journal(self) -> None:
        if not self.notes.progress.candidates:
            return
        what, subjects = self.notes.settings.what, batches.servers(self.draft)
        for name in self.left.keys() & subjects.keys():
            text = f"The upgrade of the {what} has left it behind. {self.left[name]}"
            self.draft.note_about(subjects[name], Entry.RESULT, "left behind", text)
        behind = f" It has left {some_of(self.left)} behind." if self.left else ""
        text = f"A run has upgraded the {what} of {counted(len(self.upgraded), 'host')}.{behind} {self.failure()}"
        self.draft.note(None, Entry.RESULT, "upgrade", text.strip(), is_news=True)


def _rows(label: str, reasons: Mapping[str, str]) -> list[tuple[str, str]]:
    alike = defaultdict(list)
    for name, reason in reasons.items():
        alike[reason].append(name)
    return [(label, ": ".join(filter(None, [host_ranges(names), reason]))) for reason, names in alike.items()]


def _table(rows: list[tuple[str, str]]) -> list[str]:
    width = max((len(label) for label, _ in rows), default=0)
    return [f"{printable(label, width):{width}}  {printable(text, LONGEST_TEXT)}" for label, text in rows]
