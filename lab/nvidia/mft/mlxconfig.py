"""mlxconfig: query and set. The settings' types and dependencies are those of its own database."""

from dataclasses import dataclass, field
from pathlib import Path

from .card import Card, RefusedError, open_card

_BOOLEAN = {0: "False", 1: "True"}
_ARRAY = "ESWITCH_HAIRPIN_DESCRIPTORS"
_ARRAY_LENGTH = 8


@dataclass(frozen=True)
class _Parameter:
    default: int
    words: dict[int, str] = field(default_factory=dict)
    needs: str | None = None
    is_read_only: bool = False

    def show(self, value: int) -> str:
        return f"{self.words[value]}({value})" if self.words else str(value)

    def parse(self, text: str) -> int:
        by_word = {word.lower(): value for value, word in self.words.items()}
        try:
            value = by_word[text.lower()] if text.lower() in by_word else int(text, 0)
        except ValueError:
            value = -1
        if not 0 <= value <= 0xFFFF or (self.words and value not in self.words):
            raise RefusedError(f"Unknown value {text}" if self.words else "Cannot parse the value")
        return value


_PARAMETERS = {
    "LINK_TYPE_P1": _Parameter(1, {1: "IB", 2: "ETH"}),
    "SRIOV_EN": _Parameter(1, _BOOLEAN),
    "NUM_OF_VFS": _Parameter(16),
    "ATS_ENABLED": _Parameter(0, _BOOLEAN),
    "KEEP_IB_LINK_UP_P1": _Parameter(0, _BOOLEAN),
    "PCI_WR_ORDERING": _Parameter(0, {0: "per_mkey", 1: "force_relax"}),
    "ADVANCED_PCI_SETTINGS": _Parameter(0, _BOOLEAN),
    "MAX_ACC_OUT_READ": _Parameter(0, needs="ADVANCED_PCI_SETTINGS"),
    "PF_TOTAL_SF": _Parameter(0, is_read_only=True),
    **{f"{_ARRAY}[{index}]": _Parameter(128) for index in range(_ARRAY_LENGTH)},
}


def main(sys: Path, arguments: list[str]) -> str:
    words = [word for word in arguments if word not in ("-e", "-y", "--yes")]
    if len(words) < 3 or words[0] != "-d" or words[2] not in ("query", "q", "set", "s"):
        raise RefusedError("No command found. For more information please read the help message")
    card = open_card(sys, words[1])
    if card is None:
        raise RefusedError("Failed to open the device")
    if words[2].startswith("q"):
        return _query(card, words[3:], is_verbose="-e" in arguments)

    values = {name: _find(card, name).parse(text) for name, _, text in (w.partition("=") for w in words[3:])}
    if not {"-y", "--yes"} & set(arguments):
        raise RefusedError("Aborted by user.")
    card.next_boot |= {name: value for name, value in values.items() if not _PARAMETERS[name].is_read_only}
    card.save(sys)
    return (
        f"{_opening(card)} Apply new Configuration? (y/n) [n] : y\nApplying... Done!\n"
        "-I- Please reboot machine to load new configurations.\n"
    )


def _is_offered(card: Card, parameter: _Parameter) -> bool:
    """The harder of the two possibilities: what it depends on must be in use, and not only stored."""
    return parameter.needs is None or bool(card.current.get(parameter.needs))


def _find(card: Card, name: str) -> _Parameter:
    if name not in _PARAMETERS:
        raise RefusedError(f"Unknown Parameter: {name}")
    if not _is_offered(card, _PARAMETERS[name]):
        raise RefusedError(f"The Device doesn't support {name} parameter")
    return _PARAMETERS[name]


def _opening(card: Card) -> str:
    return f"\nDevice #1:\n----------\n\n{'Device type:':20}ConnectX7\n{'Device:':20}{card.address}\n\n"


def _query(card: Card, names: list[str], *, is_verbose: bool) -> str:
    listed = [name for name, parameter in _PARAMETERS.items() if "[" not in name and _is_offered(card, parameter)]
    rows = []
    for name in names or [*listed, _ARRAY]:
        if name == _ARRAY:
            values, is_read_only = [f"Array[0..{_ARRAY_LENGTH - 1}]"] * 3, False
        else:
            parameter = _find(card, name)
            values = [parameter.show(held.get(name, parameter.default)) for held in ({}, card.current, card.next_boot)]
            is_read_only = parameter.is_read_only
        shown = values if is_verbose else values[-1:]
        marks = f"{'*' if len(set(shown)) > 1 else ' '}{'RO' if is_read_only else '  '}"
        rows.append(f"{marks}     {name:44}{''.join(f'{value:20}' for value in shown)}\n")
    header = f"{'Default':>44}{'Current':>20}{'Next Boot':>18}" if is_verbose else f"{'Next Boot':>46}"
    differs = any(row.startswith("*") for row in rows)
    legend = "The '*' shows parameters with next value different from default/current value.\n" * differs
    return f"{_opening(card)}{'Configurations:':20}{header}\n{''.join(rows)}{legend}"
