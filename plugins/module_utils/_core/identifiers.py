"""Read the identifiers that people type, and refuse the ones that were damaged on the way."""

from __future__ import annotations

import re

from .errors import FleetError

_MAC_DIGITS = 12


def normalize_mac(value: object) -> str:
    """Return any usual spelling of a MAC address as aa:bb:cc:dd:ee:ff."""
    if isinstance(value, (int, float)):
        raise FleetError(f"{value} is a number: YAML reads an unquoted MAC address of digits as one. Put it in quotes.")
    digits = re.sub(r"[\s:.-]", "", str(value)).lower()
    if not re.fullmatch(f"[0-9a-f]{{{_MAC_DIGITS}}}", digits):
        raise FleetError(f"'{value}' is not a MAC address, which has {_MAC_DIGITS} hexadecimal digits.")
    return ":".join(digits[start : start + 2] for start in range(0, _MAC_DIGITS, 2))
