import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from tests.support.sheets import hosts, places, refusal

SUBNETS = {"host_subnet": "10.0.0.0/16", "bmc_subnet": "10.1.0.0/16"}


def racked(*positions):
    return [["Serial", "Rack", "U"], *([f"S{rack}x{unit}".replace(" ", ""), rack, unit] for rack, unit in positions)]


def test_names_and_addresses_follow_from_the_position():
    host = hosts(racked(("Rack 3", 7)), addresses_per_rack=256, **SUBNETS)["rack-3-u07"]

    assert (host["ansible_host"], host["bmc_address"]) == ("10.0.3.7", "10.1.3.7")
    assert list(hosts(racked(("R3", 7)), name_format="gpu{rack_number:02}{unit:02}")) == ["gpu0307"]
    assert hosts(racked(("R1", 1)), host_subnet="fd00::/64")["r1-u01"]["ansible_host"] == "fd00::41"


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 30).map("R{}".format), st.integers(1, 52)), min_size=2, unique=True))
def test_no_added_row_renumbers_another_host(positions):
    before = hosts(racked(*positions[1:]), **SUBNETS)

    assert before.items() <= hosts(racked(*sorted(positions)), **SUBNETS).items()


def test_what_the_sheet_gives_is_kept_and_a_derived_address_may_not_meet_it():
    rows = [["Hostname", "IP", "Rack", "U"], ["login", "10.0.0.65", "R9", "1"], ["", "", "R1", "2"]]

    assert [host["ansible_host"] for host in hosts(rows, **SUBNETS).values()] == ["10.0.0.65", "10.0.0.66"]
    rows[2][3] = "1"
    assert "row 3, column B (IP): The derived ansible_host is a duplicate of row 2" in str(refusal(rows, **SUBNETS))


def test_racks_with_the_same_number_are_refused_until_the_new_one_has_its_own():
    rows = racked(("B1", 1), ("A1", 7))

    assert "same number" in str(refusal(rows, **SUBNETS))
    assert hosts(racked(("B1", 1)), **SUBNETS).items() < hosts(rows, rack_numbers={"a1": 11}, **SUBNETS).items()


def test_a_position_that_is_taken_twice_is_one_problem():
    assert places(refusal([*racked(("R1", 1)), ["X1", "R1", 1]], **SUBNETS)) == [(3, "C (U)")]


@pytest.mark.parametrize(
    ("positions", "options", "cause"),
    [
        ([("North", 1)], SUBNETS, "rack_numbers"),
        ([("R1", "")], SUBNETS, "no node_unit"),
        ([("R4", 1)], {"host_subnet": "10.0.0.0/24"}, "has none for this position"),
        ([("R3", 63)], {"host_subnet": "10.0.0.0/24"}, "has none for this position"),
        ([("R1", 40)], {**SUBNETS, "addresses_per_rack": 32}, "Raise `addresses_per_rack`"),
        ([("R0", 1)], {**SUBNETS, "reserved_addresses": ["10.0.0.1 - 10.0.0.9"]}, "10.0.0.1, which is reserved"),
        ([("R1", 1)], {"host_subnet": "10.0.0.0/16", "bmc_subnet": "10.0.0.0/16"}, "duplicate"),
        ([("R1", 1), ("R2", 1)], {"name_format": "gpu{unit}"}, "derived hostname is a duplicate"),
        ([("R1", 1)], {"name_format": "gpu{index}"}, "`name_format` must be"),
        ([("R1", 1)], {"host_subnet": "10.0.0.5/16"}, "not a subnet"),
    ],
)
def test_what_cannot_be_derived_safely_is_refused(positions, options, cause):
    with pytest.raises(FleetError, match=cause):
        hosts(racked(*positions), **options)


def groups(role, **options):
    found = hosts([["Serial", "Role"], ["A1", role], ["A2", ""]], **options)
    return found.get("a1", {}).get("groups")


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        ("", ["gpu_nodes"]),
        ("GPU Node", ["gpu_nodes"]),
        ("gpu_nodes", ["gpu_nodes"]),
        ("Head node / MAAS + registry mirror", ["head", "maas", "mirrors"]),
        ("head ufm", ["head", "ufm"]),
    ],
)
def test_the_role_gives_the_groups(role, expected):
    assert groups(role) == expected


def test_an_unknown_role_never_becomes_a_gpu_node():
    with pytest.raises(FleetError, match="row 2, column B"):
        groups("Storage")
    assert groups("Storage", roles={"storage": "nfs"}) == ["nfs"]
    assert groups("Switch", roles={"switch": []}) is None


def test_members_are_named_by_host_name_or_serial_and_must_exist():
    assert groups("", members={"head": ["A1"], "maas": "a1"}) == ["head", "maas"]
    with pytest.raises(FleetError, match="`members` names a3"):
        groups("", members={"head": ["A3"]})
