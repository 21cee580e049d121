"""The ConnectX-7 adapters of a GPU node, as /sys/class/infiniband shows them."""

from dataclasses import dataclass
from pathlib import Path

from lab import files
from lab.node import pci

_COUNTERS = ("link_downed", "link_error_recovery", "port_rcv_errors", "symbol_error")


@dataclass(frozen=True)
class Adapter:
    index: int
    bus: int
    function: int = 0
    is_infiniband: bool = True
    is_cabled: bool = True

    @property
    def name(self) -> str:
        return f"mlx5_{self.index}"

    @property
    def interface(self) -> str:
        return f"ibp{self.bus}s0"

    @property
    def pci_function(self) -> pci.Function:
        return pci.connectx7(f"0000:{self.bus:02x}:00.{self.function}", is_infiniband=self.is_infiniband)

    def write(self, sys: Path, machine_number: int) -> None:
        directory = sys / "class/infiniband" / self.name
        guid = f"a088:c203:00{machine_number:02x}:00{self.index:02x}"
        attributes = {
            "board_id": "MT_0000000838",
            "fw_ver": "28.39.1002",
            "hca_type": "MT4129",
            "node_guid": guid,
            "node_type": "1: CA",
            "sys_image_guid": guid,
            "ports/1/link_layer": "InfiniBand" if self.is_infiniband else "Ethernet",
            **{f"ports/1/counters/{counter}": "0" for counter in _COUNTERS},
        }
        for name, value in attributes.items():
            files.write(directory / name, f"{value}\n")
        self.write_link(sys, is_up=self.is_cabled)
        device = f"bus/pci/devices/{self.pci_function.address}"
        (directory / "device").symlink_to(f"../../../{device}")
        if self.is_infiniband:
            (sys / device / "net").mkdir()
            (sys / device / "net" / self.interface).symlink_to(f"/sys/class/net/{self.interface}")

    def write_link(self, sys: Path, *, is_up: bool) -> None:
        if self.is_infiniband:
            up, down = ("5: LinkUp", "400 Gb/sec (4X NDR)"), ("2: Polling", "10 Gb/sec (4X SDR)")
        else:
            up, down = ("5: LinkUp", "100 Gb/sec (2X HDR)"), ("3: Disabled", "40 Gb/sec (4X QDR)")
        values = ("4: ACTIVE", *up) if is_up else ("1: DOWN", *down)
        for name, value in zip(("state", "phys_state", "rate"), values, strict=True):
            files.write(sys / "class/infiniband" / self.name / "ports/1" / name, f"{value}\n")


ADAPTERS = (
    Adapter(0, 0x1A),
    Adapter(1, 0x1B, is_infiniband=False),
    Adapter(2, 0x1B, function=1, is_infiniband=False, is_cabled=False),
    Adapter(3, 0x3C),
    Adapter(4, 0x4D),
    Adapter(5, 0x5E),
    Adapter(6, 0x9C),
    Adapter(7, 0x9D, is_infiniband=False),
    Adapter(8, 0x9D, function=1, is_infiniband=False, is_cabled=False),
    Adapter(9, 0xBC),
    Adapter(10, 0xCC),
    Adapter(11, 0xDC),
)
