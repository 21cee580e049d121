"""UFM's modules and the switches' names, on real OpenSM and real tools over ibsim, with UFM's stand-in."""

import csv
import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.connection import Connection
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.discovery import discover
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.summary import summarize
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.client import UfmClient
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.ports import PortNames, isolate, restore
from tests.support.fabric_lab import fabric_lab
from tests.support.playbooks import run_tasks
from tests.support.ufm import ask, ufm_on

ABSENT = "0x0002c903007b78b0"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with fabric_lab(tmp_path_factory.mktemp("ufm"), hosts=7, factory_descriptions=True) as lab:
        yield lab


@pytest.fixture
def ufm(lab):
    with ufm_on(lab) as ufm:
        yield ufm


def login(ufm):
    return {"url": ufm.url, "token": ufm.spec.token, "ca_path": str(ufm.ca_path)}


def by_ufm(ufm):
    return discover(Connection("ufm", **login(ufm)))


def by_tools(lab, **options):
    return discover(Connection("diags", manager_log=str(lab.manager_log), **options))


def task(name, module, options, **keywords):
    return {f"gpufleet.cluster.{module}": options, "register": name, **keywords}


def shape(fabric):
    nodes = {
        node.guid: (node.kind, node.name, node.host, node.port_count * node.is_switch) for node in fabric.nodes.values()
    }
    return nodes, sorted(fabric.links), fabric.lids, fabric.disabled_ports, fabric.managers, summarize(fabric)


def test_ufm_and_the_tools_see_the_same_damaged_fabric(lab, ufm):
    first, second, *_ = lab.wiring.uplinks("leaf02")
    with lab.changing():
        lab.disable(first)
        lab.set_rate(second, width=1)
        lab.unlink("gpu001:mlx5_0")
    try:
        seen, truth = by_ufm(ufm), by_tools(lab)
    finally:
        with lab.changing():
            lab.enable(first)
            lab.set_rate(second, width=4)
            lab.relink("gpu001:mlx5_0")

    assert shape(seen) == shape(truth)
    assert (len(seen.links), len(seen.disabled_ports), seen.gaps) == (len(lab.wiring.cables) - 2, 1, [])


def test_an_isolated_link_leaves_the_routes_and_stays_in_the_graph(lab, ufm):
    client, names = UfmClient(Connection("ufm", **login(ufm))), PortNames()
    path = lab.route("gpu001 mlx5_0", "gpu007 mlx5_0")
    near, far = (names.end(ufm.port_name(port)) for port in path[1])

    with ufm.planted("slow-changes"), ufm.planted("lost-replies"):
        isolate(client, names, [near])
        isolated, detour = by_ufm(ufm), lab.route("gpu001 mlx5_0", "gpu007 mlx5_0")
        restore(client, names, [far])

    assert ([set(link.ends) for link in isolated.links if link.state == "isolated"], isolated.gaps) == (
        [{near, far}],
        [],
    )
    assert detour
    assert path[1] not in detour
    assert (len(ufm.writes), len(lab.links())) == (2, len(lab.wiring.cables))


def test_an_unknown_certificate_is_refused_with_the_way_to_trust_it(ufm):
    with pytest.raises(FleetError, match=r"not trusted.*ufm_ca_path"):
        discover(Connection("ufm", url=ufm.url, token=ufm.spec.token))
    assert ufm.requests == []


def test_a_stopped_manager_is_a_gap_although_ufm_shows_what_it_last_saw(lab, ufm):
    lab.stop_manager()
    try:
        fabric, counters = by_ufm(ufm), ask(ufm, "GET", "/monitoring/session/0/data")
    finally:
        lab.start_manager()

    assert counters.status == 200
    assert (len(fabric.links), fabric.routing) == (len(lab.wiring.cables), None)
    assert "no subnet manager" in fabric.gaps[0]


