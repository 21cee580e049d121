"""The cards that were given new firmware and have yet to show that they work with it.

This outlasts the reboot. A card that an image has killed is gone from sysfs, and would otherwise not be missed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.stored import StoredDocument
from ..adapters import read_adapters
from ..system import System, boot_id
from .cards import Card
from .versions import Firmware

TRIALS_PATH = "/var/lib/gpufleet/hca_firmware.json"
_POLL_SECONDS = 2


@dataclass
class Trial:
    links: list[str]
    """The PCI addresses of the card's ports that had a link before."""
    firmware: dict[str, str] = field(default_factory=dict)
    """The versions, by target."""
    boot_id: str | None = None
    """The boot in which its flash was burnt."""
    burning: bool = False
    """flint was started, and was not seen to end."""


class Trials:
    def __init__(self, system: System) -> None:
        self._system = system
        self._document = StoredDocument(system.path(TRIALS_PATH), version=1)
        self._trials = {address: Trial(**trial) for address, trial in self._document.read().get("cards", {}).items()}

    @property
    def unproven(self) -> list[str]:
        return sorted({" ".join(firmware) for trial in self._trials.values() for firmware in trial.firmware.items()})

    def was_interrupted(self, card: Card) -> bool:
        return card.address in self._trials and self._trials[card.address].burning

    def has_rebooted(self, card: Card) -> bool:
        trial = self._trials.get(card.address)
        return trial is not None and trial.boot_id not in (None, boot_id(self._system))

    def begin(self, card: Card, firmware: Firmware) -> None:
        links = [str(port.pci_address) for port in card.ports if port.has_link]
        trial = self._trials.setdefault(card.address, Trial(links))
        trial.firmware[firmware.target] = str(firmware.version)
        trial.burning = True
        if firmware.target == card.psid:
            trial.boot_id = boot_id(self._system)
        self._save()

    def end(self, card: Card) -> None:
        self._trials[card.address].burning = False
        self._save()

    def refuse_lost_cards(self, cards: Sequence[Card]) -> None:
        lost = sorted(self._trials.keys() - {card.address for card in cards})
        if lost:
            raise FleetError(
                f"The adapter at {', '.join(lost)} was given {' and '.join(self.unproven)} and has not come back. "
                f"Power-cycle the server, and look for mlx5 in `dmesg`. If it was taken out, remove {TRIALS_PATH}."
            )

    def conclude(self, link_seconds: float) -> None:
        """Call this once every card runs what it should."""
        if not self._trials:
            return
        deadline = Deadline(link_seconds)
        while down := self._lost_links():
            if deadline.expired:
                raise FleetError(
                    f"{', '.join(down)} had a link before {' and '.join(self.unproven)}, and has none "
                    f"{link_seconds:g} s after it. Check the cable, or go back to the old version in the profile."
                )
            deadline.pause(_POLL_SECONDS)
        self._trials = {}
        self._document.path.unlink()

    def _lost_links(self) -> list[str]:
        ports = {str(port.pci_address): port for port in read_adapters(self._system).values()}
        return [
            ports[address].name if address in ports else address
            for trial in self._trials.values()
            for address in trial.links
            if not (address in ports and ports[address].has_link)
        ]

    def _save(self) -> None:
        self._document.write({"cards": {address: asdict(trial) for address, trial in self._trials.items()}})
