"""bmc_health and health.yml through ansible-playbook, with simulated BMCs."""

import json
import socket
from pathlib import Path

import pytest
import yaml

from lab.bmc.hardware_faults import HARDWARE_FAULTS, Event
from tests.integration.test_bmc_modules import host
from tests.support.bmc import PASSWORD
from tests.support.playbooks import PROJECT, run_ansible, run_tasks

NOISE = Event("SEL9901", "OEM", 1, "c1", "OEM {{ 6 * 7 }} event.", "OK")


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def test_health_yml_explains_hosts_whose_ssh_is_dead(tmp_path, start_bmc, closed_port):
    unplugged, silent, left_out = (start_bmc(service_tag=f"LAB000{number}") for number in (1, 2, 3))
    unplugged.plant("no_power")
    silent.plant("dead")
    hosts = {"gpu1": host(unplugged), "gpu2": host(silent), "gpu3": host(left_out, health_bmc=False), "gpu4": {}}
    shared = {
        "ansible_host": "127.0.0.1",
        "ansible_port": closed_port,
        "bmc_pin_new_certs": True,
        "node_profile": "dell_xe9680",
        "health_skip_checks": ["bmc_drives"],
        "gpufleet_state_dir": str(tmp_path / "state"),
    }
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"gpu_nodes": {"hosts": hosts, "vars": shared}}))

    done = run_ansible(tmp_path, "ansible-playbook", "-i", "hosts.yml", PROJECT / "health.yml")

    assert done.returncode == 0, done.stdout
    assert PASSWORD not in done.stdout
    assert "[bmc_power_supplies: no power input]" in done.stdout
    assert "[7 BMC checks could not run]" in done.stdout
    reports = tmp_path / "state" / "reports"
    found = json.loads((reports / "health.json").read_text())["hosts"]
    assert [(each["verdict"], each["bmc"]) for each in found.values()] == [
        ("faulty", {"verdict": "faulty", "serial": "LAB0001", "model": "PowerEdge XE9680", "power": "off"}),
        ("unknown", {"verdict": "unknown"}),
        ("unknown", None),
        ("unknown", None),
    ]
    assert "LAB0001-PSU6" in (reports / "health.html").read_text()
    assert left_out.requests == []


@pytest.mark.slow
def test_the_module_reads_on_after_a_burst_and_leaves_the_bmcs_text_as_it_is(tmp_path, start_bmc):
    bmc = start_bmc(powered_on=True)
    hosts = {"gpu1": host(bmc, bmc_validate_certs=False), "gpu2": host(bmc, node_profile="dell_xe9860")}
    one = {"address": hosts["gpu1"]["bmc_address"], "username": "root", "password": PASSWORD, "validate_certs": False}
    first = run_tasks(tmp_path, [{"gpufleet.cluster.bmc_health": {**one, "profile": "hgx_h100"}, "register": "one"}])
    assert (first.results["one"]["verdict"], first.results["one"]["changed"]) == ("healthy", False), first.output

    for event in [*HARDWARE_FAULTS["bus_error"].events, *[NOISE] * 120]:
        bmc.hardware.log.add(event)
    tasks = [
        {"gpufleet.cluster.bmc_health": {"hosts": list(hosts)}, "register": "found"},
        {"gpufleet.cluster.bmc_health": {"hosts": ["gpu1"], "acknowledge": True}, "register": "mended"},
    ]
    run = run_tasks(tmp_path, tasks, hosts=hosts)

    assert run.status == 0, run.output
    found, mended = run.results["found"]["hosts"]["gpu1"], run.results["mended"]["hosts"]["gpu1"]
    assert [finding["code"] for finding in found["findings"]] == ["fatal bus error"]
    assert found["recent_log"][0]["message"] == NOISE.message
    assert "Did you mean dell_xe9680?" in run.results["found"]["failed_hosts"]["gpu2"]
    assert (mended["verdict"], mended["changed"]) == ("healthy", True)


def test_a_fleets_details_go_to_triage_in_a_file_that_ends_with_the_run(tmp_path, start_bmc):
    bmc = start_bmc()
    bmc.plant("no_power")
    hosts = {"gpu1": host(bmc, bmc_validate_certs=False, node_profile="dell_xe9680")}
    tasks = [
        {"gpufleet.cluster.bmc_health": {"hosts": ["gpu1"], "to_file": True}, "register": "read"},
        {"gpufleet.cluster.boot_triage": {"hosts": ["gpu1"], "bmcs": "{{ read }}"}, "register": "triage"},
    ]

    run = run_tasks(tmp_path, tasks, hosts=hosts)

    assert run.results["triage"]["hosts"]["gpu1"]["cause"] == "no_power", run.output
    assert "hosts" not in run.results["read"]
    assert not Path(run.results["read"]["hosts_file"]).exists()
