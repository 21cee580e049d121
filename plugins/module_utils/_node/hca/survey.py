"""Which cards need which firmware."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..._core.errors import FleetError
from ..._core.wording import counted
from .cards import Card, with_psid
from .flint import Flint
from .images import Image
from .versions import TRANSCEIVER, Firmware, Version, choose_version, parse_versions


@dataclass(frozen=True)
class Wanted:
    adapters: dict[str, list[Version]]
    """The versions that are right, by PSID."""
    transceivers: dict[int, list[Version]]
    """By product, which is the first number of a version."""

    @classmethod
    def read(cls, adapters: Mapping[str, object], transceivers: Sequence[str], images: Sequence[Image]) -> Wanted:
        """A kind of firmware that no image is for is only watched by the health checks."""
        by_psid: dict[str, list[Version]] = {}
        if any(not image.transceiver_version for image in images):
            by_psid = {psid: parse_versions(listed) for psid, listed in adapters.items() if listed}
            if not by_psid:
                raise FleetError("There is an image for adapters, but no version. Set versions.adapter_firmware.")
        products = {image.transceiver_version.product for image in images if image.transceiver_version}
        modules = parse_versions(list(transceivers))
        for product in products - {version.product for version in modules}:
            raise FleetError(
                f"There is an image for transceivers, but versions.transceiver_firmware has no version {product}.*."
            )
        return cls(by_psid, {product: [each for each in modules if each.product == product] for product in products})


@dataclass(frozen=True)
class Burn:
    card: Card
    firmware: Firmware
    found: str


@dataclass
class Survey:
    burns: list[Burn] = field(default_factory=list)
    awaiting_reset: list[Burn] = field(default_factory=list)
    """In the flash, but not running."""
    running: set[Firmware] = field(default_factory=set)


def take_survey(flint: Flint, cards: Sequence[Card], wanted: Wanted) -> Survey:
    survey = Survey()
    # Transceivers go first: they need no reset, and a card that waits for one takes nothing else.
    for card in cards if wanted.transceivers else []:
        for version in sorted(set(read_transceivers(flint, card).values())):
            if version.product in wanted.transceivers:
                firmware = Firmware(TRANSCEIVER, choose_version(wanted.transceivers[version.product], version))
                if version == firmware.version:
                    survey.running.add(firmware)
                else:
                    survey.burns.append(Burn(card, firmware, str(version)))

    for card in with_psid(cards, wanted.adapters):
        flash = flint.query(card.address)
        firmware = Firmware(str(card.psid), choose_version(wanted.adapters[str(card.psid)], flash.burnt))
        if flash.psid != card.psid:
            raise FleetError(f"{card} runs as {card.psid}, but has {flash.psid} in its flash. Reboot, and run again.")
        if flash.burnt != firmware.version:
            survey.burns.append(Burn(card, firmware, str(flash)))
        elif flash.running != firmware.version:
            survey.awaiting_reset.append(Burn(card, firmware, str(flash.running)))
        else:
            survey.running.add(firmware)
    return survey


def read_transceivers(flint: Flint, card: Card) -> dict[str, Version]:
    """By the name of the port, for those that have firmware."""
    found = {port.name: flint.query_transceiver(str(port.pci_address)) for port in card.ports}
    return {name: version for name, version in found.items() if version}


def describe(burns: Sequence[Burn]) -> str:
    counts = Counter(burn.firmware for burn in burns)
    return ", ".join(f"firmware {firmware} on {counted(count, 'card')}" for firmware, count in counts.items())
