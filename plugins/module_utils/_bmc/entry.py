"""Clients for the way in: before a login, and at one that the BMC accepts only for changing the password."""

from __future__ import annotations

import json
from typing import Any

from .._core.errors import FleetError
from .address import Address
from .client import Answer, Client, Login
from .documents import dig
from .trust import Trust

_DEMAND = "PasswordChangeRequired"
_DELL_DEMANDS = ("SWC1908", "RAC1260")
DELL_ATTRIBUTES = "/redfish/v1/Managers/iDRAC.Embedded.1/Oem/Dell/DellAttributes/iDRAC.Embedded.1"
"""Where an iDRAC that makes the demand takes the password. No link to it can be read until then."""


class PasswordChangeRequiredError(FleetError):
    """The password is right, and good for nothing but changing it."""

    def __init__(self, account_uri: str | None) -> None:
        super().__init__(
            "The BMC wants its password changed before anything else. Set bmc_password_secret or bmc_new_password, "
            "and run bmc_account."
        )
        self.account_uri = account_uri


class AnonymousClient(Client):
    """It has no credentials to lose, so it accepts any certificate."""

    def __init__(self, address: Address, timeout: float) -> None:
        super().__init__(address, Login("", ""), Trust(address.endpoint, validate=False), timeout, wait_if_busy=False)
        self._redfish.set_authorization_key(None)


class LoginClient(Client):
    """It tells a demand for a new password from a wrong one, whichever status the demand comes with."""

    def get_staged(self, uri: str) -> Answer | None:
        """A BMC that makes the demand may not even show the account's ETag."""
        try:
            return super().get_staged(uri)
        except PasswordChangeRequiredError:
            return None

    def _interpret(self, method: str, path: str, response: Any) -> Answer:
        if 400 <= response.status < 500:
            _raise_if_change_is_demanded(response.text)
        return super()._interpret(method, path, response)


def _raise_if_change_is_demanded(content: str) -> None:
    try:
        body = json.loads(content)
    except ValueError:
        return
    details = dig(body, "error", "@Message.ExtendedInfo") or dig(body, "@Message.ExtendedInfo") or []
    for detail in details if isinstance(details, list) else [details]:
        message_id = str(dig(detail, "MessageId")).rpartition(".")[2]
        if message_id == _DEMAND:
            raise PasswordChangeRequiredError(next(map(str, dig(detail, "MessageArgs") or []), None))
        if message_id in _DELL_DEMANDS:
            raise PasswordChangeRequiredError(DELL_ATTRIBUTES)
