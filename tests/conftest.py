import os
from pathlib import Path

import pytest
from hypothesis import settings

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._zipapp import build_program
from lab.light.building import build_node
from tests.support.bmc import TreeBmc, simulated_bmcs
from tests.support.bytecode import with_bytecode
from tests.support.fake_system import FakeSystem
from tests.support.playbooks import PROJECT
from tests.support.recorded_trees import documents
from tests.support.xorriso import path_with_xorriso

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def captures():
    """Output of real hardware, which is not part of the project."""
    directory = Path(os.environ.get("GPUFLEET_CAPTURES", PROJECT.parent / "shared" / "captures"))
    if not directory.is_dir():
        pytest.skip("the captures are absent: set GPUFLEET_CAPTURES")
    return directory


@pytest.fixture
def system(tmp_path):
    return FakeSystem(tmp_path / "root")


@pytest.fixture(scope="session")
def program():
    """The bytes of `gpufleet`."""
    return build_program()


@pytest.fixture(scope="session")
def compiled_program(program, tmp_path_factory):
    return with_bytecode(program, tmp_path_factory.mktemp("program"))


@pytest.fixture
def light_node(tmp_path, compiled_program):
    """Makes a healthy node of the light lab, which has `gpufleet` on its path."""

    def make(**options):
        node = build_node(tmp_path / "gpu001", **options)
        node.write("/usr/local/bin/gpufleet", compiled_program, mode=0o755)
        return node

    return make


@pytest.fixture
def xorriso_on_path(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PATH", path_with_xorriso(tmp_path_factory.mktemp("xorriso")))


@pytest.fixture
def start_bmc():
    with simulated_bmcs() as start:
        yield start


@pytest.fixture
def serve_tree():
    started = []

    def serve(documents):
        started.append(TreeBmc(documents))
        return started[-1]

    yield serve
    for bmc in started:
        bmc.server.stop()


@pytest.fixture
def recorded(captures, serve_tree):
    return lambda name: serve_tree(documents(captures / "metal" / f"{name}.tar.gz"))
