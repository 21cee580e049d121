import pytest

from tests.support.fake_debian import FakeDebian


@pytest.fixture
def debian(system):
    return FakeDebian(system)
