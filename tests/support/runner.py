"""Acceptance's runner on a light node, with one test that runs whatever shell its order holds."""

import json
import os
import signal

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.orders import Order
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.places import LOCK_FILE, STATUS_FILE
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.polling import poll_script, read_poll
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.standing import Standing
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import CHECKS
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.locks import is_locked
from tests.support.bench import is_alive
from tests.support.waiting import wait_until

RUN = "20260101T000000Z"
# As under torchrun, its worker has a session of its own. `/tmp/container` stands for what only a command removes.
LOAD = """
import os, subprocess, time
worker = subprocess.Popen(["python3", "-Sc", "import time; time.sleep(600)"], start_new_session=True)
open("/tmp/container", "w").close()
print(os.getpid(), worker.pid, flush=True)
time.sleep(600)
"""
_ANSWERING = """
import json, os, sys, types
sys.path.insert(0, "/usr/local/bin/gpufleet")
from gpufleet._agent.remote import answer
from gpufleet._node.accept.results import Result

def script(bench, order):
    with bench.undoing(["python3", "-Sc", "import os; os.unlink('/tmp/container')"]):
        bench.run(["python3", "-Sc", order.options["source"]], on_line=bench.progress).checked()
    return Result(order.test)

sys.modules["gpufleet._node.accept.catalog"] = types.SimpleNamespace(TESTS={"script": script})
request = json.load(sys.stdin)
if "check_every" in request:
    from gpufleet._node.accept import runner
    runner._SECONDS_BETWEEN_CHECKS = request["check_every"]
print(json.dumps(answer(request)["document"]), flush=True)
os._exit(0)
"""


def script(order_id, source="", timeout=600):
    return Order(order_id, "script", timeout, {"source": source}).to_dict()


def counters(order_id="counters"):
    return Order(order_id, "counters", 600).to_dict()


def only_checks(*names, **settings):
    return {"skip_checks": [check.name for check in CHECKS if check.name not in names], **settings}


class HeldNode:
    def __init__(self, node):
        self.node = node

    def ask(self, what, run=RUN, **request):
        done = self.node.run("python3", "-Sc", _ANSWERING, stdin=json.dumps({"accept": what, "run": run, **request}))
        assert done.returncode == 0, done.stderr
        return Standing.from_dict(json.loads(done.stdout))

    def hold(self, *orders, settings=None, **request):
        return self.ask("hold", settings=settings or only_checks("host_versions"), tools={}, orders=orders, **request)

    def poll(self, known=0):
        return read_poll(RUN, self.node.run("sh", "-c", poll_script(RUN, known)).stdout)

    def entries(self, count):
        def if_enough():
            entries = (self.poll() or self.ask("poll")).entries
            return entries if len(entries) >= count else None

        return wait_until(if_enough, f"{count} entries", interval=0.5)

    def loading_processes(self):
        """Of `LOAD`, once it runs."""
        progress = wait_until(lambda: (self._status()["activity"] or {}).get("progress"), "the load")
        return [int(pid) for pid in progress.split()]

    def signal(self, number):
        os.kill(self._status()["pid"], number)

    @property
    def is_held(self):
        return is_locked(self.node.path(LOCK_FILE))

    def leftovers(self, processes):
        """What is there at the moment at which the node is free again."""
        wait_until(lambda: not self.is_held, "the node to be free")
        patterns = ("tmp/container", "run/gpufleet/accept", "var/lib/gpufleet/accept/benches/*")
        return [*filter(is_alive, processes), *(path for each in patterns for path in self.node.root.glob(each))]

    def close(self):
        if self.is_held:
            self.signal(signal.SIGTERM)
            self.leftovers([])

    def _status(self):
        return json.loads(self.node.read(STATUS_FILE))
