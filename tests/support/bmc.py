"""BMCs to test against, and a way to run the BMC modules' steps without Ansible."""

import copy
import json
from contextlib import ExitStack, contextmanager

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.bios import BiosRequest, bios_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.boot import boot_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.info import describe
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.power import Shutdown, power_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.visit import visit_bmc
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.fanout import fan_out
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Step, Target
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.passes import Pacing, Pass, Passes
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.results import single_result
from lab.bmc import BmcSpec, SimulatedBmc
from lab.bmc.certificate import Certificate
from lab.bmc.https import HttpsServer, Reply

PASSWORD = "correct-horse-battery"
PATIENT = Shutdown(timeout=60, force=False)


@contextmanager
def simulated_bmcs():
    """Give a function that starts an iDRAC without delays."""

    def start(**spec):
        instant = {"password": PASSWORD, "post_seconds": 0, "scheduling_seconds": 0, "job_seconds": 0}
        bmc = SimulatedBmc(BmcSpec(**{**instant, **spec}))
        bmc.start()
        stack.callback(bmc.stop)
        return bmc

    with ExitStack() as stack:
        yield start


class TreeBmc:
    """Serves documents by URI. A hook, by method and URI, answers in their place. Other writes are refused."""

    def __init__(self, documents):
        self.documents = copy.deepcopy(documents)
        self.hooks = {}
        self.requests = []
        self.server = HttpsServer(self._answer, Certificate("tree"))
        self.server.start("127.0.0.1", 0)
        self.port = self.server.port

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def _answer(self, request):
        self.requests.append(request)
        uri = f"{request.path}?{request.query}" if request.query else request.path
        if (request.method, uri) in self.hooks:
            return self.hooks[request.method, uri](request)
        if request.method != "GET":
            return Reply(405)
        if uri not in self.documents:
            return Reply(404, b"<html>Not found</html>")
        document = self.documents[uri]
        return Reply(200, document if isinstance(document, bytes) else {"@odata.id": uri, **document})


def target(bmc, **fields):
    login = {"address": f"127.0.0.1:{bmc.port}", "username": "root", "password": PASSWORD, "serial": None}
    trust = {"validate_certs": False, "ca_path": None, "pin": None, "may_pin": False, "must_pin": False}
    return Target("gpu001", {**login, **trust, **fields})


def run(bmc, take_step, check=False, timeout=30, wait=60, poll=0.01, on_progress=lambda line: None, **fields):
    """Return what a task for one BMC would."""

    def call_module(targets):
        by_name = {target.name: target for target in targets}
        outcomes = fan_out(by_name, lambda target: visit_bmc(target, take_step, timeout, check), width=1)
        steps = {name: Step(**json.loads(json.dumps(vars(step)))) for name, step in outcomes.results.items()}
        return Pass(steps, outcomes.failures, Pacing(wait, poll))

    return single_result("gpu001", Passes({"gpu001": target(bmc, **fields)}, {}, call_module, on_progress).run())


def info(*subsets):
    return lambda visit: Step(result=describe(visit.server, subsets))


def power(state, shutdown=PATIENT):
    return lambda visit: power_step(visit, state, shutdown)


def boot(device, persistent=False):
    return lambda visit: boot_step(visit, device, persistent)


def bios(attributes, shutdown=PATIENT, **options):
    return lambda visit: bios_step(visit, BiosRequest(attributes, shutdown, **options))


def clearing(bmc, fault, once_waiting_for):
    """For `on_progress`: clear a fault as soon as the run waits for something."""
    bmc.plant(fault)
    return lambda line: once_waiting_for in line and bmc.clear(fault)
