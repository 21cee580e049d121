"""One password for each server, from one secret. BMCs hold the results, so version 1 must never change."""

from __future__ import annotations

import hmac

from ...module_utils._core.errors import FleetError

_LABEL = "gpufleet-bmc-password-v1"
_SHORTEST_SECRET = 20
# Every vendor's length rule allows 19. Kinds alternate, because some BMCs refuse repeats and runs such as abc.
_PATTERN = "Aa9Aa9Aa9-Aa9Aa9Aa9"
_ALPHABETS = {"A": "ABCDEFGHJKLMNPQRSTUVWXYZ", "a": "abcdefghijkmnopqrstuvwxyz", "9": "23456789", "-": "-"}


def derive_password(secret: str, serial: str) -> str:
    secret, serial = secret.strip(), serial.strip().upper()
    if len(secret) < _SHORTEST_SECRET:
        raise FleetError(
            f"The BMC password secret needs at least {_SHORTEST_SECRET} characters, or one leaked password would give "
            "away all the others. Make one with `openssl rand -base64 32`."
        )
    if not serial:
        raise FleetError("A BMC password is derived from a serial, and this one is empty.")
    number = int.from_bytes(hmac.digest(secret.encode(), f"{_LABEL}:{serial}".encode(), "sha256"), "big")
    password = ""
    for kind in _PATTERN:
        number, index = divmod(number, len(_ALPHABETS[kind]))
        password += _ALPHABETS[kind][index]
    return password
