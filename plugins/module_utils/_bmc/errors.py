"""The failures that a caller treats differently from the rest."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.errors import FleetError


class UnavailableError(FleetError):
    """The BMC is down or busy, and has changed nothing. That may pass."""


class UnreachableError(UnavailableError):
    kind = "unreachable"


class SilentError(FleetError):
    """No answer came in time. Only a BMC that is known to be restarting is worth asking again."""

    kind = "unreachable"


class UnansweredWriteError(FleetError):
    """A write was sent and no answer came, so it may or may not have been carried out."""


class WrongPasswordError(FleetError):
    """The BMC refused the login. A lockout looks the same."""

    kind = "password"


class WrongSerialError(FleetError):
    kind = "serial"


class RefusedError(FleetError):
    """The BMC answered with an error."""

    def __init__(self, text: str, status: int, message_ids: Sequence[str]) -> None:
        super().__init__(text)
        self.status = status
        self.message_ids = frozenset(message_ids)


class FailedReadError(RefusedError, UnavailableError):
    """A read met a fault inside the BMC. They have those while their server starts."""
