"""Work out the change that gives a host its users."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..._core.errors import FleetError
from ..change import Change, Diff
from ..system import System
from . import sudoers
from .accounts import Accounts
from .authorized_keys import read_keys, write_keys
from .refusals import problems_on_host
from .wishes import User, problems_in_list

_DEFAULT_SHELL = "/bin/bash"
# No password matches it. useradd's own "!" also means "locked", and sshd without PAM then refuses keys.
_NO_PASSWORD = "*"
# An account that expired in 1970 is refused every login, and keeps its uid from being given to someone else.
_EXPIRED = "1"


@dataclass(frozen=True)
class _Access:
    """What we manage of one account."""

    shell: str
    groups: frozenset[str]
    is_expired: bool
    is_locked: bool
    sudo: bool
    keys: tuple[str, ...]

    def __str__(self) -> str:
        lines = [
            f"login: {'expired' if self.is_expired else 'locked' if self.is_locked else 'allowed'}",
            f"shell: {self.shell}",
            f"groups: {', '.join(sorted(self.groups))}",
            f"sudo: {'yes' if self.sudo else 'no'}",
            *(f"key: {key.encode(errors='replace').decode()}" for key in self.keys),
        ]
        return "".join(f"{line}\n" for line in lines)


@dataclass(frozen=True)
class _Update:
    user: User
    before: _Access | None
    after: _Access


def plan_users(system: System, users: Sequence[User]) -> Change | None:
    updates = _updates(system, users)
    if not updates:
        return None

    def apply() -> None:
        failures = []
        # Those with a uid of their own go first, so that useradd does not hand it to another.
        for update in sorted(updates, key=lambda update: update.user.uid is None):
            try:
                _apply(system, update)
            except FleetError as error:
                # One user's full disk quota must not keep another's access from being cut.
                failures.append(f"{update.user.name}: {error}")
        if failures:
            raise FleetError("\n".join(failures))
        unfinished = [update.user.name for update in _updates(system, users)]
        if unfinished:
            raise FleetError(f"{', '.join(unfinished)} did not change as asked. Run with --diff to see what is left.")

    diffs = [Diff(f"user {update.user.name}", str(update.before or ""), str(update.after)) for update in updates]
    return Change(f"users {', '.join(update.user.name for update in updates)}", diffs, apply)


def _updates(system: System, users: Sequence[User]) -> list[_Update]:
    if not users:
        return []
    accounts = Accounts(system)
    named = [user for user in users if user.has_valid_name]
    problems = [*problems_in_list(users), *problems_on_host(system, accounts, named)]
    updates = []
    for user in named:
        exists = user.name in accounts.users
        if not exists and not user.is_present:
            continue
        try:
            before = _current(system, accounts, user) if exists else None
        except FleetError as error:
            problems.append(f"{user.name}: {error}")
            continue
        updates.append(_Update(user, before, _wanted(user, before)))
    if problems:
        raise FleetError("\n".join(["The users cannot be set up:", *(f"- {problem}" for problem in problems)]))
    return [update for update in updates if update.before != update.after]


def _current(system: System, accounts: Accounts, user: User) -> _Access:
    account = accounts.users[user.name]
    try:
        keys = read_keys(system, account)
    except FleetError:
        if user.is_present and user.ssh_keys:
            raise
        # Nothing that users do to their home may keep their access from being cut.
        keys = []
    return _Access(
        shell=account.shell,
        groups=frozenset(name for name, group in accounts.groups.items() if user.name in group.members),
        is_expired=account.expiry_day == _EXPIRED,
        is_locked=account.is_locked_without_password,
        sudo=system.path(sudoers.rule_path(user.name)).exists(),
        keys=tuple(keys),
    )


def _wanted(user: User, current: _Access | None) -> _Access:
    current = current or _Access(_DEFAULT_SHELL, frozenset(), is_expired=False, is_locked=False, sudo=False, keys=())
    if not user.is_present:
        return replace(current, is_expired=True, sudo=False, keys=())
    return _Access(
        shell=user.shell or current.shell,
        groups=current.groups | set(user.groups),
        is_expired=False,
        is_locked=current.is_locked and not user.ssh_keys,
        sudo=user.sudo,
        keys=tuple(dict.fromkeys(key.strip() for key in user.ssh_keys)),
    )


def _apply(system: System, update: _Update) -> None:
    user, before, after = update.user, update.before, update.after
    if before is None:
        _create(system, user, after.shell)
        before = _current(system, Accounts(system), user)
    options = _usermod_options(before, after)
    if options:
        system.run(["usermod", *options, user.name]).checked()
    if after.sudo != before.sudo:
        (sudoers.grant if after.sudo else sudoers.revoke)(system, user.name)
    if after.keys != before.keys:
        write_keys(system, Accounts(system).users[user.name], after.keys)


def _create(system: System, user: User, shell: str) -> None:
    options = ["--create-home", "--shell", shell, "--password", _NO_PASSWORD]
    options += ["--gid", user.name] if user.name in Accounts(system).groups else ["--user-group"]
    if user.uid is not None:
        options += ["--uid", str(user.uid)]
    system.run(["useradd", *options, user.name]).checked()


def _usermod_options(before: _Access, after: _Access) -> list[str]:
    options = []
    if after.shell != before.shell:
        options += ["--shell", after.shell]
    if after.groups - before.groups:
        options += ["--append", "--groups", ",".join(sorted(after.groups - before.groups))]
    if after.is_expired != before.is_expired:
        options += ["--expiredate", _EXPIRED if after.is_expired else ""]
    if before.is_locked and not after.is_locked:
        options += ["--password", _NO_PASSWORD]
    return options
