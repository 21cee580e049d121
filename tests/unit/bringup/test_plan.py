import itertools
from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.machine import Status, describe
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.plan import (
    NOT_IN_MAAS,
    Decision,
    Need,
    Observation,
    decide,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.records import (
    claim_reboot_turn,
    editing_record,
    read_records,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.survey import Survey

INSTALL = Decision(Need.INSTALL, new_host_key=True, cold=True)


def every_situation():
    for login, power, status, recorded, booting, confirmed in itertools.product(
        ["ok", "installer", "refused", "silent"],
        ["on", "off", None],
        [None, NOT_IN_MAAS, *(status.key for status in Status)],
        [None, "installing", "installed"],
        [False, True],
        [False, True],
    ):
        seen = Observation(
            login, power=power, maas_status=status, recorded_os=recorded, booting=booting, confirmed_empty=confirmed
        )
        try:
            yield seen, decide(seen)
        except FleetError:
            continue


def test_a_deployed_or_running_host_is_never_installed():
    installed_over = [seen for seen, decision in every_situation() if decision.need is Need.INSTALL]

    assert installed_over
    assert [seen for seen in installed_over if seen.login == "ok" or seen.maas_status in ("deployed", None)] == []


def test_a_host_that_once_had_an_os_is_installed_only_on_the_operators_word():
    again = [
        seen
        for seen, decision in every_situation()
        if decision.need is Need.INSTALL and seen.recorded_os == "installed"
    ]

    assert {seen.confirmed_empty for seen in again} == {True}


def test_the_bmc_never_restarts_a_host_whose_os_answers():
    restarted = [seen for seen, decision in every_situation() if decision.cold]

    assert restarted
    assert [seen for seen in restarted if seen.login in ("ok", "refused")] == []


def test_a_host_key_is_only_replaced_after_an_installation():
    replaced = [(seen, decision) for seen, decision in every_situation() if decision.new_host_key]
    assert replaced
    for seen, decision in replaced:
        assert decision.need is Need.INSTALL or seen.recorded_os == "installing"


@pytest.mark.parametrize(
    ("seen", "decision"),
    [
        (Observation("silent", power="off", maas_status=NOT_IN_MAAS), INSTALL),
        (Observation("silent", power="off", maas_status="ready", doubt_about_cluster="It is older"), INSTALL),
        (
            Observation("silent", power="on", maas_status="ready", recorded_os="installed", confirmed_empty=True),
            INSTALL,
        ),
        (Observation("silent", power="on", maas_status=NOT_IN_MAAS, recently_empty=True), INSTALL),
        (
            Observation("refused", power="on", maas_status="deploying", recorded_os="installing"),
            Decision(Need.INSTALL, new_host_key=True, bios_hold="MAAS is deploying"),
        ),
        (
            Observation("refused", power="on", maas_status="deployed", recorded_os="installing"),
            Decision(Need.WAIT, new_host_key=True, bios_hold="still booting"),
        ),
        (Observation("silent", power="off", maas_status="deployed"), Decision(Need.POWER_ON, cold=True)),
        (Observation("silent", power="off"), Decision(Need.POWER_ON, cold=True)),
        (Observation("silent", booting=True), Decision(Need.WAIT, bios_hold="still booting")),
        (Observation("ok", hold_reason="in service", power="on"), Decision(Need.NOTHING, bios_hold="in service")),
    ],
)
def test_each_situation_gets_its_step(seen, decision):
    assert decide(seen) == decision


@pytest.mark.parametrize(
    ("seen", "advice"),
    [
        (Observation("silent", power="on", maas_status=NOT_IN_MAAS), "not known to be powered off"),
        (Observation("silent", power="on", maas_status="new"), "not known to be powered off"),
        (Observation("silent", power="off", maas_status=NOT_IN_MAAS, recorded_os="installed"), "had an OS"),
        (Observation("refused", power="on", maas_status="ready", recorded_os="installing"), "Something answers"),
        (Observation("silent", power="on", maas_status="failed_deployment"), "os_confirmed_empty"),
        (Observation("silent", power="off", maas_status="broken"), "MAAS has it as broken"),
        (Observation("silent", maas_status=NOT_IN_MAAS), "no bmc_address"),
        (Observation("silent", power="on", maas_status="deployed"), "look at its console"),
    ],
)
def test_doubt_fails_the_host_with_the_next_step(seen, advice):
    with pytest.raises(FleetError, match=advice):
        decide(seen)


def observe(state_dir, now=0, dead_bmcs=(), outside_limit=(), admitted=(), **hosts):
    """Each host is a login and a power state, and MAAS knows none."""
    return Survey(
        nodes={name: {"login": login, "admitted": name in admitted} for name, (login, _) in hosts.items()},
        bmcs={
            "hosts": {name: {"power_state": power} for name, (_, power) in hosts.items() if name not in dead_bmcs},
            "failed_hosts": dict.fromkeys(dead_bmcs, "dead BMC"),
        },
        maas={
            "hosts": {name: describe(None, "02:00:00:00:00:01") for name, (login, _) in hosts.items() if login != "ok"}
        },
        maas_hosts={*hosts, *outside_limit} - {"head"},
        confirmed_empty=(),
        records=read_records(state_dir),
        now=now,
    )


def survey(state_dir, **what_is_seen):
    """One run's plan, with its records written."""
    seen = observe(state_dir, **what_is_seen)
    plan = seen.plan()
    for name in seen.nodes:
        with editing_record(state_dir, name) as record:
            seen.update_record(name, record, plan.decisions.get(name), boot_timeout=1800)
    return plan


def test_a_login_is_remembered_even_of_a_host_whose_bmc_is_dead(tmp_path):
    assert survey(tmp_path, a=("ok", "on"), dead_bmcs=["a"]).failures == {"a": "dead BMC"}

    assert "had an OS" in survey(tmp_path, a=("silent", "off")).failures["a"]


def test_a_server_that_a_killed_run_powered_on_counts_as_empty_for_a_day(tmp_path):
    assert "a" in survey(tmp_path, a=("silent", "on")).failures
    survey(tmp_path, a=("silent", "off"))

    assert survey(tmp_path, now=23 * 3600, a=("silent", "on")).decisions == {"a": INSTALL}
    assert "a" in survey(tmp_path, now=25 * 3600, a=("silent", "on")).failures


@pytest.mark.parametrize("login", ["ok", "refused"])
def test_in_a_cluster_that_is_older_than_our_records_a_powered_off_server_is_not_taken_for_empty(tmp_path, login):
    first = survey(tmp_path, training=(login, "on"), in_repair=("silent", "off"))
    with_limit = survey(tmp_path, in_repair=("silent", "off"))

    assert "os_confirmed_empty" in first.failures["in_repair"]
    assert with_limit.decisions == {}


def test_a_limit_is_trusted_only_once_a_run_has_seen_the_servers_that_it_hides(tmp_path):
    assert "--limit hides" in survey(tmp_path, outside_limit=["b"], a=("silent", "off")).failures["a"]

    survey(tmp_path, b=("silent", "off"), dead_bmcs=["b"])

    assert survey(tmp_path, outside_limit=["b"], a=("silent", "off")).decisions == {"a": INSTALL}


def test_a_refusal_on_behalf_of_a_powered_off_server_is_not_held_against_the_cluster(tmp_path):
    assert "something else has refused us" in survey(tmp_path, a=("refused", "off")).failures["a"]

    assert survey(tmp_path, a=("silent", "off")).decisions == {"a": INSTALL}


def test_our_own_failed_deployment_is_tried_again_although_its_installer_still_answers():
    seen = Observation("refused", power="on", maas_status="failed_deployment", recorded_os="installing")

    assert decide(replace(seen, recently_empty=True)).need is Need.INSTALL
    with pytest.raises(FleetError, match="Something answers"):
        decide(seen)


def test_hosts_that_we_installed_or_that_maas_does_not_manage_cast_no_doubt_on_a_new_one(tmp_path):
    survey(tmp_path, head=("ok", "on"), first=("silent", "off"))
    with editing_record(tmp_path, "first") as record:
        record.has_arrived()

    assert (
        survey(tmp_path, head=("ok", "on"), first=("ok", "on"), later=("silent", "off")).decisions["later"] == INSTALL
    )


def new_hosts(state_dir, unaccepted=(), **what_is_seen):
    seen = observe(state_dir, **what_is_seen)
    return seen.new_hosts(seen.plan(), unaccepted)


def test_a_host_that_we_install_is_new_in_every_later_run_until_it_is_in_service(tmp_path):
    assert new_hosts(tmp_path, a=("silent", "off")) == ["a"]
    survey(tmp_path, a=("silent", "off"))
    assert new_hosts(tmp_path, a=("ok", "on")) == ["a"]

    with editing_record(tmp_path, "a") as record:
        record.has_arrived()

    assert new_hosts(tmp_path, unaccepted=["a"], a=("ok", "on")) == ["a"]
    assert new_hosts(tmp_path, unaccepted=["a"], admitted=["a"], a=("ok", "on")) == []


@pytest.mark.parametrize("seen", [("ok", "on"), ("silent", "off")])
def test_a_host_that_has_passed_or_came_with_its_os_is_not_new_even_if_it_cannot_be_asked(tmp_path, seen):
    survey(tmp_path, passed=("silent", "off"))
    with editing_record(tmp_path, "passed") as record:
        record.has_arrived()
    survey(tmp_path, rented=("ok", "on"))

    assert new_hosts(tmp_path, passed=seen, rented=seen) == []


def test_hosts_of_one_rack_reboot_an_interval_apart(tmp_path):
    turns = [claim_reboot_turn(tmp_path, rack, interval=10, now=1000) for rack in ("a/1", "a/2", "a/1", "a/1")]

    assert turns == [1000, 1000, 1010, 1020]
