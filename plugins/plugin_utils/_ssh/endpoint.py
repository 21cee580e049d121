"""Reach a host with OpenSSH itself, the way the inventory tells Ansible to."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.plugins.loader import connection_loader

from ...module_utils._core import commands
from ...module_utils._core.commands import Completed
from .._fleet.variables import HostVariables

ARGUMENT_VARIABLES = ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args")
_CONNECT_SECONDS = 10
SSH_FAILED = 255


@dataclass(frozen=True)
class SshEndpoint:
    address: str
    arguments: list[str]
    uses_password: bool = False

    def run(self, command: str, timeout: float, options: dict[str, str] | None = None) -> Completed:
        # ssh keeps the first value that it is given for an option, so ours go before the inventory's.
        ours = {"BatchMode": "yes", "ControlPath": "none", "ConnectTimeout": str(_CONNECT_SECONDS), **(options or {})}
        flags = [f"-o{name}={value}" for name, value in ours.items()]
        return commands.run(["ssh", *flags, *self.arguments, "--", self.address, command], timeout)


@dataclass(frozen=True)
class SshDefaults:
    """What ansible.cfg, the environment and the command line say."""

    user: str | None = None
    port: int | None = None
    private_key_file: str | None = None
    arguments: dict[str, str] = field(default_factory=dict)
    """By the inventory variable that would override them."""


def configured_defaults() -> SshDefaults:
    # Loading the plugin makes its options known.
    connection_loader.get("ssh", class_only=True)

    def setting(name: str) -> Any:
        return context.CLIARGS.get(name) or constants.config.get_config_value(
            name, plugin_type="connection", plugin_name="ssh"
        )

    arguments = {variable: setting(variable.removeprefix("ansible_")) or "" for variable in ARGUMENT_VARIABLES}
    return SshDefaults(setting("remote_user"), setting("port"), setting("private_key_file"), arguments)


def endpoint_of(host: HostVariables, defaults: SshDefaults) -> SshEndpoint:
    key_file = _first(host, "ansible_ssh_private_key_file", "ansible_private_key_file") or defaults.private_key_file
    flags = {
        "-l": _first(host, "ansible_ssh_user", "ansible_user") or defaults.user,
        "-p": _first(host, "ansible_ssh_port", "ansible_port") or defaults.port,
        "-i": key_file and Path(key_file).expanduser(),
    }
    arguments = [word for flag, value in flags.items() if value for word in (flag, str(value))]
    for variable in ARGUMENT_VARIABLES:
        arguments += shlex.split(host.text(variable) or defaults.arguments.get(variable, ""))
    return SshEndpoint(
        address=_first(host, "ansible_ssh_host", "ansible_host") or host.name,
        arguments=arguments,
        uses_password=bool(_first(host, "ansible_ssh_password", "ansible_ssh_pass", "ansible_password")),
    )


def _first(host: HostVariables, *variables: str) -> str | None:
    return next(filter(None, map(host.text, variables)), None)
