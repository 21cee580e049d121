"""bmc_discovery, and what other tasks make of its finds."""

import pytest

from tests.support.access import SECRET, SUBNET


@pytest.fixture
def leases(network, site, tmp_path):
    """Give each BMC a lease for the address that it is at, unless told otherwise."""

    def write(macs_by_number=None):
        macs = macs_by_number or {number: bmc.spec.bmc_mac for number, bmc in network.bmcs.items()}
        site.variables["bmc_lease_files"] = [network.write_leases(tmp_path / "leases", macs)]

    return write


@pytest.fixture
def pair(network, site, leases):
    bmcs = network.start(1), network.start(2)
    site.hosts = {"gpu001": network.row(1), "gpu002": network.row(2)}
    leases()
    return bmcs


def logins(bmc):
    return [request for request in bmc.requests if request.had_credentials]


def swap(network):
    first, second = network.unplug(1), network.unplug(2)
    network.plug(first, 2)
    network.plug(second, 1)


def test_a_bmc_is_found_by_its_lease_and_every_task_then_has_its_address(site, network, pair):
    stranger = network.start(3)
    site.hosts["gpu001"]["node_mac_from_bmc"] = True
    assert "Run bmc_discovery" in site.run("bmc_info")["failed_hosts"]["gpu001"]

    result = site.run("bmc_discovery")

    found = {"bmc_address": network.address(1), "node_mac": "02:00:00:00:00:01", "node_serial": "TAG0001"}
    assert result["hosts"]["gpu001"] == {**found, "changed": True}
    assert result["diff"][0]["after"] == found
    assert site.host("gpu001").get("node_mac") == "02:00:00:00:00:01"
    assert site.host("gpu002").get("node_mac") is None
    assert site.run("bmc_info")["hosts"]["gpu002"]["serial"] == "TAG0002"
    assert stranger.requests == []


def test_a_second_run_changes_nothing_and_logs_in_nowhere(site, pair):
    site.variables["node_mac_from_bmc"] = True
    site.run("bmc_discovery")
    pair[0].requests.clear()

    result = site.run("bmc_discovery")

    assert (result["changed"], result["failed_hosts"]) == (False, {})
    assert [(request.path, request.had_credentials) for request in pair[0].requests] == [("/redfish/v1", False)]


def test_the_inventorys_own_values_win_and_leave_nothing_to_do(site, pair):
    site.variables["node_mac_from_bmc"] = True
    site.run("bmc_discovery", hosts=["gpu001"])
    site.hosts = {"gpu001": {**site.hosts["gpu001"], "bmc_address": "127.83.0.6", "node_mac": "02:00:00:00:00:99"}}
    site.hosts["rented"] = {"node_serial": "RENTED1"}
    site.module_calls = 0

    assert site.run("bmc_discovery")["hosts"] == {}
    assert site.module_calls == 0
    assert [site.host("gpu001").get(key) for key in ("bmc_address", "node_mac")] == ["127.83.0.6", "02:00:00:00:00:99"]


def test_a_serial_is_found_by_probing_and_strangers_are_reported_but_get_no_password(site, network):
    _, outside_limit, stranger = network.start(4), network.start(2), network.start(5)
    site.hosts = {"gpu004": network.row(4, "bmc_mac", node_serial="tag0004 "), "gpu002": network.row(2, "bmc_mac")}
    site.variables["bmc_discovery_subnets"] = [SUBNET]

    result = site.run("bmc_discovery", hosts=["gpu004"])

    assert result["hosts"]["gpu004"]["bmc_address"] == network.address(4)
    assert result["unlisted"] == [
        {"address": network.address(5), "vendor": "Dell", "serial": "TAG0005", "mac": "02:00:00:01:00:05"}
    ]
    assert "TAG0005" in site.lines[-1]
    assert logins(stranger) == logins(outside_limit) == []
    stranger.requests.clear()
    assert not site.run("bmc_discovery", hosts=["gpu004"])["changed"]
    assert stranger.requests == []
    assert site.run("bmc_discovery", hosts=["gpu004"], refresh=True)["unlisted"] == result["unlisted"]


def test_a_mac_address_alone_yields_the_serial(site, pair):
    del site.hosts["gpu001"]["node_serial"]

    site.run("bmc_discovery")

    assert site.host("gpu001").get("node_serial") == "TAG0001"
    assert not site.run("bmc_discovery")["changed"]


def test_a_lease_that_points_at_another_server_earns_it_no_password(site, pair, leases):
    leases({2: pair[0].spec.bmc_mac})

    failed = site.run("bmc_discovery", hosts=["gpu001"])["failed_hosts"]

    assert "but that is the BMC of TAG0002" in failed["gpu001"]
    assert logins(pair[1]) == []


def test_bmcs_that_swap_addresses_are_followed_and_take_their_pins_along(site, network, pair, leases):
    site.variables["bmc_validate_certs"] = True
    site.run("bmc_discovery", pin_new_certs=True)
    swap(network)
    leases()

    rehearsal = site.run("bmc_discovery", check=True)
    assert (rehearsal["failed_hosts"], site.run("bmc_info", check=True)["failed_hosts"]) == ({}, {})
    site.new_run()
    result = site.run("bmc_discovery")

    assert result["diff"] == rehearsal["diff"]
    assert result["hosts"]["gpu001"]["bmc_address"] == network.address(2)
    assert site.run("bmc_info")["failed_hosts"] == {}
    assert [bmc.failed_logins for bmc in pair] == [0, 0]


