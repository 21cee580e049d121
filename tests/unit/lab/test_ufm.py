"""UFM's stand-in, asked without the product's client."""

import csv
import re
import urllib.request

import pytest

from lab.fabric import faults
from tests.support.fabric_lab import fabric_lab
from tests.support.ufm import ask, ufm_on

UPLINK = "leaf01:5"
ENTRY = re.compile(r"\d{4}-\d\d-\d\d [\d:]{8}\.\d{3} \[\d+\] \[(\d+)\] [A-Z]+ Site \[hall\] \[\w+\] \w+ \[")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with fabric_lab(tmp_path_factory.mktemp("ufm"), hosts=7, tiers=2) as lab:
        yield lab


@pytest.fixture
def ufm(lab):
    with ufm_on(lab, site="hall") as ufm:
        yield ufm


def get(ufm, path):
    answer = ask(ufm, "GET", path)
    assert answer.status == 200
    return answer.json


def logged_codes(ufm):
    return [int(code) for code in ENTRY.findall(get(ufm, "/app/logs/Event")["content"])][3:]


def set_policy(ufm, port, policy):
    return ask(ufm, "PUT", "/app/unhealthy_ports", {"ports": [ufm.port_name(port)], "ports_policy": policy}).status


def act(ufm, action, port):
    name = ufm.port_name(port)
    body = {"action": action, "params": {"port_id": name}, "object_ids": [name[:16]]}
    answer = ask(ufm, "POST", "/actions", {**body, "object_type": "System", "identifier": "id"})
    return answer.headers["Location"].removeprefix("/ufmRest")


def is_routed_over(lab, port):
    routes = (lab.route("gpu001 mlx5_0", f"{host} mlx5_0") for host in lab.wiring.hosts[4:])
    return any(str(way_out) == port for route in routes for way_out, _ in route)


def test_each_prefix_takes_its_own_authentication_only(ufm):
    token = ask(ufm, "POST", "/app/tokens").json["access_token"]

    def status(prefix, authorization=None):
        return ask(ufm, "GET", "/app/ufm_version", prefix=prefix, authorization=authorization).status

    assert [status("/ufmRest"), status("/ufmRestV3", f"Basic {token}")] == [200, 200]
    assert [status("/ufmRestV3"), status("/ufmRestV3", f"Bearer {token}"), status("/ufmRestV2")] == [401, 401, 302]
    assert status("/ufmRest", f"Basic {token}") == 401


def test_it_shows_the_links_that_the_real_tool_finds_and_a_host_as_one_system(ufm, lab):
    ends = re.findall(r"^\[\d+\]", lab.run("ibnetdiscover").stdout, re.MULTILINE)
    assert len(get(ufm, "/resources/links")) * 2 == len(ends)
    hosts = {host["system_name"]: host for host in get(ufm, "/resources/systems?type=host")}
    assert hosts["gpu001"]["ports"] == [ufm.port_name("gpu001:mlx5_0"), ufm.port_name("gpu001:mlx5_1")]


def test_a_host_port_that_is_down_vanishes(ufm, lab):
    lab.unlink("gpu001:mlx5_1")
    assert get(ufm, f"/resources/ports/{ufm.port_name('gpu001:mlx5_1')}") == {}
    assert get(ufm, f"/resources/ports/{ufm.port_name('leaf02:1')}")[0]["physical_state"] == "Polling"
    lab.relink("gpu001:mlx5_1")
    assert logged_codes(ufm) == [329, 328]


def test_an_isolated_link_stays_listed_and_carries_no_route(ufm, lab):
    port = str(lab.route("gpu001 mlx5_0", "gpu005 mlx5_0")[1][0])
    links = [link["name"] for link in get(ufm, "/resources/links")]
    assert set_policy(ufm, port, "UNHEALTHY") == 200
    assert not is_routed_over(lab, port)
    assert [link["name"] for link in get(ufm, "/resources/links")] == links
    (entry,) = get(ufm, "/app/unhealthy_ports")
    assert f"{entry['PeerGUID']}_{entry['PeerPortNumber']}" == ufm.port_name(port)
    assert "ftree tables configured" in get(ufm, "/app/logs/SM")["content"]
    assert set_policy(ufm, port, "HEALTHY") == 200
    assert is_routed_over(lab, port)
    assert logged_codes(ufm) == [702]


