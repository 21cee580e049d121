"""bmc_clock on the simulated iDRAC, on other vendors' shapes and on the recorded trees."""

from datetime import datetime, timedelta

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.clock import ClockRequest, clock_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.timekeeping import parse_time
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from lab.bmc.https import Reply
from tests.support.bmc import run
from tests.support.recorded_trees import TREES

SERVERS = ["10.0.0.1", "ntp.example.org"]
MANAGER, PROTOCOLS, ATTRIBUTES = (f"/redfish/v1/Managers/1{tail}" for tail in ("", "/Protocols", "/Attributes"))


def clock(ntp_servers=None, tolerance=60):
    return lambda visit: clock_step(visit, ClockRequest.checked(ntp_servers, tolerance))


@pytest.fixture
def other_bmc(serve_tree):
    """It is years behind, is not a Dell, and refuses every write that no hook takes."""
    bmc = serve_tree(
        {
            "/redfish/v1": {"Systems": {"@odata.id": "/redfish/v1/Systems"}},
            "/redfish/v1/Systems": {"Members": [{"@odata.id": "/redfish/v1/Systems/1"}]},
            "/redfish/v1/Systems/1": {"Links": {"ManagedBy": [{"@odata.id": MANAGER}]}},
            MANAGER: {"DateTime": "2020-01-01T00:00:00+05:30", "NetworkProtocol": {"@odata.id": PROTOCOLS}},
            PROTOCOLS: {"NTP": {"ProtocolEnabled": False, "NTPServers": []}},
        }
    )
    bmc.takes = lambda uri: bmc.hooks.update(
        {("PATCH", uri): lambda request: bmc.documents[uri].update(request.body) or Reply(204)}
    )
    return bmc


def test_sets_the_time_and_the_servers_once(start_bmc):
    bmc = start_bmc()
    bmc.clock.offset_seconds = -3 * 3600

    preview = run(bmc, clock(SERVERS), check=True)
    assert (preview["changed"], bmc.writes) == (True, [])
    assert preview["diff"][0]["before"] == {"clock": "3 hours behind", "ntp_servers": []}
    result = run(bmc, clock(SERVERS))

    assert (result["changed"], result["ntp_servers"]) == (True, SERVERS)
    assert abs(bmc.clock.offset_seconds) < 60
    assert (bmc.clock.ntp_enabled, bmc.clock.ntp_servers) == (True, SERVERS)
    assert not run(bmc, clock(SERVERS))["changed"]
    assert len(bmc.writes) == 2


def test_a_time_zone_or_a_small_error_is_no_reason_to_write(start_bmc):
    bmc = start_bmc()
    bmc.clock.offset_seconds = 30

    assert not run(bmc, clock())["changed"]
    assert run(bmc, clock(tolerance=10))["changed"]


def test_ntp_is_off_only_while_the_time_is_set(start_bmc):
    bmc = start_bmc()
    bmc.clock.offset_seconds, bmc.clock.ntp_enabled, bmc.clock.ntp_servers = 9000, True, SERVERS

    assert "though it has NTP on, with 10.0.0.1" in run(bmc, clock())["msg"]
    assert bmc.writes == []
    assert run(bmc, clock(SERVERS))["changed"]

    assert [write.status for write in bmc.writes] == [200] * 3
    assert bmc.clock.ntp_enabled
    assert abs(bmc.clock.offset_seconds) < 60


def test_an_empty_list_turns_ntp_off(start_bmc):
    bmc = start_bmc()
    bmc.clock.ntp_enabled = True

    assert run(bmc, clock([]))["changed"]
    assert not bmc.clock.ntp_enabled


def test_a_clock_that_does_not_keep_the_time_is_set_once_and_still_gets_its_servers(start_bmc):
    bmc = start_bmc()
    bmc.plant("wrong_clock")

    assert "still 2555 days behind. Check the battery" in run(bmc, clock(SERVERS))["msg"]
    assert (len(bmc.writes), bmc.clock.ntp_enabled) == (2, True)


def test_the_bmcs_own_reason_for_a_refusal_is_passed_on(start_bmc):
    bmc = start_bmc()
    assert "exceeds the size limit 3" in run(bmc, clock(list("abcd")))["msg"]
    bmc.clock.offset_seconds = 9000
    bmc.plant("lockdown")
    assert "System Lockdown" in run(bmc, clock())["msg"]


def test_other_vendors_get_the_time_in_their_own_zone(other_bmc):
    other_bmc.takes(MANAGER)

    assert not run(other_bmc, clock()).get("failed")
    (write,) = other_bmc.writes
    assert datetime.fromisoformat(write.body["DateTime"]).utcoffset() == timedelta(hours=5, minutes=30)


def test_a_bmc_that_takes_no_time_by_hand_is_left_to_ntp(other_bmc):
    def synchronise(line):
        if "to get it from NTP" in line:
            other_bmc.documents[MANAGER]["DateTime"] = datetime.now().astimezone().isoformat()

    other_bmc.takes(PROTOCOLS)

    assert run(other_bmc, clock(SERVERS), on_progress=synchronise)["ntp_servers"] == SERVERS


def test_an_idrac_without_the_standard_way_gets_attributes(other_bmc):
    other_bmc.documents |= {PROTOCOLS: {}, ATTRIBUTES: {"Attributes": {"NTPConfigGroup.1.NTP3": "old"}}}
    other_bmc.documents[MANAGER]["Links"] = {"Oem": {"Dell": {"DellAttributes": [{"@odata.id": ATTRIBUTES}]}}}
    other_bmc.takes(MANAGER)
    other_bmc.takes(ATTRIBUTES)

    assert run(other_bmc, clock(SERVERS))["ntp_servers"] == SERVERS
    assert list(other_bmc.writes[-1].body["Attributes"].values()) == [*SERVERS, "", "Enabled"]


@pytest.mark.parametrize(
    ("shown", "offset"),
    [("2024-08-15T15:00:00-05:00", "-05:00"), ("2024-08-15T20:00:00Z", "-06:00"), ("2024-08-15T22:00:00.5", "+02:00")],
)
def test_every_spelling_of_a_time_is_the_same_moment(shown, offset):
    assert parse_time({"DateTime": shown, "DateTimeLocalOffset": offset}).timestamp() == 1723752000


def test_bad_input_is_refused():
    with pytest.raises(FleetError, match="no usable time"):
        parse_time({"DateTime": None})
    with pytest.raises(FleetError, match="not a host's name"):
        ClockRequest.checked(["10.0.0.1 10.0.0.2"], 60)
    with pytest.raises(FleetError, match="at least 2 seconds"):
        ClockRequest.checked(None, 0)


@pytest.mark.parametrize("name", TREES)
def test_reads_the_recorded_trees(recorded, name):
    bmc = recorded(name)

    before = run(bmc, clock(SERVERS), check=True)["diff"][0]["before"]

    assert before["clock"].endswith("days behind")
    assert before["ntp_servers"] == (["pool.ntp.org", "216.239.35.4"] if "dgx" in name else [])
