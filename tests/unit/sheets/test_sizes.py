"""Sheets that are too large, and those that only look so."""

import io
import struct
import tracemalloc
import zipfile

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.cabling.reader import read_plan
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.switch_sheet import read_switch_sheet
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._inventory.sheet_file import read_decrypted
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sheets import limits
from tests.support.sheets import HEADER, ROWS, as_csv, as_xlsx, hosts, refusal

WORKSHEET = "xl/worksheets/sheet1.xml"
TABLE = [HEADER, *ROWS]


def with_xml(rows="", after=""):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(as_xlsx(TABLE))) as source, zipfile.ZipFile(saved, "w") as target:
        for name in source.namelist():
            text = source.read(name).decode().replace("</sheetData>", f"{rows}</sheetData>{after}")
            target.writestr(name, text, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def with_size_of(part, size):
    """As the archive's list of contents gives it."""
    content = bytearray(as_xlsx(TABLE))
    struct.pack_into("<I", content, content.rindex(part.encode()) - 22, size)
    return bytes(content)


@pytest.mark.parametrize(
    "read", [lambda path: read_decrypted(path, None), lambda path: read_plan([path]), read_switch_sheet]
)
def test_a_huge_file_is_refused_with_its_name_the_limit_and_advice(tmp_path, read):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(2**36)

    with pytest.raises(FleetError, match=r"big\.csv.* is over the limit of 128 MiB\. Check that it is the right file"):
        read(tmp_path / "big.csv")


@pytest.mark.parametrize(
    ("part", "said"),
    [(WORKSHEET, "it is over the limit of 512 MiB"), ("xl/styles.xml", "xl/styles.xml is over the limit of 32 MiB")],
)
def test_a_workbook_that_unpacks_to_gigabytes_is_refused_before_it_is_unpacked(part, said):
    assert said in str(refusal(with_size_of(part, 2**31)))


def test_a_workbook_that_holds_more_than_it_says_is_damaged():
    assert "damaged" in str(refusal(with_size_of(WORKSHEET, 100)))


@pytest.mark.parametrize("saved_as", [as_csv, as_xlsx])
@pytest.mark.parametrize(("limit", "most", "said"), [("MOST_ROWS", 4, "3 rows"), ("MOST_CELLS", 28, "27 cells")])
def test_a_sheet_is_read_up_to_the_limit_and_refused_beyond(monkeypatch, saved_as, limit, most, said):
    monkeypatch.setattr(limits, limit, most)
    assert len(hosts(saved_as(TABLE))) == 3

    monkeypatch.setattr(limits, limit, most - 1)
    assert f"over the limit of {said}" in str(refusal(saved_as(TABLE)))


def test_the_empty_cells_before_a_far_one_count(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 10_000)

    assert "10,000 cells" in str(refusal(with_xml('<row r="9"><c r="XFD9"><v>1</v></c></row>')))


def test_an_endless_line_is_not_blamed_on_quotes():
    assert "100,000 characters in a line" in str(refusal(as_csv(TABLE) + "x" * 200_000))


def test_a_row_that_is_wider_than_any_spreadsheet_is_damage():
    assert "damaged" in str(refusal(with_xml(f"<row>{'<c/>' * 100_000}</row>")))


def test_empty_rows_do_not_count(monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 500)

    assert hosts(as_csv(TABLE) + ",,,,,,\r\n" * 1000) == hosts(TABLE)


def test_a_workbook_that_is_formatted_far_below_its_table_takes_no_memory_for_that():
    usual = hosts(as_xlsx(TABLE))
    content = with_xml("".join(f'<row r="{row}"><c r="A{row}" s="0"/></row>' for row in range(9, 30_000)))

    tracemalloc.start()
    try:
        assert hosts(content) == usual
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()


def test_a_merge_over_the_rest_of_the_worksheet_costs_nothing():
    assert hosts(with_xml(after='<mergeCells><mergeCell ref="H1:XFD1048576"/></mergeCells>')) == hosts(TABLE)
