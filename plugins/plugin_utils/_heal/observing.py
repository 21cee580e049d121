"""Read a finished sweep for the policy."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._core.findings import Verdict
from .._fabric.health.symptoms import LINKS
from .._ledger.records import Books, Kind
from .._repair.observations import Observations
from .._report.report import build_report
from .._sweep.spool import Spool
from .links import link_sightings
from .sightings import serial_of, sighting_of, switches_by_host


@dataclass(frozen=True)
class Swept:
    observations: Observations
    verdicts: dict[str, Verdict]
    """For the lists. As in the reports, except that the verdict of a host under test is still to come."""
    report_dir: Path
    is_partial: bool


def read_sweep(spool: Spool, fleet: Sequence[str], serials: Mapping[str, str], books: Books) -> Swept:
    """`serials` are the inventory's, by name."""
    options, fabric = spool.options(), spool.fabric(fleet)
    gathered = {host.name: host for host in spool.gathered()}
    hosts = build_report(list(gathered.values()), time.time(), fabric).hosts
    known = {each.name for each in books.subjects.values() if each.kind is Kind.SERVER and each.left_at is None}
    switches = switches_by_host(fabric)

    servers = []
    # A slice has not asked the fabric, and so cannot tell that a fault which only a switch sees has gone.
    left_alone = _with_faults_of_links(books) if options.get("is_a_slice") else set()
    for host in (host for host in hosts if host.name not in left_alone):
        serial = serial_of(host, serials.get(host.name), host.name in known)
        own_switches = switches.get(host.name, ())
        servers.append(sighting_of(host, gathered[host.name], serial, options["started_at"], own_switches))
    is_fabric_judged = fabric is not None and fabric.fabric is not None and spool.graph.section("health") is not None
    links = link_sightings(spool.graph, Path(options["state_dir"]), books, set(fleet)) if is_fabric_judged else None
    return Swept(
        Observations(len(fleet), tuple(servers), None if links is None else tuple(links)),
        {host.name: Verdict.UNKNOWN if host.is_under_test else host.verdict for host in hosts},
        Path(options["report_dir"]),
        options["is_partial"],
    )


def _with_faults_of_links(books: Books) -> set[str]:
    cases = (case for case in books.cases.values() if any(fault.check == LINKS for fault in case.faults))
    return {books.subjects[case.serial].name for case in cases}