@pytest.mark.lengthy
def test_switch_names_follow_the_sheet_with_ufm_and_without(lab, ufm, tmp_path):
    with lab.switch_sheet.open() as file:
        header, left_out, *rows = csv.reader(file)
    sheet, name_map = tmp_path / "switches.csv", tmp_path / "map"
    sheet.write_text("".join(f"{';'.join(row)}\n" for row in [header, *rows, [ABSENT, "Z9", "1"]]))
    theirs = f'# by hand\n{rows[0][0]} "outdated"\n{left_out[0]} "theirs"\n'
    name_map.write_text(theirs)
    wanted = {guid: f"{rack}-u{int(unit):02}" for guid, rack, unit in rows}
    sources = {"ufm": login(ufm), "map": {"source": "diags", "node_name_map": str(name_map)}}
    steps = {"planned": {"check_mode": True}, "done": {}, "again": {}}
    tasks = [
        task(f"{source}_{step}", "fabric_switch_names", {**options, "switch_sheet": str(sheet)}, **keywords)
        for source, options in sources.items()
        for step, keywords in steps.items()
    ]

    run = run_tasks(tmp_path, tasks, "--diff")

    assert run.status == 0, run.output
    for source in sources:
        planned, done, again = (run.results[f"{source}_{step}"] for step in steps)
        assert (planned["changed"], done["changed"], again["changed"], again["renamed"]) == (True, True, False, [])
        assert (planned["renamed"], planned["diff"]) == (done["renamed"], done["diff"])
        assert done["not_on_fabric"] == [{"row": len(rows) + 2, "guid": ABSENT, "name": "z9-u01"}]
        assert [entry["guid"] for entry in done["not_in_sheet"]] == [left_out[0]]
    shown = by_tools(lab, node_name_map=str(name_map))
    assert {node.guid: node.name for node in shown.switches} == {**wanted, left_out[0]: "theirs"}
    assert {node.guid: node.name for node in by_ufm(ufm).switches} == {**wanted, left_out[0]: left_out[0]}
    assert name_map.read_text().endswith(theirs)
    assert len(ufm.writes) == len(rows)


@pytest.mark.slow
def test_the_lists_and_a_partition_from_a_playbook(lab, ufm, tmp_path):
    lab.unlink("gpu002:mlx5_1")
    lab.relink("gpu002:mlx5_1")
    ufm.plant("failed-fan", "spine01")
    guids = "{{ ports.ports | map(attribute='guid') | list }}"
    other = lab.wiring.node("gpu003 mlx5_0").guid
    tasks = [
        task("systems", "ufm_system_info", {**login(ufm), "min_severity": "critical", "type": "switch"}),
        task("ports", "ufm_port_info", {**login(ufm), "systems": ["GPU00[12]"], "states": ["active"]}),
        task("events", "ufm_event_info", {**login(ufm), "systems": ["gpu002"], "codes": [328, 329], "limit": 1}),
        task("alarms", "ufm_alarm_info", {**login(ufm), "codes": [394], "since": "2020-01-01"}),
        task("made", "ufm_partition", {**login(ufm), "pkey": 0x12, "guids": guids, "index0": True}),
        task("again", "ufm_partition", {**login(ufm), "pkey": "0x8012", "guids": guids}),
        task("exact", "ufm_partition", {**login(ufm), "pkey": 0x12, "guids": [other], "exclusive": True}),
        task("planned", "ufm_partition", {**login(ufm), "pkey": 0x12, "state": "absent"}, check_mode=True),
    ]

    run = run_tasks(tmp_path, tasks, "--diff", "-vvv")

    assert run.status == 0, run.output
    results, spine = run.results, f"{lab.wiring.node('spine01').guid:016x}"
    assert [system["guid"] for system in results["systems"]["systems"]] == [f"0x{spine}"]
    assert [port["system"] for port in results["ports"]["ports"]] == ["gpu001", "gpu001", "gpu002", "gpu002"]
    assert ([event["code"] for event in results["events"]["events"]], results["events"]["omitted"]) == ([328], 1)
    assert [alarm["object"] for alarm in results["alarms"]["alarms"]] == [spine]
    assert [name for name, result in results.items() if result["changed"]] == ["made", "exact", "planned"]
    assert [member["index0"] for member in results["again"]["partition"]["members"]] == [True] * 4
    assert [member["guid"] for member in ask(ufm, "GET", "/resources/pkeys/0x12?guids_data=true").json["guids"]] == [
        f"{other:016x}"
    ]
    assert "-pkey: 0x0012" in run.output
    assert ufm.spec.token not in run.output + json.dumps(results)


@pytest.mark.slow
def test_an_empty_partition_comes_and_goes_and_a_wrong_password_is_not_shown(ufm, tmp_path):
    wrong = {"url": ufm.url, "username": "admin", "password": "wr0ng-secret", "ca_path": str(ufm.ca_path)}
    tasks = [
        task("made", "ufm_partition", {**login(ufm), "pkey": 7, "ip_over_ib": False}),
        task("gone", "ufm_partition", {**login(ufm), "pkey": 7, "state": "absent"}),
        task("again", "ufm_partition", {**login(ufm), "pkey": 7, "state": "absent"}),
        task("refused", "ufm_alarm_info", wrong, ignore_errors=True),
    ]

    run = run_tasks(tmp_path, tasks, "-vvv")

    assert run.results["made"]["partition"] == {"pkey": "0x0007", "ip_over_ib": False, "members": []}
    assert [name for name, result in run.results.items() if result["changed"]] == ["made", "gone"]
    assert ask(ufm, "GET", "/resources/pkeys").json == ["0x7fff"]
    assert "refused the username and password" in run.results["refused"]["msg"]
    assert "wr0ng-secret" not in run.output + json.dumps(run.results)
