from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.connection import Connection
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.discovery import discover
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.labels import faceplate, name_nodes
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import End, Manager
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.ports import PortNames, isolations_in
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.topology import Lists, fabric_from
from tests.support.fabric_model import cable_between, fat_tree, guid_of
from tests.support.ufm_replies import SM_LOG, replies_for, unhealthy

SYSTEMS, PORTS, LINKS = (f"/resources/{name}" for name in ("systems", "ports", "links"))
UNHEALTHY = "/app/unhealthy_ports"
TREE = fat_tree()
UPLINK = cable_between(TREE, "leaf-g0-r0", "spine-p0-1")


@pytest.fixture
def replies(ufm):
    ufm.replies = replies_for(TREE)
    return ufm.replies


def records_at(replies, *ends):
    return [port for port in replies[PORTS] if End(f"0x{port['guid']}", port["number"]) in ends]


def change(replies, ends, **fields):
    for record in records_at(replies, *ends):
        record.update(fields)


def unlist(replies, ends):
    name = ":".join(f"{end.guid[2:]}_{end.port}" for end in ends)
    replies[LINKS] = [link for link in replies[LINKS] if link["name"] != name]


def built(replies):
    isolations = isolations_in(replies[UNHEALTHY], PortNames())
    fabric = fabric_from(Lists(replies[SYSTEMS], replies[PORTS], replies[LINKS], isolations))
    name_nodes(fabric.nodes)
    return fabric


def shape(fabric):
    nodes = {node.guid: (node.kind, node.name, node.is_switch and node.port_count) for node in fabric.nodes.values()}
    return nodes, sorted(fabric.links), fabric.lids, fabric.port_guids


def test_ufms_lists_give_the_fabric_that_they_describe(ufm, replies):
    fabric = discover(ufm.connection())

    assert shape(fabric) == shape(TREE)
    assert (fabric.managers, fabric.routing, fabric.gaps) == (TREE.managers, "ftree", [])


@pytest.mark.parametrize(
    "capture", ["small_mixed_speeds", "ndr_dgx", pytest.param("ibnetdiscover_director", marks=pytest.mark.slow)]
)
def test_a_real_fabric_in_ufms_terms_has_the_same_nodes_and_links(captures, capture):
    real = discover(Connection("file", path=captures / "fabric" / "ibnetdiscover" / f"{capture}.txt"))

    fabric = built(replies_for(real))

    assert shape(fabric) == shape(real)
    assert fabric.gaps == []


def test_an_adapter_whose_port_has_another_guid_is_known_by_its_nodes():
    older = replace(TREE, port_guids={End(guid_of(TREE, "gpu002 mlx5_1"), 1): "0xf452140300383a01"})

    assert shape(built(replies_for(older))) == shape(older)


def test_adapters_stay_apart_if_ufm_gives_their_hosts_guid_as_the_nodes(replies):
    hosts = {port["name"]: port["systemID"] for port in replies[PORTS]}
    for port in replies[PORTS]:
        port["peer_node_guid"] = hosts.get(port["peer"], "N/A")

    assert shape(built(replies)) == shape(TREE)


@pytest.mark.parametrize(
    ("width", "speed", "rate"),
    [("IB_2x", "ndr", (2, "NDR")), ("4X", "FDR-10", (4, "FDR10")), ("1x", "14.0", (1, "FDR")), ("N/A", "N/A", (0, ""))],
)
def test_widths_and_speeds_are_read_in_each_spelling(replies, width, speed, rate):
    change(replies, UPLINK, active_width=width, active_speed=speed)

    assert built(replies).link_at[UPLINK[0]][1:3] == rate


def test_a_link_that_the_manager_has_not_brought_up_is_inactive(replies):
    change(replies, UPLINK[:1], logical_state="Init")

    assert [(link.ends, link.state) for link in built(replies).links if link.state != "active"] == [
        (UPLINK, "inactive")
    ]


@pytest.mark.parametrize("fields", [{}, {"logical_state": "Init", "peer": "N/A"}])
@pytest.mark.parametrize("ends", [UPLINK, UPLINK[::-1]])
def test_an_isolated_link_stays_in_the_graph_as_isolated(replies, ends, fields):
    replies[UNHEALTHY] = [unhealthy(*ends)]
    change(replies, UPLINK, **fields)
    unlist(replies, UPLINK)

    fabric = built(replies)

    assert [(link.ends, link.state) for link in fabric.links if link.state != "active"] == [(UPLINK, "isolated")]
    assert (len(fabric.links), fabric.gaps) == (len(TREE.links), [])


@pytest.mark.parametrize(("logical_state", "state"), [("Active", "active"), ("Init", "isolated")])
def test_a_link_that_the_manager_lists_by_itself_is_in_service_while_it_is_active(replies, logical_state, state):
    replies[UNHEALTHY] = [unhealthy(*UPLINK, ["FLAPPING"])]
    change(replies, UPLINK, logical_state=logical_state)

    assert built(replies).link_at[UPLINK[0]].state == state


