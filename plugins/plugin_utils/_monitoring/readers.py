"""Readers of the settings of monitoring. What they let through is safe in a unit."""

from __future__ import annotations

import ipaddress
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.schema import matching, size, text

_LEAST_FOR_A_JOURNAL = 32 << 20

duration = matching(r"[1-9][0-9]*[smhdwy]", "a time such as 30s or 90d")


def ip_address(value: Any, place: str) -> str:
    try:
        return str(ipaddress.ip_address(text(value, place)))
    except ValueError:
        raise FleetError(f"{place} must be an IP address, not {value!r}.") from None


def journal_size(value: Any, place: str) -> int:
    if size(value, place) < _LEAST_FOR_A_JOURNAL:
        raise FleetError(f"{place} must be at least 32M, since a journal's files grow in steps of 8M.")
    return size(value, place)
