"""One pass over the servers. It bears with a BMC that is away because it is being updated."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import asdict, replace

from ..._core.errors import FleetError, redact
from ..._core.fanout import Outcomes, fan_out
from ..._core.steps import Step, Target
from ..errors import RefusedError, SilentError, UnavailableError, WrongPasswordError
from ..visit import Visit, visit_bmc
from .checksums import Checksums
from .journal import SCHEDULED, Journal, Update
from .request import FirmwareRequest, Limits
from .situation import Situation, UpdateFailedError
from .step import firmware_step

_BMCS_AT_ONCE = 256
_AWAY = "the BMC to come back"


def update_firmware(targets: Mapping[str, Target], limits: Limits, check_mode: bool) -> Outcomes[Step]:
    """Each step's memo has the `journal` to store, and the checksums of the `suspects` in case the server fails."""
    checksums = Checksums(limits)
    return fan_out(targets, lambda target: _FirmwareVisit(target, limits, checksums, check_mode).take(), _BMCS_AT_ONCE)


class _FirmwareVisit:
    def __init__(self, target: Target, limits: Limits, checksums: Checksums, check_mode: bool) -> None:
        self._target, self._limits, self._checksums, self._check_mode = target, limits, checksums, check_mode
        self._request = FirmwareRequest.from_dict(target.fields["firmware"])
        self._journal = Journal.from_dict(target.memo.get("journal") or target.fields["journal"])
        if self._request.was_rebooted and self._journal.updates and not target.memo:
            self._journal.was_off = True
        self._memo = {"pin": None, **target.memo}
        self._was_seen = False

    def take(self) -> Step:
        try:
            step = self._visit()
            suspects = self._suspects()
        except UpdateFailedError as error:
            step, suspects = Step(failure=str(error)), error.checksums
        except FleetError as error:
            step = Step(waiting_for=_AWAY) if self._may_pass(error) else Step(failure=str(error))
            suspects = self._suspects()
        step.failure = redact(step.failure, [image.query for image in self._request.images])
        step.memo = {**self._memo, **step.memo, "journal": asdict(self._journal), "suspects": suspects}
        return step

    def _visit(self) -> Step:
        if self._request.is_lost:
            staged, self._journal = self._journal.updates, Journal()
            titles = " and ".join(update.title for update in staged) or "its firmware"
            raise UpdateFailedError(f"It did not come back from the reboot for {titles}. Look at its console.", staged)
        if time.time() < self._memo.get("no_login_before", 0):
            return Step(waiting_for=_AWAY)
        step = visit_bmc(self._target, self._take_step, self._limits.request, self._check_mode)
        return replace(step, waiting_for=_AWAY) if self._is_under_way and not self._was_seen else step

    def _take_step(self, visit: Visit) -> Step:
        visit.memo.setdefault("pin", None)
        visit.memo["logged_in"] = True
        self._memo, self._was_seen = visit.memo, True
        return firmware_step(Situation(visit, self._request, self._limits, self._journal), self._checksums)

    @property
    def _is_under_way(self) -> bool:
        request = self._request
        return request.has_place and bool(self._journal.updates) and request.hold_reason is None

    def _may_pass(self, error: FleetError) -> bool:
        if self._check_mode or not self._is_under_way:
            return False
        if isinstance(error, (SilentError, UnavailableError)):
            return True
        if not any(update.is_for_bmc for update in self._journal.updates):
            return False
        if isinstance(error, WrongPasswordError):
            # A BMC that is starting refuses the password that it took a moment ago. One more try cannot lock us out.
            is_first_refusal = "logged_in" in self._memo and "no_login_before" not in self._memo
            self._memo["no_login_before"] = time.time() + self._limits.settle
            return is_first_refusal
        # Its web server is up before the resources behind it.
        return isinstance(error, RefusedError) and error.status == 404

    def _suspects(self) -> list[str]:
        def is_untouched(update: Update) -> bool:
            is_unsent = update.checksum == self._memo.get("about_to_send")
            return is_unsent or (update.stage == SCHEDULED and (self._was_seen or not self._journal.was_off))

        return [update.checksum for update in self._journal.updates if not is_untouched(update)]
