# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._core.errors import FleetError
from ..plugin_utils._control.spelling import refuse_misspelt
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.roster import whole_fleet
from ..plugin_utils._heal.variables import settings_beside_controls, settings_of
from ..plugin_utils._ledger.acceptances import read_acceptances
from ..plugin_utils._ledger.ledger import Ledger
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._monitoring.repair_metrics import repair_metrics
from ..plugin_utils._repair.schedulers import scheduler_for
from ..plugin_utils._repair.settings import Settings
from ..plugin_utils._report.files import PARTIAL, write_files, write_page
from ..plugin_utils._report.repair_page.page import repair_page
from ..plugin_utils._status.document import Situation, narrowed, status_document, summary
from ..plugin_utils._status.history import history_of
from ..plugin_utils._status.table import history_lines, status_lines
from ..plugin_utils._status.trends import WINDOW, trends_of

ARGUMENT_SPEC: dict[str, Any] = {
    "host": {"type": "str"},
    "hosts_needed": {"type": "int"},
    "report_dir": {"type": "path"},
    "page_only": {"type": "bool", "default": False},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        refuse_misspelt(self, "status_", ARGUMENT_SPEC)
        options = self.options(ARGUMENT_SPEC)
        if (options["hosts_needed"] or 0) < 0:
            raise FleetError(f"status_hosts_needed must be a number of hosts, not {options['hosts_needed']}.")
        settings = (settings_beside_controls if options["page_only"] else settings_of)(self.task_vars, self._templar)
        with open_site_ledger(self) as ledger:
            situation, first = self._read(ledger, settings, options["hosts_needed"]), ledger.first_event()
            history = options["host"] and history_of(ledger, situation.books, options["host"].strip(), situation.hosts)

        status = status_document(situation)
        directory = Path(options["report_dir"] or self.state_dir / "reports").absolute()
        asked_for = {} if options["page_only"] else self._tell(status, history, directory)
        trends = trends_of(situation.books, len(situation.hosts), first.at if first else None, situation.now)
        racks = {each.name: each.rack for each in situation.books.subjects.values() if each.left_at is None}
        contents = {
            "html": ("repair.html", repair_page(status, trends, situation.books)),
            "metrics": ("repair.prom", repair_metrics(status, racks)),
        }
        paths = write_page(contents, directory)
        Display().display(f"html: {paths['html']}")
        return {"changed": False, "summary": asked_for or summary(status), "metrics": str(paths["metrics"])}

    def _tell(self, status: dict[str, Any], history: dict[str, Any] | None, directory: Path) -> dict[str, Any]:
        """Of the hosts that were asked about. Return the summary."""
        if history:
            names = {history["asked"], *(subject["name"] for subject in history["subjects"] if not subject["left_at"])}
            status, directory = {**narrowed(status, names), "history": history}, directory / PARTIAL
        elif self.task_vars.get("ansible_limit"):
            status, directory = narrowed(status, set(self.task_vars["ansible_play_hosts_all"])), directory / PARTIAL

        Display().banner("STATUS")
        Display().display("\n".join([*(history_lines(history) if history else []), *status_lines(status)]))
        path = write_files({"json": ("status.json", json.dumps(status) + "\n")}, directory)["json"]
        Display().display(f"\njson: {path}")
        return {**summary(status), "report": str(path)}

    def _read(self, ledger: Ledger, settings: Settings, hosts_needed: int | None) -> Situation:
        scheduler = scheduler_for(self, ledger)
        try:
            nodes, problem = scheduler.nodes(), None
        except FleetError as error:
            nodes, problem = {}, str(error)
        hosts, now = whole_fleet(self.task_vars), time.time()
        books = ledger.read(since=now - WINDOW)
        return Situation(books, nodes, settings, hosts, now, hosts_needed, problem, read_acceptances(ledger))
