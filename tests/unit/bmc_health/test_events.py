"""Which entries of the log are new, and for how long they count."""

import copy
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.health.readings import Entry, Log
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.settings import Settings
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health.examiner import Examiner
from lab.bmc.hardware_faults import HARDWARE_FAULTS, Event
from tests.support.bmc import simulated_bmcs
from tests.support.bmc_health import read
from tests.support.passes import briefly

FATAL = "faulty ticket fatal bus error"
BUS = "A bus fatal error was detected on a component at slot 23."
FAN = "Fan 3A RPM is less than the lower critical threshold."
LONG_AGO = "2021-03-04T05:06:07Z"


def entry(id_, message="OEM software event.", at=LONG_AGO, **more):
    return Entry(str(id_), at, "ok" if message.startswith("OEM") else "critical", message, **more)


@pytest.fixture(scope="module")
def healthy():
    with simulated_bmcs() as start:
        return read(start(powered_on=True))


@pytest.fixture
def logging(healthy):
    """Readings with these entries, given oldest first."""
    return lambda *entries, **more: replace(copy.deepcopy(healthy), log=Log(list(reversed(entries)), **more))


def test_old_entries_raise_nothing_and_a_new_fault_outlasts_the_cursor(examine, logging):
    old = [entry(1, BUS), entry(2, FAN)]
    assert examine(logging(*old)) == examine(logging(*old)) == []
    later = [*old, entry(3, BUS)]
    assert examine(logging(*later)) == examine(logging(*later, entry(4))) == [FATAL]
    assert examine(logging(*later, entry(4)), acknowledge=True) == []
    assert examine(logging(*later, entry(4), entry(5, BUS)), acknowledge=True) == [FATAL]


def test_a_lesser_event_ends_after_a_day_and_a_fatal_one_does_not(examine, logging, monkeypatch):
    examine(logging(entry(1)))
    readings = logging(entry(1), entry(2, FAN), entry(3, BUS))
    assert examine(readings) == [FATAL, "degraded ticket fan"]
    next_day = time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: next_day)
    assert examine(readings) == [FATAL]


def test_at_first_sight_a_fatal_error_of_today_counts_unless_the_clock_is_unset(examine, logging):
    now = datetime.now(UTC).timestamp()
    an_hour_ago = datetime.fromtimestamp(now - 3600, UTC).isoformat()
    today = replace(logging(entry(1, FAN, an_hour_ago), entry(2, BUS, an_hour_ago)), clock=now)
    assert examine(today, check=True) == [FATAL]
    assert examine(replace(logging(entry(1, BUS, "1970-01-01T00:00:09Z")), clock=600)) == []


def test_an_entry_is_new_whatever_time_it_claims(examine, logging):
    examine(logging(entry(1)))
    assert examine(logging(entry(1), entry(2, BUS, "1970-01-01T00:00:09Z"))) == [FATAL]


def test_the_same_fault_under_the_same_id_after_a_clear_is_new(examine, logging):
    examine(logging(entry(1), entry(2, BUS)))
    again = logging(entry(1, at="2022-01-01T00:00:00Z"), entry(2, BUS, "2022-01-02T00:00:00Z"))
    assert examine(again) == [FATAL, "healthy none log cleared"]


def test_clearing_the_log_mends_nothing(examine, logging):
    examine(logging(entry(1)))
    examine(logging(entry(1), entry(2, BUS)))
    assert FATAL in examine(logging(entry(1, at="2022-01-01T00:00:00Z")))


@pytest.mark.parametrize("rewritten", [{"time": "2021-03-04T05:06:07-05:00"}, {"message": f"{BUS} Reseat it."}])
def test_old_entries_stay_old_in_another_time_zone_or_wording(examine, logging, rewritten):
    old = [entry(number, BUS) for number in range(1, 9)]
    examine(logging(*old))
    assert examine(logging(*(replace(each, **rewritten) for each in old), entry(9, FAN))) == ["degraded ticket fan"]


