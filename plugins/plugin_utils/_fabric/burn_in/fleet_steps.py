"""The steps that run once for the whole fabric."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import cached_property
from typing import Any

from ....module_utils._core.errors import FleetError
from ....module_utils._core.findings import worst_verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.connection import UFM
from ....module_utils._fabric.forwarding import ForwardingTables
from ....module_utils._fabric.graph import from_data, to_data
from ....module_utils._fabric.model import Fabric
from ....module_utils._fabric.port_counters import Counters
from ....module_utils._node.flows.runner import Timetable
from ..action import FabricAction
from ..findings import MOST_IN_A_RESULT
from ..graph_file import Section
from ..isolation.wiring import labelled
from .campaign import Campaign
from .coverage import weigh_counters
from .host_steps import ANSWERS, ORDERS, SURVEYS
from .orders import Orders, join
from .progress import Progress
from .roster import Roster, Survey, draw_up
from .section import judged_section, planned_section, refused_section
from .settings import ADAPTIVE, Settings
from .spool import Spool

_SECTION = "burn_in"
_STOP = "ansible -i INVENTORY gpu_nodes -b -m gpufleet.cluster.fabric_flows -a state=stopped"


class FleetSteps:
    def __init__(self, spool: Spool, action: FabricAction) -> None:
        self._spool = spool
        self._action = action

    def begin(self) -> None:
        self._spool.clear()
        with self._reporting_a_refusal():
            settings = Settings(**{field.name: self._action.params[field.name] for field in fields(Settings)})
        self._spool.put("run", {"settings": asdict(settings), "began_at": time.time()})

    def plan(self) -> dict[str, Any]:
        with self._reporting_a_refusal():
            return self._plan()

    def _plan(self) -> dict[str, Any]:
        run, stored = self._run(), self._action.graph.fabric
        # A link may have been taken out since the graph was written, and another run may replace it under load.
        self._spool.put("fabric", to_data(labelled(self._action.discover(), stored)))
        settings, surveys = Settings(**run["settings"]), self._surveys()
        roster = self._roster(surveys)
        if not settings.beside_jobs:
            roster.refuse_to_disturb()
        roster.refuse_if_too_few()

        campaign = Campaign(self._fabric, settings, Progress(sorted(roster.members), roster.left_out))
        tables, counters, counter_source = self._read(with_tables=campaign.routing != ADAPTIVE)
        campaign.plan(roster, tables)
        if self._action.check_mode:
            self._spool.put("progress", campaign.progress.to_data())
            return self._publish(planned_section(campaign), is_pending=False)
        if not counters.ports:
            raise FleetError(" ".join(["No port's counters were read, so no load could be proved.", *counters.gaps]))
        # Starting the hosts takes about as long as asking them did.
        lead = 2 * (max(survey.answered_at for survey in surveys.values()) - run["began_at"]) + settings.grace / 2
        self._spool.put("run", {**run, "lead": lead, "counter_source": counter_source})
        self._spool.put("counters", counters.to_data())
        return self._go_on(campaign, planned_section(campaign), roster, surveys)

    def judge(self) -> dict[str, Any]:
        settings, surveys = Settings(**self._run()["settings"]), self._surveys()
        campaign = Campaign(self._fabric, settings, Progress.from_data(self._spool.left_by("plan", "progress")))
        if self._action.check_mode:
            return self._publish(planned_section(campaign), is_pending=False)
        progress = campaign.progress
        is_first = not progress.done
        if self._run()["counter_source"] == UFM:
            time.sleep(max(0, settings.ufm_counter_delay))
        try:
            tables, counters, _ = self._read(with_tables=progress.digest is not None)
        except FleetError as error:
            tables, counters = ForwardingTables(problems=[str(error)]), Counters(gaps=[str(error)])
        roster, places = self._roster(surveys), self._spool.get("places")["rounds"]
        campaign.record(join(progress.pending, places, self._spool.all_in(ANSWERS)), roster, tables)

        before = Counters.from_data(self._spool.get("counters"))
        evidence = weigh_counters(campaign.network, before, counters, settings.duration)
        if is_first:
            campaign.plan_more(roster, tables, evidence)
        return self._go_on(campaign, judged_section(campaign, evidence), roster, surveys)

    def _go_on(
        self, campaign: Campaign, section: Section, roster: Roster, surveys: dict[str, Survey]
    ) -> dict[str, Any]:
        """Leave the orders for the pending rounds, if there are any."""
        settings, rounds = campaign.settings, campaign.progress.pending
        orders = Orders(campaign.network, rounds, roster.devices, surveys, settings.tcp_port)
        result = self._publish(section, is_pending=bool(rounds))
        self._spool.clear(ORDERS)
        self._spool.clear(ANSWERS)
        self._spool.put("progress", campaign.progress.to_data())
        self._spool.put("places", {"rounds": orders.places})

        timetable = Timetable(time.time() + self._run()["lead"], settings.duration, settings.grace)
        for host, own in orders.transfers.items():
            transfers = [[transfer._asdict() for transfer in transfers] for transfers in own]
            self._spool.put(host, {**asdict(timetable), "rounds": transfers}, ORDERS)
        if rounds:
            end = time.strftime("%a %H:%M:%S %Z", time.localtime(timetable.start_of(len(rounds))))
            extent = f"{counted(len(rounds), 'round')} on {counted(len(orders.transfers), 'host')}"
            self._action.show(f"{extent}, until {end}. Ctrl-C does not end the load, but this does:\n  {_STOP}")
        return result

    @contextmanager
    def _reporting_a_refusal(self) -> Iterator[None]:
        """Or the report that follows would say that no fault was found."""
        try:
            yield
        except FleetError as error:
            self._action.graph.put(_SECTION, refused_section(str(error)))
            raise

    def _publish(self, section: Section, is_pending: bool) -> dict[str, Any]:
        graph = self._action.graph
        graph.put(_SECTION, section)
        return {
            "pending": is_pending,
            "verdict": worst_verdict(entry.finding for entry in section.findings).value,
            "summary": section.summary,
            "findings": [entry.finding.to_dict() for entry in section.findings[:MOST_IN_A_RESULT]],
            "path": str(graph.section_path(_SECTION)),
        }

    def _read(self, with_tables: bool) -> tuple[ForwardingTables, Counters, str | None]:
        """The last is where the counters came from."""
        reply = self._action.call(
            "fabric_burn_in",
            with_tables=with_tables,
            counters_of=None if self._action.check_mode else to_data(self._fabric),
            counter_source=self._run().get("counter_source"),
        )
        tables, counters = ForwardingTables.from_data(reply["tables"]), Counters.from_data(reply["counters"])
        return tables, counters, reply["counter_source"]

    def _run(self) -> dict[str, Any]:
        return self._spool.left_by("begin", "run")

    @cached_property
    def _fabric(self) -> Fabric:
        return from_data(self._spool.left_by("plan", "fabric"))

    def _surveys(self) -> dict[str, Survey]:
        return {host: Survey(**survey) for host, survey in self._spool.all_in(SURVEYS).items()}

    def _roster(self, surveys: dict[str, Survey]) -> Roster:
        return draw_up(self._fabric, surveys, set(map(str, self._action.task_vars["groups"].get("gpu_nodes", []))))
