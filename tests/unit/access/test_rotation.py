"""bmc_account, and the password that other tasks use after it."""

import itertools
import json
import re
import shutil
from dataclasses import replace
from unittest.mock import patch

import pytest
from ansible.template import trust_as_template
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.filter.bmc_password import bmc_password
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.client import Client
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.errors import WrongPasswordError
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.visit import visit_bmc
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.stored import StoredDocument
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._access.in_force import password_in_force
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._access.login_book import LoginBook
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._access.logins import Logins
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.passes import Pass
from tests.support.access import SECRET
from tests.support.bmc import info, target

WANTED = bmc_password(SECRET, "TAG0001")
NEXT_SECRET = "the-secret-that-replaces-the-first"


@pytest.fixture
def bmc(network, site):
    bmc = network.start(1)
    site.hosts["gpu001"] = network.row(1, bmc_address=network.address(1))
    site.variables["bmc_password_secret"] = SECRET
    return bmc


def test_the_derivation_never_changes():
    assert bmc_password("correct horse battery staple\n", " 7xk2m93") == "Ri2Qe4Hm4-Rs7Ui9Qs5"


@given(st.integers(min_value=0).map("S{:X}".format))
def test_a_derived_password_fits_every_vendors_rules(serial):
    password = bmc_password(SECRET, serial)

    assert 13 <= len(password) < 20
    assert all(re.search(kind, password) for kind in ("[A-Z]", "[a-z]", "[0-9]", "-"))
    assert not re.search(r"(.)\1|[A-Za-z]{3}|\d\d", password)
    assert password != bmc_password(NEXT_SECRET, serial)


def test_a_password_is_changed_once_and_every_later_task_has_it(site, bmc, clock):
    first, second, later = site.run("bmc_account"), site.run("bmc_account"), site.run("bmc_info")

    assert first["hosts"] == {"gpu001": {"in_force": "new", "changed": True}}
    assert (first["diff"][0]["before"], first["diff"][0]["after"]) == ({"password": "(factory)"}, {"password": "(new)"})
    assert (second["changed"], second["failed_hosts"], later["failed_hosts"]) == (False, {}, {})
    assert bmc.access.password == password_in_force(site.host("gpu001")) == WANTED
    assert (len(bmc.writes), bmc.failed_logins, clock.slept) == (1, 1, 2)
    stored = json.loads((site.state / "bmc_logins.json").read_text())
    assert list(stored["accounts"].values()) == [{"in_force": "new", "changing_to": None, "refused": []}]


def test_without_a_new_password_nothing_is_contacted_or_stored(site, bmc):
    del site.variables["bmc_password_secret"]

    assert site.run("bmc_account")["hosts"] == {}
    assert (site.module_calls, bmc.requests) == (0, [])
    assert site.run("bmc_info")["failed_hosts"] == {}
    assert not site.state.exists()


def test_check_mode_changes_no_bmc_and_guesses_wrong_only_once_however_often_it_runs(site, bmc):
    for _ in range(4):
        site.new_run()
        assert site.run("bmc_account", check=True)["hosts"] == {"gpu001": {"in_force": "factory", "changed": True}}
        assert site.run("bmc_info", check=True)["failed_hosts"] == {}

    assert (bmc.writes, bmc.failed_logins) == ([], 1)
    assert password_in_force(site.host("gpu001")) == "factory-1"


def test_a_second_rotation_needs_the_old_secret(site, bmc, clock):
    site.run("bmc_account")
    clock.sleep(3600)
    site.variables["bmc_password_secret"] = NEXT_SECRET
    assert "set bmc_old_password or bmc_old_password_secret" in site.run("bmc_account")["failed_hosts"]["gpu001"]

    site.variables["bmc_old_password_secret"] = SECRET
    assert site.run("bmc_info")["failed_hosts"] == {}
    assert password_in_force(site.host("gpu001")) == WANTED
    assert site.run("bmc_account")["diff"][0]["before"] == {"password": "(old)"}
    assert (bmc.access.password, bmc.access.lockouts) == (bmc_password(NEXT_SECRET, "TAG0001"), 0)


def test_a_bmc_that_was_reset_to_the_factory_is_rotated_again(site, bmc):
    site.run("bmc_account")
    bmc.access.password = "factory-1"

    assert site.run("bmc_account")["changed"]
    assert (bmc.access.password, bmc.access.lockouts) == (WANTED, 0)


class Killed(BaseException):
    pass


def killed_at(moment, site):
    """Stop the task just before or just after a request or a state write. Return whether it got that far."""
    moments = itertools.count()

    def mortal(function):
        def call(*arguments):
            if next(moments) == moment:
                raise Killed
            result = function(*arguments)
            if next(moments) == moment:
                raise Killed
            return result

        return call

    with (
        patch.object(Client, "_send", mortal(Client._send)),
        patch.object(StoredDocument, "write", mortal(StoredDocument.write)),
    ):
        try:
            site.run("bmc_account")
        except Killed:
            return True
    return False


