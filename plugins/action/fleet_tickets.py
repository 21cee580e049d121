# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._report.text import printable
from ..plugin_utils._tickets.api import Timer
from ..plugin_utils._tickets.choice import tracker_for
from ..plugin_utils._tickets.filing import Synced, sync_tickets, would_sync
from ..plugin_utils._tickets.settings import TicketSettings, read_settings

ARGUMENT_SPEC: dict[str, Any] = {"step": {"type": "str", "choices": ["sync", "read"], "default": "sync"}}

_LONGEST_READ = 10
"""Seconds. Drains come after it."""


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        only_read = self.options(ARGUMENT_SPEC)["step"] == "read"
        settings = read_settings(TicketSettings, "tickets", self.task_vars, self._templar)
        if only_read:
            settings = replace(settings, timeout=min(settings.timeout, _LONGEST_READ))
        with open_site_ledger(self) as ledger:
            tracker = tracker_for(settings, self.state_dir, Timer())
            if self.check_mode:
                synced = Synced() if only_read else would_sync(ledger, time.time)
            else:
                synced = sync_tickets(ledger, tracker, time.time, settings.contact, only_read)
        done, problems = ([printable(line, 600) for line in lines] for lines in (synced.done, synced.problems))
        for line in filter(None, [synced.skipped, *done, *problems]):
            self.show(line)
        return {"changed": bool(done), "done": done, "problems": problems}
