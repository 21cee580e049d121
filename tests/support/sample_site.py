"""All four pages of the report, for an invented site of 511 servers."""

import random
from dataclasses import replace

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.report import writing
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.graph_file import Section
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import (
    Books,
    Purpose,
    Stage,
    Ticket,
    TicketState,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.wording import headline
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import Settings
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_page.page import fabric_page
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.fabric_report import build_fabric_report
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.files import write_page, write_reports
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.repair_page.page import repair_page
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._status.document import Situation, status_document
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._status.trends import WINDOW, trends_of
from tests.support import accept_runs, ledgers, reports
from tests.support.fabric_health import watched
from tests.support.reports import NOW, finding

SIZE = 511
_FAULTS = [
    finding("xid", "Xid 79", message="The GPU has fallen off the bus", component="0000:3b:00.0"),
    finding("xid", "Xid 48", message="A double-bit error in the GPU's memory", component="0000:19:00.0"),
    finding("fabric_ports", "link down", message="mlx5_3 has no link (Polling)", component="mlx5_3"),
    finding("xid", "Xid 119", message="The GPU's system processor does not answer", component="0000:9b:00.0"),
    finding("gpu_slowdown", "thermal", message="It has cut its clocks at 92 C", component="0000:db:00.0"),
    finding("memory_errors", "uncorrectable", message="An error in DIMM B4 was not corrected", component="B4"),
]
_SHARES = [9, 5, 4, 2, 1, 1]


def write_sample(directory, text=None):
    """With `text`, one host is called so, and has it in a log line."""
    hosts = reports.fleet(SIZE)
    if text:
        hosts[0] = reports.host(text, finding("xid", "Xid 79", evidence=[text]), rack="r01", unit=1)
    write_reports(reports.report_of(*hosts), directory)
    write_page({"html": ("fabric.html", _fabric(text))}, directory)
    write_page({"html": ("repair.html", _repair([host.name for host in hosts], text))}, directory)
    odd = accept_runs.failing(
        accept_runs.good_server(1, name=text or "gpu001"), "nvlink", "slow", text or "It is slow."
    )
    for run in (
        accept_runs.delivery(SIZE),
        accept_runs.run_of(odd, accept_runs.good_server(2), at=NOW + DAY),
        accept_runs.run_of(accept_runs.good_server(3), at=NOW + 2 * DAY),
    ):
        writing.write_reports(run, directory)


def _fabric(text):
    site = watched(pods=2, groups=2, rails=8, hosts=8, spines=16, cores=2, ports=64)
    site.add(*site.cable("gpu003 mlx5_1", "leaf-g0-r1"), LinkDownedCounter=9)
    site.add(*site.cable(), SymbolErrorCounter=500)
    site.add(*site.cable("leaf-g1-r4", "spine-p0-9"), LinkDownedCounter=1)
    first, *others = site.look()
    first = replace(first, finding=replace(first.finding, evidence=[text]), hosts=[text]) if text else first
    section = Section([first, *others], site.section.headline)
    return fabric_page(build_fabric_report(replace(site.fabric, taken_at=NOW), {"health": section}))


def _repair(names, text):
    chance, books = random.Random(0), Books()
    servers = [replace(ledgers.server(number), name=name) for number, name in enumerate(names, 1)]
    books.subjects.update({server.serial: server for server in servers})
    for at in sorted(NOW - chance.uniform(0, WINDOW) for _ in range(180)):
        server = chance.choice(servers[:4] if chance.random() < 0.08 else servers)
        (fault,) = chance.choices(_FAULTS, _SHARES)
        fault = replace(fault, evidence=[text]) if text and server is servers[0] else fault
        _add_failure(books, server, fault, at, is_lasting=chance.random() < 0.3)
    for number, server in enumerate(servers):
        at = NOW - 40 * DAY + number * 7 * MINUTE
        upgrade = ledgers.case_of(server, Stage.CLOSED, at, Purpose.UPGRADE, faults=(), closed_at=at + HOUR / 2)
        books.past.setdefault(server.serial, []).append(replace(upgrade, reason="upgrade: driver", ending="upgraded"))
    status = status_document(Situation(books, {}, Settings(), names, NOW, hosts_needed=496))
    return repair_page(status, trends_of(books, len(names), NOW - WINDOW, NOW), books)


def _add_failure(books, server, fault, at, is_lasting):
    until = at + (3 * DAY if is_lasting else 25 * MINUTE)
    case = replace(ledgers.case_of(server, Stage.WAITING, at, faults=(fault,)), reason=headline([fault]))
    if is_lasting:
        name = f"OPS-{len(books.tickets) + 1}"
        url = f"https://tracker.example/{name}"
        books.tickets[name] = Ticket(name, (case.id,), case.reason, "", at, TicketState.OPEN, name, url)
        case = replace(case, ticket=name, waiting_for="its ticket to be closed")
    if until > NOW:
        books.cases[server.serial] = case
    else:
        ending = "repaired" if is_lasting else "healed by reboot"
        closed = replace(case, stage=Stage.CLOSED, closed_at=until, ending=ending)
        books.past.setdefault(server.serial, []).append(closed)
