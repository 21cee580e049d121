"""What a card holds beyond what sysfs shows. It is kept beside sysfs from the first write on, and outlasts a boot."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

TRANSCEIVER_FIRMWARE = "47.171.0001"
_MEMORY = "bus/pci/flash"


class RefusedError(Exception):
    """What the program prints after -E-."""


@dataclass
class Card:
    address: str
    psid: str
    running: str
    burnt: str
    running_defect: str | None = None
    burnt_defect: str | None = None
    transceiver: str | None = TRANSCEIVER_FIRMWARE
    """None for a copper cable."""
    is_secondary: bool = False
    """It shares a twin-port module with another card, which alone may update it."""
    twin: str | None = None
    """The address of that secondary card."""
    is_locked: bool = False
    """A flint was killed in the middle of a burn."""
    needs_power_cycle: bool = False
    """A reboot does not reset it."""
    current: dict[str, int] = field(default_factory=dict)
    next_boot: dict[str, int] = field(default_factory=dict)
    """The settings that are not the default."""

    def save(self, sys: Path) -> None:
        (sys / _MEMORY).mkdir(parents=True, exist_ok=True)
        (sys / _MEMORY / _slot(self.address)).write_text(json.dumps(asdict(self)))

    def power_on(self, sys: Path, *, is_cold: bool = True) -> None:
        """Call this on a fresh sysfs."""
        if is_cold or not self.needs_power_cycle:
            self.running, self.running_defect = self.burnt, self.burnt_defect
            self.current, self.is_locked = dict(self.next_boot), False
        self.save(sys)
        for adapter in _adapters(sys, self.address):
            (adapter / "fw_ver").write_text(f"{self.running}\n")
            if self.running_defect == "no_boot":
                shutil.rmtree(adapter)
            elif self.running_defect == "no_link":
                (adapter / "ports/1/state").write_text("1: DOWN\n")
                (adapter / "ports/1/phys_state").write_text("2: Polling\n")


def open_card(sys: Path, address: str) -> Card | None:
    adapters = _adapters(sys, address)
    if not adapters:
        return None
    if (saved := sys / _MEMORY / _slot(address)).exists():
        return Card(**json.loads(saved.read_text()))
    psid, version = ((adapters[0] / name).read_text().strip() for name in ("board_id", "fw_ver"))
    return Card(address, psid, running=version, burnt=version)


def saved_cards(sys: Path) -> list[Card]:
    return [Card(**json.loads(file.read_text())) for file in (sys / _MEMORY).glob("*")]


def _slot(address: str) -> str:
    return address.rpartition(".")[0]


def _adapters(sys: Path, address: str) -> list[Path]:
    links = sorted(sys.glob("class/infiniband/*/device"))
    return [link.parent for link in links if _slot(link.readlink().name) == _slot(address)]
