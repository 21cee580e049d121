"""Change the password of the account that is logged in. The action orders the steps: look, write, look again."""

from __future__ import annotations

from .._core.errors import FleetError, redact
from .._core.steps import Step, Target
from .client import Client
from .documents import Json, link, text
from .entry import DELL_ATTRIBUTES
from .errors import RefusedError, UnansweredWriteError, WrongPasswordError
from .identity import read_identity
from .server import Server
from .visit import Visit, visit_bmc

# Dell's demand names no account. It is about the default one.
_DELL_DEFAULT_USER, _DELL_DEFAULT_PASSWORD_ATTRIBUTE = "root", "Users.2.Password"


def account_step(target: Target, timeout: float, allow_unconfirmed: bool) -> Step:
    """A look returns `account`, which is None if the new password is in force. A write returns what became of it."""
    fields, to_write = target.fields, target.fields.get("account_to_write")
    has_new_password = fields["password"] == fields["new_password"]

    def when_admitted(visit: Visit) -> Step:
        if to_write:
            return _write(visit.server.client, to_write, fields["new_password"])
        return Step(result={"account": None if has_new_password else _account_to_change(visit.server, fields)})

    def when_change_is_required(client: Client, account_uri: str | None) -> Step:
        if has_new_password:
            raise FleetError("The BMC has the new password, and wants it changed. It may have expired: rotate it.")
        if not account_uri:
            raise FleetError("The BMC wants its password changed, but does not say where. Do so on its web page.")
        if account_uri == DELL_ATTRIBUTES and fields["username"] != _DELL_DEFAULT_USER:
            raise FleetError(
                f"The iDRAC wants the password of {_DELL_DEFAULT_USER} changed first. Do so on its web page, "
                f"or set bmc_username to {_DELL_DEFAULT_USER}."
            )
        _confirm_without_login(client, fields, allow_unconfirmed)
        return _write(client, to_write, fields["new_password"]) if to_write else Step(result={"account": account_uri})

    return visit_bmc(target, when_admitted, timeout, check_mode=False, if_change_required=when_change_is_required)


def _account_to_change(server: Server, fields: Json) -> str:
    if fields["is_derived"] and sum("Bios" in system for system in server.all_systems) > 1:
        raise FleetError(
            "This BMC serves several servers, and each serial would yield another password. "
            "Give those hosts the same bmc_new_password."
        )
    service = server.follow(server.root, "AccountService")
    _check_length(service, fields["new_password"])
    # An iDRAC lists all its 16 slots, the empty ones too.
    for account in server.members(service, "Accounts"):
        if text(account, "UserName") == fields["username"] and link(account):
            return str(link(account))
    raise FleetError(
        f"The BMC lists no local account {fields['username']}. Set bmc_username to one, in its exact case."
    )


def _check_length(service: Json, password: str) -> None:
    shortest, longest = service.get("MinPasswordLength") or 0, service.get("MaxPasswordLength")
    if len(password) < shortest:
        raise FleetError(f"The BMC takes passwords of at least {shortest} characters. Set a longer bmc_new_password.")
    if longest and len(password) > longest:
        raise FleetError(f"The BMC takes passwords of at most {longest} characters. Set a shorter bmc_new_password.")


def _confirm_without_login(client: Client, fields: Json, allow_unconfirmed: bool) -> None:
    serial, identity = fields["serial"], read_identity(client.get("/redfish/v1/"))
    if not serial or identity.is_of(serial, fields["bmc_mac"]):
        return
    identity.refuse_if_not(serial)
    if not allow_unconfirmed:
        raise FleetError(
            f"The BMC shows no serial until its password is changed, so it may not be that of {serial}. "
            "If you are sure of its address, run with `-e bmc_allow_unconfirmed=true` (option allow_unconfirmed)."
        )


def _write(client: Client, account_uri: str, password: str) -> Step:
    as_attribute = {"Attributes": {_DELL_DEFAULT_PASSWORD_ATTRIBUTE: password}}
    try:
        client.patch(account_uri, as_attribute if account_uri == DELL_ATTRIBUTES else {"Password": password})
    except RefusedError as error:
        if error.status < 500:
            return Step(result={"refusal": redact(str(error), [password])})
    except (UnansweredWriteError, WrongPasswordError):
        pass  # Only a login can tell whether it was carried out.
    except FleetError as error:
        raise FleetError(redact(str(error), [password])) from None
    else:
        return Step(result={"accepted": True})
    return Step(result={"accepted": False})
