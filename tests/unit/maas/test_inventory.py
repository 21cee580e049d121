import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._inventory.maas_hosts import (
    as_query,
    groups_of,
    list_machines,
)

COMMISSIONING, DEPLOYED = 1, 6


class Listing:
    def __init__(self, *documents):
        self.documents = documents

    def read(self, path, **query):
        return self.documents


def machine(**fields):
    document = {"system_id": "abc123", "hostname": "gpu001", "fqdn": "gpu001.maas", "status": 4, **fields}
    return list_machines(Listing(document), {}, read_bmcs=False)["gpu001"]


def test_a_recorded_machine_becomes_a_host(captures):
    exchanges = json.loads((captures / "metal/maas/exchanges-3.4.10.json").read_text())
    (listing,) = (exchange["body"] for exchange in exchanges if exchange["note"] == "by mac")

    variables = list_machines(Listing(*listing), {}, read_bmcs=False)["gpu002"]

    assert variables["node_mac"] == "02:00:00:00:00:02"
    assert "node_serial" not in variables
    assert groups_of(variables, ["gpu_nodes"]) == [
        "gpu_nodes",
        "maas_status_new",
        "maas_pool_default",
        "maas_zone_default",
    ]


def test_tags_give_the_position_the_profile_and_the_groups():
    variables = machine(tag_names=["rack-r01", "unit-07", "profile-dell_xe9680", "head", "mirrors"])
    groups = groups_of(variables, ["gpu_nodes"])

    assert [variables[name] for name in ("node_rack", "node_unit", "node_profile")] == ["r01", 7, "dell_xe9680"]
    assert {"head", "mirrors", "rack_r01", "maas_tag_unit_07"} <= set(groups)
    assert "gpu_nodes" not in groups


@pytest.mark.parametrize(
    ("status", "boot_link", "address"),
    [
        (COMMISSIONING, {"mode": "auto"}, "gpu001.maas"),
        (COMMISSIONING, {"mode": "static", "ip_address": "10.0.0.7"}, "10.0.0.7"),
        (DEPLOYED, {"mode": "auto", "ip_address": "10.0.0.8"}, "10.0.0.8"),
    ],
)
def test_neither_a_passing_lease_nor_another_ports_address_becomes_the_hosts(status, boot_link, address):
    other = {"links": [{"mode": "static", "ip_address": "10.9.0.1"}]}
    network = {"boot_interface": {"links": [boot_link]}, "interface_set": [other], "ip_addresses": ["10.0.200.5"]}

    assert machine(status=status, **network)["ansible_host"] == address


def test_a_machine_must_pass_every_filter_and_an_unknown_one_is_named(make_site):
    site = make_site(2)

    def names(**filters):
        return list(list_machines(site.client(), as_query(filters), read_bmcs=False))

    site.run()
    assert names(status=["ready", "deployed"]) == ["gpu001", "gpu002"]
    assert names(status="deployed", mac_address=site.servers[1].mac) == ["gpu002"]
    assert names(status="new") == []
    with pytest.raises(FleetError, match=r"not_pool: No such constraint\. Check `filters`"):
        names(not_pool="spares")


def test_a_machine_in_two_racks_is_refused():
    with pytest.raises(FleetError, match="gpu001 has the tags rack-a and rack-b"):
        machine(tag_names=["rack-a", "rack-b"])


@pytest.mark.parametrize(("told", "serial"), [("7XK2P31", "7XK2P31"), ("To Be Filled By O.E.M.", None), (None, None)])
def test_only_a_real_serial_is_passed_on(told, serial):
    assert machine(hardware_info={"system_serial": told}).get("node_serial") == serial


@pytest.mark.parametrize("filters", [{"tags": []}, {"pool": None}, {"zone": ""}, {"op": "power_parameters"}])
def test_a_filter_that_would_list_something_else_is_refused(filters):
    with pytest.raises(FleetError):
        as_query(filters)
