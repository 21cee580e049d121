"""OAuth 1.0 with PLAINTEXT signatures, as MAAS checks it."""

import re
import time
from urllib.parse import unquote

from .messages import RefusalError, Reply

_THRESHOLD_SECONDS = 300


class Gatekeeper:
    def __init__(self, api_key: str, clock_offset: float) -> None:
        self._consumer, self._token, self._secret = api_key.split(":")
        self._clock_offset = clock_offset
        self._nonces: set[str] = set()

    def check(self, header: str) -> None:
        sent = {name: unquote(value) for name, value in re.findall(r'oauth_(\w+)="([^"]*)"', header)}
        if sent.get("consumer_key") != self._consumer:
            raise _unauthorized("Invalid consumer.")
        if sent.get("token") != self._token:
            raise _unauthorized(f"Invalid access token: {sent.get('token')}")
        given, now = int(sent.get("timestamp", 0)), int(time.time() + self._clock_offset)
        if now - given > _THRESHOLD_SECONDS:
            raise _unauthorized(
                f"Expired timestamp: given {given} and now {now} has a greater difference than threshold "
                f"{_THRESHOLD_SECONDS}"
            )
        nonce = sent.get("nonce", "")
        if nonce in self._nonces:
            raise _unauthorized(f"Nonce already used: {nonce}")
        self._nonces.add(nonce)
        if sent.get("signature") != f"&{self._secret}":
            # MAAS really does give the right secret away here.
            raise _unauthorized(f"Invalid signature. Expected signature base string: &{self._secret}")


def _unauthorized(reason: str) -> RefusalError:
    return RefusalError(Reply(401, f"Authorization Error: '{reason}'", "text/html; charset=utf-8"))
