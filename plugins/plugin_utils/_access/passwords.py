"""The passwords that a host's BMC may have, according to the inventory."""

from __future__ import annotations

from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables
from .derivation import derive_password

NEW, OLD, FACTORY = "new", "old", "factory"

Passwords = dict[str, str]
"""By role, in the order in which to try them when nothing is on record. No two are the same."""


def passwords_of(host: HostVariables) -> Passwords:
    return distinct_passwords(
        new=_given_or_derived(host, "bmc_new_password", "bmc_password_secret"),
        old=_given_or_derived(host, "bmc_old_password", "bmc_old_password_secret"),
        factory=_text(host, "bmc_password"),
    )


def required_passwords(host: HostVariables) -> Passwords:
    return passwords_of(host) or {FACTORY: host.required_text("bmc_password")}


def distinct_passwords(new: str | None, old: str | None, factory: str | None) -> Passwords:
    # A BMC may take such a password and then fail to match it at the login.
    if new and not (new.isascii() and new.isprintable() and new == new.strip()):
        raise FleetError("The new BMC password must be printable ASCII, with no space or line break at either end.")
    passwords: Passwords = {}
    for role, password in ((NEW, new), (OLD, old), (FACTORY, factory)):
        if password and password not in passwords.values():
            passwords[role] = password
    return passwords


def _given_or_derived(host: HostVariables, password_key: str, secret_key: str) -> str | None:
    if password := _text(host, password_key):
        return password
    secret = _text(host, secret_key)
    if secret is None:
        return None
    # A serial that only the state directory knows could be lost, and the password with it.
    serial = host.own("node_serial")
    if serial is None:
        raise FleetError(f"{secret_key} is set, so node_serial must be too.")
    return derive_password(secret, str(serial))


def _text(host: HostVariables, key: str) -> str | None:
    value = host.get(key)
    # YAML reads 0123456 as 42798, and the BMC would be given a password that nobody has written down.
    is_lossy = isinstance(value, int) and key in ("bmc_new_password", "bmc_password_secret")
    if is_lossy or isinstance(value, (bool, float, list, dict)):
        raise FleetError(f"YAML has turned {key} into something other than text. Put it in quotes.")
    return None if value is None else str(value)
