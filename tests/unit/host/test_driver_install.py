import contextlib
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._ansible.changes import carry_out
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.driver.catalog import Driver
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.driver.install import DriverInstall
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.driver.state import PIN_PATH
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.reboot_reasons import reboot_reasons
from tests.support.fake_debian import FakeDebian, KilledError, make

OLD, NEW, WITHOUT_FABRIC_MANAGER = "570.172.08", "580.95.05", "580.82.07"
KERNEL = "5.15.0-119-generic"
LOADED = "/sys/module/nvidia/version"
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


@pytest.fixture
def ubuntu(system):
    host = FakeDebian(system, "ubuntu")
    host.installed = {"linux-generic": "5.15.0.119.119", "nvidia-container-toolkit": "1.17.8-1"}
    host.offered = {
        f"linux-headers-{KERNEL}": ["5.15.0-119.129"],
        "nvidia-driver-570-open": [f"{OLD}-0ubuntu1"],
        "nvidia-fabricmanager-570": [f"{OLD}-1"],
        "nvidia-driver-580-open": ["580.105.08-0ubuntu1", f"{NEW}-0ubuntu1", f"{WITHOUT_FABRIC_MANAGER}-0ubuntu1"],
        "nvidia-fabricmanager": ["580.105.08-1", f"{NEW}-1"],
        "libnvidia-nscq": ["580.105.08-1", f"{NEW}-1"],
    }

    def built_version():
        versions = [version for name, version in host.installed.items() if name.startswith("nvidia-driver-")]
        return versions[0].split("-")[0] if versions and f"linux-headers-{KERNEL}" in host.installed else None

    def modprobe(_):
        host.record("modprobe")
        system.write(LOADED, built_version())

    system.install("uname", KERNEL)
    system.install("modinfo", lambda _: built_version() or (1, "Module nvidia not found."))
    system.install("modprobe", modprobe)
    system.install("dkms")
    return host


def plan(system, version, **options):
    return DriverInstall(system, Driver(version), fabric_manager=True, **options).plan()


def converge(system, version, **options):
    change = plan(system, version, **options)
    if change:
        make(change)


def test_a_first_driver_is_installed_held_and_loaded_without_a_reboot(system, ubuntu):
    converge(system, NEW)

    assert ubuntu.installed["nvidia-driver-580-open"] == f"{NEW}-0ubuntu1"
    assert ubuntu.installed["nvidia-fabricmanager"] == f"{NEW}-1"
    assert ubuntu.held == {"nvidia-driver-580-open", "nvidia-fabricmanager", "libnvidia-nscq", "linux-generic"}
    assert system.read(LOADED) == NEW
    assert reboot_reasons(system) == []
    assert plan(system, NEW) is None


def test_nouveau_in_the_way_costs_a_reboot(system, ubuntu):
    system.write("/sys/module/nouveau/refcnt")

    converge(system, NEW)

    assert "modprobe" not in ubuntu.writes
    assert reboot_reasons(system) == [f"driver {NEW}"]
    assert plan(system, NEW) is None


def test_another_version_is_disruptive_and_replaces_the_old_branch(system, ubuntu):
    converge(system, OLD)

    change = plan(system, NEW)
    make(change)

    assert (change.summary, change.disruptive) == (f"driver {OLD} to {NEW}", True)
    assert [name for name in ubuntu.installed if "570" in name] == []
    assert "nvidia-container-toolkit" in ubuntu.installed
    assert reboot_reasons(system) == [f"driver {NEW}"]


def test_holding_a_driver_that_is_right_already_disturbs_nothing(system, ubuntu):
    converge(system, NEW)
    ubuntu.held.clear()

    assert plan(system, NEW).disruptive is False


