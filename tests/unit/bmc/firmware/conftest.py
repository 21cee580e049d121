import pytest

from tests.support.firmware import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