def lose_the_state(site):
    shutil.rmtree(site.state, ignore_errors=True)
    if "awx_job_id" in site.variables:
        # A job refuses a directory that is missing, but one in its own image is there and empty.
        site.state.mkdir()


SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    ("start", "aftermath"),
    [
        ("factory", "state kept"),
        *(pytest.param("factory", aftermath, marks=SLOW) for aftermath in ("state lost", "in AWX")),
        pytest.param("old", "state lost", marks=SLOW),
        pytest.param("must_change_password", "state kept", marks=SLOW),
    ],
)
def test_a_rotation_that_is_killed_at_any_step_converges_with_no_lockout(site, bmc, clock, start, aftermath):
    if start == "old":
        site.variables["bmc_old_password"] = "the-old-password"
    elif start != "factory":
        bmc.plant(start)
    if aftermath == "in AWX":
        site.variables["awx_job_id"] = 1

    for moment in itertools.count():
        clock.sleep(3600)
        lose_the_state(site)
        bmc.access.password = site.variables.get("bmc_old_password", "factory-1")
        if not killed_at(moment, site):
            break
        for rerun_is_killed in [False] if aftermath == "state lost" else [True, False]:
            if aftermath != "state kept":
                lose_the_state(site)
            if rerun_is_killed:
                killed_at(moment, site)
        assert_maas_is_not_misled(site, bmc)

        assert site.run("bmc_account")["failed_hosts"] == {}, moment
        assert (bmc.access.password, bmc.access.lockouts) == (WANTED, 0), moment
        assert password_in_force(site.host("gpu001")) == WANTED

    assert moment > 30


def assert_maas_is_not_misled(site, bmc):
    try:
        password = password_in_force(site.host("gpu001"))
    except FleetError:
        return
    assert password == bmc.access.password


@pytest.mark.parametrize("fault", ["must_change_password", "lost_password_reply", "slow_password_change"])
def test_a_difficult_bmc_gets_one_write_and_the_change_is_proved(site, bmc, fault):
    bmc.plant(fault)

    with patch.object(Client, "patch", autospec=True, side_effect=Client.patch) as writes:
        assert site.run("bmc_account")["hosts"] == {"gpu001": {"in_force": "new", "changed": True}}
    assert (writes.call_count, bmc.access.password, bmc.access.lockouts) == (1, WANTED, 0)


@pytest.mark.parametrize(
    ("fault", "says"),
    [("strict_password_policy", "RAC1276"), ("lockdown", "SYS406"), ("lost_password_change", "left the change unansw")],
)
def test_a_change_that_did_not_happen_is_reported_and_the_old_password_stays_in_use(site, bmc, fault, says):
    bmc.plant(fault)

    result = site.run("bmc_account")

    assert says in result["failed_hosts"]["gpu001"]
    assert not result["changed"]
    assert password_in_force(site.host("gpu001")) == "factory-1"
    bmc.clear(fault)
    assert site.run("bmc_account")["changed"]
    assert bmc.access.lockouts == 0


def test_an_idrac_that_demands_a_new_password_gets_it_as_an_attribute(site, bmc):
    bmc.plant("must_change_password")

    assert site.run("bmc_account")["failed_hosts"] == {}
    assert [request.path.partition("/Oem/")[2] for request in bmc.writes] == ["Dell/DellAttributes/iDRAC.Embedded.1"]


def test_an_idracs_demand_does_not_give_root_another_accounts_password(site, network):
    bmc = network.start(1, username="ops")
    bmc.plant("must_change_password")
    site.hosts["gpu001"] = network.row(1, bmc_address=network.address(1), bmc_username="ops")
    site.variables["bmc_password_secret"] = SECRET

    assert "password of root changed first" in site.run("bmc_account")["failed_hosts"]["gpu001"]
    assert bmc.writes == []


def test_other_tasks_say_what_to_do_about_a_bmc_that_demands_a_new_password(site, bmc):
    bmc.plant("must_change_password")

    for _ in range(3):
        assert "and run bmc_account" in site.run("bmc_info")["failed_hosts"]["gpu001"]
    assert bmc.failed_logins == 1


@pytest.mark.parametrize("faults", [[], ["must_change_password"]])
def test_another_servers_bmc_keeps_its_password(site, bmc, faults):
    bmc.faults.update(faults)
    site.hosts["gpu001"]["node_serial"] = "OTHER01"

    assert "left alone" in site.run("bmc_account")["failed_hosts"]["gpu001"]
    assert bmc.writes == []


