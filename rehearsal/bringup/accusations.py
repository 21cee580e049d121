"""Read whom the collection accuses, and of what, from the files that an operator would read."""

import csv
import json
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Books, Case, Kind, Stage
from lab.fabric.wiring import Port, Wiring
from lab.verdict import last_table
from rehearsal.bringup.comparison import Accusation
from rehearsal.bringup.faults import ISOLATED, TICKET

NOT_READY = "not ready"
_LEFT_OUT = "left out of the report"


def in_closing_table(output: str, hosts: Iterable[str]) -> list[Accusation]:
    table = last_table(output)
    unready = [Accusation(NOT_READY, (host,)) for host, row in table.items() if row.status != "ready"]
    return unready + _left_out(hosts, table)


def in_floor_list(path: Path) -> list[Accusation]:
    with path.open(encoding="utf-8-sig", newline="") as rows:
        return [Accusation(row["cause"], (row["host"],)) for row in csv.DictReader(rows)]


def in_health_report(path: Path, hosts: Iterable[str], wiring: Wiring) -> list[Accusation]:
    report = json.loads(path.read_text())
    found = [each for name, host in report["hosts"].items() for each in _of_host(name, host["findings"])]
    for outlier in report["outliers"]:
        odd_ones = [name for value in outlier["values"] for name in value["hosts"]]
        found += [Accusation(f"outlier: {outlier['fact']}", (name,)) for name in odd_ones]
    found += _of_cables((report["fabric"] or {}).get("findings", []), wiring)
    return found + _left_out(hosts, report["hosts"])


def in_fabric_report(path: Path, wiring: Wiring) -> list[Accusation]:
    return _of_cables(json.loads(path.read_text())["findings"], wiring)


def in_acceptance_report(path: Path, hosts: Iterable[str]) -> list[Accusation]:
    report = json.loads(path.read_text())
    found = [Accusation(_cause(finding), ()) for finding in _complaints(report["findings"])]
    for server in report["servers"]:
        if server["status"] != "passed":
            found.append(Accusation(server["status"], (server["name"],)))
        for test in server["tests"].values():
            found += _of_host(server["name"], test["findings"])
    return found + _left_out(hosts, {server["name"] for server in report["servers"]})


def in_ledger(url: str, wiring: Wiring) -> list[Accusation]:
    """The cause is what has become of each case."""
    books = _books(url)
    found = []
    for case in (*books.cases.values(), *(case for past in books.past.values() for case in past)):
        subject = books.subjects[case.serial]
        if subject.kind is Kind.SERVER:
            found.append(Accusation(TICKET if _waits_on_a_ticket(books, case) else _state(case), (subject.name,)))
        else:
            ends = tuple(_port(wiring, *end.split("/")) for end in subject.serial.removeprefix("ends:").split())
            found.append(Accusation(ISOLATED if _waits_on_a_ticket(books, case) else _state(case), ends))
    return found


def under_repair(url: str) -> tuple[list[str], list[str]]:
    """The hosts and the links for which a further pass has work."""
    books = _books(url)
    subjects = [books.subjects[case.serial] for case in books.cases.values() if case.stage is not Stage.WAITING]
    hosts = sorted(subject.name for subject in subjects if subject.kind is Kind.SERVER)
    return hosts, sorted({subject.name for subject in subjects}.difference(hosts))


def _left_out(hosts: Iterable[str], reported: Container[str]) -> list[Accusation]:
    return [Accusation(_LEFT_OUT, (host,)) for host in hosts if host not in reported]


def _books(url: str) -> Books:
    with open_ledger(url) as ledger:
        return ledger.read()


def _waits_on_a_ticket(books: Books, case: Case) -> bool:
    ticket = books.tickets.get(case.ticket or "")
    return case.stage is Stage.WAITING and case.removed_at is not None and bool(ticket and ticket.reference)


def _state(case: Case) -> str:
    return case.ending or f"{case.stage.value}, waiting for {case.waiting_for or 'nothing'}"


def _of_host(name: str, findings: list[dict[str, Any]]) -> list[Accusation]:
    return [Accusation(_cause(finding), (name,)) for finding in _complaints(findings)]


def _of_cables(findings: list[dict[str, Any]], wiring: Wiring) -> list[Accusation]:
    return [
        Accusation(_cause(finding), tuple(_port(wiring, *end) for cable in finding["cables"] for end in cable))
        for finding in _complaints(findings)
    ]


def _complaints(findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [finding for finding in findings if finding["verdict"] != "healthy"]


def _cause(finding: dict[str, Any]) -> str:
    return f"{finding['check']}: {finding['code']}"


def _port(wiring: Wiring, node: str, number: str | int) -> str:
    """A node that no discovery has seen has its name from the plan, and no GUID."""
    name = wiring.by_guid[int(node, 16)].name if node.startswith("0x") else node
    return str(Port(name, int(number)))
