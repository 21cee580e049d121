"""What is burnt into a lab node's card outlasts the boot that writes its /sys anew."""

from lab.node.hardware import Hardware
from lab.nvidia.firmware import write_images
from lab.nvidia.mft.programs import run
from lab.topology import MACHINES


def test_a_card_takes_only_its_own_psid_and_runs_the_image_from_the_next_boot(tmp_path):
    hardware = Hardware(MACHINES[1], tmp_path / "sys")
    hardware.reset(set())
    write_images(tmp_path)

    def burn(name):
        return run(hardware.sys, "flint", ["-d", "0000:1a:00.0", "-i", str(tmp_path / name), "burn"])

    def running(adapter):
        return (hardware.sys / f"class/infiniband/{adapter}/fw_ver").read_text().strip()

    assert "PSID mismatch" in burn("connectx7-other-psid.bin")[1]
    assert burn("connectx7.bin")[0] == 0
    assert running("mlx5_0") == "28.39.1002"
    for _ in range(2):
        hardware.reset(set())
        assert (running("mlx5_0"), running("mlx5_3")) == ("28.43.1014", "28.39.1002")
