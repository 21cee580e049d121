import re

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Finding, Verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.hard_faults import (
    LASTING,
    OF_THIS_BOOT,
    hard_faults,
    is_hard,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import CHECKS

# For each check that can find a node faulty, why its other faults are not hard. A new check must be placed.
NOT_HARD = {
    "the profile": """gpu_count gpu_ecc_mode nvswitch_count nvlink gpu_topology pcie_devices pcie_links nvme_count
        cpu_count memory_size power_supplies drive_smart""",
    "the configuration": """gpu_driver fabric_manager fabric_manager_log gpu_installation driver_log rdma_devices roce
        efa docker gpu_containers services packages kernel_modules accounts""",
    "something shared": """gpu_slowdown gpu_temperature bmc_sensors fabric_ports fabric_flaps fabric_errors
        fabric_cables adapter_log mounts lustre endpoints disk_log lockup_log stuck_processes""",
    "a job": "gpu_leftovers disk_space",
    "the past": "bmc_log machine_check_log zfs",
}
SYMPTOMS = [(check.name, symptom) for check in CHECKS for symptom in check.finds]


def test_each_check_with_a_fault_that_is_not_hard_has_its_reason():
    found = {name for name, each in SYMPTOMS if each.verdict is Verdict.FAULTY and not is_hard(name, each.code)}
    assert found == {name for names in NOT_HARD.values() for name in names.split()}


def test_each_listed_code_is_one_that_its_check_finds():
    checks = {check.name: check for check in CHECKS}
    for name, codes in (*OF_THIS_BOOT.items(), *LASTING.items()):
        for code in codes:
            is_from_a_table = re.fullmatch(checks[name].other_codes or "", code.replace("*", "1"))
            assert is_from_a_table or code in [symptom.code for symptom in checks[name].finds]


def test_nothing_in_the_catalog_is_hard_that_is_unknown_drift_or_measured_against_the_profile():
    for name, symptom in SYMPTOMS:
        if is_hard(name, symptom.code):
            assert symptom.verdict is not Verdict.UNKNOWN, (name, symptom)
            assert symptom.action is not Action.FIX_CONFIG, (name, symptom)
            assert "profile" not in symptom.meaning, (name, symptom)
            assert symptom.code not in ("missing", "surplus", "narrow", "slow", "starting"), (name, symptom)


@pytest.mark.parametrize(
    ("check", "code", "verdict", "expected"),
    [
        ("xid", "Xid 79", Verdict.FAULTY, True),
        ("xid", "Xid 79", Verdict.DEGRADED, False),
        ("xid", "unreadable", Verdict.UNKNOWN, False),
        ("a_new_check", "Xid 79", Verdict.FAULTY, False),
        ("gpu_recovery", "a new code", Verdict.FAULTY, False),
    ],
)
def test_a_finding_is_hard_only_if_it_is_both_listed_and_faulty(check, code, verdict, expected):
    assert bool(hard_faults([Finding(check, code, "node", verdict, Action.REBOOT, "")])) is expected
