import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets.csv_writer import csv_text


def written(*cells):
    _, row = csv.reader(io.StringIO(csv_text(["column"] * len(cells), [cells]), newline=""))
    return row


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\tx", "\rx", "  =1+1"])
def test_a_formula_stays_text(formula):
    assert written(formula) == [f"'{formula}"]


def test_a_formula_stays_text_in_the_header_and_where_semicolons_separate_cells():
    assert csv_text(["=a"], [["no link;=1+1"]]).splitlines() == ["'=a", "no link;'=1+1"]


@pytest.mark.parametrize("text", ["0012345", "1652423000123", "1234E56", "1/2"])
def test_text_that_a_spreadsheet_would_take_for_a_number_or_a_date_stays_text(text):
    assert written(text) == [f"'{text}"]


def test_everything_else_is_written_as_it_is():
    cells = ["7XK2M93", "1234567", "00:11:22:33:44:55", "10.0.0.1", 'a "b",\nc']

    assert written(*cells, -3, 12, None) == [*cells, "-3", "12", ""]


@given(st.lists(st.text("=+-@\t\r\n\",;' a1"), min_size=2, max_size=4))
def test_no_text_adds_a_cell_or_starts_a_formula(cells):
    row = written(*cells)

    assert len(row) == len(cells)
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in row)
