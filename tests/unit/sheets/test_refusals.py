"""What a spreadsheet or a person has damaged is refused, with its place."""

import pytest

from tests.support.sheets import HEADER, ROWS, as_csv, hosts, places, refusal, with_cell


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("PXE MAC", "1122334455", "leading zeros"),
        ("PXE MAC", "1.12233E+11", "scientific notation"),
        ("PXE MAC", "1.12233445E11", "scientific notation"),
        ("PXE MAC", "00:1b:21:0a:00", "not a MAC"),
        ("PXE MAC", "00:00:00:00:00:00", "No port"),
        ("PXE MAC", "00-1B-21-0A-00-11", "duplicate of row 2"),
        ("Service Tag", "12345", "leading zeros"),
        ("Service Tag", "1,23E+59", "scientific notation"),
        ("Service Tag", "1,234,567", "as a number"),
        ("Service Tag", "#REF!", "formula's error"),
        ("Service Tag", "", "Fill it in"),
        ("Service Tag", "7xk2p31", "duplicate of row 2"),
        ("Hostname", "{{ x }}", "not a host name"),
        ("Hostname", "GPU001", "duplicate of row 2"),
        ("iDRAC IP", "10.1.0.256", "neither an IP address"),
        ("iDRAC IP", "10100012", "neither an IP address"),
        ("iDRAC IP", "https://10.1.0.11:443", "duplicate of row 2"),
        ("Password", "one\ntwo", "several lines"),
        ("Rack", "R1", "differs from that in row 2 only in zeros or spaces"),
        ("Rack", "R 01", "differs from that in row 2 only in zeros or spaces"),
        ("U", "7-Dec", "not a rack unit"),
        ("U", "U01", "duplicate of row 2"),
    ],
)
def test_a_bad_cell_is_refused_with_file_row_and_column(heading, cell, cause):
    message = str(refusal(with_cell(3, heading, cell)))

    assert message.startswith(f"servers.csv, row 3, column {'ABCDEFG'[HEADER.index(heading)]} ({heading}): ")
    assert cause in message


def test_all_problems_come_at_once_in_the_order_and_with_the_row_numbers_of_the_sheet():
    rows = with_cell(2, "Service Tag", "12345")
    rows[2][3], rows[3][1], rows[3][6] = "1122334455", "gpu001", "top"

    lines = str(refusal([["Delivery"], [], *rows])).splitlines()

    assert [line.partition(":")[0] for line in lines] == [
        "servers.csv has 4 problems",
        "servers.csv, row 4, column A (Service Tag)",
        "servers.csv, row 5, column D (PXE MAC)",
        "servers.csv, row 6, column B (Hostname)",
        "servers.csv, row 6, column G (U)",
    ]


def test_a_whole_damaged_column_takes_one_line_that_names_every_row():
    rows = [[f"A{row}", "" if row == 9 else "1.1E+11"] for row in range(2, 500)]

    assert "rows 2-8 10-499, column B (MAC)" in str(refusal([["Serial", "MAC"], *rows])).splitlines()[1]


def test_a_mac_cannot_be_one_servers_port_and_anothers_bmc():
    rows = [["Serial", "PXE MAC", "BMC MAC"], ["A1", "02:00:00:00:00:01", ""], ["A2", "", "020000000001"]]

    assert places(refusal(rows)) == [(3, "C (BMC MAC)")]


def test_a_short_serial_is_taken_once_it_is_confirmed():
    assert hosts(with_cell(3, "Service Tag", "12345"), short_serials=["12345"])["gpu002"]["node_serial"] == "12345"


@pytest.mark.parametrize("shift", range(1, len(HEADER)))
def test_no_message_shows_a_password_in_whatever_column_it_lands(shift):
    slipped = [[*row[:4], "hunter2!", *row[5:]] for row in ROWS]
    slipped = [row[shift:] + row[:shift] for row in slipped]

    assert "hunter2" not in str(refusal([HEADER, *slipped], host_subnet="10.0.0.0/16"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "It is empty"),
        (as_csv([HEADER]), "No server follows"),
        (as_csv(ROWS), "No row has two known headings"),
        ("Serial,Password\nA1,Gehe,m\n", "row 2: It has more cells than the header"),
        ('Serial,Password\nA1,"Geheim\nA2,x\n', "In row 2, a cell starts with a quote"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Save it as plain xlsx"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_a_file_that_is_no_table_of_servers_is_refused_without_being_quoted(content, cause):
    message = str(refusal(content))

    assert cause in message
    assert "Gehe" not in message
