# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import math
import time
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._core.deadline import Deadline
from ..module_utils._core.errors import FleetError
from ..module_utils._core.names import some_of
from ..module_utils._core.scheduling import Scheduler
from ..plugin_utils._control.changes import Account, work_out
from ..plugin_utils._control.effects import Safety, has_said_idle, judge_safety, line_from_host, tell_scheduler
from ..plugin_utils._control.request import Request, read_request
from ..plugin_utils._control.spelling import refuse_misspelt
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._heal.lists import withdraw
from ..plugin_utils._ledger.ledger import Ledger
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._repair.rounds import LOCK_TIMEOUT
from ..plugin_utils._repair.schedulers import scheduler_for
from ..plugin_utils._repair.settings import Settings
from ..plugin_utils._report.text import printable

ARGUMENT_SPEC: dict[str, Any] = {
    "hold": {"type": "list", "elements": "str"},
    "release": {"type": "list", "elements": "str"},
    "acknowledge": {"type": "list", "elements": "str"},
    "code": {"type": "str"},
    "pause": {"type": "bool"},
    "reset_breaker": {"type": "bool", "default": False},
    "reason": {"type": "str"},
    "by": {"type": "str"},
    "wait": {"type": "int", "default": 0},
    "poll_interval": {"type": "float", "default": 5},
    "fix_timeout": {"type": "float", "default": Settings.fix_timeout},
    "report_dir": {"type": "path"},
    "answers": {"type": "list", "elements": "dict"},
}
_LONGEST_LINE = 600


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        refuse_misspelt(self, "control_", ARGUMENT_SPEC)
        options = self._options = self.options(ARGUMENT_SPEC)
        if options["answers"] is not None:
            _judge_answers(options["answers"], must_be_idle=options["wait"] > 0)
            return {"changed": False}
        request = read_request(options)
        with open_site_ledger(self) as ledger:
            if self.check_mode:
                account = self._work_out(ledger, request)
                _say(["Check mode: nothing is changed. Otherwise:", *account.lines])
                return _result(account, Safety())
            with ledger.locked(LOCK_TIMEOUT):
                account = self._work_out(ledger, request)
                ledger.write(account.changes)
                scheduler, has_drained = self._take_effect(ledger, request, account)
            safety = self._wait_for_idle(ledger, scheduler, [subject.name for subject in account.held])
        return _result(account, safety, has_drained)

    def _work_out(self, ledger: Ledger, request: Request) -> Account:
        hosts = set(map(str, self.task_vars["groups"].get("gpu_nodes", [])))
        account = work_out(ledger.read(since=math.inf), request, hosts, time.time())
        outside = (account.names & hosts).difference(self.task_vars["ansible_play_hosts_all"])
        if self.task_vars.get("ansible_limit") and outside:
            raise FleetError(f"--limit leaves out {some_of(outside)}. Nothing was changed.")
        return account

    def _take_effect(self, ledger: Ledger, request: Request, account: Account) -> tuple[Scheduler, bool]:
        try:
            scheduler = scheduler_for(self, ledger)
            return scheduler, tell_scheduler(ledger, scheduler, request, account, time.time())
        except FleetError as error:
            risk = " Jobs may still start on a held host: do NOT work on it yet." if account.held else ""
            risk += " Nodes may still drain themselves." if request.pause else ""
            raise FleetError(
                f"That is in the ledger, but the scheduler has not been told.{risk} {error} Then run this again."
            ) from None
        finally:
            _say(account.lines)
            if account.held:
                directory = Path(self._options["report_dir"] or self.state_dir / "reports")
                withdraw(directory, [subject.name for subject in account.held])

    def _wait_for_idle(self, ledger: Ledger, scheduler: Scheduler, names: list[str]) -> Safety:
        deadline, shown = Deadline(self._options["wait"]), Safety()
        while names:
            books = ledger.read(since=math.inf)
            safety = judge_safety(books, scheduler.nodes(), names, time.time(), self._options["fix_timeout"])
            _say([line for line in safety.lines if line not in shown.lines])
            shown = safety
            if safety.undrained:
                raise FleetError(f"The hold is in the ledger, but {some_of(safety.undrained)} could not be drained.")
            if deadline.expired or not safety.busy:
                break
            deadline.pause(self._options["poll_interval"])
        if shown.busy and deadline.seconds:
            raise FleetError(f"The hold stands, but {some_of(shown.busy)} was not idle within {deadline.seconds} s.")
        if shown.busy:
            _say(["Run this again, or with -e control_wait=SECONDS to wait for it. status.yml also says when."])
        return shown


def _judge_answers(answers: list[dict[str, Any]], must_be_idle: bool) -> None:
    _say([line_from_host(str(answer["item"]), answer) for answer in answers])
    if must_be_idle and (others := [str(answer["item"]) for answer in answers if not has_said_idle(answer)]):
        raise FleetError(
            f"The hold stands, but {some_of(others)} is not known to be idle. "
            "Without a scheduler there is no waiting for that: run this again."
        )


def _result(account: Account, safety: Safety, has_drained: bool = False) -> dict[str, Any]:
    entries = "".join(f"{event.name or 'The fleet'}: {event.text}\n" for event in account.changes.events)
    return {
        "changed": bool(entries) or has_drained,
        "diff": {"before": "", "after": entries},
        "safe_hosts": safety.safe,
        "hosts_to_ask": safety.to_ask,
    }


def _say(lines: list[str]) -> None:
    for line in lines:
        Display().display(printable(line, _LONGEST_LINE))
