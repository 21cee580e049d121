"""Saved output of nccl-tests, and saved logs of NCCL, for `gpufleet explain`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...._core.findings import Action, Verdict
from ...._core.saved_text import SavedText
from ...health.check import Check, Problem, Symptom
from ...health.node import Node
from ...health.saved import Readings, SavedKind
from ..symptoms import UNTESTED, only_saved
from . import transport
from .judging import (
    FLOOR_BUSBW,
    GIB,
    USUAL_SIZE,
    rate_in_words,
    row_at,
    slowness,
    untested,
    why_incomplete,
    wrong_values,
)
from .log import MARK, Log, parse_log
from .table import Output, Table, is_output, parse_blocks

MEASURED = Symptom("measured", Verdict.HEALTHY, Action.NONE, "The figure to compare")
TRANSPORT = Symptom("transport", Verdict.HEALTHY, Action.NONE, "What NCCL used")

_output = only_saved(Output)
_log = only_saved(Log)


def _read_output(saved: SavedText) -> Readings | None:
    return {_output: parse_blocks(saved.blocks())} if is_output(saved.head) else None


def _read_log(saved: SavedText) -> Readings | None:
    log = parse_log(saved.blocks()) if MARK in saved.head else Log()
    # A stray line in a file of another kind is no log to judge.
    has_substance = log.first_error or any(host.quotes or host.ranks for host in log.hosts.values())
    return {_log: log} if has_substance else None


def _judge_output(node: Node) -> Iterator[Problem]:
    tables = node.read(_output).tables
    for number, table in enumerate(tables, start=1):
        for problem in _of_a_table(table):
            yield replace(problem, component=f"run {number}") if len(tables) > 1 else problem


def _of_a_table(table: Table) -> Iterator[Problem]:
    yield from wrong_values(table)
    if reason := why_incomplete(table):
        yield untested(reason, table)
    if len(table.rank_hosts) == 1:
        yield untested("It ran with one rank, so nothing passed between GPUs.", table)
    elif table.rows:
        yield from _of_the_bandwidth(table)


def _of_the_bandwidth(table: Table) -> Iterator[Problem]:
    row = row_at(table, USUAL_SIZE) or max(table.rows, key=lambda each: (each.size, -each.busbw[0]))
    seen = rate_in_words(row)
    larger = f"Run it with -e {USUAL_SIZE // GIB}G."
    if not row.busbw[0] and not table.rank_hosts:
        yield untested(f"{seen}, as it is with a single rank.", table)
    elif row.busbw[0] < FLOOR_BUSBW and row.size < GIB:
        yield untested(f"{seen}, and that message is too small to judge by. {larger}", table)
    elif row.busbw[0] < FLOOR_BUSBW:
        yield from slowness(row, len(set(table.rank_hosts)) or None)
    else:
        remarks = [
            "" if row.size >= GIB else f"That is too small to show the full rate. {larger}",
            "The values were not checked: -c 1 does that." if row.checks[0] is None else "",
        ]
        yield MEASURED.at("node", " ".join(filter(None, [f"{seen}, faster than sockets.", *remarks])))


def _judge_log(node: Node) -> Iterator[Problem]:
    log = node.read(_log)
    if log.first_error:
        yield UNTESTED.at("node", "NCCL also logged an error, which is not judged here.", [log.first_error])
    if log.spans_hosts is None:
        yield UNTESTED.at("node", "NCCL's log ends before it shows whether the job needs a network.")
    elif not log.spans_hosts:
        yield TRANSPORT.at("node", "The job ran on one host, so it needed no network.")
    elif problems := list(transport.transport_problems(log, node.profile.fabric.kind)):
        yield from problems
    else:
        yield TRANSPORT.at("node", f"NCCL used {transport.in_words(log)} with GPUDirect RDMA.")


SAVED_KINDS = (
    SavedKind("nccl-tests", _read_output, (Check("nccl_test", "NCCL's bandwidth", _judge_output),)),
    SavedKind("NCCL_DEBUG=INFO", _read_log, (Check("nccl_transport", "NCCL's transport", _judge_log),)),
)
