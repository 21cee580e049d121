"""site.yml on a cluster that is in service. These run in order."""

import re

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._access.derivation import derive_password
from tests.support.cluster import Site, lab, lab_status, node, started_at, state_dir
from tests.support.waiting import wait_until

site = Site()
CHANGES = {"bios_settings": {"LogicalProc": "Disabled"}, "gpu_driver_version": "580.105.08"}
BMC_SECRET = "lab-bmc-secret-from-which-passwords-are-derived"
MOST_TASKS = 50
MOST_TASKS_WITH_THE_FLEETS = 75
WRITTEN_BY_THE_TIMER = re.compile(r"/(run|var/lib)/gpufleet( |/\.?(verdict|history)\.json|/\S*lock)")


def fingerprint(name):
    """When each file that a role could have written last changed."""
    places = "/etc /usr/local /var/lib/gpufleet /var/lib/dpkg /var/lib/apt /run/gpufleet"
    changes = node(name).run(f"find {places} -printf '%p %C@\\n' | sort").stdout.splitlines()
    return [line for line in changes if not WRITTEN_BY_THE_TIMER.match(line)]


def saved_state():
    return {path: path.read_bytes() for path in state_dir().rglob("*") if path.is_file()}


def test_check_mode_writes_nothing():
    before = (lab_status(), saved_state(), fingerprint("gpu001"), fingerprint("head01"))

    run = site.run(
        "--check", "--limit", "gpu001,head01", gpufleet_allow_disruption=True, os_sysctls={"a.b": 1}, **CHANGES
    )

    assert run.status == 0, run
    assert sum(counts["changed"] for counts in run.recap.values()) >= 3
    assert (lab_status(), saved_state(), fingerprint("gpu001"), fingerprint("head01")) == before


def test_a_converged_host_costs_few_tasks_changes_nothing_and_shows_no_secret():
    run = site.run("--limit", "gpu002,gpu003", "-vvv")

    assert run.status == 0, run
    assert list(run.table) == ["gpu002", "gpu003"]
    assert {counts["changed"] for counts in run.recap.values()} == {0}
    # The first host also carries the tasks that run once for the whole fleet.
    tasks = {name: counts["ok"] + counts["skipped"] for name, counts in run.recap.items()}
    assert tasks["gpu002"] <= MOST_TASKS_WITH_THE_FLEETS
    assert tasks["gpu003"] <= MOST_TASKS
    assert "ok: [gpu002]" in run.output
    in_use = [derive_password(BMC_SECRET, serial) for serial in ("LAB0012", "LAB0013")]
    for secret in ("lab-bmc-secret", "lab-maas-secret", "factory-", "007340019265", *in_use):
        assert secret not in run.output


@pytest.fixture(scope="module")
def busy_node():
    lab("plant", "job", "gpu001")
    yield node("gpu001")
    lab("clear", "job", "gpu001")


def life_signs(host):
    units = ("docker", "nvidia-fabricmanager", "nvidia-persistenced")
    return [lab_status()["gpu001"], host.check_output("nvidia-smi -L"), *(started_at(host, unit) for unit in units)]


def test_hosts_in_service_hold_back_a_new_bios_setting_and_driver(busy_node):
    before = (life_signs(busy_node), lab_status())

    run = site.run("--limit", "gpu001,gpu002", **CHANGES)

    assert run.status == 0, run
    assert (life_signs(busy_node), lab_status()) == before
    for name, reason in (("gpu001", "busy: 1 GPU process, python3"), ("gpu002", "in service")):
        assert run.table[name].status == "ready"
        assert f"BIOS LogicalProc to Disabled ({reason})" in run.table[name].detail
        assert f"driver 580.95.05 to 580.105.08 ({reason})" in run.table[name].detail


def test_when_the_operator_allows_it_the_idle_node_gets_them_and_the_busy_one_still_does_not(busy_node):
    before = life_signs(busy_node)

    run = site.run("--limit", "gpu001,gpu002", gpufleet_allow_disruption=True, **CHANGES)

    assert run.status == 0, run
    assert life_signs(busy_node) == before
    assert "job" in lab_status()["gpu001"]["faults"]
    assert "driver 580.95.05 to 580.105.08 (busy" in run.table["gpu001"].detail
    assert (run.table["gpu002"].status, run.table["gpu002"].detail) == ("ready", "")
    assert lab_status()["gpu002"]["bmc"]["bios"]["LogicalProc"] == "Disabled"
    assert node("gpu002").file("/sys/module/nvidia/version").content_string.strip() == "580.105.08"


def test_a_deployed_host_that_is_off_is_powered_on_and_not_installed_again_also_behind_a_jump_host():
    node("gpu003").run("systemctl poweroff")
    wait_until(lambda: lab_status()["gpu003"]["power"] == "off", "gpu003 to power off")
    lab("plant", "fabric-port-down", "gpu004")

    known = f"-o UserKnownHostsFile={state_dir()}/known_hosts -o StrictHostKeyChecking=yes"
    jump = f"ssh {known} -i {state_dir().parent}/id_ed25519 -W %h:%p ubuntu@10.77.0.10"
    arguments = f"{known} -o 'ProxyCommand={jump}'"

    run = site.run("--limit", "gpu003,gpu004", "--tags", "os,gate", ansible_ssh_common_args=arguments)

    assert run.table["gpu003"].status == "ready", run
    assert lab_status()["gpu003"]["installs"] == 1
    assert (run.table["gpu004"].status, run.table["gpu004"].stage) == ("failed", "gate")
    assert "mlx5_4" in run.table["gpu004"].detail
    assert run.status != 0
