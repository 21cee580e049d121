"""The recorded BMCs, as they are and with a part of their tree changed."""

import json

import pytest

from lab.bmc.https import Reply
from tests.support.bmc_health import read
from tests.support.recorded_trees import DELL, DGX, LENOVO, SUPERMICRO

DELL_CHASSIS = "/redfish/v1/Chassis/System.Embedded.1"
SUPERMICRO_LOG = "/redfish/v1/Systems/1/LogServices/Log1/Entries"


def editable(bmc, uri):
    bmc.documents[uri] = json.loads(bmc.documents[uri])
    return bmc.documents[uri]


@pytest.mark.parametrize(
    ("name", "profile", "findings", "counts"),
    [
        (DELL, None, ["degraded watch chassis opened"], [0, 3, 8, 2, 2]),
        (SUPERMICRO, "hgx_h100", [], [8, 10, 32, 8, 8]),
        (DGX, "dgx_h100", [], [8, 12, 32, 10, 6]),
        (LENOVO, None, [], [8, 2, 16, 4, 4]),
    ],
)
def test_a_recorded_server_gets_its_verdict_and_its_census(recorded, examine, name, profile, findings, counts):
    bmc = recorded(name)
    readings = read(bmc)
    assert examine(readings, profile) == examine(readings, profile) == findings
    assert [len(parts) for parts in examine.result["parts"].values()] == counts
    assert len(examine.health.ran) == 8
    times = [entry["time"] for entry in examine.result["recent_log"]]
    assert times[0] > times[-1]
    assert not any("Lclog" in request.path for request in bmc.requests)


def test_the_supermicros_old_critical_entries_raise_nothing_and_the_same_again_does(recorded, examine):
    bmc = recorded(SUPERMICRO)
    entries = editable(bmc, SUPERMICRO_LOG)["Members"]
    critical = [entry for entry in entries if entry["Severity"] == "Critical"]
    assert len(critical) == 11
    assert examine(read(bmc, log_entries=100)) == []
    entries.append({**critical[0], "@odata.id": f"{SUPERMICRO_LOG}/83", "Id": "83"})
    assert examine(bmc) == ["degraded ticket power"]


def test_the_newer_resources_give_the_same_readings_as_thermal_and_power(recorded, examine):
    bmc = recorded(DELL)
    older = read(bmc)
    chassis = editable(bmc, DELL_CHASSIS)
    del chassis["Thermal"], chassis["Power"]
    newer = read(bmc)
    assert newer.parts["power_supplies"] == older.parts["power_supplies"]
    assert [fan.reading for fan in newer.sensors["fans"]] == [fan.reading for fan in older.sensors["fans"]]
    assert {each.name for each in newer.sensors["temperatures"]} >= {
        each.name for each in older.sensors["temperatures"]
    }

    editable(bmc, f"{DELL_CHASSIS}/PowerSubsystem/PowerSupplies/PSU.Slot.2")["LineInputStatus"] = "LossOfInput"
    editable(bmc, f"{DELL_CHASSIS}/Sensors/CPU1Temp")["Reading"] = 104
    assert examine(bmc) == ["degraded ticket supply lost", "faulty ticket overheating", "degraded watch chassis opened"]


def test_a_dgx_supply_is_judged_by_the_sensor_of_its_output(recorded, examine):
    bmc = recorded(DGX)
    editable(bmc, "/redfish/v1/Chassis/DGX/Sensors/PWR_PSU2")["Status"]["Health"] = "Critical"
    assert examine(bmc, "dgx_h100") == ["degraded ticket supply lost"]


def test_supplies_that_give_neither_health_nor_voltage_are_not_taken_for_unplugged(recorded, examine):
    bmc = recorded(DELL)
    for supply in editable(bmc, f"{DELL_CHASSIS}/Power")["PowerSupplies"]:
        supply.update(LineInputVoltage=0, Status={"State": "Enabled", "Health": None})
    assert examine(bmc) == ["unknown none unreadable", "degraded watch chassis opened"]


def test_a_failed_dimm_that_shows_no_size_is_not_taken_for_an_empty_slot(recorded, examine):
    bmc = recorded(DELL)
    failed = {"CapacityMiB": 0, "Status": {"State": "Disabled", "Health": "Critical"}}
    editable(bmc, "/redfish/v1/Systems/System.Embedded.1/Memory/DIMM.Socket.A1").update(failed)
    assert "faulty ticket dimm failed" in examine(bmc)


def test_a_resource_that_fails_costs_only_its_own_checks(recorded, examine):
    bmc = recorded(DELL)
    bmc.hooks["GET", f"{DELL_CHASSIS}/Thermal"] = lambda request: Reply(500)
    examine(bmc)
    assert list(examine.health.could_not_run) == ["bmc_fans", "bmc_temperatures"]
    assert examine.result["verdict"] == "unknown"


def test_a_login_that_is_refused_half_way_is_not_tried_again(recorded, examine):
    bmc = recorded(DELL)
    bmc.hooks["GET", f"{DELL_CHASSIS}/Thermal"] = lambda request: Reply(401)
    examine(bmc)
    assert bmc.requests[-1].path.endswith("Thermal")
    assert examine.health.ran == ["bmc_power_supplies"]


@pytest.mark.parametrize(("can_skip", "pages"), [(True, 2), (False, 11)])
def test_the_end_of_a_long_log_that_starts_with_the_oldest_is_found(recorded, can_skip, pages):
    bmc = recorded(SUPERMICRO)
    # The ids wrap around within the first page.
    entries = [{"@odata.id": f"{SUPERMICRO_LOG}/{n % 4096}", "Id": str(n % 4096)} for n in range(4090, 4590)]
    for start in range(0, 500, 50):
        more = {"Members@odata.nextLink": f"{SUPERMICRO_LOG}?page={start + 50}"} if start < 450 else {}
        page = {"Members": entries[start : start + 50], "Members@odata.count": 500, **more}
        bmc.documents[f"{SUPERMICRO_LOG}?page={start}" if start else SUPERMICRO_LOG] = page
    if can_skip:
        bmc.documents[f"{SUPERMICRO_LOG}?$skip=450"] = page
    log = read(bmc).log
    assert (log.entries[0].id, len(log.entries), log.has_older) == ("493", 50, True)
    assert sum(request.path == SUPERMICRO_LOG for request in bmc.requests) == pages
