"""The RDMA adapters of a GPU node, as /sys/class/infiniband shows them."""

from dataclasses import dataclass, replace
from pathlib import Path

from lab import files
from lab.node import pci

_COUNTERS = (
    *("link_downed", "link_error_recovery", "local_link_integrity_errors", "port_rcv_errors", "symbol_error"),
    *("port_rcv_data", "port_xmit_data"),
)


@dataclass(frozen=True)
class Card:
    model: pci.Model
    identity: dict[str, str]
    link_layer: str
    rate: str
    counters: tuple[str, ...] = ()


_CONNECTX7 = {"board_id": "MT_0000000838", "fw_ver": "28.39.1002", "hca_type": "MT4129"}
INFINIBAND = Card(
    pci.CONNECTX7_INFINIBAND,
    _CONNECTX7,
    "InfiniBand",
    "400 Gb/sec (4X NDR)",
    tuple(f"counters/{name}" for name in _COUNTERS),
)
ROCE = Card(
    pci.CONNECTX7_ETHERNET,
    _CONNECTX7,
    "Ethernet",
    "400 Gb/sec (4X NDR)",
    ("hw_counters/local_ack_timeout_err", "hw_counters/rx_icrc_encapsulated"),
)
_MANAGEMENT = Card(
    pci.CONNECTX6_DX,
    {"board_id": "MT_0000000359", "fw_ver": "22.39.1002", "hca_type": "MT4125"},
    "Ethernet",
    "100 Gb/sec (2X HDR)",
    ("counters/port_rcv_data", "counters/port_xmit_data"),
)
_EFA = Card(
    pci.EFA,
    {"fw_ver": "0.0.0.0"},
    "Unknown",
    "100 Gb/sec (4X EDR)",
    ("hw_counters/retrans_timeout_events", "hw_counters/rx_drops"),
)


@dataclass(frozen=True)
class Adapter:
    index: int
    bus: int
    function: int = 0
    card: Card = INFINIBAND
    is_cabled: bool = True

    @property
    def name(self) -> str:
        return f"rdmap{self.bus}s0" if self.card is _EFA else f"mlx5_{self.index}"

    @property
    def address(self) -> str:
        return f"0000:{self.bus:02x}:00.{self.function}"

    @property
    def interface(self) -> str:
        return f"ibp{self.bus}s0" if self.card is INFINIBAND else f"enp{self.bus}s0f{self.function}np{self.function}"

    def write(self, sys: Path, machine_number: int) -> None:
        """Its PCI function must be there."""
        directory = sys / "class/infiniband" / self.name
        guid = f"a088:c203:00{machine_number:02x}:00{self.index:02x}"
        attributes = {
            **self.card.identity,
            "node_guid": guid,
            "ports/1/link_layer": self.card.link_layer,
            **{f"ports/1/{counter}": "0" for counter in self.card.counters},
        }
        for name, value in attributes.items():
            files.write(directory / name, f"{value}\n")
        self.write_link(sys, is_up=self.is_cabled)
        files.write(sys / f"class/infiniband_verbs/uverbs{self.index}/ibdev", f"{self.name}\n")
        device = sys / "bus/pci/devices" / self.address
        pci.link_to(directory / "device", device)
        if self.card in (INFINIBAND, ROCE):
            (device / "net").mkdir()
            (device / "net" / self.interface).symlink_to(f"/sys/class/net/{self.interface}")
        if self.card is ROCE:
            self.write_gids(sys, machine_number)
            # The real configfs shows this once the adapter's directory has been made.
            files.write(sys / f"kernel/config/rdma_cm/{self.name}/ports/1/default_roce_tos", "0\n")
            files.write(sys / f"kernel/debug/mlx5/{self.address}/cc_params/np_cnp_dscp", "48\n")

    def write_gids(self, sys: Path, host_number: int) -> None:
        port = sys / "class/infiniband" / self.name / "ports/1"
        link_local = f"fe80:0000:0000:0000:a288:c2ff:fe00:{self.index:04x}"
        ipv4 = f"0000:0000:0000:0000:0000:ffff:0a{100 + self.index:02x}:{host_number:04x}"
        for index, gid in enumerate((link_local, link_local, ipv4, ipv4)):
            files.write(port / f"gids/{index}", f"{gid}\n")
            files.write(port / f"gid_attrs/types/{index}", "RoCE v2\n" if index % 2 else "IB/RoCE v1\n")
            files.write(port / f"gid_attrs/ndevs/{index}", f"{self.interface}\n")

    def write_link(self, sys: Path, *, is_up: bool) -> None:
        down = (
            ("2: Polling", "10 Gb/sec (4X SDR)") if self.card is INFINIBAND else ("3: Disabled", "40 Gb/sec (4X QDR)")
        )
        values = ("4: ACTIVE", "5: LinkUp", self.card.rate) if is_up else ("1: DOWN", *down)
        for name, value in zip(("state", "phys_state", "rate"), values, strict=True):
            files.write(sys / "class/infiniband" / self.name / "ports/1" / name, f"{value}\n")


ADAPTERS = (
    Adapter(0, 0x1A),
    Adapter(1, 0x1B, card=_MANAGEMENT),
    Adapter(2, 0x1B, function=1, card=_MANAGEMENT, is_cabled=False),
    Adapter(3, 0x3C),
    Adapter(4, 0x4D),
    Adapter(5, 0x5E),
    Adapter(6, 0x9C),
    Adapter(7, 0x9D, card=_MANAGEMENT),
    Adapter(8, 0x9D, function=1, card=_MANAGEMENT, is_cabled=False),
    Adapter(9, 0xBC),
    Adapter(10, 0xCC),
    Adapter(11, 0xDC),
)
BY_FABRIC = {
    "infiniband": ADAPTERS,
    "roce": tuple(replace(adapter, card=ROCE) if adapter.card is INFINIBAND else adapter for adapter in ADAPTERS),
    "efa": tuple(Adapter(index, 0x60 + index, card=_EFA) for index in range(32)),
}
