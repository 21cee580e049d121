"""Which of a host's passwords its BMC has now, for those who pass it on and do not log in themselves."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from ...module_utils._bmc.address import parse_address
from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables
from .login_book import Entries, LoginBook
from .passwords import passwords_of


def password_in_force(host: HostVariables) -> str | None:
    """It never guesses. MAAS polls a BMC with what it is given, and would lock itself out."""
    address = host.text("bmc_address")
    if address is None:
        return None
    passwords = passwords_of(host)
    if len(passwords) < 2:
        return next(iter(passwords.values()), None)
    account = _entries(host.state_dir).account(host.required_text("bmc_username"), parse_address(address).endpoint)
    if account.in_force not in passwords or account.changing_to or account.in_force in account.refused:
        raise FleetError("It is not known which of its passwords the BMC has now. Run bmc_account or bmc_info first.")
    return passwords[str(account.in_force)]


def _entries(state_dir: Path) -> Entries:
    path = LoginBook(state_dir).path
    status = path.stat() if path.exists() else None
    return _read_once(state_dir, status and (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=1)
def _read_once(state_dir: Path, edition: object) -> Entries:
    """Thousands of hosts ask in a row."""
    return LoginBook(state_dir).read()
