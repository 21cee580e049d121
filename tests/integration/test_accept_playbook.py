"""accept.yml through ansible-playbook and SSH, with the real runner on light nodes."""

import json
import os
import signal
import subprocess

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.places import LOCK_FILE
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.busy import why_busy
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.locks import is_locked
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import System
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.ledger import last_tested
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.levels import TESTS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from lab.fabric import faults
from lab.light.cluster import running
from tests.support.fabric_lab import fabric_lab
from tests.support.playbooks import ANSIBLE_BIN, PROJECT, ansible_environment, run_ansible
from tests.support.runner import only_checks
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

FEW_CHECKS = {"health_skip_checks": only_checks("host_versions")["skip_checks"]}
PASSWORD = "correct-horse-7"


def only(*tests):
    return [test for test in TESTS if test not in tests]


def arguments(cluster, *words, **variables):
    shared = {"accept_skip_tests": only("gpu_stress"), "ansible_ssh_timeout": 60, **FEW_CHECKS}
    return ["-i", cluster.inventory, "-e", json.dumps({**shared, **variables}), PROJECT / "accept.yml", *words]


def accept(cluster, *words, **variables):
    argv = arguments(cluster, *words, **variables)
    env = {"ANSIBLE_SHOW_CUSTOM_STATS": "true", "ANSIBLE_CALLBACK_RESULT_FORMAT": "json"}
    done = run_ansible(cluster.directory.parent, "ansible-playbook", *argv, env=env, timeout=1200)
    print(done.stdout)
    assert "Traceback" not in done.stdout
    return done.returncode, " ".join(done.stdout.split())


def summary_in(output):
    return json.JSONDecoder().raw_decode(output.split("RUN: ")[-1])[0]["gpufleet_accept"]


def reserved(cluster):
    return [name for name in cluster.names if is_locked(cluster.node(name).path(LOCK_FILE))]


def start_job(node):
    node.write("/proc/4242424/comm", "train")
    node.path("/proc/4242424/fd").mkdir()
    node.path("/proc/4242424/fd/3").symlink_to("/dev/nvidia0")


def test_a_mixed_fleet_is_forecast_tested_and_recorded_and_is_then_not_due(tmp_path):
    with running(tmp_path, 3) as cluster:
        ledger_url = f"sqlite:///{cluster.directory}/state/ledger.sqlite"
        create_ledger(ledger_url)
        start_job(cluster.node("gpu001"))
        cluster.plant("sudo-needs-password", "gpu003")
        cluster.node("gpu003").write("/run/lab/password", PASSWORD)
        variables = {
            "ansible_become_password": PASSWORD,
            "accept_level": "standard",
            "accept_skip_tests": only("gpu_stress", "nccl_pair"),
        }

        status, forecast = accept(cluster, "--check", **variables)
        assert status == 0
        assert "2 hosts would be reserved: gpu[002-003] gpu001:" in forecast
        assert not (cluster.directory / "state/acceptance").exists()

        status, output = accept(cluster, **variables)
        summary = summary_in(output)
        assert (status, summary["passed_hosts"]) == (2, ["gpu002", "gpu003"])
        assert "busy" in summary["not_tested_hosts"]["gpu001"]
        assert reserved(cluster) == []
        assert PASSWORD not in output
        with open_ledger(ledger_url) as ledger:
            assert sorted(last_tested(ledger)) == ["gpu002", "gpu003"]

        status, output = accept(cluster, accept_if_older_than_days=7)
        assert (status, summary_in(output)["state"], summary_in(output)["left_hosts"]) == (0, "none", cluster.names)


def test_a_soak_outlives_ctrl_c_is_picked_up_and_is_stopped(tmp_path):
    with running(tmp_path, 1) as cluster:
        cluster.plant("gpu-hangs-under-load", "gpu001")
        log = tmp_path / "log"
        with log.open("a") as stream:
            first = subprocess.Popen(
                [ANSIBLE_BIN / "ansible-playbook", *arguments(cluster, accept_level="soak", accept_install_tools=True)],
                env=ansible_environment(tmp_path),
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
        try:
            wait_until(lambda: reserved(cluster) or first.poll() is not None, "the node to be held", timeout=600)
        finally:
            os.killpg(first.pid, signal.SIGINT)
            first.wait(timeout=300)
            print(log.read_text())
        wait_until(lambda: "The tests that are queued go on until about" in log.read_text(), "its last words")
        assert cluster.node("gpu001").path("/var/lib/gpufleet/acceptance_image").exists(), log.read_text()

        status, output = accept(cluster, accept_level="soak", accept_wait=False)
        assert (status, summary_in(output)["state"], reserved(cluster)) == (0, "running", ["gpu001"])
        assert "is picked up" in output
        run = summary_in(output)["run"]

        status, output = accept(cluster, accept_stop=True)
        summary = summary_in(output)
        assert (status, summary["run"], summary["state"], reserved(cluster)) == (2, run, "stopped", [])
        assert "stopped" in summary["not_tested_hosts"]["gpu001"]
        assert list((cluster.directory / "state/acceptance").iterdir()) == []


@pytest.mark.skipif(why_busy(System()) is not None, reason="the lab's hosts must see an idle /proc")
def test_the_burn_in_runs_on_reserved_nodes_and_fails_the_one_whose_link_has_errors(tmp_path):
    with fabric_lab(tmp_path, hosts=2, rails=1, ports=4) as lab:
        faults.plant(lab, "rising-errors", "gpu002:mlx5_0")
        brief = {"fabric_burn_in_duration": 2, "fabric_burn_in_grace": 15, "accept_install_tools": False}

        status, output = accept(lab, accept_level="full", accept_skip_tests=only("burn_in"), **brief)

        summary = summary_in(output)
        assert (status, summary["passed_hosts"]) == (2, ["gpu001"])
        assert "had errors under load" in summary["failed_hosts"]["gpu002"]
        assert not any(is_locked(lab.directory / "hosts" / name / LOCK_FILE[1:]) for name in ("gpu001", "gpu002"))