def test_a_job_may_be_slow_or_fail(ufm, lab):
    with ufm.planted("failing-jobs"):
        assert get(ufm, act(ufm, "disable", UPLINK))["Status"] == "Completed With Errors"
    with ufm.planted("slow-changes"):
        job = act(ufm, "disable", UPLINK)
    assert not lab.is_disabled(UPLINK)
    assert [get(ufm, job)["Status"] for _ in range(4)] == ["Running"] * 3 + ["Completed"]
    assert lab.is_disabled(UPLINK)
    act(ufm, "enable", UPLINK)
    assert not lab.is_disabled(UPLINK)


def test_planted_sensors_show_in_resources_and_alarms(ufm):
    for fault in ("hot-switch", "failed-fan"):
        ufm.plant(fault, "leaf01")
    for fault in ("hot-transceiver", "high-ber"):
        ufm.plant(fault, UPLINK)
    switch = get(ufm, "/resources/systems?type=switch&chassis=true")[0]
    assert (switch["temperature"], switch["severity"]) == ("92", "Critical")
    assert [module["description"] for module in switch["modules"] if module["status"] != "OK"] == ["FAN - 2"]
    (port,) = get(ufm, "/resources/ports?high_ber_only=true&cable_info=true")
    assert (port["name"], port["cable_info"]["temperature"]) == (ufm.port_name(UPLINK), "78C")
    ufm.clear("hot-switch", "leaf01")
    assert [alarm["event_type"] for alarm in get(ufm, "/app/alarms")] == [394, 919, 917]


def test_rising_errors_become_events_and_show_in_the_telemetry(ufm, lab):
    faults.plant(lab, "rising-errors", UPLINK)
    assert logged_codes(ufm) == [110, 113]
    faults.clear(lab, "rising-errors")
    with urllib.request.urlopen(ufm.telemetry_url, timeout=120) as page:
        rows = list(csv.DictReader(page.read().decode().splitlines()))
    (row,) = (row for row in rows if row["PortRcvErrors"] != "0")
    assert f"{row['Node_GUID'][2:]}_{row['Port_Number']}" == ufm.port_name(UPLINK)
    assert int(row["Symbol_Errors"]) == lab.counters.read(UPLINK)["SymbolErrorCounter"]


def test_a_reboot_is_a_burst_of_events_and_the_log_is_cut_by_lines(ufm):
    assert get(ufm, "/app/logs/Event?length=2")["content"].startswith("    Errors")
    assert ask(ufm, "GET", "/app/logs/Event?length=10001").status == 400
    ufm.plant("switch-reboot", "spine02")
    ufm.plant("manager-failover")
    codes = logged_codes(ufm)
    assert [codes.count(code) for code in (907, 908, 1312, 510, 329, 328, 112, 116)] == [1] * 4 + [8] * 4


def test_a_port_that_is_only_reported_is_listed_as_unhealthy_and_stays_active(ufm):
    with ufm.planted("reported-port", UPLINK):
        assert [each["Condition"] for each in get(ufm, "/app/unhealthy_ports")] == [["FLAPPING"]]
        assert get(ufm, f"/resources/ports/{ufm.port_name(UPLINK)}")[0]["logical_state"] == "Active"
        set_policy(ufm, UPLINK, "UNHEALTHY")
        assert [each["Condition"] for each in get(ufm, "/app/unhealthy_ports")] == [["FLAPPING", "MANUAL"]]
        set_policy(ufm, UPLINK, "HEALTHY")


def test_names_and_partitions_are_kept(ufm):
    guid = ufm.port_name(UPLINK)[:16]
    ask(ufm, "PUT", f"/resources/systems/{guid}", {"description": "n01-u11"})
    assert get(ufm, f"/resources/systems/{guid}")[0]["system_name"] == "n01-u11"
    assert get(ufm, "/resources/pkeys/0x5") == {}
    ask(ufm, "POST", "/resources/pkeys/", {"pkey": "0x0005", "guids": [guid], "membership": "limited"})
    assert get(ufm, "/resources/pkeys/0x5?guids_data=true")["guids"][0]["membership"] == "limited"
    with ufm.planted("empty-replies", "/resources/pkeys"):
        assert get(ufm, "/resources/pkeys") == {}
        assert get(ufm, "/resources/links")


def test_a_post_ignores_a_list_of_memberships_and_a_partition_goes_with_its_last_member(ufm):
    members = {"pkey": "0x5", "guids": [ufm.port_name(UPLINK)[:16]]}
    ask(ufm, "POST", "/resources/pkeys", {**members, "memberships": ["limited"]})
    assert get(ufm, "/resources/pkeys/0x5?guids_data=true")["guids"][0]["membership"] == "full"
    ask(ufm, "POST", "/actions/remove_guids_from_pkey", members)
    assert get(ufm, "/resources/pkeys") == ["0x7fff"]
