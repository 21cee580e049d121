"""The MAAS stand-in, with servers that boot at once."""

import json
import time
import uuid
from dataclasses import asdict

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Step, Target
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.api import MaasApi
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.client import MaasClient
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.fleet import advance_machines
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.passes import Pacing, Pass, Passes
from lab.maas import MaasSpec, PowerError, SimulatedMaas

API_KEY = "consumerkey:tokenkey:tokensecret42"
BMC_PASSWORD = "bmc-hunter2"
SSH_KEY = "ssh-ed25519 AAAAsitekey operator"
QUICK = {"enlist_seconds": 0, "commission_seconds": 0, "deploy_seconds": 0, "release_seconds": 0}


class Server:
    def __init__(self, number):
        self.name = f"gpu{number:03}"
        self.mac = f"02:aa:00:00:{number // 256:02x}:{number % 256:02x}"
        self.address = f"10.77.{1 + number // 256}.{number % 256}"
        self.bmc_address = f"bmc{number}.invalid"
        self.boots = True
        self.power_calls = []
        self.installations = []

    def fields(self, **overrides):
        return {
            "mac": self.mac,
            "hostname": self.name,
            "ip_address": self.address,
            "bmc_address": self.bmc_address,
            "bmc_username": "root",
            "bmc_password": BMC_PASSWORD,
            **overrides,
        }

    def install(self, installation):
        self.installations.append(installation)

    def boot_from_disk(self):
        pass

    def power_off(self):
        pass


class Site:
    """MAAS and its servers. It is MAAS's power driver too, so no BMC is needed."""

    def __init__(self, count=1, tls=None, **spec):
        self.servers = [Server(number) for number in range(1, count + 1)]
        self.server = self.servers[0]
        spec = {"subnet": "10.77.0.0/16", "ssh_keys": [SSH_KEY], **QUICK, **spec}
        self.maas = SimulatedMaas(MaasSpec(API_KEY, **spec), power=self)
        self.maas.start(tls=tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.maas.port}/MAAS"

    def power_on(self, parameters):
        server = self._power(parameters, "on")
        if server.boots:
            self.maas.network_boot(server.mac, server)

    def power_off(self, parameters):
        self._power(parameters, "off")

    def _power(self, parameters, state):
        if parameters["power_pass"] != BMC_PASSWORD:
            raise PowerError("Redfish request failed with response status code: 401.")
        server = next(server for server in self.servers if server.bmc_address == parameters["power_address"])
        server.power_calls.append(state)
        return server

    @property
    def machine(self):
        """MAAS's record of the first server."""
        return self.maas.machine(self.server.mac)

    def writes(self):
        return [request.op or request.method for request in self.maas.requests if request.method != "GET"]

    def client(self):
        return MaasClient(self.url, API_KEY)

    def take_pass(self, due, state="deployed", check_mode=False, client=None, wait_timeout=60):
        """Do what one call of the module does, without Ansible."""
        options = {"state": state, "architecture": "amd64/generic", "distro_series": "jammy"}
        targets = {target.name: target for target in due}
        outcomes = advance_machines(lambda: MaasApi(client or self.client()), targets, options, check_mode)
        steps = {name: Step(**json.loads(json.dumps(asdict(step)))) for name, step in outcomes.results.items()}
        return Pass(steps, outcomes.failures, Pacing(wait_timeout, poll_interval=0.01))

    def run(self, state="deployed", *, check_mode=False, client=None, between_passes=None, wait_timeout=60, **fields):
        def call_module(due):
            if between_passes and due[0].memo:
                between_passes()
            return self.take_pass(due, state, check_mode, client, wait_timeout)

        targets = {server.name: Target(server.name, server.fields(**fields)) for server in self.servers}
        return Passes(targets, {}, call_module, show=lambda line: None).run()


def oauth_header(key=API_KEY, nonce=None, timestamp=None, ampersand="%26"):
    consumer, token, secret = key.split(":")
    return {
        "Authorization": f'OAuth oauth_version="1.0", oauth_signature_method="PLAINTEXT", '
        f'oauth_consumer_key="{consumer}", oauth_token="{token}", oauth_signature="{ampersand}{secret}", '
        f'oauth_nonce="{nonce or uuid.uuid4().hex}", oauth_timestamp="{int(timestamp or time.time())}"'
    }
