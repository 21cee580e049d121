import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.partition import (
    Member,
    Partition,
    Wish,
    parse_pkey,
    wished,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.partitioning import manage_partition

A, B, C = (f"0x0002c90300000{number}" for number in ("00a", "00b", "00c"))
PRESENT = Partition(5, False, {A: Member("limited", True), B: Member()})
PKEYS = "/resources/pkeys"
USUAL = {
    "pkey": 5,
    "state": "present",
    "exclusive": False,
    **dict.fromkeys(["guids", "membership", "index0", "ip_over_ib"]),
}


@pytest.fixture
def listed(ufm):
    member = {"guid": A[2:], "membership": "full", "index0": False}
    ufm.replies[PKEYS] = {"0x7fff": {"guids": [], "ip_over_ib": True}, "0x5": {"guids": [member], "ip_over_ib": False}}
    ufm.replies["/resources/systems"] = [{"guid": B[2:], "ports": [f"{B[2:]}_1"]}]
    return ufm.replies[PKEYS]


@pytest.mark.parametrize("typed", ["0x12", "'0x0012'", "18", "'18'", "0x8012", "'0X12'"])
def test_a_pkey_is_read_as_yaml_hands_it_over(typed):
    assert parse_pkey(yaml.safe_load(typed)) == 0x12


@pytest.mark.parametrize("typed", ["0", "0x8000", "0x10012", "'0012'", "7fff", "yes", "1.5", "-1", "''", "70000"])
def test_what_is_no_pkey_or_is_ambiguous_is_refused(typed):
    with pytest.raises(FleetError, match="pkey"):
        parse_pkey(yaml.safe_load(typed))


@pytest.mark.parametrize(
    ("wish", "members"),
    [
        ({}, PRESENT.members),
        ({"guids": [A, C]}, {**PRESENT.members, C: Member()}),
        ({"guids": [A, C], "exclusive": True}, {A: Member("limited", True), C: Member()}),
        ({"guids": [A], "membership": "full"}, {A: Member("full", True), B: Member()}),
        ({"guids": [], "exclusive": True}, {}),
        ({"guids": [A, C], "is_present": False}, {B: Member()}),
        ({"guids": [], "is_present": False}, PRESENT.members),
    ],
)
def test_only_what_a_wish_names_changes(wish, members):
    assert wished(PRESENT, Wish(5, **wish)) == Partition(5, False, members)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pkey": 0x7FFF, "state": "absent"}, "default partition"),
        ({"pkey": "0xffff", "guids": [A], "exclusive": True}, "default partition"),
        ({"pkey": 0x7FFF, "guids": [A]}, "default partition"),
        ({"exclusive": True}, "needs guids"),
        ({"ip_over_ib": True}, "delete the partition"),
        ({"guids": [yaml.safe_load("1070090300112233")]}, "in quotes"),
        ({"guids": [B, "0002c9030000"]}, "not a GUID"),
    ],
)
def test_a_harmful_or_doubtful_wish_writes_nothing(ufm, client, listed, options, words):
    with pytest.raises(FleetError, match=words):
        manage_partition(client, {**USUAL, **options}, check_mode=False)
    assert ufm.writes == []


def test_check_mode_shows_a_guid_that_yaml_read_as_a_number_and_writes_nothing(ufm, client, listed):
    result = manage_partition(client, {**USUAL, "guids": yaml.safe_load(f"[{A}, {B}]")}, check_mode=True)

    assert result["changed"]
    assert result["diff"]["after"] == f"{result['diff']['before']}{B} full\n"
    assert ufm.writes == []


@pytest.mark.parametrize("reply", [{}, ["0x7fff", "0x5"], {"0x5": {"partition": "without its members"}}])
def test_a_partition_is_not_taken_for_absent_when_ufm_does_not_say(ufm, client, reply):
    ufm.replies[PKEYS] = reply

    with pytest.raises(FleetError, match="UFM"):
        manage_partition(client, {**USUAL, "state": "absent"}, check_mode=False)
    assert ufm.writes == []


def test_members_join_before_others_leave_and_a_change_that_does_not_show_fails(ufm, impatient_client, listed):
    ufm.replies |= {f"POST {PKEYS}": {}, "POST /actions/remove_guids_from_pkey": {}}

    with pytest.raises(FleetError, match="does not show it"):
        manage_partition(impatient_client, {**USUAL, "guids": [B], "exclusive": True}, check_mode=False)

    assert [body for _, _, body in ufm.writes] == [
        {"pkey": "0x0005", "ip_over_ib": False, "membership": "full", "index0": False, "guids": [B[2:]]},
        {"pkey": "0x0005", "guids": [A[2:]]},
    ]


def test_a_partition_that_ufm_drops_some_time_after_its_last_member_is_made_again(ufm, client, listed):
    default = {"0x7fff": listed["0x7fff"]}
    shown = iter([listed, listed, default])
    ufm.replies[PKEYS] = lambda _: next(shown, {**default, "0x5": {"guids": [], "ip_over_ib": False}})
    ufm.replies |= {f"POST {PKEYS}/add": {}, "POST /actions/remove_guids_from_pkey": {}}

    manage_partition(client, {**USUAL, "guids": [A], "state": "absent"}, check_mode=False)

    assert ufm.writes[1:] == [("POST", f"{PKEYS}/add", {"pkey": "0x0005", "ip_over_ib": False})]
