"""The controller's side of a task on the fabric. `module_utils/_ansible/fabric.py` is the other side."""

from __future__ import annotations

from dataclasses import asdict, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure
from ansible.template import Templar
from ansible.utils import unsafe_proxy

from ...module_utils._ansible.fabric import pack, unpack
from ...module_utils._core.errors import FleetError
from ...module_utils._fabric.connection import DIAGS, FILE, UFM, Connection
from ...module_utils._fabric.graph import from_data
from ...module_utils._fabric.model import Fabric
from .._fleet.controller_action import ControllerAction
from .._fleet.state_dir import locked
from .._fleet.variables import plain_data
from .graph_file import GraphFile

GRAPH_OPTION: dict[str, dict[str, Any]] = {"graph": {"type": "path"}}
# Before 2.19, Ansible takes any text that an action returns for a template.
_TRUSTS_ANY_TEXT = not hasattr(Templar, "evaluate_expression")


class FabricAction(ControllerAction):
    argument_spec: ClassVar[dict[str, Any]]

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Whoever has root on a host chooses its adapters' descriptions.
        result = super().run(tmp, task_vars)
        return dict(unsafe_proxy.wrap_var(result)) if _TRUSTS_ANY_TEXT else result

    @cached_property
    def params(self) -> dict[str, Any]:
        return dict(plain_data(self.options(self.argument_spec)))

    @cached_property
    def connection(self) -> Connection:
        names = (field.name for field in fields(Connection))
        given = {name: self.params[name] for name in names if self.params.get(name) not in (None, "")}
        if "source" not in self.argument_spec:
            given["source"] = UFM
        given.setdefault("source", FILE if "path" in given else UFM if "url" in given else DIAGS)
        connection = Connection(**given)
        _check(connection)
        return connection

    def call(self, module: str, **arguments: Any) -> Any:
        """Run one of our modules on the task's host, and return what its function returned."""
        request = pack({"connection": asdict(self.connection), "arguments": arguments})
        try:
            answer = self._execute_module(f"gpufleet.cluster.{module}", {"request": request}, task_vars=self.task_vars)
        except AnsibleConnectionFailure as error:
            where = self._task.delegate_to or self.task_vars["inventory_hostname"]
            raise FleetError(f"This step runs on {where}, which cannot be reached: {error.message}") from None
        if answer.get("failed"):
            raise FleetError(" ".join(filter(None, [answer.get("msg"), answer.get("module_stderr")])))
        return unpack(answer["reply"])

    def discover(self) -> Fabric:
        """The fabric as it is now, with only the names that its source gives."""
        return from_data(self.call("fabric_info"))

    @cached_property
    def graph(self) -> GraphFile:
        return self.graph_at(self.params["graph"])

    def graph_at(self, path: str | None) -> GraphFile:
        if path:
            return GraphFile(Path(path).expanduser().absolute())
        # This makes the state directory with its proper mode.
        with locked(self.state_dir):
            return GraphFile.in_state_dir(self.state_dir)


def _check(connection: Connection) -> None:
    if connection.timeout <= 0:
        raise FleetError("timeout must be more than 0.")
    if connection.source == FILE and not connection.path:
        raise FleetError("`source: file` needs path.")
    if connection.source == UFM and not connection.url:
        raise FleetError("UFM's url is not set.")
    if connection.source == UFM and not (connection.token or (connection.username and connection.password)):
        raise FleetError("UFM needs a token, or a username and a password.")
