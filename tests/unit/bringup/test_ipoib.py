import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.ipoib import ipoib_addresses


@pytest.mark.parametrize(
    ("host_number", "addresses"),
    [("10.0.1.23", ["10.100.1.23/16", "10.101.5.23/22"]), (300, ["10.100.1.44/16", "10.101.5.44/22"])],
)
def test_an_address_follows_from_the_host_alone(host_number, addresses):
    assert ipoib_addresses(["10.100.0.0/16", "10.101.4.0/22"], host_number) == addresses


@pytest.mark.parametrize(
    ("subnets", "host_number", "advice"),
    [
        (["10.100.0.0/24"], "10.0.1.255", "no host number 255"),
        (["10.100.0.0/24"], "10.0.1.0", "no host number 0"),
        (["10.100.0.0/24"], 300, "no host number 300"),
        (["10.100.0.0/24"], "gpu001.example.org", "infiniband_ipoib_host_number"),
        (["10.100.0/33"], 1, "not a subnet"),
        ("10.100.0.0/24", 1, "must be a list"),
    ],
)
def test_an_address_that_cannot_be_used_is_refused(subnets, host_number, advice):
    with pytest.raises(FleetError, match=advice):
        ipoib_addresses(subnets, host_number)
