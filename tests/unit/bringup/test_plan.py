import itertools

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.machine import Status
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.plan import (
    NOT_IN_MAAS,
    Decision,
    Need,
    Observation,
    decide,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.records import (
    HostRecord,
    claim_reboot_turn,
    editing_records,
    read_records,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.survey import plan_fleet, record_intentions

INSTALL = Decision(Need.INSTALL, new_host_key=True, cold=True)


def every_situation():
    for login, power, status, recorded, booting in itertools.product(
        ["ok", "installer", "refused", "silent"],
        ["on", "off", None],
        [None, NOT_IN_MAAS, *(status.key for status in Status)],
        [None, "installing", "installed"],
        [False, True],
    ):
        seen = Observation(login, power=power, maas_status=status, recorded_os=recorded, booting=booting)
        try:
            yield seen, decide(seen)
        except FleetError:
            continue


def test_a_deployed_or_running_host_is_never_installed():
    installed_over = [seen for seen, decision in every_situation() if decision.need is Need.INSTALL]

    assert installed_over
    assert [seen for seen in installed_over if seen.login == "ok" or seen.maas_status in ("deployed", None)] == []


def test_the_bmc_never_restarts_a_host_whose_os_answers():
    restarted = [seen for seen, decision in every_situation() if decision.cold]

    assert restarted
    assert [seen for seen in restarted if seen.login in ("ok", "refused")] == []


def test_a_host_key_is_only_replaced_after_an_installation():
    for seen, decision in every_situation():
        if decision.new_host_key:
            assert decision.need is Need.INSTALL or seen.recorded_os == "installing"


@pytest.mark.parametrize(
    ("seen", "decision"),
    [
        (Observation("silent", power="off", maas_status=NOT_IN_MAAS), INSTALL),
        (Observation("silent", power="off", maas_status="ready", recorded_os="installed"), INSTALL),
        (Observation("silent", power="on", maas_status=NOT_IN_MAAS, recorded_os="installing"), INSTALL),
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
        (Observation("silent", power="on", maas_status=NOT_IN_MAAS), "power it off"),
        (Observation("silent", power="on", maas_status="new"), "power it off"),
        (Observation("silent", power="off", maas_status=NOT_IN_MAAS, recorded_os="installed"), "had an OS"),
        (Observation("refused", power="on", maas_status="ready", recorded_os="installing"), "Something answers"),
        (Observation("silent", power="off", maas_status="broken"), "MAAS has it as broken"),
        (Observation("silent", maas_status=NOT_IN_MAAS), "no bmc_address"),
        (Observation("silent", power="on", maas_status="deployed"), "look at its console"),
    ],
)
def test_doubt_fails_the_host_with_the_next_step(seen, advice):
    with pytest.raises(FleetError, match=advice):
        decide(seen)


def test_a_host_whose_bmc_or_maas_did_not_answer_gets_no_decision():
    nodes = [{"host": name, "login": "silent"} for name in ("a", "b")]

    plan = plan_fleet(nodes, {"failed_hosts": {"a": "dead BMC"}}, {"failed_hosts": {"b": "no MAAS"}}, {}, now=0)

    assert (plan.decisions, plan.failures) == ({}, {"a": "dead BMC", "b": "no MAAS"})


def test_a_server_found_empty_is_still_installed_after_a_killed_run_powered_it_on(tmp_path):
    def plan(power):
        bmcs, maas = {"hosts": {"a": {"power_state": power}}}, {"hosts": {"a": {"exists": False}}}
        return plan_fleet([{"host": "a", "login": "silent"}], bmcs, maas, read_records(tmp_path), now=0)

    assert "a" in plan("on").failures
    with editing_records(tmp_path) as records:
        record_intentions(plan("off"), records, boot_deadline=0)

    assert plan("on").decisions == {"a": INSTALL}


def test_hosts_of_one_rack_reboot_an_interval_apart():
    records = {"idle": HostRecord(os="installed")}
    racks = {"a": "r1", "b": "r2", "c": "r1", "d": "r1", "e": None}

    turns = {name: claim_reboot_turn(records, name, rack, interval=10, now=1000) for name, rack in racks.items()}

    assert turns == {"a": 1000, "b": 1000, "c": 1010, "d": 1020, "e": 1000}
