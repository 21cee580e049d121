"""Bring the cards' settings to the wanted ones. A card stores them at once, and uses them from its next reset."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..._core.errors import FleetError, did_you_mean
from ..._core.stored import StoredDocument
from ..change import Change, Diff
from ..reboot_reasons import require_reboot
from ..system import System, boot_id
from .cards import POWER_CYCLE, Card, read_cards, with_psid
from .mlxconfig import Mlxconfig, Setting, UnknownSettingError, Value

AWAITED_PATH = "/var/lib/gpufleet/hca_config.json"
_REBOOT_REASON = "adapter settings"


@dataclass
class _CardSettings:
    card: Card
    wanted: dict[str, Value]
    found: dict[str, Setting]

    @property
    def to_set(self) -> list[str]:
        return [name for name, found in self.found.items() if not self.wanted[name].is_met_by(found.next_boot)]

    @property
    def awaited(self) -> list[str]:
        """Stored, and not yet in use."""
        unmet = [name for name, found in self.found.items() if not self.wanted[name].is_met_by(found.current)]
        return [name for name in unmet if name not in self.to_set]

    @property
    def hidden(self) -> list[str]:
        """Some settings appear only once another is on, as MAX_ACC_OUT_READ after ADVANCED_PCI_SETTINGS."""
        return [name for name in self.wanted if name not in self.found]

    def diff(self) -> Diff:
        before = "".join(f"{name}: {self.found[name]}\n" for name in self.to_set)
        return Diff(str(self.card), before, "".join(f"{name}: {self.wanted[name]}\n" for name in self.to_set))


class AdapterSettings:
    def __init__(self, system: System, by_psid: Mapping[str, object]) -> None:
        wanted = {psid: _read_wishes(psid, settings) for psid, settings in by_psid.items()}
        self._system = system
        self._record = StoredDocument(system.path(AWAITED_PATH), version=1)
        cards = with_psid(read_cards(system), wanted)
        self._mlxconfig = Mlxconfig(system)
        self._cards = [self._read(card, wanted[str(card.psid)]) for card in cards]
        self._refuse_ignored_reboot()

    @property
    def awaited(self) -> list[str]:
        return [f"{each.card.address} {name}={each.wanted[name]}" for each in self._cards for name in each.awaited]

    @property
    def deferred(self) -> list[str]:
        return sorted({name for each in self._cards for name in each.hidden})

    @property
    def needs_reboot_once_set(self) -> bool:
        pairs = [(each.wanted[name], found) for each in self._cards for name, found in each.found.items()]
        return not all(wanted.is_met_by(found.current) for wanted, found in pairs)

    def plan(self) -> Change | None:
        differing = [each for each in self._cards if each.to_set]
        if not differing:
            return None
        names = ", ".join(sorted({name for each in differing for name in each.to_set}))
        return Change(f"adapter settings {names}", [each.diff() for each in differing], self._apply, disruptive=True)

    def record_reboot(self) -> None:
        """Someone else may have stored what is awaited, or a run that was killed."""
        if self.awaited:
            require_reboot(self._system, _REBOOT_REASON)
            record = {"boot_id": boot_id(self._system), "awaited": self.awaited}
            if record != self._record.read():
                self._record.write(record)
        else:
            self._record.path.unlink(missing_ok=True)

    def _refuse_ignored_reboot(self) -> None:
        record = self._record.read()
        ignored = [setting for setting in self.awaited if setting in record.get("awaited", [])]
        if ignored and record["boot_id"] != boot_id(self._system):
            address, setting = ignored[0].split()
            raise FleetError(f"The adapter at {address} has stored {setting}, and ignored a reboot. {POWER_CYCLE}")

    def _read(self, card: Card, wanted: dict[str, Value]) -> _CardSettings:
        listed = self._mlxconfig.query(card.address)
        state = _CardSettings(card, wanted, found={})
        for name, value in wanted.items():
            try:
                setting = listed.get(name) or self._mlxconfig.query_one(card.address, name)
            except UnknownSettingError:
                raise FleetError(f"mlxconfig knows no setting {name}.{did_you_mean(name, listed)}") from None
            if setting is None:
                continue
            if (setting.next_boot.word or "").startswith("Array"):
                raise FleetError(f"{name} is {setting.next_boot}. Name each element, as in {name}[1].")
            if setting.is_read_only and not value.is_met_by(setting.next_boot):
                raise FleetError(f"{name} is read-only on {card}, at {setting}. Take it out of the profile.")
            state.found[name] = setting
        if state.hidden and not (state.to_set or state.awaited):
            raise FleetError(
                f"{card} does not offer {', '.join(state.hidden)}. It may need newer firmware, or another setting "
                f"that turns it on: see `mlxconfig -d {card.address} show_confs`."
            )
        return state

    def _apply(self) -> None:
        for index, state in enumerate(self._cards):
            while state.to_set:
                state = self._cards[index] = self._set(state)

    def _set(self, state: _CardSettings) -> _CardSettings:
        """Return what it holds afterwards, with any setting that has just appeared."""
        values = {name: state.wanted[name].as_argument(state.found[name].next_boot) for name in state.to_set}
        asked = ", ".join(f"{name}={value}" for name, value in values.items())
        try:
            self._mlxconfig.set(state.card.address, values)
        except FleetError as error:
            raise FleetError(f"mlxconfig did not set {asked} on {state.card}: {error}. Correct the profile.") from None
        after = self._read(state.card, state.wanted)
        for name in after.to_set:
            if name in state.found:
                raise FleetError(
                    f"mlxconfig set {asked} on {state.card}, but {name} reads back as {after.found[name].next_boot}, "
                    f"not {state.wanted[name]}. Correct the profile."
                )
        return after


def _read_wishes(psid: str, settings: object) -> dict[str, Value]:
    if not isinstance(settings, Mapping):
        raise FleetError(f"The settings of {psid} must map names to values, as in {{{psid}: {{LINK_TYPE_P1: IB}}}}.")
    wishes = {}
    for name, value in settings.items():
        if not re.fullmatch(r"[A-Za-z]\w*(\[\d+\])?", str(name)):
            raise FleetError(f"{name!r} is not the name of a setting, nor one element of an array.")
        if not isinstance(value, (str, int)) or not Value.parse(value).is_plain:
            raise FleetError(f"{name} is {value!r}, but takes one word or number, such as IB, 1, true or IB(1).")
        wishes[name] = Value.parse(value)
    return wishes
