"""Read the counters with infiniband-diags.

ibqueryerrors lists only the ports that have errors, so its silence about a port may mean zero or no answer. A second
run, for the traffic counters, lists every port that it reaches, and thereby tells the two apart.
"""

from __future__ import annotations

import os

from ..._core.commands import CommandTimeoutError
from ..._core.deadline import Deadline
from ..connection import Connection
from ..model import End, Fabric
from ..port_counters import ERROR_BITS, Counters, PortCounters
from .counter_text import ALL_PORTS, Survey, read_ibqueryerrors, read_perfquery
from .tools import run_tool

# Or it first asks the subnet manager for a path to every node, and gives up if that answer is late.
_NO_PATH_QUERY = "--skip-sl"
# A site's own thresholds would hide small counts.
_ERRORS = (_NO_PATH_QUERY, "--threshold-file", os.devnull)
_TRAFFIC = (_NO_PATH_QUERY, "--counters")
_ATTEMPTS = 2
# Enough for a switch whose one answer for all its ports was lost.
_MOST_ASKED_SINGLY = 130


def counters_with_diags(connection: Connection, fabric: Fabric) -> Counters:
    for _ in range(_ATTEMPTS):
        # The status says little: it is 1 for mere congestion, and 0 if nothing could be asked.
        answers = [run_tool(connection, "ibqueryerrors", *arguments) for arguments in (_ERRORS, _TRAFFIC)]
        errors, traffic = (read_ibqueryerrors(answer.stdout, answer.stderr) for answer in answers)
        if errors.nodes_checked is not None and errors.nodes_checked == traffic.nodes_checked:
            break
    for answer, survey in zip(answers, (errors, traffic)):
        if survey.nodes_checked is None:
            return Counters(gaps=[f"ibqueryerrors gave no summary. {answer.complaint or 'It printed nothing.'}"])
    counters = combine(errors, traffic, fabric)
    _ask_singly(connection, fabric, counters)
    return counters


def combine(errors: Survey, traffic: Survey, fabric: Fabric) -> Counters:
    counters = Counters()
    saw_the_same = errors.nodes_checked == traffic.nodes_checked
    if not saw_the_same:
        counters.gaps.append(
            f"ibqueryerrors reached {errors.nodes_checked} nodes and then {traffic.nodes_checked}, "
            "so the fabric is changing or losing packets."
        )
    for end in fabric.link_at:
        lid = fabric.lid_of(end)
        listed = errors.rows.get(End(fabric.port_guid_of(end), end.port))
        was_clean = saw_the_same and lid and not {(lid, end.port), (lid, ALL_PORTS)} & errors.failures
        if end in traffic.rows and (listed or was_clean):
            found, sent = listed or PortCounters(), traffic.rows[end]
            values = {**dict.fromkeys(ERROR_BITS, 0), **found.values, **sent.values}
            counters.ports[end] = PortCounters(values, [*found.saturated, *sent.saturated])
    return counters


def _ask_singly(connection: Connection, fabric: Fabric, counters: Counters) -> None:
    """Management packets are not resent, so one silence proves little. A node that is silent again is left alone."""
    deadline, silent = Deadline(connection.timeout), set()
    for end in [end for end in fabric.link_at if end not in counters.ports][:_MOST_ASKED_SINGLY]:
        lid = fabric.lid_of(end)
        if not lid or lid in silent or deadline.expired:
            continue
        if port := _perfquery(connection, lid, end.port):
            counters.ports[end] = port
        else:
            silent.add(lid)


def _perfquery(connection: Connection, lid: int, number: int) -> PortCounters | None:
    text = ""
    # Older ports keep only their traffic among the extended counters.
    for flags in ([], ["-x"]):
        try:
            answer = run_tool(connection, "perfquery", *flags, str(lid), str(number))
        except CommandTimeoutError:
            return None
        if answer.status != 0:
            return None
        text += answer.stdout
    return read_perfquery(text).get((lid, number))
