import datetime
import io
import zipfile

import pytest
from openpyxl.xml.constants import SHARED_STRINGS

from tests.support.sheets import HEADER, ROWS, as_xlsx, hosts, places, refusal, with_cell


def with_formatted(heading, value, number_format):
    def edit(worksheet):
        worksheet.cell(3, HEADER.index(heading) + 1).number_format = number_format

    return as_xlsx(with_cell(3, heading, value), edit)


def with_saved_result(content, result):
    """openpyxl calculates nothing, so put in what a spreadsheet would have saved."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(saved, "w") as target:
        for name in source.namelist():
            text = source.read(name).decode().replace('"><f>', '" t="str"><f>')
            target.writestr(name, text.replace("<v />", f"<v>{result}</v>").replace("<v></v>", f"<v>{result}</v>"))
    return saved.getvalue()


def test_a_workbook_gives_the_same_inventory_as_its_csv():
    def edit(worksheet):
        worksheet.merge_cells("A1:G1")
        worksheet.merge_cells("F3:F4")
        worksheet.cell(1_000_000, 1000).number_format = "@"

    assert hosts(as_xlsx([["Delivery"], HEADER, *ROWS], edit)) == hosts([HEADER, *ROWS])


def test_a_server_that_is_merged_over_several_rows_is_one_server():
    def edit(worksheet):
        worksheet.merge_cells("A2:A7")
        worksheet.merge_cells("B2:B7")

    assert list(hosts(as_xlsx([["Serial", "Rack"], ["A1", "R1"]], edit))) == ["a1"]


@pytest.mark.parametrize(
    ("heading", "value", "number_format", "variable", "read"),
    [
        ("U", 7.0, "General", "node_unit", 7),
        ("Password", 12345678, "General", "bmc_password", "12345678"),
        ("Password", 12.5, "0.00", "bmc_password", "12.50"),
        ("Service Tag", 12345, "0000000", "node_serial", "0012345"),
        ("PXE MAC", 102233445566, "0", "node_mac", "10:22:33:44:55:66"),
    ],
)
def test_a_number_is_read_as_the_spreadsheet_shows_it(heading, value, number_format, variable, read):
    assert hosts(with_formatted(heading, value, number_format))["gpu002"][variable] == read


@pytest.mark.parametrize(
    ("heading", "value", "number_format", "cause"),
    [
        ("Service Tag", 12345, "General", "leading zeros"),
        ("Service Tag", 1234e56, "General", "scientific notation"),
        ("Service Tag", 1234500, "0.00E+00", "scientific notation"),
        ("PXE MAC", 1122334455, "General", "leading zeros"),
        ("Password", 12345678901234567, "0", "scientific notation"),
        ("Password", 0.5, "0%", "percentage"),
        ("Password", True, "General", "truth value"),
        ("Password", "=Secret", "General", "formula whose result was never saved"),
        ("U", datetime.date(2026, 7, 12), "d-mmm", "date"),
    ],
)
def test_a_cell_that_the_spreadsheet_converted_is_refused(heading, value, number_format, cause):
    error = refusal(with_formatted(heading, value, number_format))

    assert [row for row, _ in places(error)] == [3]
    assert cause in str(error)


def test_dates_and_formulas_in_other_columns_do_no_harm():
    rows = [[*HEADER, "Shipped", "Price"], *([*row, datetime.date(2026, 7, 12), "=1+1"] for row in ROWS)]

    assert hosts(as_xlsx(rows)) == hosts([HEADER, *ROWS])


@pytest.mark.parametrize(("result", "name"), [("gpu077", "gpu077"), ("", "r01-u07")])
def test_a_formula_gives_its_saved_result(result, name):
    assert name in hosts(with_saved_result(as_xlsx(with_cell(3, "Hostname", "=H3&I3")), result))


def test_the_worksheet_with_servers_is_found_and_a_choice_between_two_is_left_to_the_user():
    def add(title, *rows):
        def edit(worksheet):
            other = worksheet.parent.create_sheet(title, 0)
            for row in rows:
                other.append(row)

        return as_xlsx([HEADER, *ROWS], edit)

    two = add("Spares", ["Serial", "Rack"], ["A1", "R9"])

    assert len(hosts(add("Cover", ["Order", "4711"], ["Rack"]))) == 3
    assert "Spares and Sheet could each be the one" in str(refusal(two))
    assert list(hosts(two, worksheet="spares")) == ["a1"]
    assert "only Spares, Sheet" in str(refusal(two, worksheet="Servers"))


def as_excel_saves_it(strings, rows, after=""):
    """openpyxl writes neither a table of shared strings nor cells without their place."""
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    override = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    with zipfile.ZipFile(io.BytesIO(as_xlsx([]))) as source:
        parts = {name: source.read(name).decode() for name in source.namelist()}
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", override)
    parts["xl/sharedStrings.xml"] = f"<sst {namespace}>{''.join(f'<si>{item}</si>' for item in strings)}</sst>"
    cells = ("".join(f'<c t="s"><v>{index}</v></c>' for index in row) for row in rows)
    table = "".join(f"<row>{row}</row>" for row in cells)
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {namespace}><sheetData>{table}</sheetData>{after}</worksheet>"
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as target:
        for name, text in parts.items():
            target.writestr(name, text)
    return saved.getvalue()


def test_text_is_read_without_its_fonts_escapes_and_phonetic_guides():
    strings = [
        "<t>Serial</t>",
        "<t>BMC_x000D_\nPassword</t>",
        "<r><t>A</t></r><r><rPr><b/></rPr><t>1</t></r><rPh><t>ei</t></rPh>",
        "<t>x005F_ _x005F_x0041_</t>",
    ]

    assert hosts(as_excel_saves_it(strings, [[0, 1], [2, 3]]))["a1"]["bmc_password"] == "x005F_ _x0041_"


def test_a_cell_that_a_merge_covers_is_not_read():
    strings = [f"<t>{text}</t>" for text in ("Serial", "Rack", "A1", "R1", "A2")]
    merges = '<mergeCells><mergeCell ref="A2:B3"/></mergeCells>'

    assert list(hosts(as_excel_saves_it(strings, [[0, 1], [2, 3], [4, 3]], merges))) == ["a1"]
