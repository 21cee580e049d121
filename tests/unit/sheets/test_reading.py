"""However a sheet was saved, it gives the same inventory."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from tests.support.sheets import HEADER, ROWS, as_csv, hosts, refusal, with_cell

CLEAN = as_csv([HEADER, *ROWS])
FORMS = {
    "title": as_csv([["Order 4711; rack, stack; and cable"], ["Customer:", "Lab"], ["Rack"], [], HEADER, *ROWS]),
    "empty rows": as_csv([[], HEADER, [""] * 7, ROWS[0], [" "], *ROWS[1:], []]),
    "footers": as_csv([HEADER, *ROWS, [], ["Total", "3"], ["Checked by:", "Kim"], ["CONFIDENTIAL"], ["3 servers"]]),
    "title that names a switch": as_csv([["Network:", "InfiniBand"], HEADER, *ROWS]),
    "header on each page": as_csv([HEADER, ROWS[0], ["Page 2"], HEADER, *ROWS[1:]]),
    "empty slot": as_csv([HEADER, *ROWS, ["", "", "", "", "", "R02", "7"]]),
    "semicolons": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "carriage returns": as_csv([HEADER, *ROWS], lineterminator="\r"),
    "empty columns": as_csv([["", *row, "", ""] for row in (HEADER, *ROWS)]),
    "other order": as_csv([row[::-1] for row in (HEADER, *ROWS)]),
    "stray spaces": as_csv([[f" {cell}\u00a0 " for cell in row] for row in (HEADER, *ROWS)]),
    "spaces around quotes": CLEAN.replace(',"Gehe;m,nis-1",', ', "Gehe;m,nis-1" ,'),
    "letter case": as_csv([[name.upper() for name in HEADER], *ROWS]).replace("7XK", "7xk").replace("gpu", "GPU"),
    "one rack in two spellings": as_csv(with_cell(3, "Rack", "r01")),
    "marked as text": as_csv(with_cell(3, "Service Tag", '="0012345"')).replace("1234E56", "'1234E56"),
    "padded address": as_csv(with_cell(2, "iDRAC IP", "010.001.000.011/16")),
    "range of units": as_csv(with_cell(3, "U", "U12 - U7")),
    "full-width digits": as_csv(with_cell(3, "U", "\uff17")),
    "two header rows": as_csv(
        [["Service Tag", "Hostname", "PXE", "BMC", "", "Location"], ["", "", "MAC", "Password", "IP", "Rack", "U"]]
        + [[row[index] for index in (0, 1, 3, 4, 2, 5, 6)] for row in ROWS]
    ),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


def test_a_clean_sheet_gives_the_host_variables_and_groups():
    assert hosts(CLEAN)["gpu002"] == {
        "node_serial": "0012345",
        "bmc_address": "10.1.0.12",
        "node_mac": "00:11:22:33:44:55",
        "bmc_password": 'Pä"ss{{ x }}',
        "node_rack": "R01",
        "node_unit": 7,
        "groups": ["gpu_nodes", "rack_r01"],
    }


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_sheet_does_not_change_the_inventory(form):
    assert hosts(FORMS[form]) == hosts(CLEAN)


@pytest.mark.parametrize(
    "mac",
    [
        *("00-1B-21-0A-00-11", "001b.210a.0011", "001B210A0011", "0:1b:21:a:0:11", "00 1b 21 0a 00 11"),
        *("001b21-0a0011", "0x001B210A0011", "00-1B-21-0A-00-11".replace("-", "\u2011")),
    ],
)
def test_any_usual_spelling_of_a_mac_is_read(mac):
    assert hosts(with_cell(2, "PXE MAC", mac)) == hosts(CLEAN)


@pytest.mark.parametrize(
    ("heading", "cell", "variable"),
    [
        ("IP Address", "10.0.0.1", "ansible_host"),
        ("IPMI IPv4", "10.0.0.1", "bmc_address"),
        ("bmc_address", "https://bmc1.example:8443", "bmc_address"),
        ("MAC (iDRAC)", "02:00:00:00:00:01", "bmc_mac"),
        ("iLO5 MAC Address", "02:00:00:00:00:01", "bmc_mac"),
        ("NIC 1 MAC\n(see label)", "02:00:00:00:00:01", "node_mac"),
        ("iDRAC Default Password", "x", "bmc_password"),
        ("BMC User", "ADMIN", "bmc_username"),
        ("Bootstrap MAC", "02:00:00:00:00:01", "node_mac"),
        ("IP (OS)", "10.0.0.1", "ansible_host"),
        ("Cabinet", "A1", "node_rack"),
        ("Profile", "dell_xe9680", "node_profile"),
    ],
)
def test_usual_headings_are_recognised(heading, cell, variable):
    assert hosts([["S/N", heading], ["A1B2", cell]])["a1b2"][variable] == cell


def test_the_more_exact_heading_wins_and_other_columns_set_nothing():
    header = ["Serial Number", "Service Tag", "MAC", "PXE MAC", "OS Password", "NIC 2 MAC"]
    row = ["CN123", "7XK2P31", "02:00:00:00:00:01", "02:00:00:00:00:02", "x", "02:00:00:00:00:03"]

    assert hosts([header, row]) == {
        "7xk2p31": {"node_serial": "7XK2P31", "node_mac": "02:00:00:00:00:02", "groups": ["gpu_nodes"]}
    }


def test_dell_omnias_mapping_file_is_read_with_its_roles():
    found = hosts(
        "FUNCTIONAL_GROUP_NAME,GROUP_NAME,SERVICE_TAG,PARENT_SERVICE_TAG,HOSTNAME,ADMIN_MAC,ADMIN_IP,BMC_MAC,BMC_IP,IB_IP\n"
        "slurm_control_node_x86_64,grp0,7XK2P30,,ctl,02:00:00:00:00:01,10.0.0.1,02:00:00:00:01:01,10.1.0.1,\n"
        "slurm_node_x86_64,grp1,7XK2P31,7XK2P30,gpu1,02:00:00:00:00:02,10.0.0.2,02:00:00:00:01:02,10.1.0.2,10.2.0.2\n"
    )

    assert found["ctl"]["groups"] == ["head"]
    assert found["gpu1"] == {
        "node_serial": "7XK2P31",
        "ansible_host": "10.0.0.2",
        "node_mac": "02:00:00:00:00:02",
        "bmc_address": "10.1.0.2",
        "bmc_mac": "02:00:00:00:01:02",
        "groups": ["gpu_nodes"],
    }


@pytest.mark.parametrize(
    "header",
    [
        [["Serial", "BMC IP", "Password (OS)", "Name (Switch)", "MAC (InfiniBand)"]],
        [["Serial", "BMC", "OS", "ToR Switch", ""], ["", "IP", "Password", "Name", "MAC"]],
    ],
)
def test_a_column_of_another_device_or_of_the_os_is_not_taken_for_the_servers(header):
    assert hosts([*header, ["A1", "10.1.0.1", "x", "leaf1", "02:00:00:00:00:01"]]) == {
        "a1": {"node_serial": "A1", "bmc_address": "10.1.0.1", "node_mac_from_bmc": True, "groups": ["gpu_nodes"]}
    }


@pytest.mark.parametrize("heading", ["Location", "Rack Location", "Rack/U", "Rack Position"])
@pytest.mark.parametrize("cell", ["R01-U07", "R01U7", "R01 / U12-U7", "R01, Unit 7", "R01.RU07"])
def test_rack_and_unit_may_share_a_cell(heading, cell):
    assert hosts([["Serial", heading], ["A1", cell]]) == hosts([["Serial", "Rack", "U"], ["A1", "R01", "7"]])


def test_only_a_cell_that_gives_both_is_taken_for_rack_and_unit():
    assert "node_rack" not in hosts([["Serial", "Location"], ["A1", "Dallas"]])["a1"]
    assert "node_rack" not in hosts([["Serial", "Position"], ["A1", "U7-U12"]])["a1"]
    assert hosts([["Serial", "Rack", "U"], ["A1", "DH1-U12", "7"]])["dh1-u12-u07"]["node_rack"] == "DH1-U12"
    assert hosts([["Serial", "Rack"], ["A1", "DH1-U12"]], columns={"node_unit": None})["a1"]["node_rack"] == "DH1-U12"
    assert "row 3, column B (Location): Other cells" in str(refusal("Serial,Location\nA1,R01-U07\nA2,13\n"))


@pytest.mark.parametrize(
    "sheet",
    [
        "Hostname,Serial\ngpu1,7XK2P31\nsource,7XK2P32\nTotal,2\n",
        "Password,Serial\nx,7XK2P31\n# x:,7XK2P32\nChecked by:,Michael\n",
        "BMC IP,Hostname\n10.1.0.1,gpu1\nNote:\n10.1.0.2,gpu2\n",
        "Hostname,MAC\ngpu1,020000000001\nend,020000000002\n",
    ],
)
def test_a_server_is_never_passed_over_as_a_remark(sheet):
    assert len(hosts(sheet)) == 2


def test_two_columns_that_fit_equally_are_refused_until_one_is_chosen():
    rows = [["Serial", "MAC", "MAC"], ["A1", "02:00:00:00:00:01", "02:00:00:00:00:02"]]

    assert "B (MAC) and C (MAC) could each be node_mac" in str(refusal(rows))
    assert hosts(rows, columns={"bmc_mac": "column C"})["a1"]["bmc_mac"] == "02:00:00:00:00:02"
    assert "node_mac" not in hosts(rows, columns={"node_mac": None})["a1"]


def test_the_user_maps_other_headings_in_any_encoding():
    content = as_csv([["Серийный номер", "Стойка"], ["A1", "R1"]]).encode("cp1251")
    columns = {"node_serial": "серийный  номер", "node_rack": "Стойка"}

    assert hosts(content, encoding="cp1251", columns=columns)["a1"]["node_rack"] == "R1"


def test_a_misspelt_mapping_is_refused_with_the_near_match():
    assert "Did you mean Service Tag?" in str(refusal(CLEAN, columns={"node_serial": "Servise Tag"}))
    with pytest.raises(FleetError, match="Did you mean node_serial"):
        hosts(CLEAN, columns={"node_serail": "Service Tag"})


@pytest.mark.parametrize("cell", ["", "n/a", "TBD"])
def test_a_row_without_a_pxe_mac_asks_for_it_from_the_bmc(cell):
    host = hosts(with_cell(2, "PXE MAC", cell))["gpu001"]

    assert host["node_mac_from_bmc"] is True
    assert "node_mac" not in host


@settings(max_examples=50)
@given(
    st.sampled_from(["007", "1.23E+11", "N/A", "'x'", '="1"', "Total", "\uff17"])
    | st.text("{}%#'\",;|\t =1a\\é", min_size=1).filter(lambda text: text == text.strip()),
    st.sampled_from(",;\t"),
)
def test_a_password_is_never_reinterpreted(password, delimiter):
    sheet = as_csv(with_cell(2, "Password", password), delimiter=delimiter)

    assert hosts(sheet)["gpu001"]["bmc_password"] == password
