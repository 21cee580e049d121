import pytest

from tests.support.bmc import TreeBmc
from tests.unit.bmc.recorded_trees import documents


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
