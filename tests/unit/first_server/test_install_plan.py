"""When the first server is wiped, and how a run that was killed goes on."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.plan import Observation
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bringup.records import HostRecord, read_record
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.attempt import Attempt, Workplace
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.plan import (
    doubt_about,
    note_an_answer,
    plan_install,
)

OURS = {"recorded_os": "installing", "recently_empty": True}
CONFIRMED = {"confirmed_empty": True}
HAS_OS = {"recorded_os": "installed"}


def outcome(stage=None, power="off", login="silent", override="None", start_over=False, **seen):
    try:
        plan = plan_install(Observation(login, power=power, **seen), Attempt("S", stage), override, start_over)
    except FleetError:
        return "refused"
    return next((step for step in ("install", "wait_for_installer", "finish", "start") if getattr(plan, step)), None)


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({}, "install"),
        ({"power": "on"}, "refused"),
        ({"power": "unknown"}, "refused"),
        ({"power": "on", **CONFIRMED}, "install"),
        ({"doubt_about_cluster": "in use"}, "refused"),
        (HAS_OS, "refused"),
        ({**HAS_OS, **CONFIRMED}, "install"),
        ({"power": "on", "login": "refused", **CONFIRMED}, "refused"),
        ({"power": "on", "login": "installer", **CONFIRMED}, "refused"),
        ({"power": "on", "login": "ok", "start_over": True, **CONFIRMED}, None),
        ({"power": "on", "start_over": True}, "refused"),
    ],
)
def test_only_a_server_that_is_known_to_be_empty_is_wiped(situation, expected):
    assert outcome(**situation) == expected


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"stage": "preparing", "power": "on"}, "install"),
        ({"stage": "starting", "override": "Cd"}, "install"),
        ({"stage": "starting", "override": "Cd", "power": "on"}, "wait_for_installer"),
        ({"stage": "starting"}, "wait_for_installer"),
        ({"stage": "installing", "power": "on", "login": "refused"}, "wait_for_installer"),
        ({"stage": "installing", "override": "Cd"}, "wait_for_installer"),
        ({"stage": "installing", "power": "on", "login": "ok"}, "finish"),
        ({"stage": "written"}, "finish"),
        ({"stage": "written", "power": "on", "login": "refused"}, "finish"),
    ],
)
def test_a_killed_run_is_taken_up_where_it_was_even_if_the_wipe_is_confirmed_again(situation, expected):
    assert outcome(**situation, **OURS, **CONFIRMED) == expected


def test_starting_over_replaces_a_failed_installer_that_answers_ssh():
    stuck = {"stage": "installing", "power": "on", "login": "refused", "start_over": True}

    assert outcome(**stuck, **OURS) == "install"
    assert outcome(**stuck, recorded_os="installing") == "refused"


def test_a_finished_server_is_wiped_only_if_it_is_silent_confirmed_and_started_over():
    done = {"stage": "written", **HAS_OS}

    assert outcome(**done, **CONFIRMED) == "start"
    assert outcome(**done, start_over=True) == "refused"
    assert outcome(**done, **CONFIRMED, start_over=True, power="on", login="refused") == "refused"
    assert outcome(**done, **CONFIRMED, start_over=True) == "install"


def test_being_off_proves_nothing_beside_servers_that_may_be_in_use():
    assert doubt_about(Attempt(), ["gpu001"], {"gpu001": HostRecord()}) is None
    assert "no run has seen" in doubt_about(Attempt(), ["gpu001"], {})
    assert "had an OS" in doubt_about(Attempt(), [], {"gpu001": HostRecord(adopted=True)})
    assert "answered SSH" in doubt_about(Attempt(has_answered=True), [], {})


def test_an_attempt_does_not_carry_over_to_a_server_with_another_serial(tmp_path):
    workplace = Workplace(tmp_path, "maas01")
    workplace.write_attempt(Attempt("ABC", "installing"))

    assert (workplace.read_attempt("abc").stage, workplace.read_attempt("XYZ").stage) == ("installing", None)


@pytest.mark.parametrize(("stage", "is_noted"), [(None, True), ("preparing", True), ("installing", False)])
def test_an_answer_is_remembered_unless_it_may_be_our_own_installs(tmp_path, stage, is_noted):
    workplace = Workplace(tmp_path, "maas01")

    for login in ("refused", "ok"):
        note_an_answer(Observation(login, power="on"), workplace, Attempt("S", stage))

    assert workplace.read_attempt("S").has_answered == is_noted
    assert (read_record(tmp_path, "maas01").os == "installed") == is_noted