def test_old_entries_stay_old_after_a_spell_of_an_empty_log(examine, logging):
    assert examine(logging(entry(1, BUS))) == examine(logging()) == examine(logging(entry(1, BUS))) == []


def test_a_deassertion_ends_a_lesser_event_but_not_another_parts_fatal_one(examine, logging):
    sensor = {"sensor_type": "Other", "sensor_number": 7}
    examine(logging(entry(1)))
    events = [entry(2, FAN, **sensor), entry(3, BUS, **sensor), entry(4, "It is well.", is_asserted=False, **sensor)]
    assert examine(logging(entry(1), *events)) == [FATAL, "healthy watch past error"]


def test_a_warning_in_the_log_is_evidence_for_the_sensors_warning(examine, logging):
    examine(logging(entry(1)))
    message = "The system inlet temperature is greater than the upper warning threshold."
    readings = logging(entry(1), Entry("2", LONG_AGO, "warning", message), Entry("3", LONG_AGO, "warning", "Link down"))
    readings.sensors["temperatures"][0].reading = 39
    assert examine(readings) == ["degraded watch warning"]
    assert message in examine.said


def test_a_storm_of_lesser_events_does_not_push_out_a_fatal_one(examine, logging):
    examine(logging(entry(1)))
    storm = [entry(number, f"Fan {number} is slow.") for number in range(3, 200)]
    assert FATAL in examine(logging(entry(1), entry(2, BUS), *storm))


def test_entries_that_went_unread_are_unknown(examine, logging):
    examine(logging(entry(1)))
    assert examine(logging(entry(5000), has_older=True)) == ["unknown none unreadable"]


def test_readings_that_another_run_has_overtaken_do_not_move_the_cursor_back(examine, logging):
    old = [entry(1, BUS), *map(entry, range(2, 9))]
    examine(logging(*old))
    slow = Examiner(examine.state_dir)
    newer = logging(*old, *map(entry, range(9, 20)))
    examine(newer)
    assert slow.examine("gpu001", logging(*old), Settings()).findings == []
    assert examine(newer) == []


def test_a_fatal_event_counts_while_the_bmc_is_silent(examine, logging):
    examine(logging(entry(1)))
    examine(logging(entry(1), entry(2, BUS)))
    health = Examiner(examine.state_dir).without_readings("lab0001", "No answer.", Settings())
    assert set(briefly(health.findings)) == {FATAL, "unknown none could not run"}


def test_check_mode_keeps_nothing_and_a_quiet_run_writes_nothing(examine, logging):
    examine(logging(entry(1)), check=True)
    assert not examine.state_dir.exists()
    examine(logging(entry(1)))
    stored = (examine.state_dir / "bmc_health" / "LAB0001.json").read_text()
    examine(logging(entry(1)))
    assert (examine.state_dir / "bmc_health" / "LAB0001.json").read_text() == stored


@pytest.mark.parametrize("content", ["{", '{"version": 1, "parts": 3}', '{"version": 2}'])
def test_a_history_that_cannot_be_read_is_unknown_and_is_not_overwritten(examine, logging, content):
    path = examine.state_dir / "bmc_health" / "LAB0001.json"
    path.parent.mkdir(parents=True)
    path.write_text(content)
    examine(logging(entry(1)))
    assert list(examine.health.could_not_run) == ["bmc_census", "bmc_events"]
    assert path.read_text() == content


def test_a_full_sel_costs_one_page_until_a_burst_hides_the_cursor(bmc, examine):
    noise = Event("SEL9901", "OEM", 1, "c1", "OEM software event.", "OK")
    for _ in range(1100):
        bmc.hardware.log.add(noise)
    assert examine(bmc) == []
    assert sum(request.path.endswith("Sel/Entries") for request in bmc.requests) == 1

    for event in [*HARDWARE_FAULTS["bus_error"].events, *[noise] * 120]:
        bmc.hardware.log.add(event)
    assert Examiner(examine.state_dir).needs_more_of_the_log("gpu001", read(bmc))
    assert examine(read(bmc, log_entries=200)) == [FATAL]
