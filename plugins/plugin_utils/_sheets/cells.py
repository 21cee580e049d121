"""Read the identifiers in cells. No error quotes the cell."""

from __future__ import annotations

import contextlib
import re
from ipaddress import ip_address
from unicodedata import normalize

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import is_scientific, normalize_mac

FROM_THE_SOURCE = "Take it from the label or the vendor's original, into a column formatted as text."
_PLACEHOLDERS = {
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "n/a",
    "na",
    "none",
    "null",
    "tba",
    "tbc",
    "tbd",
    "unknown",
    "dhcp",
}
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(.*?)'?""")
_NUMBER = re.compile(r"\d+[.,]\d+|\d{1,3}([.,' ]\d{3})+([.,]\d+)?")
_LABEL = r"[a-z0-9]([a-z0-9_-]{0,61}[a-z0-9])?"
_HOST_NAME = re.compile(rf"(?![\d.]+$){_LABEL}(\.{_LABEL})*")
_DOTTED_QUAD = re.compile(r"([0-9]{1,3})\.([0-9]{1,3})\.([0-9]{1,3})\.([0-9]{1,3})")
_UNIT = r"(?:r?u|unit)?\s*([0-9]{1,3})(?:[.,]0+)?\s*u?"
_UNITS = re.compile(rf"{_UNIT}(?:\s*(?:-|\u2013|to)\s*{_UNIT})?", re.IGNORECASE)
_RACK_AND_UNIT = re.compile(r"(.*?[0-9]|.*?[^\W_](?=[\W_]))[\W_]*((?:r?u|unit)\s*[0-9].*)", re.IGNORECASE)
# A word processor's hyphens, and the prefix of a hexadecimal number.
_AROUND_MAC_DIGITS = re.compile("[\u2010-\u2015]|^0[xX]")


def unmarked(text: str) -> str:
    """Without the marks that keep a spreadsheet from reading a number. Empty if it only says that there is no value."""
    text = normalize("NFKC", text)  # Full-width letters and digits, and spaces that do not break.
    if marked := _KEPT_AS_TEXT.fullmatch(text):
        text = (marked[1] or marked[2] or "").strip()
    return "" if text.casefold() in _PLACEHOLDERS else text


def mac(text: str) -> str:
    _refuse_scientific(text)
    try:
        address = normalize_mac(_AROUND_MAC_DIGITS.sub("", text))
    except FleetError:
        if text.isdigit() and len(text) < 12:
            raise FleetError(
                f"This MAC address has {len(text)} of its 12 digits: a spreadsheet has dropped its leading zeros. "
                + FROM_THE_SOURCE
            ) from None
        raise FleetError("It is not a MAC address, which has 12 hexadecimal digits. Correct it.") from None
    if address in ("00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"):
        raise FleetError("No port has this MAC address. Correct it, or leave the cell empty.")
    return address


def serial(text: str) -> str:
    _refuse_scientific(text)
    if _NUMBER.fullmatch(text):
        raise FleetError(f"A spreadsheet has rewritten this serial as a number. {FROM_THE_SOURCE}")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._/+-]*", text):
        raise FleetError("It is not a serial, which has letters and digits and no spaces. Correct it.")
    return text.upper()


def host_name(text: str) -> str:
    if not _HOST_NAME.fullmatch(text.lower()):
        raise FleetError("It is not a host name, which has letters, digits and hyphens. Correct it.")
    return text.lower()


def address(text: str) -> str:
    """An IP address, whose prefix length is dropped, or a host name."""
    bare = re.sub(r"\s*/\d{1,3}$", "", text)
    if quad := _DOTTED_QUAD.fullmatch(bare):
        # Sheets pad octets so that they sort. SSH would read those as octal.
        bare = ".".join(str(int(octet)) for octet in quad.groups())
    with contextlib.suppress(ValueError):
        return str(ip_address(bare))
    if not _HOST_NAME.fullmatch(text.lower()) or is_scientific(text):
        raise FleetError("It is neither an IP address nor a host name. Correct it.")
    return text.lower()


def unit(text: str) -> int:
    """The lowest rack unit of U7, 07 or 7-12."""
    units = _UNITS.fullmatch(text)
    if not units:
        raise FleetError("It is not a rack unit. Write it as 7, U7 or U7-U12.")
    return min(int(number) for number in units.groups() if number)


def rack_and_unit(text: str) -> tuple[str, str] | None:
    """The two parts of R01-U07, R01U07 or Rack 1, U7-U12."""
    parts = None if _UNITS.fullmatch(text) else _RACK_AND_UNIT.fullmatch(text)
    return (parts[1], parts[2]) if parts and _UNITS.fullmatch(parts[2]) else None


def _refuse_scientific(text: str) -> None:
    if is_scientific(text):
        raise FleetError(f"A spreadsheet has turned it into scientific notation, which loses digits. {FROM_THE_SOURCE}")
