import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.variables import HostVariables
from tests.support.hostvars import Hostvars


@pytest.fixture
def host():
    """Makes gpu001 with these inventory variables."""

    def make(**variables):
        return HostVariables("gpu001", {"hostvars": Hostvars(gpu001=variables)}, Templar(DataLoader()))

    return make
