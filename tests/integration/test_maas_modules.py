"""maas_machine and maas_machine_info through ansible-playbook."""

import re

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._firmware.book import BookFile, ServerEntry
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._reimage.progress import Progress, write_progress
from lab.maas import Status
from tests.support.maas import API_KEY, BMC_PASSWORD, Site
from tests.support.playbooks import run_tasks

QUICK = {"poll_interval": 0.05, "stagger_interval": 0}
EVERY_HOST = "{{ groups['gpu_nodes'] }}"


@pytest.fixture
def site():
    site = Site(3)
    yield site
    site.maas.stop()


def task(module, register, keywords=None, **options):
    return {f"gpufleet.cluster.{module}": options, "register": register, **(keywords or {})}


def variables(server, **extra):
    return {
        "ansible_host": server.address,
        "node_mac": server.mac.upper(),
        "node_rack": "r1",
        "bmc_address": f"https://{server.bmc_address}/",
        "bmc_username": "root",
        "bmc_password": BMC_PASSWORD,
        **extra,
    }


def assert_no_secret(run):
    for secret in (API_KEY.split(":")[2], BMC_PASSWORD, "cloud-secret", "wr0ng-secret"):
        assert secret not in run.output
        assert secret not in str(run.results)


@pytest.mark.lengthy
def test_a_fleet_is_previewed_deployed_and_then_left_alone(site, tmp_path):
    first, second, failing = site.servers
    site.maas.plant("deployment_fails", failing.mac)
    hosts = {
        "gpu001.example.com": variables(first),
        "gpu002": variables(second, os_distro_series="focal"),
        "gpu003": variables(failing),
        "gpu004": variables(first, node_mac=41135085296),
    }
    connection = {"url": site.url, "api_key": API_KEY}
    options = {**connection, **QUICK, "bmc_system_ids": {"gpu002": 1}, "user_data": "#cloud-config\n# cloud-secret"}
    tasks = [
        task("maas_machine", "preview", {"check_mode": True}, hosts=EVERY_HOST, **options),
        task("maas_machine_info", "before", hosts=EVERY_HOST, **connection),
        task("maas_machine", "deployed", hosts=EVERY_HOST, **options),
        task("maas_machine", "again", hosts="{{ deployed.hosts | list }}", **options),
    ]

    run = run_tasks(tmp_path, tasks, "-vvv", "--diff", hosts=hosts)

    assert run.status == 0, run.output
    preview, before, deployed, again = (run.results[name] for name in ("preview", "before", "deployed", "again"))
    assert preview["changed"]
    assert preview["diff"][1]["after"]["distro_series"] == "focal"
    assert re.search(r'^\+ *"?status"?: "?deployed', run.output, re.MULTILINE)
    assert [host["exists"] for host in before["hosts"].values()] == [False] * 3

    assert {name: (host["hostname"], host["ip_address"]) for name, host in deployed["hosts"].items()} == {
        "gpu001.example.com": ("gpu001", first.address),
        "gpu002": ("gpu002", second.address),
    }
    assert all(host["newly_deployed"] for host in deployed["hosts"].values())
    assert "Failed scripts: /tmp/install.log" in deployed["failed_hosts"]["gpu003"]
    assert "Put it in quotes" in deployed["failed_hosts"]["gpu004"]
    assert [server.installations[0].distro_series for server in (first, second)] == ["jammy", "focal"]
    assert first.installations[0].user_data == options["user_data"]
    assert site.maas.machine(second.mac).power_parameters["node_id"] == "1"
    assert re.search(r": 0/\d deployed, .*waiting for", run.output, re.MULTILINE)
    assert re.search(r": 2/\d deployed, \d failed$", run.output, re.MULTILINE)

    assert not again["changed"]
    assert not any(host["newly_deployed"] for host in again["hosts"].values())
    assert site.writes().count("deploy") == 4
    assert_no_secret(run)


