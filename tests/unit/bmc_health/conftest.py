import pytest

from tests.support.bmc_health import Examinations


@pytest.fixture
def examine(tmp_path):
    return Examinations(tmp_path / "state")


@pytest.fixture
def bmc(start_bmc):
    return start_bmc(powered_on=True)
