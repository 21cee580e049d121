# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import math
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._core.errors import FleetError
from ..plugin_utils._bringup.unaccepted import unaccepted_hosts
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.roster import whole_fleet
from ..plugin_utils._fleet.untrusted import as_text
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._heal.account import Account
from ..plugin_utils._heal.bmc_events import retire_repaired_events
from ..plugin_utils._heal.notebook import Notebook
from ..plugin_utils._heal.notes import Notes
from ..plugin_utils._heal.observing import read_sweep
from ..plugin_utils._heal.passing import ROUNDS, Pass
from ..plugin_utils._heal.variables import read_fleet, settings_of, switches_on
from ..plugin_utils._ledger.ledger import Ledger, NoLedgerError
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._ledger.records import Books
from ..plugin_utils._repair.policy.forecast import Forecast
from ..plugin_utils._repair.policy.planning import would_do
from ..plugin_utils._repair.rounds import LOCK_TIMEOUT
from ..plugin_utils._repair.schedulers import scheduler_for
from ..plugin_utils._sweep.spool import Spool

ARGUMENT_SPEC: dict[str, Any] = {
    "step": {"type": "str", "choices": ["begin", "prepare", "decide", "record", "end"], "default": "begin"},
    "notes": {"type": "str"},
    "sweep": {"type": "path"},
    "round": {"type": "str", "choices": list(ROUNDS), "default": "last"},
    "source": {"type": "str", "choices": ["nodes", "bmcs", "links", "others"], "default": "nodes"},
    "replies": {"type": "dict", "default": {}},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        if options["step"] == "begin":
            return self._begin()
        if options["notes"] is None:
            raise FleetError(f"The step {options['step']} needs `notes`.")
        notebook: Notebook[Notes] = Notebook(options["notes"])
        notes = notebook.read()
        step = {"prepare": self._prepare, "decide": self._decide, "record": self._record, "end": self._end}
        with open_site_ledger(self) if notes.has_ledger else nullcontext() as ledger:
            result = step[options["step"]](ledger, notes, options)
        notebook.write(notes)
        return as_text({"changed": False, **result})

    def _begin(self) -> dict[str, Any]:
        settings = settings_of(self.task_vars, self._templar)
        serials = read_fleet(map(self.host, map(str, self.task_vars["groups"].get("gpu_nodes", []))))
        try:
            ledger = open_site_ledger(self)
        except NoLedgerError as error:
            if switches := switches_on(settings):
                raise FleetError(f"{switches[0]} is on, and nothing acts without a ledger. {error}") from None
            ledger = None
        is_acting = ledger is not None and not self.check_mode
        with ledger or nullcontext():
            with ledger.locked(LOCK_TIMEOUT) if ledger and is_acting else nullcontext():
                books, after_event = _present(ledger), ledger.last_event_number() if ledger else 0
            nodes = scheduler_for(self, ledger).nodes()
        notebook: Notebook[Notes] = Notebook.create()
        notebook.write(Notes(settings, ledger is not None, is_acting, after_event, serials, nodes))
        return {"changed": False, "notes": notebook.name, "acting": is_acting, "open_cases": len(books.cases)}

    def _prepare(self, ledger: Ledger | None, notes: Notes, options: dict[str, Any]) -> dict[str, Any]:
        if notes.is_acting:
            retire_repaired_events(_present(ledger), self.state_dir)
        return {}

    def _decide(self, ledger: Ledger | None, notes: Notes, options: dict[str, Any]) -> dict[str, Any]:
        if notes.swept is None and options["sweep"]:
            notes.swept = read_sweep(Spool(Path(options["sweep"])), self._fleet, notes.serials, _present(ledger))
        nothing: dict[str, Any] = {"orders": {}, "link_orders": [], "drained_hosts": [], "open_cases": 0}
        if ledger is None or not notes.is_acting:
            return nothing
        this_pass = Pass(ledger, notes, self.state_dir)
        is_due = this_pass.is_due(options["round"])
        decided = this_pass.decide(options["round"], scheduler_for(self, ledger)) if is_due else {}
        return {**nothing, **decided, "open_cases": len(_present(ledger).cases)}

    def _record(self, ledger: Ledger | None, notes: Notes, options: dict[str, Any]) -> dict[str, Any]:
        if ledger is None or not notes.is_acting:
            raise FleetError("This pass does not act, and so has handed out no work.")
        this_pass = Pass(ledger, notes, self.state_dir)
        take = {
            "nodes": this_pass.take_from_nodes,
            "bmcs": this_pass.take_from_bmcs,
            "links": this_pass.take_from_links,
            "others": this_pass.take_the_rest,
        }
        return take[options["source"]](plain_data(options["replies"])) or {}

    def _end(self, ledger: Ledger | None, notes: Notes, options: dict[str, Any]) -> dict[str, Any]:
        now = time.time()
        books = ledger.read(now - notes.settings.memory) if ledger else Books()
        events = ledger.events(after=notes.after_event) if ledger and notes.is_acting else []
        forecast = Forecast()
        if notes.swept and (books.cases or not notes.is_acting):
            forecast = would_do(books, notes.swept.observations, notes.nodes, notes.settings, now)
        account = Account(notes, books, events, forecast, len(self._fleet), now, unaccepted_hosts(self.state_dir))
        Display().banner("REPAIR")
        Display().display("\n".join(account.lines()))
        changes = "".join(f"{line}\n" for line in account.changes())
        diff = [{"before": "", "after": changes, "after_header": "repair"}] if changes else []
        return {"changed": bool(changes), "diff": diff, "summary": account.summary(), "failure": account.failure()}

    @property
    def _fleet(self) -> list[str]:
        return whole_fleet(self.task_vars)


def _present(ledger: Ledger | None) -> Books:
    return ledger.read(since=math.inf) if ledger else Books()
