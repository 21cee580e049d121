import pytest

from tests.support.bmc_health import Examinations
from tests.unit.bmc.conftest import recorded, serve_tree

__all__ = ["recorded", "serve_tree"]


@pytest.fixture
def examine(tmp_path):
    return Examinations(tmp_path / "state")


@pytest.fixture
def bmc(start_bmc):
    return start_bmc(powered_on=True)
