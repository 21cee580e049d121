"""Replace passwords: look, note the intent, write once, and prove it by a login."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import replace

from ...module_utils._core.steps import Step, Target
from .._fleet.passes import FleetRun, Pass
from .logins import Logins, endpoint_of
from .passwords import NEW

_PAUSES_BEFORE_PROOF = (1, 10)
"""In poll intervals."""


class Rotation:
    """`run` holds what has been settled so far, even if `carry_out` is cut short."""

    def __init__(self, targets: dict[str, Target], logins: Logins) -> None:
        self.run = FleetRun()
        self._targets = targets
        self._logins = logins

    def carry_out(self, check_mode: bool) -> None:
        looked = self._call(self._without_conflicts())
        roles = dict(self._logins.roles)
        to_change = {name: step for name, step in looked.steps.items() if step.result["account"]}
        for name in looked.steps:
            if name in to_change:
                self.run.diffs[name] = ({"password": f"({roles[name]})"}, {"password": f"({NEW})"})
            if check_mode or name not in to_change:
                self._finish(name, roles[name], changed=name in to_change)
        if check_mode or not to_change:
            return

        unproved = self._write(to_change)
        for pause in _PAUSES_BEFORE_PROOF:
            if unproved:
                time.sleep(pause * max(0, looked.pacing.poll_interval))
                unproved = self._prove(unproved)

    def _without_conflicts(self) -> list[Target]:
        for names in self._by_account(list(self._targets)):
            if len({self._targets[name].fields["new_password"] for name in names}) > 1:
                problem = f"{' and '.join(names)} share a BMC account. Give them the same bmc_new_password."
                self.run.failed.update(dict.fromkeys(names, problem))
        return [target for name, target in self._targets.items() if name not in self.run.failed]

    def _write(self, looks: dict[str, Step]) -> dict[str, Step]:
        """Return the hosts whose password may have changed. Of those that share an account, the first writes."""
        sharers = {names[0]: names for names in self._by_account(list(looks))}
        self._note_intent(list(sharers), NEW)
        written = self._logins.call(
            [self._after(name, looks[name], account_to_write=looks[name].result["account"]) for name in sharers]
        )
        refusals = {name: step.result["refusal"] for name, step in written.steps.items() if "refusal" in step.result}
        self._note_intent(list(refusals), None)
        for name, refusal in refusals.items():
            del written.steps[name]
            written.failures[name] = f"{refusal} Its password is unchanged: check its password policy and lockdown."
        for name, problem in written.failures.items():
            for sharer in sharers[name]:
                self.run.failed[sharer] = problem
                del self.run.diffs[sharer]
        return {sharer: step for name, step in written.steps.items() for sharer in sharers[name]}

    def _prove(self, writes: dict[str, Step]) -> dict[str, Step]:
        """Return those that are not proved. They count as failed until they are."""
        self._note_intent(list(writes), NEW)
        for name in writes:
            self._logins.roles.pop(name, None)
            self.run.failed.pop(name, None)
        self.run.changed.update(name for name, step in writes.items() if step.result["accepted"])
        looked = self._call([self._after(name, step) for name, step in writes.items()])
        for name, problem in looked.failures.items():
            self.run.failed[name] = f"The new password was sent to the BMC, but is not proved. {problem}"
        for name in looked.steps:
            if self._logins.roles[name] == NEW:
                self._finish(name, NEW, changed=True)
            else:
                what = "accepted the change" if writes[name].result["accepted"] else "left the change unanswered"
                self.run.failed[name] = f"The BMC {what}, and still has the old password. Run again, or restart it."
        return {name: step for name, step in writes.items() if name not in self.run.finished}

    def _after(self, name: str, step: Step, **more: str) -> Target:
        """A certificate that the last step pinned must be the same in the next."""
        target = self._targets[name]
        return replace(target, fields={**target.fields, "pin": step.memo["pin"], **more})

    def _call(self, targets: list[Target]) -> Pass:
        outcome = self._logins.call(targets)
        self.run.failed.update(outcome.failures)
        self.run.changed.update(name for name, step in outcome.steps.items() if step.changed)
        return outcome

    def _note_intent(self, names: list[str], role: str | None) -> None:
        with self._logins.book.editing() as entries:
            for name in names:
                entries.account(*self._account_of(name)).changing_to = role

    def _by_account(self, names: list[str]) -> list[list[str]]:
        groups = defaultdict(list)
        for name in names:
            groups[self._account_of(name)].append(name)
        return list(groups.values())

    def _account_of(self, name: str) -> tuple[str, str]:
        return self._targets[name].fields["username"], endpoint_of(self._targets[name])

    def _finish(self, name: str, role: str, changed: bool) -> None:
        self.run.finished[name] = Step(result={"in_force": role})
        if changed:
            self.run.changed.add(name)