def test_a_disabled_port_has_no_link_although_it_names_its_last_peer(replies):
    change(replies, UPLINK[:1], physical_state="Disabled", logical_state="Down")
    change(replies, UPLINK[1:], physical_state="Polling", logical_state="Down")
    unlist(replies, UPLINK)

    fabric = built(replies)

    assert (fabric.disabled_ports, UPLINK[0] in fabric.link_at, fabric.gaps) == ([UPLINK[0]], False, [])


def test_an_aggregation_node_that_is_only_named_as_a_peer_is_an_adapter(replies):
    inner = {"peer": "0c42a10300aaaaaa_1", "peer_node_description": "Mellanox Technologies Aggregation Node"}
    change(replies, [End(UPLINK[0].guid, 40)], physical_state="Link Up", logical_state="Active", **inner)

    fabric = built(replies)

    assert not fabric.nodes["0x0c42a10300aaaaaa"].is_host_adapter
    assert (len(fabric.links), fabric.gaps) == (len(TREE.links) + 1, [])


def test_an_ndr_switch_has_twin_ports_although_ufm_lists_only_some(replies):
    for system in replies[SYSTEMS]:
        system["technology"] = "NDR"
    for port in replies[PORTS]:
        port["dname"] = f"1/{(port['number'] + 1) // 2}/{2 - port['number'] % 2}"

    assert faceplate(built(replies).nodes[UPLINK[0].guid], 33) == "17/1"


def test_every_port_of_a_managers_host_is_spared_and_one_is_master(replies):
    for system in replies[SYSTEMS]:
        system["sm_mode"] = {"gpu001": "activeSM", "sm": "hasSM"}.get(system["system_name"], "noSM")

    wanted = {"gpu001 mlx5_0": True, "gpu001 mlx5_1": False, "sm mlx5_0": False}
    assert built(replies).managers == [Manager(End(guid_of(TREE, name), 1), master) for name, master in wanted.items()]


MANAGER_DOWN = {"event_type": 530, "timestamp": "2026-03-01 14:00:00"}
DAMAGE = {
    "no systems": (lambda replies: replies.update({SYSTEMS: {}}), "systems are unknown"),
    "no ports": (lambda replies: replies.update({PORTS: {}}), "ports are unknown"),
    "no links": (lambda replies: replies.update({LINKS: {}}), "links are unknown"),
    "empty links": (lambda replies: replies.update({LINKS: []}), "lists no links"),
    "no isolations": (lambda replies: replies.update({UNHEALTHY: {}}), "isolated ports are unknown"),
    "isolations refused": (lambda replies: replies.update({UNHEALTHY: (403, "", {})}), "isolated ports are unknown"),
    "a nameless isolation": (lambda replies: replies.update({UNHEALTHY: [{"State": "Info"}]}), "without its GUID"),
    "a system lacks": (lambda replies: replies[SYSTEMS].pop(0), "belong to no system"),
    "a port lacks": (lambda replies: replies[PORTS].pop(0), "name a peer that UFM lacks"),
    "a nameless port": (lambda replies: replies[PORTS].append({"lid": 3}), "have no GUID"),
    "a link lacks": (lambda replies: replies[LINKS].pop(0), "not in its list of links"),
    "a link too many": (lambda replies: change(replies, UPLINK, physical_state="Polling"), "not in its list of ports"),
    "no manager": (lambda replies: replies[SYSTEMS][-1].update(sm_mode="noSM"), "no subnet manager"),
    "manager killed": (lambda replies: replies["/app/alarms"].append(MANAGER_DOWN), "by its alarm 530"),
    "no alarms": (lambda replies: replies.update({"/app/alarms": {}}), "is at work is unknown"),
    "manager ended": (
        lambda replies: replies["/app/logs/SM"].update(content=f"{SM_LOG}Exiting SM"),
        "no subnet manager",
    ),
    "another manager took over": (
        lambda replies: replies["/app/logs/SM"].update(content=f"{SM_LOG}Entering STANDBY state"),
        "no subnet manager",
    ),
    "manager lost its link": (
        lambda replies: replies["/app/logs/SM"].update(content=f"{SM_LOG}SM port is down\nEntering DISCOVERING state"),
        "no subnet manager",
    ),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_what_is_missing_or_contradictory_is_a_gap(ufm, replies, name):
    damage, words = DAMAGE[name]
    damage(replies)

    assert words in " ".join(discover(ufm.connection()).gaps)


@pytest.mark.parametrize(("time", "is_gap"), [("13:59:00", True), ("14:01:00", False)])
def test_the_managers_alarm_holds_until_it_has_come_up_again(ufm, replies, time, is_gap):
    replies |= {"/app/alarms": [MANAGER_DOWN], "/app/events": [{"type": "512", "timestamp": f"2026-03-01 {time}"}]}

    assert bool(discover(ufm.connection()).gaps) == is_gap


def test_a_link_that_flaps_between_two_requests_is_no_gap(ufm, replies):
    readings = iter([replies[LINKS][1:], replies[LINKS]])
    replies[LINKS] = lambda _: next(readings)

    assert discover(ufm.connection()).gaps == []


@pytest.mark.parametrize("log", [{}, (403, "", {})])
def test_without_the_managers_log_only_the_routing_is_unknown(ufm, replies, log):
    replies["/app/logs/SM"] = log

    fabric = discover(ufm.connection())

    assert (fabric.routing, fabric.gaps) == (None, [])
