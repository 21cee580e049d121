"""The base of the first_server_* actions, which run on the controller for the play's one host."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils._core.errors import FleetError
from .._fleet.controller_action import ControllerAction
from .._fleet.variables import HostVariables, plain_data
from .._ssh.endpoint import SshEndpoint, configured_defaults, endpoint_of
from .._ssh.known_hosts import known_hosts_path
from .attempt import Attempt, Workplace
from .delivery import Delivery
from .settings import Settings, read_settings


class FirstServerAction(ControllerAction):
    @cached_property
    def server(self) -> HostVariables:
        return self.host(self.task_vars["inventory_hostname"])

    @cached_property
    def workplace(self) -> Workplace:
        return Workplace(self.state_dir.absolute(), self.server.name)

    def read_attempt(self) -> Attempt:
        serial = self.server.text("node_serial")
        if not serial:
            raise FleetError("node_serial is not set. A disk is wiped only once the BMC has confirmed the serial.")
        return self.workplace.read_attempt(serial.strip())

    def delivery(self, settings: dict[str, Any]) -> Delivery:
        texts = {
            name: str(settings.get(name) or "") for name in ("iso", "iso_sha256", "serve_address", "web_url", "web_dir")
        }
        return Delivery(**texts, serve_port=int(settings.get("serve_port") or 0))

    def settings(self, settings: dict[str, Any]) -> Settings:
        """Join the role's variables, which come without their prefix, with the host's."""
        endpoint = endpoint_of(self.server, configured_defaults())
        given = {
            **{f"first_server_{name}": value for name, value in settings.items()},
            **{name: self.server.get(name) for name in ("ansible_host", "node_mac", "os_root_disk")},
            "inventory_hostname": self.server.name,
            "ansible_user": endpoint.user,
        }
        return read_settings(plain_data(given), [*self.delivery(settings).problems(), *self._problems_of(endpoint)])

    def _problems_of(self, endpoint: SshEndpoint) -> Iterator[str]:
        arguments, keys = " ".join(endpoint.arguments), known_hosts_path(self.state_dir)
        if "StrictHostKeyChecking=no" not in arguments and str(keys) not in arguments.replace("~/", f"{Path.home()}/"):
            yield (
                f"ansible_ssh_common_args lacks `-o UserKnownHostsFile={keys}`. The new host key is recorded there, "
                "and without it maas.yml could not log in."
            )
