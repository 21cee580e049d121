"""Recorded trees, and BMCs that behave unlike the simulated iDRAC."""

import base64
import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.confirm import confirm_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.identity import Identity
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.search import Search, Sightings, search
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._access.matching import Matcher, Row
from lab.bmc.https import Reply
from tests.support.access import SECRET
from tests.support.bmc import PASSWORD, target
from tests.support.recorded_trees import DELL, DGX, LENOVO, SUPERMICRO

ROOT = "/redfish/v1"
ACCOUNT = f"{ROOT}/AccountService/Accounts/7"
NEW_PASSWORD = "Another-Password-7"


def row(bmc, **variables):
    return {"bmc_address": f"127.0.0.1:{bmc.port}", "bmc_username": "root", "bmc_password": PASSWORD, **variables}


@pytest.mark.parametrize(
    ("name", "identity"),
    [
        (DELL, Identity("Dell", "CLLV0R3", "c8:4b:d6:7a:dc:bc")),
        (SUPERMICRO, Identity("Supermicro", None, "7c:c2:55:50:a8:ff")),
        (DGX, Identity("AMI", None, "5c:ff:35:fb:e6:e9")),
        (LENOVO, Identity("Lenovo")),
    ],
)
def test_one_request_without_credentials_tells_what_a_bmc_is(recorded, name, identity):
    bmc = recorded(name)

    seen = search(Search(bmc.port, addresses=[f"127.0.0.1:{bmc.port}"]), timeout=30)

    assert list(seen.services.values()) == [identity]
    assert [request.headers.get("Authorization") for request in bmc.requests] == [None]


@pytest.mark.parametrize(
    ("name", "interface", "bios", "says"),
    [
        (DELL, None, {}, "a0:88:c2:08:54:5c"),
        (DELL, None, {"PxeDev1EnDis": True, "PxeDev1Interface": "NIC.Embedded.1-1-1"}, "c8:4b:d6:7b:ab:92"),
        (SUPERMICRO, None, {}, "any of 11 ports"),
        (SUPERMICRO, "9", {}, "7c:c2:55:79:3f:8e"),
        (DGX, None, {}, "any of 6 ports"),
        (LENOVO, None, {}, "any of 4 ports"),
    ],
)
def test_the_pxe_port_is_the_one_that_the_bios_names_and_is_never_guessed(recorded, name, interface, bios, says):
    result = confirm_step(target(recorded(name), pxe={"interface": interface, "bios": bios}), timeout=30).result

    assert result.get("node_mac") == says or says in result["problem"]
    assert ("node_mac" in result) == (":" in says)


@pytest.mark.parametrize(("name", "user"), [(DELL, "root"), (SUPERMICRO, "root"), (DGX, "admin"), (LENOVO, "root")])
def test_each_vendors_account_is_found_and_allows_the_derived_length(recorded, site, name, user):
    site.hosts["gpu001"] = row(recorded(name), bmc_username=user, bmc_new_password="Aa9Aa9Aa9-Aa9Aa9Aa9")
    site.state.mkdir()
    account = {f"{user}@{site.hosts['gpu001']['bmc_address']}": {"in_force": "factory"}}
    (site.state / "bmc_logins.json").write_text(json.dumps({"version": 1, "accounts": account}))

    assert site.run("bmc_account", check=True)["hosts"] == {"gpu001": {"in_force": "factory", "changed": True}}


def test_a_bmc_that_says_nothing_of_itself_is_known_by_its_lease_alone():
    mine, other = Row("S1", "02:00:00:00:00:01", "a"), Row("S2", "02:00:00:00:00:02")
    services = {"a": Identity("Lenovo"), "b": Identity("Lenovo")}

    assert Matcher(Sightings(services, {"b": mine.mac}), [mine]).address_of(mine) == "b"
    assert Matcher(Sightings(services, {"a": other.mac}), [mine]).address_of(mine) is None
    assert Matcher(Sightings(services), [other]).address_of(other) is None


@pytest.fixture
def chassis(serve_tree):
    """One BMC for the servers A and B. While `demand` is set, the factory password earns the standard demand."""
    systems = {f"{ROOT}/Systems/{serial}": {"SerialNumber": serial, "Bios": {}} for serial in "AB"}
    bmc = serve_tree(
        {
            ROOT: {name: {"@odata.id": f"{ROOT}/{name}"} for name in ("Systems", "AccountService")},
            f"{ROOT}/Systems": {"Members": [{"@odata.id": uri} for uri in systems]},
            **systems,
            f"{ROOT}/AccountService": {"Accounts": {"@odata.id": f"{ROOT}/AccountService/Accounts"}},
            f"{ROOT}/AccountService/Accounts": {"Members": [{"@odata.id": ACCOUNT}]},
            ACCOUNT: {"UserName": "root", "@odata.etag": '"1"'},
        }
    )
    bmc.password, bmc.demand, bmc.refusals = PASSWORD, False, 0

    def log_in(request):
        if base64.b64decode(request.headers["Authorization"].split()[1]).decode() != f"root:{bmc.password}":
            bmc.refusals += 1
            return Reply(401)
        if bmc.demand and bmc.password == PASSWORD:
            info = {"MessageId": "Base.1.10.PasswordChangeRequired", "MessageArgs": [ACCOUNT]}
            return Reply(403, {"error": {"@Message.ExtendedInfo": [info]}})
        return Reply(200, bmc.documents[request.path])

    def change(request):
        if request.headers.get("If-Match") != '"1"':
            return Reply(428)
        bmc.password = request.body["Password"]
        return Reply(204)

    bmc.hooks.update({("GET", f"{ROOT}/Systems"): log_in, ("PATCH", ACCOUNT): change})
    return bmc


def test_servers_that_share_a_bmc_get_one_change_and_only_if_they_agree(site, chassis):
    site.hosts = {serial: row(chassis, node_serial=serial, bmc_password_secret=SECRET) for serial in "AB"}
    assert "share a BMC account" in site.run("bmc_account")["failed_hosts"]["B"]
    assert "serves several servers" in site.run("bmc_account", hosts=["A"])["failed_hosts"]["A"]
    assert chassis.writes == []

    site.variables["bmc_new_password"] = NEW_PASSWORD
    assert sorted(site.run("bmc_account")["hosts"]) == ["A", "B"]
    assert (len(chassis.writes), chassis.password, chassis.refusals) == (1, NEW_PASSWORD, 1)


def test_a_bmc_that_hides_its_serial_until_the_change_takes_the_operators_word(site, chassis):
    chassis.demand = True
    site.hosts["A"] = row(chassis, node_serial="A", bmc_new_password=NEW_PASSWORD)

    assert "bmc_allow_unconfirmed" in site.run("bmc_account")["failed_hosts"]["A"]
    assert chassis.writes == []
    assert site.run("bmc_account", allow_unconfirmed=True)["hosts"]["A"]["changed"]
    assert chassis.password == NEW_PASSWORD


def test_a_refusal_that_quotes_the_new_password_does_not_show_it(site, chassis):
    info = {"MessageId": "Base.1.10.PropertyValueFormatError", "Message": f"The value {NEW_PASSWORD} is wrong."}
    chassis.hooks["PATCH", ACCOUNT] = lambda request: Reply(400, {"error": {"@Message.ExtendedInfo": [info]}})
    site.hosts["A"] = row(chassis, node_serial="A", bmc_new_password=NEW_PASSWORD)

    assert "The value ******** is wrong" in site.run("bmc_account")["failed_hosts"]["A"]
