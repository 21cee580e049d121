import pytest

from tests.support.access import PLUGINS, Clock, Network, Site


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The product and the BMCs' lockouts share it."""
    clock = Clock()
    for module in (f"{PLUGINS}.plugin_utils._access.logins", f"{PLUGINS}.plugin_utils._access.rotation"):
        monkeypatch.setattr(f"{module}.time", clock)
    monkeypatch.setattr("lab.bmc.access.time", clock)
    return clock


@pytest.fixture
def network():
    with Network() as network:
        yield network


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
