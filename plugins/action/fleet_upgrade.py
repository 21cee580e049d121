# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import math
import time
from functools import partial
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._core.errors import FleetError
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.untrusted import as_text
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._heal.notebook import Notebook
from ..plugin_utils._heal.observing import read_sweep
from ..plugin_utils._heal.variables import evaluated, read_fleet, settings_of
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._repair.rounds import LOCK_TIMEOUT
from ..plugin_utils._repair.schedulers import scheduler_for
from ..plugin_utils._sweep.spool import Spool
from ..plugin_utils._upgrade import lease, replies, versions
from ..plugin_utils._upgrade.account import Account, plan_lines
from ..plugin_utils._upgrade.lists import refresh_lists
from ..plugin_utils._upgrade.rollout import Rollout
from ..plugin_utils._upgrade.settings import PREFIX, read_upgrade_settings
from ..plugin_utils._upgrade.survey import Notes, sort_hosts

ARGUMENT_SPEC: dict[str, Any] = {
    "step": {"type": "str", "choices": ["begin", "plan", "wait", "start", "finish", "end"], "default": "begin"},
    "notes": {"type": "str"},
    "sweep": {"type": "path"},
    "replies": {"type": "dict", "default": {}},
    "errors": {"type": "dict", "default": {}},
    "bmcs": {"type": "dict", "default": {}},
    "adapters": {"type": "dict", "default": {}},
    "poll_interval": {"type": "float", "default": 30},
}
# After this, a pause or a hold is looked for, and the hosts that are idle go ahead.
_MOST_SECONDS_FOR_A_GUARD = 600


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = plain_data(self.options(ARGUMENT_SPEC))
        step = options["step"]
        if step != "begin" and options["notes"] is None:
            raise FleetError(f"The step {step} needs `notes`.")
        notebook: Notebook[Notes] = Notebook.create() if step == "begin" else Notebook(options["notes"])
        notes = self._first_notes() if step == "begin" else notebook.read()
        with open_site_ledger(self) as ledger:
            refresh = partial(refresh_lists, ledger, notes, self.state_dir)
            rollout = Rollout(ledger, scheduler_for(self, ledger), notes, self.show, refresh)
            result = getattr(self, f"_{step}")(rollout, options)
        notebook.write(notes)
        return as_text({"changed": False, "notes": notebook.name, **result})

    def _first_notes(self) -> Notes:
        given = evaluated((name for name in self.task_vars if name.startswith(PREFIX)), self.task_vars, self._templar)
        settings, wanted = read_upgrade_settings(given, self._fleet), {}
        if settings.what in versions.VARIABLES:
            said = {name: versions.wanted_version(self.host(name), settings.what) for name in self._fleet}
            wanted = {name: version for name, version in said.items() if version}
            if not wanted:
                raise FleetError(f"Set {versions.VARIABLES[settings.what]} in the inventory to the version you want.")
        repair = settings_of(self.task_vars, self._templar)
        return Notes(settings, repair, lease.Runner.this_run(), len(self._fleet), wanted)

    def _begin(self, rollout: Rollout, options: dict[str, Any]) -> dict[str, Any]:
        """Whatever is wrong with the variables, the ledger or the scheduler shows before any host is asked."""
        read_fleet(map(self.host, self._fleet))
        rollout.draft()
        return {"what": rollout.notes.settings.what}

    def _plan(self, rollout: Rollout, options: dict[str, Any]) -> dict[str, Any]:
        notes, serials = rollout.notes, read_fleet(map(self.host, self._fleet))
        swept = read_sweep(Spool(Path(options["sweep"])), self._fleet, serials, rollout.ledger.read(since=math.inf))
        notes.report_dir, seen = swept.report_dir, swept.observations
        wishes = {each.name: replies.wish_of(self.host(each.name), each, notes, options) for each in seen.servers}
        if self.check_mode:
            sort_hosts(draft := rollout.draft(), notes, seen, wishes)
            notes.stop = notes.progress.reason_to_stop(draft)
        else:
            with rollout.editing(take_over=notes.settings.take_over) as draft:
                sort_hosts(draft, notes, seen, wishes)
        rollout.restart_the_wait()
        _print("UPGRADE PLAN", plan_lines(draft, notes))
        if self.check_mode:
            return {"hosts": [], "changed": bool(notes.progress.candidates)}
        notes.stop = None if notes.progress.candidates else notes.progress.reason_to_stop(draft)
        return {"hosts": list(notes.progress.candidates)}

    def _wait(self, rollout: Rollout, options: dict[str, Any]) -> dict[str, Any]:
        hosts = rollout.wait_for_hosts(options["poll_interval"])
        patience = min(_MOST_SECONDS_FOR_A_GUARD, max(0, rollout.notes.deadline - time.time()))
        return {"hosts": hosts, "patience": math.ceil(patience)}

    def _start(self, rollout: Rollout, options: dict[str, Any]) -> dict[str, Any]:
        hosts = rollout.start({name: replies.of_the_guard(reply) for name, reply in options["replies"].items()})
        # With none at all, a retest would not await its load.
        patience = max(1, math.ceil(rollout.notes.settings.check_timeout))
        return {"hosts": hosts, "patience": patience, "changed": bool(hosts)}

    def _finish(self, rollout: Rollout, options: dict[str, Any]) -> dict[str, Any]:
        rollout.finish({name: replies.report_of(name, rollout.notes, options) for name in options["replies"]})
        return {}

    def _end(self, rollout: Rollout, options: dict[str, Any]) -> dict[str, Any]:
        if self.check_mode:
            account = Account(rollout.draft(), rollout.notes)
        else:
            with rollout.ledger.locked(LOCK_TIMEOUT):
                with rollout.editing() as draft:
                    (account := Account(draft, rollout.notes)).journal()
                lease.release(rollout.ledger)
        _print("UPGRADE", account.lines())
        return {"summary": account.summary(), "failure": account.failure()}

    @property
    def _fleet(self) -> list[str]:
        return [str(name) for name in self.task_vars["groups"].get("gpu_nodes", [])]


def _print(heading: str, lines: list[str]) -> None:
    Display().banner(heading)
    Display().display("\n".join(lines))
