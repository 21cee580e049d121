"""What every BMC module does in a pass: connect, confirm the serial, take one step and hang up."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass

from .._core.errors import FleetError
from .._core.steps import Step, Target
from .address import parse_address
from .client import Client, Login
from .documents import Json
from .entry import LoginClient, PasswordChangeRequiredError
from .errors import RefusedError, UnavailableError, WrongPasswordError
from .identity import read_identity
from .server import Server, find_server
from .trust import Trust

OWES_POWER_ON = "owes_power_on"
"""True in the memo between the two halves of a restart."""
LOGIN_REFUSED = "login_refused"
"""In the memo, the reason, for a password that was `on_trial`. The action counts these, and may have another."""
PASSED_TRIAL = "passed_trial"
"""True in the memo once a password that was `on_trial` has worked. A step that waits may not have come that far."""


@dataclass(frozen=True)
class Visit:
    server: Server
    target: Target
    memo: Json
    """Change it in place. The next pass gets it back."""
    check_mode: bool


def visit_bmc(
    target: Target,
    take_step: Callable[[Visit], Step],
    timeout: float,
    check_mode: bool,
    if_change_required: Callable[[Client, str | None], Step] | None = None,
) -> Step:
    """A step that writes ends with that write, so a later failure cannot hide the change or cause a repeat."""
    fields, memo = target.fields, dict(target.memo)
    is_first_pass = not memo
    trust = Trust(
        target.name,
        validate=fields["validate_certs"],
        ca_path=fields["ca_path"],
        pin=memo.get("pin") or fields["pin"],
        may_pin=fields["may_pin"],
        must_pin=fields["must_pin"],
    )
    login = Login(fields["username"], fields["password"])
    client = LoginClient(parse_address(fields["address"]), login, trust, timeout, wait_if_busy=is_first_pass)
    passed = {PASSED_TRIAL: True} if fields.get("on_trial") else {}

    def enter() -> Step:
        _ask_for_serial(client, fields)
        try:
            server = find_server(client, fields["serial"])
        except WrongPasswordError as error:
            if not fields.get("on_trial"):
                raise
            memo[LOGIN_REFUSED] = str(error)
            return Step()
        except PasswordChangeRequiredError as demand:
            if if_change_required is None:
                raise
            memo.update(passed)
            return if_change_required(client, demand.account_uri)
        memo.update(passed)
        return take_step(Visit(server, target, memo, check_mode))

    with closing(client):
        try:
            step = enter()
        except UnavailableError:
            if is_first_pass:
                raise
            # BMCs come and go while their server starts.
            step = Step(waiting_for="the BMC to be available again")
        except FleetError as error:
            if memo.get(OWES_POWER_ON):
                raise FleetError(f"{error} Its restart is half done, so the server may be off: run again.") from None
            raise
    step.memo = {**memo, "pin": trust.pin}
    return step


def _ask_for_serial(client: Client, fields: Json) -> None:
    if fields.get("asks_first") and fields["serial"]:
        with suppress(RefusedError, WrongPasswordError):
            read_identity(client.get_without_login("/redfish/v1/")).refuse_if_not(fields["serial"])
