"""Read the identifiers that people type and firmware reports, and tell those that are damaged or mean nothing."""

from __future__ import annotations

import re

from .errors import FleetError

_MAC_DIGITS = 12
_GUID_DIGITS = 16
_SCIENTIFIC = re.compile(r"\d([.,]\d+e[+-]?|e[+-])\d+", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"0*|0?123456789|n/?a|nil|none|unknown|not available|not specified|default string|to be filled.*", re.IGNORECASE
)


def is_scientific(text: str) -> bool:
    """Whether a spreadsheet has rounded it to a power of ten. 1234E56 is no such thing, but a possible serial."""
    return _SCIENTIFIC.fullmatch(text) is not None


def unless_placeholder(value: str | None) -> str | None:
    """A serial or a model, stripped. None for what firmware says when nobody has written one into it."""
    text = (value or "").strip()
    return None if _PLACEHOLDER.fullmatch(text) else text


def normalize_mac(value: object) -> str:
    """Return any usual spelling of a MAC address as aa:bb:cc:dd:ee:ff."""
    if isinstance(value, (int, float)):
        raise FleetError(f"{value} is a number: YAML reads an unquoted MAC address of digits as one. Put it in quotes.")
    text = str(value).strip().lower()
    octets = text.split(":")
    if len(octets) == _MAC_DIGITS // 2 and all(octets):
        # BSD's and ISC's tools leave out an octet's leading zero.
        text = "".join(octet.zfill(2) for octet in octets)
    digits = re.sub(r"[\s:.-]", "", text)
    if is_scientific(text) or not re.fullmatch(f"[0-9a-f]{{{_MAC_DIGITS}}}", digits):
        raise FleetError(f"'{value}' is not a MAC address, which has {_MAC_DIGITS} hexadecimal digits.")
    return ":".join(digits[start : start + 2] for start in range(0, _MAC_DIGITS, 2))


def normalize_guid(value: object) -> str:
    """Return any usual spelling of a GUID as 0x0002c903007b78b0. Only after 0x may leading zeros be left out."""
    if isinstance(value, (int, float)):
        raise FleetError(f"{value} is a number: YAML reads an unquoted GUID as one. Put it in quotes.")
    text = str(value).strip().lower()
    digits = re.sub(r"[\s:.-]", "", text)
    if digits.startswith("0x") and len(digits) > _MAC_DIGITS + 2:
        digits = digits[2:].zfill(_GUID_DIGITS)
    if is_scientific(text) or not re.fullmatch(f"[0-9a-f]{{{_GUID_DIGITS}}}", digits):
        raise FleetError(f"'{value}' is not a GUID, which has {_GUID_DIGITS} hexadecimal digits.")
    return f"0x{digits}"


def require_run_name(name: str) -> str:
    """It names a directory, a Slurm job and a metric's label."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,100}", name):
        raise FleetError(f"A run's name has only letters, digits, dots, hyphens and underscores, unlike {name!r}.")
    return name
