"""These run in order, before `converge`."""

from pathlib import Path

from tests.support.cluster import Site, lab, lab_status, node

site = Site(inventories=(Path(__file__).parents[1] / "inventory",))


def test_check_mode_goes_through_every_role_and_writes_nothing():
    run = site.run("--check", "--diff", "--skip-tags", "gate")

    assert run.status == 0, run
    assert "nvidia-kernel-open-dkms" in run.output
    assert not node("gpu002").file("/var/lib/gpufleet").exists
    assert node("gpu002").run("grep -rli gpufleet /etc").stdout == ""


def test_secure_boot_and_a_version_without_fabric_manager_are_refused_before_the_install():
    lab("plant", "secure-boot", "gpu001")

    run = site.run("--tags", "gpu_driver", gpu_driver_version="580.82.07")

    lab("clear", "secure-boot", "gpu001")
    assert [row.stage for row in run.table.values()] == ["gpu_driver", "gpu_driver"], run
    assert "Secure Boot is on" in run.table["gpu001"].detail
    assert "nvidia-fabricmanager 580.82.07" in run.table["gpu002"].detail
    assert not any(node(name).exists("nvidia-smi") for name in run.table)


def test_a_run_that_is_killed_during_the_reboot_for_nouveau_goes_on():
    lab("plant", "nouveau", "gpu001")
    boots = lab_status()["gpu001"]["boots"]

    site.kill_when(lambda output: "Reboot, unless" in output, "--tags", "gpu_driver", "--limit", "gpu001")
    run = site.run("--tags", "os,gpu_driver,gate", "--limit", "gpu001")

    assert run.table["gpu001"].status == "ready", run
    assert lab_status()["gpu001"]["boots"] == boots + 1
