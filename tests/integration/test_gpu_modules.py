"""gpu_info and gpu_settings through ansible-playbook, with the lab's nvidia-smi on the path."""

import os

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.busy import why_busy
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import System
from tests.support.gpu_host import DRIVER, add_gpus, environment_with_nvidia_smi, gpu_address
from tests.support.playbooks import run_tasks


@pytest.fixture
def environment(system):
    add_gpus(system, 2)
    return environment_with_nvidia_smi(system)


def task(module, register, keywords=None, **options):
    return {f"gpufleet.cluster.{module}": options, "register": register, **(keywords or {})}


def test_reads_and_sets_gpus(tmp_path, environment):
    no_driver = {"environment": {"LAB_ROOT": str(tmp_path / "empty")}, "ignore_errors": True}
    tasks = [
        task("gpu_settings", "preview", {"check_mode": True}, persistence_mode=True),
        task("gpu_settings", "held", persistence_mode=True, power_limit=500, ecc=False, gpus=[1]),
        task("gpu_settings", "again", persistence_mode=True, gpus=[1]),
        task("gpu_info", "info"),
        task("gpu_info", "broken", no_driver),
        task("gpu_settings", "tolerant", no_driver, persistence_mode=True, require_driver=False),
    ]
    run = run_tasks(tmp_path, tasks, "--diff", env=environment)
    assert run.status == 0, run.output
    results = run.results

    assert [results[name]["changed"] for name in ("preview", "held", "again")] == [True, True, False]
    assert "+GPU 0 persistence_mode: on" in run.output
    assert results["held"]["pending"][0].startswith("GPU ecc off, GPU power_limit 500 W (")
    assert results["info"]["driver_version"] == DRIVER
    seen = [
        (gpu["pci_address"], gpu["persistence_mode"], gpu["power"]["limit_watts"]) for gpu in results["info"]["gpus"]
    ]
    assert seen == [(gpu_address(0), False, 700), (gpu_address(1), True, 700)]

    assert results["broken"]["msg"].startswith("The NVIDIA driver is not loaded")
    assert "Traceback" not in run.output
    assert not results["tolerant"]["failed"]
    assert "not loaded" in results["tolerant"]["note"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can tell that no process holds a GPU")
def test_changes_an_idle_host_when_allowed(tmp_path, environment):
    wishes = {"power_limit": 450, "application_clocks": "2619,1410", "persist": False, "allow_disruption": True}
    run = run_tasks(tmp_path, [task("gpu_settings", "set", **wishes), task("gpu_info", "info")], env=environment)
    assert run.status == 0, run.output
    if run.results["set"]["pending"] and (reason := why_busy(System())):
        pytest.skip(f"this machine is not known to be idle: {reason}")
    assert run.results["set"]["pending"] == []
    gpu = run.results["info"]["gpus"][1]
    assert (gpu["power"]["limit_watts"], gpu["clocks"]["application"]["graphics_mhz"]) == (450, 1410)
