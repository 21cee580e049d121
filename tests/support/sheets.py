"""Handover sheets to test with, read without Ansible."""

import csv
import io
from dataclasses import fields

import openpyxl
import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets.problems import SheetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets.servers.grouping import Assignment
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets.servers.handover import Settings, read_handover
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets.servers.numbering import Scheme
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets.table import Sheet

HEADER = ["Service Tag", "Hostname", "iDRAC IP", "PXE MAC", "Password", "Rack", "U"]
ROWS = [
    ["7XK2P31", "gpu001", "10.1.0.11", "00:1b:21:0a:00:11", "Gehe;m,nis-1", "R01", "1"],
    ["0012345", "gpu002", "10.1.0.12", "00:11:22:33:44:55", 'Pä"ss{{ x }}', "R01", "7"],
    ["1234E56", "gpu003", "10.1.0.13", "00:1b:21:0a:00:13", "0070", "R02", "1"],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(rows, edit=lambda worksheet: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    edit(workbook.active)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def with_cell(row, heading, value):
    """The usual sheet with one cell changed. The header is row 1."""
    rows = [list(cells) for cells in (HEADER, *ROWS)]
    rows[row - 1][HEADER.index(heading)] = value
    return rows


def hosts(content, worksheet=None, encoding=None, **options):
    """Each host's variables and `groups`, from rows, text or bytes."""
    content = as_csv(content) if isinstance(content, list) else content
    sheet = Sheet("servers.csv", content.encode() if isinstance(content, str) else content, worksheet, encoding)
    scheme, assignment = (
        kind(**{field.name: options.pop(field.name) for field in fields(kind) if field.name in options})
        for kind in (Scheme, Assignment)
    )
    _, servers = read_handover(sheet, Settings(scheme=scheme, assignment=assignment, **options))
    return {server.values["hostname"]: {**server.variables, "groups": server.groups} for server in servers}


def refusal(content, **options):
    with pytest.raises(SheetError) as refused:
        hosts(content, **options)
    return refused.value


def places(error):
    return [(problem.row, problem.column) for problem in error.problems]
