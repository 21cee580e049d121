"""What status.yml prints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._core.names import host_ranges
from ...module_utils._core.wording import counted
from .._report.table import columns
from .._report.text import duration, printable, utc
from .acceptance import counts_line, facts_line
from .document import US

MOST_ROWS = 40
_HOSTS_WIDTH = 22
_LONGEST_CELL = 26
_LONGEST_LINE = 400

Row = Mapping[str, Any]


def status_lines(status: Row) -> list[str]:
    return [
        *_table(("OUT", "STATE", "SINCE (UTC)", "TICKET", "WHY"), _host_rows(status["out"])),
        *_table(("IN SERVICE", "STATE", "SINCE (UTC)", "TICKET", "WHY"), _host_rows(status["noted"])),
        *_table(("INCIDENT", "OUT", "SINCE (UTC)", "TICKET", "HOSTS"), list(map(_incident_row, status["incidents"]))),
        *_table(("CABLE", "STATE", "SINCE (UTC)", "TICKET", "WHY"), list(map(cable_row, status["cables"]))),
        *(printable(line, _LONGEST_LINE) for line in (*totals(status), *warnings(status))),
    ]


def history_lines(history: Row) -> list[str]:
    lines = []
    for subject in history["subjects"]:
        about = [_introduction(subject), *([facts_line(subject["acceptance"])] if subject["acceptance"] else [])]
        lines += [printable(line, _LONGEST_LINE) for line in about]
    if not history["events"]:
        return [*lines, f"Nothing has happened to {history['asked']}.", ""]
    rows = [(minute_of(event["at"]), _server(event), event["entry"], event["text"]) for event in history["events"]]
    if len({row[1] for row in rows}) == 1:
        return [*lines, "", *columns([("TIME (UTC)", "ENTRY", "WHAT"), *((at, *rest) for at, _, *rest in rows)]), ""]
    return [*lines, "", *columns([("TIME (UTC)", "SERVER", "ENTRY", "WHAT"), *rows]), ""]


def _table(heading: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    shown = [(*(printable(cell, _LONGEST_CELL) for cell in row[:-1]), row[-1]) for row in rows[:MOST_ROWS]]
    more = [f"... and {len(rows) - MOST_ROWS} more in status.json."] if len(rows) > MOST_ROWS else []
    return [*columns([heading, *shown]), *more, ""] if rows else []


def _host_rows(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """Hosts that are alike share a line."""
    alike = defaultdict(list)
    for row in rows:
        alike[state_of(row), minute_of(row["since"]), ticket_of(row["ticket"]), why_out(row)].append(row["name"])
    return [(host_ranges(names, _HOSTS_WIDTH), *cells) for cells, names in alike.items()]


def state_of(row: Row) -> str:
    if row["hold"]:
        return "held"
    if row["out_by"] is None:
        return str(row["verdict"] or row["stage"])
    return str(row["stage"] or "drained") if row["out_by"] == US else f"by {row['out_by']}"


def why_out(row: Row) -> str:
    hold, node = row["hold"], row["scheduler"]
    sentences = [f"Held by {hold['by']}: {hold['reason']}"] if hold else []
    if (row["stage"] or row["faults"]) and not (hold and row["purpose"] == "hold"):
        sentences.append(row["reason"])
    if node and node["holder"] != "nobody" and (node["holder"] != "us" or not row["stage"]):
        sentences.append(f"The scheduler says: {node['reason'] or 'no reason'}")
    if hold and row["danger"]:
        sentences.append(f"Not safe to work on: {row['danger']}")
    elif hold and node["is_idle"]:
        sentences.append("Idle, and safe to work on")
    elif row["waiting_for"]:
        sentences.append(f"Waits for {row['waiting_for']}")
    return _joined(sentences)


def _incident_row(incident: Row) -> tuple[str, ...]:
    out, hosts = f"{incident['out']} of {len(incident['hosts'])}", host_ranges(incident["hosts"])
    return incident["shared"], out, minute_of(incident["since"]), ticket_of(incident["ticket"]), hosts


def cable_row(row: Row) -> tuple[str, ...]:
    hold = row["hold"]
    sentences = [
        row["name"],
        row["reason"],
        hold and f"Held by {hold['by']}: {hold['reason']}",
        row["waiting_for"] and f"Waits for {row['waiting_for']}",
    ]
    serial = row["serial"] or "-"
    return (
        serial,
        "held" if hold else row["stage"],
        minute_of(row["since"]),
        ticket_of(row["ticket"]),
        _joined(sentences),
    )


def totals(status: Row) -> list[str]:
    counts, out, hour = status["counts"], status["budgets"]["out"], status["budgets"]["per_hour"]
    faulty = f", {counts['faulty_in_service']} faulty but in service" if counts["faulty_in_service"] else ""
    unknown = f", {counts['unknown_in_service']} unknown" if counts["unknown_in_service"] else ""
    hosts = f"{counts['fit']:,} fit for jobs, {counts['out']:,} out{faulty}{unknown}"
    if counts["spares"] is None:
        spares = "Set status_hosts_needed to count the spares."
    elif counts["spares"] < 0:
        spares = f"Jobs need {counts['needed']:,}: no spares, and {counted(-counts['spares'], 'host')} SHORT."
    else:
        spares = f"Jobs need {counts['needed']:,}: {counted(counts['spares'], 'spare')} left."
    return [
        f"{counted(counts['hosts'], 'host')}: {hosts}. {spares}",
        f"Budgets: {out['used']} of {out['limit']} out, {hour['used']} of {hour['limit']} removals in the last hour.",
        *([counts_line(status["acceptance"])] if status["acceptance"] else []),
    ]


def warnings(status: Row) -> list[str]:
    lines = []
    if pause := status["pause"]:
        why = f"PAUSED by {pause['by']} for {duration(status['at'] - pause['at'])}: {pause['reason']}"
        lines.append(_joined([why, "To go on: control.yml -e control_pause=false"]))
    if breaker := status["breaker"]:
        why = f"The BREAKER tripped {duration(status['at'] - breaker['at'])} ago: {breaker['reason']}"
        lines.append(_joined([why, "To go on: control.yml -e control_reset_breaker=true"]))
    tickets = [row["ticket"] for part in ("out", "noted", "cables") for row in status[part] if row["ticket"]]
    lines += sorted({f"The tracker is behind: {ticket['problem']}" for ticket in tickets if ticket["problem"]})[:3]
    if problem := status["scheduler_problem"]:
        lines.append(f"The scheduler did not answer, so more hosts may be out. {problem}")
    return lines


def _introduction(subject: Row) -> str:
    facts = [
        subject["details"].get("Model"),
        subject["rack"] and f"rack {subject['rack']}",
        subject["unit"] and f"U{subject['unit']}",
        subject["left_at"] and f"until {utc(subject['left_at'])}",
        subject["acknowledged"] and f"{counted(len(subject['acknowledged']), 'finding')} acknowledged",
    ]
    serial = f"serial {subject['serial'] or 'unknown'}"
    return f"{subject['name']}: {', '.join([serial, *filter(None, facts)])}."


def _server(event: Row) -> str:
    serial = "" if event["serial"].startswith(("name:", "ends:")) else event["serial"]
    return printable(f"{event['name']} {serial}", _LONGEST_CELL)


def ticket_of(ticket: Row | None) -> str:
    return "-" if ticket is None else str(ticket["reference"] or "not filed yet")


def minute_of(moment: float | None) -> str:
    """The column's heading names the zone."""
    return "-" if moment is None else utc(moment).removesuffix(" UTC")


def _joined(sentences: Sequence[str]) -> str:
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)
