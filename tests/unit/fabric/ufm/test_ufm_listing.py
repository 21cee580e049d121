import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.client import NoDataError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.listing import (
    list_alarms,
    list_events,
    list_ports,
    list_systems,
)
from tests.support.fabric_model import cable_between, fat_tree, guid_of
from tests.support.ufm_replies import replies_for, unhealthy

TREE = fat_tree()
USUAL = {
    **dict.fromkeys(["systems", "type", "ports", "states", "codes", "since"]),
    "min_severity": "info",
    "limit": 1000,
}
LEAF = guid_of(TREE, "leaf-g0-r1")


@pytest.fixture
def ask(ufm, client):
    ufm.replies = replies_for(TREE)
    return lambda listing, **options: listing(client, {**USUAL, **options})


def event(number, **fields):
    usual = {"type": "IBPort", "event_type": "112", "severity": "Info", "timestamp": f"2026-03-01 14:{number:02}:00"}
    return {"id": number, **usual, **fields}


@pytest.mark.parametrize(
    ("systems", "names"),
    [
        (["LEAF-g0-*"], ["leaf-g0-r0", "leaf-g0-r1"]),
        ([LEAF[2:].upper(), "gpu003"], ["gpu003", "leaf-g0-r1"]),
        ([int(LEAF, 16)], ["leaf-g0-r1"]),
        (["gpu00"], []),
        ([], []),
    ],
)
def test_systems_are_chosen_by_name_pattern_or_guid(ask, systems, names):
    assert [system["name"] for system in ask(list_systems, systems=systems)["systems"]] == names


def test_a_limit_keeps_the_worst_systems_and_counts_the_rest(ufm, ask):
    by_name = {system["system_name"]: system for system in ufm.replies["/resources/systems"]}
    by_name["spine-p1-3"]["severity"], by_name["core-0-0"]["severity"] = "Minor", "Warning"

    result = ask(list_systems, type="switch", limit=1)

    assert [(system["name"], system["address"]) for system in result["systems"]] == [("spine-p1-3", None)]
    assert (result["matched"], result["omitted"], result["omitted_by_severity"]) == (20, 19, {"warning": 1, "info": 18})


def test_both_ends_of_an_unhealthy_link_are_isolated_ports(ufm, ask):
    ufm.replies["/app/unhealthy_ports"] = [unhealthy(*cable_between(TREE, "gpu001 mlx5_1", "leaf-g0-r1"))]

    ports = ask(list_ports, states=["isolated"])["ports"]

    assert [(port["system"], port["peer_system"], port["isolated_for"]) for port in ports] == [
        ("gpu001", "leaf-g0-r1", ["MANUAL"]),
        ("leaf-g0-r1", "gpu001", ["MANUAL"]),
    ]


def test_a_port_that_the_manager_only_reports_is_active_and_says_what_for(ufm, ask):
    ufm.replies["/app/unhealthy_ports"] = [unhealthy(*cable_between(TREE, "gpu001 mlx5_1", "leaf-g0-r1"), "FLAPPING")]

    ports = ask(list_ports, systems=["gpu001"], states=["active"])["ports"]

    assert sorted(port["isolated_for"] for port in ports) == [[], ["FLAPPING"]]


def test_a_port_that_was_asked_for_and_is_not_listed_is_named(ask):
    result = ask(list_ports, ports=[f"{LEAF}_40", "0002c903007b78b0_1"])

    assert [(port["number"], port["state"], port["width"]) for port in result["ports"]] == [(40, "down", None)]
    assert result["not_listed"] == ["0002c903007b78b0_1"]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_limit_keeps_the_newest_events_and_says_what_it_left_out(ufm, ask, order):
    ufm.replies["/app/events"] = list(order([event(1, severity="Critical"), *map(event, range(2, 13))]))

    result = ask(list_events, limit=3)

    assert [entry["id"] for entry in result["events"]] == [12, 11, 10]
    assert result["omitted_by_severity"] == {"info": 8, "critical": 1}
    assert "3 newest of 12 events" in result["msg"]


def test_an_old_alarm_that_was_raised_again_is_the_newest(ufm, ask):
    ufm.replies["/app/alarms"] = [event(1, timestamp="2026-03-02 09:00:00"), event(2)]

    assert [alarm["id"] for alarm in ask(list_alarms, limit=1)["alarms"]] == [1]


def test_old_and_new_versions_give_the_same_fields(ufm, ask):
    old = {"id": 1, "severity": "Info", "timestamp": "2026-03-01 14:01:00.018"}
    ufm.replies["/app/events"] = [{**old, "type": "112"}, event(1)]
    ufm.replies["/app/alarms"] = [
        {**old, "type": 55, "event_type": 112, "related_object_name": "x"},
        event(1, object_name="x"),
    ]

    for first, second in (ask(list_events)["events"], ask(list_alarms)["alarms"]):
        assert first == second
        assert (first["code"], first["time"]) == (112, "2026-03-01 14:01:00")


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({"since": "2026-03-01T14:03"}, [4, 3]),
        ({"codes": [329]}, [2]),
        ({"min_severity": "minor"}, [4, 3]),
        ({"systems": ["gpu001"]}, [1]),
        ({"systems": ["dead-*"]}, [3]),
    ],
)
def test_events_are_filtered_and_what_cannot_be_read_is_kept(ufm, ask, options, numbers):
    ufm.replies["/app/events"] = [
        event(1, object_name=f"{guid_of(TREE, 'gpu001 mlx5_1')[2:]}_1"),
        event(2, event_type="329", severity="Warning"),
        event(3, severity="Critical", object_path="default / Switch: dead-1 / 1/17/1"),
        event(4, severity="Fatal", timestamp="N/A"),
    ]

    assert [entry["id"] for entry in ask(list_events, **options)["events"]] == numbers


@pytest.mark.parametrize("options", [{"since": "yesterday"}, {"since": "2026-03-01 14:00+02:00"}, {"limit": -1}])
def test_a_bad_option_is_refused_by_name(ufm, ask, options):
    ufm.replies["/app/events"] = []

    with pytest.raises(FleetError, match=f"{next(iter(options))} must"):
        ask(list_events, **options)


@pytest.mark.parametrize("listing", [list_systems, list_ports, list_events, list_alarms])
def test_a_reply_without_data_is_never_an_empty_list(ufm, ask, listing):
    ufm.replies = {path: {} for path in ufm.replies}

    with pytest.raises(NoDataError):
        ask(listing)