def test_a_bmc_that_moved_and_has_another_certificate_needs_a_repin(site, network, pair, leases):
    site.variables["bmc_validate_certs"] = True
    site.run("bmc_discovery", pin_new_certs=True)
    network.plug(network.unplug(1), 3)
    pair[0].replace_certificate()
    pair[0].requests.clear()
    leases()

    assert "has changed since it was pinned" in site.run("bmc_discovery", pin_new_certs=True)["failed_hosts"]["gpu001"]
    assert logins(pair[0]) == []
    assert site.run("bmc_discovery", repin=["gpu001"])["failed_hosts"] == {}


@pytest.mark.parametrize("module", ["bmc_discovery", "bmc_info", "bmc_account"])
def test_a_misspelt_host_in_repin_fails_the_task_before_any_request(site, pair, module):
    result = site.run(module, repin=["gpu01"])

    assert "names gpu01, which is neither" in result["msg"]
    assert "Did you mean gpu001" in result["msg"]
    assert [bmc.requests for bmc in pair] == [[], []]


def test_repin_takes_the_address_of_a_bmc_that_has_no_pin_yet(site, network, pair):
    site.hosts["gpu001"]["bmc_address"] = network.address(1)
    site.variables["bmc_validate_certs"] = True

    assert "gpu001" in site.run("bmc_info", repin=[network.address(1)])["hosts"]


def test_an_address_that_is_now_anothers_is_forgotten_and_a_silent_one_is_kept(site, network, pair):
    site.run("bmc_discovery")
    network.unplug(1)
    network.unplug(2)
    stranger = network.start(1, service_tag="OTHER01", bmc_mac="02:00:00:01:00:99")

    failed = site.run("bmc_discovery")["failed_hosts"]

    assert "no Redfish service answers" in failed["gpu002"]
    assert [site.host(name).get("bmc_address") for name in site.hosts] == [None, network.address(2)]
    assert sorted(site.run("bmc_info")["failed_hosts"]) == ["gpu001", "gpu002"]
    assert logins(stranger) == []


def test_two_bmcs_that_claim_one_serial_get_no_password(site, network):
    twins = network.start(1), network.start(2, service_tag="TAG0001")
    site.hosts["gpu001"] = network.row(1, "bmc_mac")

    assert "each claim" in site.run("bmc_discovery", subnets=[SUBNET])["failed_hosts"]["gpu001"]
    assert [logins(bmc) for bmc in twins] == [[], []]


def test_check_mode_serves_the_rest_of_its_run_and_stores_nothing(site, pair):
    assert site.run("bmc_discovery", check=True)["changed"]
    assert site.run("bmc_info", check=True)["failed_hosts"] == {}
    assert not site.state.exists()
    assert site.run("bmc_discovery")["changed"]
    assert (site.state / "bmc_discovery.json").exists()


def test_a_bmc_that_demands_a_new_password_gives_its_pxe_port_after_the_change(site, pair):
    pair[0].plant("must_change_password")
    site.variables.update(node_mac_from_bmc=True, bmc_password_secret=SECRET)

    assert list(site.run("bmc_discovery")["pending_hosts"]) == ["gpu001"]
    assert site.run("bmc_account")["failed_hosts"] == {}
    assert site.run("bmc_discovery")["hosts"]["gpu001"]["node_mac"] == "02:00:00:00:00:01"


def test_a_pxe_port_that_cannot_be_told_fails_only_a_host_that_maas_installs(site, network, pair):
    site.variables.update(node_mac_from_bmc=True, node_pxe_interface="NIC.Slot.99-1")
    site.hosts["gpu001"]["maas_url"] = "unused"

    result = site.run("bmc_discovery")

    assert "names the port NIC.Slot.99-1" in result["failed_hosts"]["gpu001"]
    assert "names the port NIC.Slot.99-1" in result["pending_hosts"]["gpu002"][0]
    assert site.host("gpu001").get("bmc_address") == network.address(1)


def test_a_missing_lease_file_is_named_and_the_others_still_count(site, pair, leases, tmp_path):
    leases({1: pair[0].spec.bmc_mac})
    site.variables["bmc_lease_files"].append(str(tmp_path / "absent"))

    result = site.run("bmc_discovery")

    assert list(result["hosts"]) == ["gpu001"]
    assert "absent cannot be read" in result["failed_hosts"]["gpu002"]


def test_the_inventory_check_counts_hosts_whose_bmc_is_still_to_be_found(site, network, pair):
    site.variables.update(maas_url="unused", maas_api_key="a:b:c", ansible_host_key_checking=False)
    site.variables.update(node_mac_from_bmc=True, bmc_discovery_port=network.port)
    site.hosts["gpu002"] = network.row(2, "bmc_mac", bmc_discovery_subnets=SUBNET)
    site.hosts["rented"] = {"node_serial": "RENTED1"}

    result = site.run("inventory_check")

    assert result["problems"] == []
    assert result["bmc_hosts"] == result["maas_hosts"] == ["gpu001", "gpu002"]


@pytest.mark.parametrize(
    ("variables", "says"),
    [
        ({"bmc_lease_files": None}, "so bmc_lease_files or bmc_discovery_subnets must be"),
        ({"bmc_password": None}, "bmc_mac is set, so bmc_password must be too"),
        ({"bmc_mac": "02:00:00:01:00:02"}, "is used 2 times"),
        ({"bmc_mac": 20000010001}, "bmc_mac 20000010001 is a number"),
        ({"bmc_discovery_subnets": ["127.83.0.0/16"]}, "at most 16,384 are probed"),
        ({"bmc_discovery_subnets": ["127.83.0.1/29"]}, "has host bits set"),
        ({"bmc_password_secret": "short"}, "at least 20 characters"),
    ],
)
def test_the_inventory_check_refuses_a_search_that_cannot_work(site, pair, variables, says):
    site.hosts["gpu001"].update(variables)

    [problem] = site.run("inventory_check")["problems"]

    assert says in problem
