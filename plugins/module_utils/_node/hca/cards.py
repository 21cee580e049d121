"""The host's ConnectX cards. Each port is an adapter to the kernel, but a card has one flash."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..._core.errors import FleetError, did_you_mean
from ..adapters import Adapter, read_adapters
from ..system import System

POWER_CYCLE = "It needs a power cycle: use bmc_power with the state restarted, then run again."


@dataclass(frozen=True)
class Card:
    ports: Sequence[Adapter]

    @property
    def address(self) -> str:
        return str(self.ports[0].pci_address)

    @property
    def psid(self) -> str | None:
        return self.ports[0].psid

    def __str__(self) -> str:
        return f"{self.ports[0].name} ({self.address})"


def read_cards(system: System) -> list[Card]:
    ports: dict[str, list[Adapter]] = defaultdict(list)
    for adapter in read_adapters(system).values():
        if adapter.is_whole_connectx and adapter.card:
            ports[adapter.card].append(adapter)
    return [Card(sorted(found, key=lambda port: str(port.pci_address))) for _, found in sorted(ports.items())]


def with_psid(cards: Sequence[Card], psids: Collection[str]) -> list[Card]:
    """If none matches, a slip in a PSID or another vendor's brand of the card must not pass for success."""
    for card in cards:
        if card.psid is None:
            raise FleetError(f"The PSID of {card} cannot be read. Look for mlx5 in `dmesg`.")
    matching = [card for card in cards if card.psid in psids]
    if psids and not matching:
        found = sorted({str(card.psid) for card in cards})
        seen = f"Its cards have {', '.join(found)}." if found else "It shows no ConnectX card of its own."
        raise FleetError(
            f"No adapter of this host has the PSID {' or '.join(psids)}, so nothing was changed. {seen}"
            f"{did_you_mean(next(iter(psids)), found)}"
        )
    return matching
