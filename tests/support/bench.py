"""Benches for the tests of acceptance: a scripted one and a real one."""

import contextlib
import os

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.profiles import parse_profile, resolve_profile
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.bench import Tools
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.local_bench import LocalBench
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.orders import Order
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import System


def order(test, timeout=120, team=None, **options):
    return Order(test, test, timeout, options, team)


def as_profile(profile):
    """From a name, a mapping or nothing."""
    return parse_profile(profile) if isinstance(profile, dict) else resolve_profile(profile)


class FakeBench:
    """Runs the scripted programs of a `FakeSystem`."""

    def __init__(self, system, profile=None, seconds=120, **tools):
        self.system, self.profile, self.tools = system, as_profile(profile), Tools(**tools)
        self.deadline, self.why_stopped = Deadline(seconds), None
        self.directory = system.path("/bench")
        self.directory.mkdir(parents=True, exist_ok=True)
        self.environments, self.undone, self.said = [], [], []

    def run(self, argv, timeout=None, env=None, on_line=None):
        self.environments.append(dict(env or {}))
        done = self.system.run(argv, timeout, env)
        for line in filter(None, done.stdout.splitlines() if on_line else []):
            on_line(line)
        return done

    @contextlib.contextmanager
    def undoing(self, argv):
        try:
            yield
        finally:
            self.undone.append(list(argv))
            with contextlib.suppress(FleetError):
                self.system.run(argv)

    def progress(self, words):
        self.said.append(words)


def local_bench(directory, profile=None, seconds=120, system=None, **tools):
    """Runs real programs: `with local_bench(tmp_path) as bench: bench.carry_out(test, order(...))`."""
    return LocalBench(system or System(), as_profile(profile), Tools(**tools), seconds, parent=directory)


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
