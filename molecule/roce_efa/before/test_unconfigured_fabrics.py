"""These run in order, before `converge`."""

from pathlib import Path

from tests.support.cluster import Site, lab, node, wait_for_boot

site = Site(inventories=(Path(__file__).parents[1] / "inventory",))
FABRICS = {"gpu001": "roce", "gpu002": "roce", "gpu003": "efa"}


def test_check_mode_shows_each_setting_and_makes_none():
    for name, fabric in FABRICS.items():
        lab("plant", fabric, name)
    for name in FABRICS:
        wait_for_boot(name)

    run = site.run("--check", "--diff", "--tags", "infiniband")

    assert run.status == 0, run
    for line in ("-mlx5_4 (enp77s0f0np0) PFC: off", "+mlx5_4 (enp77s0f0np0) traffic class: 162", "+installer: 1.49.0"):
        assert line in run.output, run
    assert node("gpu001").check_output("dcb --json app show dev enp77s0f0np0 dscp-prio") == "{}"
    assert [node(name).run("grep -rli gpufleet /etc /opt").stdout for name in FABRICS] == ["", "", ""]


def test_an_installer_with_another_checksum_is_not_run():
    run = site.run("--tags", "infiniband", "--limit", "gpu003", infiniband_efa_checksum="sha256:" + "0" * 64)

    assert run.table["gpu003"].status == "failed", run
    assert "has the checksum" in run.table["gpu003"].detail
    assert not node("gpu003").file("/opt/amazon").exists