def test_one_machine_is_deployed_and_released_with_the_key_from_the_environment(site, tmp_path):
    options = {**site.server.fields(), **QUICK}
    tasks = [
        task("maas_machine", "deployed", **options),
        task("maas_machine_info", "info", mac=site.server.mac),
        task("maas_machine", "released", **options, state="released"),
        task("maas_machine", "refused", {"ignore_errors": True}, **options, distro_series="noble"),
        task("maas_machine", "misspelt", {"ignore_errors": True}, **options, api_key=API_KEY, stat="released"),
    ]
    environment = {"MAAS_URL": site.url.removesuffix("/MAAS"), "MAAS_API_KEY": API_KEY}

    run = run_tasks(tmp_path, tasks, "-vvv", env=environment)

    assert run.status == 0, run.output
    assert run.results["deployed"]["changed"]
    assert run.results["info"]["status"] == "deployed"
    assert run.results["info"]["installation_id"] == run.results["deployed"]["installation_id"] > 0
    assert run.results["released"]["status"] == "ready"
    assert site.machine.status is Status.READY
    assert run.results["refused"]["msg"].startswith("gpu001: MAAS has no image of noble")
    assert "Unsupported parameters" in run.results["misspelt"]["msg"]
    assert_no_secret(run)


def test_a_refused_key_fails_the_hosts_and_no_hosts_need_no_maas(site, tmp_path):
    hosts = {server.name: variables(server) for server in site.servers}
    wrong = {"url": site.url, "api_key": "consumerkey:tokenkey:wr0ng-secret", "hosts": EVERY_HOST}
    tasks = [
        task("maas_machine", "machine", **wrong),
        task("maas_machine_info", "info", **wrong),
        task("maas_machine", "nobody", hosts=[]),
        task("maas_machine", "mixed", {"ignore_errors": True}, **wrong, ip_address="10.77.1.1"),
    ]

    run = run_tasks(tmp_path, tasks, "-vvv", hosts=hosts)

    assert run.status == 0, run.output
    for name in ("machine", "info"):
        assert run.results[name]["failed_hosts"].keys() == hosts.keys()
        assert "refused the API key" in run.results[name]["failed_hosts"]["gpu001"]
    assert run.results["nobody"]["hosts"] == run.results["nobody"]["failed_hosts"] == {}
    assert "ip_address cannot be set" in run.results["mixed"]["msg"]
    assert len(site.maas.requests) == 2
    assert_no_secret(run)


@pytest.mark.slow
def test_a_plain_deployment_spares_the_data_drives_of_a_host_whose_reimage_was_killed(site, tmp_path):
    _, recommissioned, finished = site.servers
    site.run(root_disk={"model": "*BOSS*"})
    site.run("released")
    for server in site.servers:
        site.maas.hardware(server.mac).wiped.clear()
        stage = "done" if server is finished else "installing"
        write_progress(tmp_path / "state", server.name, Progress(stage, 1, ["BOOT0"], [server.name], 0, 0))
    moved = site.maas.machine(recommissioned.mac)
    moved.root_disk = moved.chosen_boot_disk = moved.disks[0]
    deploy = task("maas_machine", "deployed", hosts=EVERY_HOST, url=site.url, api_key=API_KEY, **QUICK)

    run = run_tasks(tmp_path, [deploy], hosts={server.name: variables(server) for server in site.servers})

    wiped = [site.maas.hardware(server.mac).wiped for server in site.servers]
    assert wiped == [["BOOT0"], [], ["DATA0", "DATA1", "BOOT0"]], run.output
    assert "may hold data" in run.results["deployed"]["failed_hosts"][recommissioned.name]


def test_a_server_whose_firmware_update_was_killed_is_not_given_to_maas(site, tmp_path):
    updating, other, _ = site.servers
    update = {"checksum": "sha256:00", "versions": {"bios": "2.2.8"}, "announced_at": 0}
    with BookFile(tmp_path / "state", read_only=False).editing() as book:
        book.servers[updating.name] = ServerEntry(None, True, [], {"updates": [update]})
    deploy = task("maas_machine", "deployed", hosts=EVERY_HOST, url=site.url, api_key=API_KEY, **QUICK)

    run = run_tasks(tmp_path, [deploy], hosts={server.name: variables(server) for server in (updating, other)})

    assert "firmware update is not finished" in run.results["deployed"]["failed_hosts"][updating.name], run.output
    assert list(run.results["deployed"]["hosts"]) == [other.name]
    assert site.maas.machine(updating.mac) is None
