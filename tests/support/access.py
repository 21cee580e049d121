"""Run BMC tasks, action and module together, in this process, against BMCs on a small loopback subnet."""

import importlib
import json
import socket
import tempfile
import time
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.variables import HostVariables
from lab.bmc import BmcSpec, SimulatedBmc
from tests.support.hostvars import Hostvars

PLUGINS = "ansible_collections.gpufleet.cluster.plugins"
SECRET = "a-secret-of-the-site-that-is-long"
SUBNET = "127.83.0.0/29"


class Clock:
    """In place of `time`: a sleep takes no time, and only sleeps move it."""

    def __init__(self):
        self.now = time.time()
        self.slept = 0

    def time(self):
        self.now += 0.001
        return self.now

    monotonic = time

    def sleep(self, seconds):
        self.now += seconds
        self.slept += seconds


class Network(ExitStack):
    """It holds one port on every address of the subnet, so that a probe can reach nothing but what the test started."""

    def __init__(self):
        super().__init__()
        self.port = 0
        self.bmcs = {}
        self._held = {}
        for number in range(1, 7):
            self._hold(number)

    def address(self, number):
        return f"127.83.0.{number}:{self.port}"

    def start(self, number, **spec):
        """The BMC of server N, at address N."""
        own = {"service_tag": f"TAG000{number}", "password": f"factory-{number}"}
        macs = {"mac": f"02:00:00:00:00:0{number}", "bmc_mac": f"02:00:00:01:00:0{number}"}
        bmc = SimulatedBmc(BmcSpec(**{**own, **macs, **spec}))
        self.callback(bmc.stop)
        self.plug(bmc, number)
        return bmc

    def plug(self, bmc, number):
        self._held.pop(number).close()
        bmc.start(f"127.83.0.{number}", self.port)
        self.bmcs[number] = bmc

    def unplug(self, number):
        bmc = self.bmcs.pop(number)
        bmc._server.stop()
        self._hold(number)
        return bmc

    def row(self, number, *without, **more):
        spec = self.bmcs[number].spec
        row = {"node_serial": spec.service_tag, "bmc_mac": spec.bmc_mac, "bmc_discovery_port": self.port}
        row.update(bmc_username="root", bmc_password=spec.password)
        return {**{name: value for name, value in row.items() if name not in without}, **more}

    def write_leases(self, path, macs_by_number):
        path.write_text("".join(f"0 {mac} 127.83.0.{number} * *\n" for number, mac in macs_by_number.items()))
        return str(path)

    def _hold(self, number):
        self._held[number] = holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((f"127.83.0.{number}", self.port))
        self.port = holder.getsockname()[1]


class _ExitError(Exception):
    pass


class Site:
    """`hosts` is the inventory, and `variables` those of the group `all`."""

    def __init__(self, directory):
        self.directory = directory
        self.state = directory / "state"
        self.hosts = {}
        self.variables = {"bmc_validate_certs": False}
        self.lines = []
        self.module_calls = 0
        self._templar = Templar(DataLoader())
        self.new_run()

    def new_run(self):
        self._temporary = tempfile.mkdtemp(dir=self.directory)

    def host(self, name):
        with self._in_this_run():
            host = HostVariables(name, self._task_vars(), self._templar)
            _ = host.found
        return host

    def run(self, module, check=False, **options):
        """Return the task's result. It is for all hosts, unless it has an address."""
        name = "bmc" if module == "bmc_info" else module
        kind = importlib.import_module(f"{PLUGINS}.action.{name}").ActionModule
        action = kind.__new__(kind)
        fleet = {} if "address" in options else {"hosts": list(self.hosts)}
        action._task = SimpleNamespace(args={**fleet, **options}, check_mode=check, action=module)
        action._templar, action.task_vars, action.show = self._templar, self._task_vars(), self.lines.append
        action._execute_module = lambda module_args, task_vars: self._execute(module, module_args, check)
        with self._in_this_run():
            try:
                return action.perform()
            except FleetError as error:
                return {"failed": True, "msg": str(error)}

    def _in_this_run(self):
        return patch("ansible.constants.DEFAULT_LOCAL_TMP", self._temporary)

    def _task_vars(self):
        hostvars = Hostvars({name: {**self.variables, **own} for name, own in self.hosts.items()})
        groups = {"all": list(self.hosts)}
        return {**self.variables, "hostvars": hostvars, "groups": groups, "gpufleet_state_dir": str(self.state)}

    def _execute(self, name, arguments, check):
        def leave(**result):
            raise _ExitError(json.dumps(result))

        self.module_calls += 1
        module = importlib.import_module(f"{PLUGINS}.modules.{name}")
        checked = ArgumentSpecValidator(module.ARGUMENT_SPEC).validate(arguments)
        assert not checked.error_messages
        stand_in = SimpleNamespace(params=checked.validated_parameters, check_mode=check, exit_json=leave)
        with patch.object(module, "AnsibleModule", lambda **_: stand_in):
            try:
                module.main()
            except _ExitError as result:
                return json.loads(str(result))
