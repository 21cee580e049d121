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
from .journal import Journal
from .request import BMC_IS_AWAY, FirmwareRequest, Limits
from .situation import Situation, UpdateFailedError
from .step import firmware_step

_BMCS_AT_ONCE = 256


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
        self._memo = dict(target.memo)
        """Empty until the first login."""
        self._was_seen = False

    def take(self) -> Step:
        blamed = None
        try:
            step = self._visit()
        except UpdateFailedError as error:
            step, blamed = Step(failure=str(error)), error.checksums
        except FleetError as error:
            may_pass = self._may_pass(error)
            if not self._memo:
                raise FleetError(BMC_IS_AWAY if may_pass else str(error)) from None
            step = Step(waiting_for=BMC_IS_AWAY) if may_pass else Step(failure=str(error))
        step.failure = redact(step.failure, [image.query for image in self._request.images])
        unsent = self._memo.get("about_to_send")
        suspects = [each for each in self._journal.suspects(self._was_seen) if each != unsent]
        news = {"journal": asdict(self._journal), "suspects": suspects if blamed is None else blamed}
        step.memo = {"pin": None, **self._memo, **step.memo, **news}
        return step

    def _visit(self) -> Step:
        if time.time() < self._memo.get("no_login_before", 0):
            return Step(waiting_for=BMC_IS_AWAY)
        step = visit_bmc(self._target, self._take_step, self._limits.request, self._check_mode)
        return replace(step, waiting_for=BMC_IS_AWAY) if self._is_under_way and not self._was_seen else step

    def _take_step(self, visit: Visit) -> Step:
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
        if isinstance(error, WrongPasswordError) and self._memo:
            # A BMC that is starting refuses the password that it took a moment ago. One more try cannot lock us out.
            is_first_refusal = "no_login_before" not in self._memo
            self._memo["no_login_before"] = time.time() + self._limits.settle
            return is_first_refusal
        # Its web server is up before the resources behind it.
        return isinstance(error, RefusedError) and error.status == 404
