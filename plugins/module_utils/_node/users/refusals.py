"""Why a list of users cannot be applied to this host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..._core.errors import FleetError, did_you_mean
from ..system import System
from . import sudoers
from .accounts import Account, Accounts, logged_in_uids, look_up
from .authorized_keys import has_only_our_keys
from .wishes import User

_NO_LOGIN_SHELLS = ("/nologin", "/false")


def problems_on_host(system: System, accounts: Accounts, users: Sequence[User]) -> Iterator[str]:
    new = [user for user in users if user.name not in accounts.users]
    taken = look_up(system, [*(user.name for user in new), *(str(user.uid) for user in new if user.uid is not None)])
    for user in users:
        account = accounts.users.get(user.name)
        if account is not None:
            problems = [*_of_existing(system, accounts, user, account)]
        elif user.name in taken:
            problems = ["the account comes from a directory service, such as LDAP. Change it there."]
        else:
            problems = [*_of_new(system, accounts, user, taken)] if user.is_present else []
        if user.is_present:
            problems.extend(_of_missing_parts(system, accounts, user))
        yield from (f"{user.name}: {problem}" for problem in problems)


def _of_existing(system: System, accounts: Accounts, user: User, account: Account) -> Iterator[str]:
    is_logged_in = account.uid in logged_in_uids(system)
    if not user.is_present:
        if accounts.belongs_to_system(account.uid):
            yield f"this is a system account (uid {account.uid}), which cannot be absent."
        elif is_logged_in:
            yield "Ansible is logged in with this account. Log in with another one to make it absent."
        return
    if user.uid not in (None, account.uid):
        yield f"the uid is {account.uid}, not {user.uid}. Changing it would orphan files, so use `usermod` by hand."
    if is_logged_in:
        for loss in _losses_of_access(system, user, account):
            yield f"Ansible is logged in with this account. Log in with another one to take its {loss} away."


def _losses_of_access(system: System, user: User, account: Account) -> Iterator[str]:
    if not user.sudo and system.path(sudoers.rule_path(user.name)).exists():
        yield "sudo"
    if user.shell is not None and user.shell.endswith(_NO_LOGIN_SHELLS):
        yield "shell"
    # Keys that cannot be read are not written either.
    with suppress(FleetError):
        if not user.ssh_keys and has_only_our_keys(system, account):
            yield "last SSH key"


def _of_new(system: System, accounts: Accounts, user: User, taken: dict[str, int]) -> Iterator[str]:
    for owner, uid in taken.items():
        if uid == user.uid:
            yield f"the uid {uid} belongs to {owner}."
    home = system.path(f"/home/{user.name}")
    if home.exists() and home.stat().st_uid != user.uid:
        yield f"/home/{user.name} exists and belongs to uid {home.stat().st_uid}. Give that uid, or move it away."
    group = accounts.groups.get(user.name)
    if group is not None and accounts.belongs_to_system(group.gid):
        yield "a system group has this name, and the user would get its rights. Choose another name."


def _of_missing_parts(system: System, accounts: Accounts, user: User) -> Iterator[str]:
    for group in user.groups:
        if group not in accounts.groups:
            yield f"there is no group {group} in /etc/group.{did_you_mean(group, accounts.groups)}"
    if user.shell is not None and not system.path(user.shell).exists():
        yield f"the shell {user.shell} is not installed."
    if user.sudo and not system.has_program("visudo"):
        yield "sudo is not installed."