def test_a_version_without_its_fabric_manager_changes_nothing(system, ubuntu):
    converge(system, OLD)
    ubuntu.writes.clear()
    pin = system.read(PIN_PATH)

    with pytest.raises(
        FleetError, match=rf"nvidia-fabricmanager {WITHOUT_FABRIC_MANAGER} \(on offer: 580.105.08, {NEW}\)"
    ):
        converge(system, WITHOUT_FABRIC_MANAGER)

    assert ubuntu.writes == []
    assert system.read(PIN_PATH) == pin


def test_an_upgrade_that_apt_refuses_leaves_the_old_version_pinned_and_held(system, ubuntu):
    converge(system, OLD)
    ubuntu.installed["slurm-smd"] = "24.05-1"
    ubuntu.conflicts["nvidia-driver-580-open"] = ["slurm-smd"]

    with pytest.raises(FleetError, match="would remove slurm-smd"):
        converge(system, NEW)

    assert plan(system, OLD) is None


def test_headers_are_installed_for_the_kernel_that_boots_next_too(system, ubuntu):
    for release in ("5.15.0-99-generic", KERNEL, "5.15.0-121-generic"):
        system.write(f"/boot/vmlinuz-{release}")
    ubuntu.offered["linux-headers-5.15.0-121-generic"] = ["5.15.0-121.131"]

    converge(system, NEW)

    headers = {name for name in ubuntu.installed if name.startswith("linux-headers")}
    assert headers == {f"linux-headers-{KERNEL}", "linux-headers-5.15.0-121-generic"}


def test_missing_headers_stop_it_before_any_change(system, ubuntu):
    del ubuntu.offered[f"linux-headers-{KERNEL}"]

    with pytest.raises(FleetError, match="Upgrade the kernel first"):
        converge(system, NEW)
    assert ubuntu.writes == []


def test_secure_boot_is_refused_unless_the_key_is_enrolled(system, ubuntu):
    system.write(SECURE_BOOT, "\x06\x00\x00\x00\x01")

    with pytest.raises(FleetError, match="Secure Boot is on"):
        plan(system, NEW)

    converge(system, NEW, key_is_enrolled=True)
    assert system.read(LOADED) == NEW


def test_a_driver_from_the_run_file_is_not_installed_over(system, ubuntu):
    system.install("nvidia-uninstall")

    with pytest.raises(FleetError, match="nvidia-uninstall"):
        converge(system, NEW)
    assert ubuntu.writes == []


@pytest.mark.parametrize("start", [None, OLD])
@pytest.mark.parametrize("write", range(3))
def test_a_killed_install_finishes_when_started_again(system, ubuntu, start, write):
    if start:
        converge(system, start)
    ubuntu.kill_at_write = len(ubuntu.writes) + write

    with contextlib.suppress(KilledError):
        converge(system, NEW)
    assert ubuntu.kill_at_write is None
    converge(system, NEW)

    assert plan(system, NEW) is None
    assert {"nvidia-driver-580-open", "nvidia-fabricmanager"} <= ubuntu.held
    assert reboot_reasons(system) == ([f"driver {NEW}"] if start else [])


def test_replacing_fabric_manager_alone_costs_a_reboot(system, ubuntu):
    converge(system, NEW)
    ubuntu.installed["nvidia-fabricmanager-580"] = ubuntu.installed.pop("nvidia-fabricmanager")
    ubuntu.held.remove("nvidia-fabricmanager")

    converge(system, NEW)

    assert reboot_reasons(system) == [f"driver {NEW}"]


def test_a_job_that_starts_during_the_download_keeps_its_driver(system, ubuntu):
    converge(system, OLD)
    ubuntu.writes.clear()
    ubuntu.on_download = lambda: system.add_process(4100, "python3", opens="/dev/nvidia0")
    module = SimpleNamespace(params={"allow_disruption": True}, check_mode=False)

    result = carry_out(module, system, plan(system, NEW))

    assert result["pending"] == [f"driver {OLD} to {NEW} (busy: 1 GPU process, python3)"]
    assert ubuntu.writes == []
    assert plan(system, OLD) is None
