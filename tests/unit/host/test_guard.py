from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._ansible.changes import carry_out
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.busy import why_busy
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.change import Change
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.reboot import plan_reboot
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.reboot_reasons import require_reboot
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.service_state import is_in_service, record_state


def test_a_process_with_a_gpu_open_is_a_job_even_when_nvidia_smi_is_broken(system):
    system.install("nvidia-smi", (18, "Failed to initialize NVML: Driver/library version mismatch"))
    system.add_process(4100, "python3", opens="/dev/nvidia3")

    assert why_busy(system) == "busy: 1 GPU process, python3"


def test_a_process_that_only_nvidia_smi_knows_is_a_job(system):
    system.install("nvidia-smi", "4100, /usr/bin/python3\n4101, /usr/bin/python3\n")

    assert why_busy(system) == "busy: 2 GPU processes, python3"


def test_nvidias_daemons_and_other_files_are_no_job(system):
    system.install("nvidia-smi", "")
    for pid, name in enumerate(["nvidia-persiste", "nv-fabricmanage", "nv-hostengine", "dcgm-exporter"], start=1):
        system.add_process(pid, name, opens="/dev/nvidia0")
    system.add_process(9, "sshd", opens="/dev/null")

    assert why_busy(system) is None


def test_the_sites_own_monitors_are_no_job(system):
    system.add_process(7, "nvidia-device-p", opens="/dev/nvidia0")
    assert why_busy(system)

    system.write("/etc/gpufleet/gpu-monitors", "# Managed.\ngpud\nnvidia-device-plugin\n")
    assert why_busy(system) is None


def test_a_hung_nvidia_smi_is_not_taken_for_idle(system):
    system.install("nvidia-smi", CommandTimeoutError("nvidia-smi did not answer within 30 s."))

    assert why_busy(system).startswith("cannot tell whether it is busy")


@pytest.mark.parametrize(
    ("has_gpu", "has_driver", "in_service"), [(True, False, False), (True, True, True), (False, False, True)]
)
def test_a_stranger_is_in_service_unless_its_gpus_have_no_driver(system, has_gpu, has_driver, in_service):
    if has_gpu:
        system.add_pci_device("0000:19:00.0")
    if has_driver:
        system.install("nvidia-smi")

    assert is_in_service(system) == in_service


def attempt(system, disruptive=True, allowed=False, check_mode=False):
    applied = []
    module = SimpleNamespace(params={"allow_disruption": allowed}, check_mode=check_mode)
    result = carry_out(module, system, Change("driver", [], lambda: applied.append(True), disruptive))
    return bool(applied), result["changed"], result["pending"]


def test_a_new_host_stays_new_once_we_have_installed_its_driver(system):
    system.add_pci_device("0000:19:00.0")

    attempt(system)
    system.install("nvidia-smi")

    assert not is_in_service(system)


@pytest.mark.parametrize(
    ("in_service", "busy", "allowed", "held_for"),
    [
        (False, False, False, None),
        (True, False, False, "in service"),
        (True, False, True, None),
        (True, True, True, "busy: 1 GPU process, python3"),
        (False, True, False, "busy: 1 GPU process, python3"),
    ],
)
def test_a_disruptive_change_needs_an_idle_host_that_is_new_or_released(system, in_service, busy, allowed, held_for):
    record_state(system, in_service)
    if busy:
        system.add_process(4100, "python3", opens="/dev/nvidia0")

    expected = (False, False, [f"driver ({held_for})"]) if held_for else (True, True, [])
    assert attempt(system, allowed=allowed) == expected


def test_a_harmless_change_is_made_under_a_job(system):
    system.add_process(4100, "python3", opens="/dev/nvidia0")

    assert attempt(system, disruptive=False) == (True, True, [])


def test_check_mode_reports_the_change_and_records_nothing(system):
    system.add_pci_device("0000:19:00.0")

    assert attempt(system, check_mode=True) == (False, True, [])
    assert not system.path("/var/lib/gpufleet").exists()


def test_a_reboot_needs_a_reason_and_is_disruptive(system):
    assert plan_reboot(system, None) is None

    require_reboot(system, "ECC")
    change = plan_reboot(system, "BIOS settings")

    assert (change.summary, change.disruptive) == ("reboot for ECC, BIOS settings", True)
