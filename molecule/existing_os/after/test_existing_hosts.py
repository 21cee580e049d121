"""These run in order, on hosts that are in service."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.cluster import Site, lab, lab_status, node, state_dir
from tests.support.installation import from_tarball, install

INVENTORY = Path(__file__).parents[1] / "inventory"
site = Site(inventories=(INVENTORY,))


def test_no_bmc_or_maas_was_written_to():
    assert {(server["bmc"]["writes"], server["maas"]["writes_for_all_nodes"]) for server in lab_status().values()} == {
        (0, 0)
    }


def test_hosts_that_came_with_their_os_were_not_put_under_load():
    assert not (state_dir() / "reports" / "acceptance").exists()
    assert not node("gpu001").file("/var/lib/gpufleet/acceptance_image").exists


def test_doca_and_peermem_are_loaded():
    assert node("gpu002").service("openibd").is_running
    assert node("gpu002").file("/sys/module/nvidia_peermem").exists


def test_the_adapters_run_the_profiles_firmware():
    assert node("gpu002").file("/sys/class/infiniband/mlx5_4/fw_ver").content_string.strip() == "28.43.1014"


def test_a_user_logs_in_with_a_key_and_has_sudo_and_docker():
    known = f"-oUserKnownHostsFile={state_dir()}/known_hosts"
    login = ["ssh", known, f"-i{state_dir().parent}/id_ed25519", "-oBatchMode=yes", "researcher@10.77.0.12"]

    assert subprocess.run([*login, "sudo -n true && docker ps"], capture_output=True, check=False).returncode == 0


def test_a_new_driver_branch_comes_with_its_own_fabric_manager_and_keeps_the_settings_over_the_reboot():
    boots = lab_status()["gpu002"]["boots"]

    run = site.run("--limit", "gpu002", gpu_driver_version="580.95.05", gpufleet_allow_disruption=True)

    host = node("gpu002")
    assert (run.status, run.table["gpu002"].detail) == (0, ""), run
    assert lab_status()["gpu002"]["boots"] == boots + 1
    assert not host.package("nvidia-fabricmanager-570").is_installed
    assert host.package("nvidia-fabricmanager").version == "580.95.05-1"
    assert host.file("/sys/module/nvidia_peermem").exists
    assert host.service("gpufleet-gpu-settings").is_running
    assert host.check_output("nvidia-smi -q -x").count("<current_power_limit>500.00 W<") == 8


def test_nothing_reloads_systemd_or_restarts_the_gpu_stack_under_a_gpu_container():
    host = node("gpu001")
    host.check_output("systemctl disable prometheus-node-exporter && systemctl stop nvidia-fabricmanager")
    host.check_output("systemd-run systemd-run --scope --unit=docker-4f2a sleep infinity")
    lab("plant", "job", "gpu001")
    reloads = "journalctl --boot _PID=1 --output=cat | grep --count Reloading"
    before = host.check_output(reloads)

    run = site.run("--limit", "gpu001", gpufleet_allow_disruption=True, docker_daemon_options={"debug": True})

    assert host.check_output(reloads) == before
    assert not host.service("nvidia-fabricmanager").is_running
    assert "debug" not in json.loads(host.file("/etc/docker/daemon.json").content_string)
    for change in ("Docker (busy", "Fabric Manager (busy", "node exporter, which reloads systemd under GPU containers"):
        assert change in run.table["gpu001"].detail, run
    assert run.table["gpu001"].stage == "gate"


def test_a_stopped_fabric_manager_comes_back_through_a_reboot_once_the_node_is_idle():
    lab("clear", "job", "gpu001")
    boots = lab_status()["gpu001"]["boots"]

    run = site.run("--limit", "gpu001", "--tags", "gpu_driver,gate", gpufleet_allow_disruption=True)

    assert run.table["gpu001"].status == "ready", run
    assert lab_status()["gpu001"]["boots"] == boots + 1


@pytest.fixture
def installed_site(tmp_path):
    bare = install(tmp_path, from_tarball(tmp_path))
    return Site((INVENTORY,), "gpufleet.cluster.site", tmp_path, tuple(bare.items()))


def test_the_installed_collection_runs_without_the_checkout_or_its_configuration(installed_site):
    run = installed_site.run("--limit", "gpu002", gpu_driver_version="580.95.05")

    assert (run.status, run.table["gpu002"].status, run.recap["gpu002"]["changed"]) == (0, "ready", 0), run


def test_a_scratch_volume_without_drives_fails_that_host_and_says_why():
    run = site.run("--limit", "gpu001", "--tags", "os", os_scratch_type="mdraid")

    assert (run.table["gpu001"].status, run.table["gpu001"].stage) == ("failed", "os"), run
    assert "NVMe" in run.table["gpu001"].detail
    assert node("gpu001").package("mdadm").is_installed
