"""Reach a host with OpenSSH itself, the way the inventory tells Ansible to."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.plugins.loader import connection_loader

from ...module_utils._core import commands
from ...module_utils._core.commands import Completed
from ...module_utils._core.errors import FleetError
from ...module_utils._core.schema import whole_number
from .._fleet.variables import HostVariables

ARGUMENT_VARIABLES = ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args")
PASSWORD_VARIABLES = ("ansible_ssh_password", "ansible_ssh_pass", "ansible_password")
SSH_FAILED = 255
_CONNECT_SECONDS = 10
_NAMES_OF_SSH = ("ssh", "smart", "ansible.builtin.ssh", "ansible.legacy.ssh")
_NAMES_A_USER = re.compile(r"-l|(-o)?\s*(?i:user)[\s=]")


@dataclass(frozen=True)
class SshEndpoint:
    address: str
    arguments: list[str]
    uses_password: bool = False
    """Or another secret that only Ansible's own connection can present."""
    user: str | None = None
    """None where ssh's own arguments or configuration choose."""
    executable: str = "ssh"
    connect_seconds: int = _CONNECT_SECONDS

    def run(
        self,
        command: str,
        timeout: float,
        options: dict[str, str] | None = None,
        stdin: bytes = b"",
        most_bytes: int = commands.MOST_OUTPUT,
    ) -> Completed:
        # ssh keeps the first value that it is given for an option, so ours go before the inventory's.
        ours = {"BatchMode": "yes", "ControlPath": "none", "ConnectTimeout": self.connect_seconds, **(options or {})}
        flags = [f"-o{name}={value}" for name, value in ours.items()]
        # Of -t and -T the last one counts. A terminal would echo the input, and never pass on its end.
        no_terminal = ["-T"] if stdin else []
        argv = [self.executable, *flags, *self.arguments, *no_terminal, "--", self.address, command]
        return commands.run(argv, timeout, stdin=stdin, most_bytes=most_bytes)


@dataclass(frozen=True)
class SshDefaults:
    """What ansible.cfg, the environment and the command line say."""

    user: str | None = None
    port: int | None = None
    private_key_file: str | None = None
    arguments: dict[str, str] = field(default_factory=dict)
    """By the inventory variable that would override them."""
    executable: str = "ssh"
    connect_seconds: int = _CONNECT_SECONDS
    checks_host_keys: bool = True
    uses_password: bool = False
    connection: str = "ssh"


def configured_defaults() -> SshDefaults:
    # Loading the plugin makes its options known.
    connection_loader.get("ssh", class_only=True)

    def setting(name: str) -> Any:
        return context.CLIARGS.get(name) or constants.config.get_config_value(
            name, plugin_type="connection", plugin_name="ssh"
        )

    # This setting came with ansible-core 2.19.
    has_inline_key = "private_key" in constants.config.get_configuration_definitions("connection", "ssh") and bool(
        setting("private_key")
    )
    return SshDefaults(
        user=setting("remote_user"),
        port=setting("port"),
        private_key_file=setting("private_key_file"),
        arguments={variable: setting(variable.removeprefix("ansible_")) or "" for variable in ARGUMENT_VARIABLES},
        executable=setting("ssh_executable"),
        connect_seconds=setting("timeout"),
        checks_host_keys=setting("host_key_checking"),
        uses_password=has_inline_key or any(map(context.CLIARGS.get, ("ask_pass", "connection_password_file"))),
        connection=context.CLIARGS.get("connection") or constants.config.get_config_value("DEFAULT_TRANSPORT"),
    )


def is_reached_by_ssh(host: HostVariables, defaults: SshDefaults) -> bool:
    return (host.text("ansible_connection") or defaults.connection) in _NAMES_OF_SSH


def endpoint_of(host: HostVariables, defaults: SshDefaults) -> SshEndpoint:
    user = host.first_text("ansible_ssh_user", "ansible_user") or defaults.user
    key_file = host.first_text("ansible_ssh_private_key_file", "ansible_private_key_file") or defaults.private_key_file
    checks_host_keys = host.flag("ansible_host_key_checking", defaults.checks_host_keys)
    trust = [] if host.flag("ansible_ssh_host_key_checking", checks_host_keys) else ["-oStrictHostKeyChecking=no"]
    flags = {
        "-l": user,
        "-p": host.first_text("ansible_ssh_port", "ansible_port") or defaults.port,
        "-i": key_file and Path(key_file).expanduser(),
    }
    own = [word for flag, value in flags.items() if value for word in (flag, str(value))]
    first, common, extra = (_arguments(host, variable, defaults) for variable in ARGUMENT_VARIABLES)
    secret = host.first_text(*PASSWORD_VARIABLES, "ansible_ssh_private_key", "ansible_private_key")
    return SshEndpoint(
        address=host.first_text("ansible_ssh_host", "ansible_host") or host.name,
        # In Ansible's order, so that the same one wins where two disagree.
        arguments=[*first, *trust, *own, *common, *extra],
        uses_password=bool(secret) or defaults.uses_password,
        user=None if any(map(_NAMES_A_USER.match, first)) else user,
        executable=host.text("ansible_ssh_executable") or defaults.executable,
        connect_seconds=connect_seconds(host, defaults),
    )


def connect_seconds(host: HostVariables, defaults: SshDefaults) -> int:
    return whole_number(host.get("ansible_ssh_timeout", defaults.connect_seconds), "ansible_ssh_timeout")


def _arguments(host: HostVariables, variable: str, defaults: SshDefaults) -> tuple[str, ...]:
    # An empty value in the inventory takes back what ansible.cfg says.
    text = host.text(variable) if variable in host else defaults.arguments.get(variable)
    try:
        return _words(text or "")
    except ValueError as error:
        raise FleetError(f"{variable} cannot be split into words: {error}.") from None


@lru_cache
def _words(text: str) -> tuple[str, ...]:
    return tuple(shlex.split(text))