@pytest.mark.parametrize("module", ["bmc_account", "bmc_info"])
def test_a_wrong_address_earns_a_bmc_that_tells_its_serial_no_password(site, bmc, network, module):
    stranger = network.start(2)
    site.hosts["gpu001"]["bmc_address"] = network.address(2)

    result = site.run(module)

    assert "BMC of TAG0002, not of TAG0001" in result["failed_hosts"]["gpu001"]
    assert result["failure_kinds"] == {"gpu001": "serial"}
    assert [request for request in stranger.requests if request.had_credentials] == []


@pytest.mark.parametrize("variable", ["bmc_new_password", "bmc_password_secret"])
def test_a_password_that_the_next_run_would_not_know_is_never_written(site, bmc, variable):
    site.hosts["gpu001"][variable] = trust_as_template("{{ lipsum(1, false, 9, 10) }}")

    assert "another value each time" in site.run("bmc_account")["failed_hosts"].get("gpu001", "")
    assert bmc.requests == []


def test_a_bmc_that_tells_nothing_without_a_login_is_rotated_all_the_same(site, bmc):
    with patch.object(Client, "get_without_login", side_effect=WrongPasswordError("401")):
        assert site.run("bmc_account")["failed_hosts"] == {}
    assert bmc.access.password == WANTED


def test_the_account_is_found_in_whichever_slot_it_is(site, bmc):
    bmc.access.slot = 11

    site.run("bmc_account")

    assert [write.path for write in bmc.writes] == ["/redfish/v1/AccountService/Accounts/11"]


@pytest.mark.parametrize("secret", [SECRET, None])
def test_wrong_passwords_never_lock_anyone_out_nor_hold_up_the_fleet(site, bmc, network, clock, secret):
    network.start(2)
    site.hosts["gpu002"] = network.row(2, bmc_address=network.address(2))
    site.hosts["gpu001"]["bmc_password"] = "a-typing-error"
    site.variables["bmc_password_secret"] = secret

    results = [site.run("bmc_info") for _ in range(5)]

    assert all(list(result["hosts"]) == ["gpu002"] for result in results)
    assert re.search(r"a third time would lock you out.*run again in 6\d s", results[-1]["failed_hosts"]["gpu001"])
    assert (bmc.failed_logins, clock.slept) == (2, 0)
    clock.sleep(65)
    site.hosts["gpu001"]["bmc_password"] = "factory-1"
    assert site.run("bmc_info")["failed_hosts"] == {}
    assert bmc.access.lockouts == 0


def test_a_resumed_step_that_finds_the_bmc_down_proves_no_password(site, network, bmc):
    bmc.plant("dead")
    passwords = {"new": WANTED, "factory": "factory-1"}
    resumed = replace(target(bmc, address=network.address(1), passwords=passwords), memo={"sent": True})

    def call_module(targets):
        return Pass({each.name: visit_bmc(each, info(), timeout=30, check_mode=False) for each in targets}, {})

    logins = Logins(LoginBook(site.state), call_module, print)
    assert logins.call([resumed]).steps["gpu001"].waiting_for
    bmc.clear("dead")
    assert logins.call([resumed]).steps["gpu001"].result["serial"] == "TAG0001"


def test_a_dead_bmc_uses_up_no_logins(site, bmc, clock):
    bmc.plant("dead")

    for _ in range(4):
        assert "cannot be reached" in site.run("bmc_account")["failed_hosts"]["gpu001"]
    assert clock.slept == 0


@pytest.mark.parametrize(
    ("variables", "says"),
    [
        ({"bmc_new_password": "ends-in-a-line-break\n"}, "printable ASCII"),
        ({"bmc_new_password": "pässword-with-umlaut"}, "printable ASCII"),
        ({"bmc_new_password": 1.10}, "Put it in quotes"),
        ({"bmc_new_password": 0o1234567}, "Put it in quotes"),
        ({"bmc_new_password": "x" * 128}, "at most 127 characters"),
        ({"bmc_password_secret": "short"}, "at least 20 characters"),
        ({"node_serial": None}, "node_serial must be too"),
    ],
)
def test_a_new_password_that_would_cause_trouble_is_never_written(site, bmc, variables, says):
    site.hosts["gpu001"].update(variables)

    assert says in site.run("bmc_account")["failed_hosts"]["gpu001"]
    assert bmc.writes == []


def test_two_names_for_one_server_are_left_alone(site, bmc):
    site.hosts["again"] = site.hosts["gpu001"]

    assert sorted(site.run("bmc_account")["failed_hosts"]) == ["again", "gpu001"]
    assert bmc.requests == []


def test_maas_is_given_no_guess(site, bmc):
    with pytest.raises(FleetError, match="Run bmc_account or bmc_info first"):
        password_in_force(site.host("gpu001"))
