"""Each fault of the simulated iDRAC gives one finding, and what cannot be read gives `unknown`."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from lab.bmc.hardware import Hardware
from tests.support.bmc_health import read

PROFILE = {"extends": "dell_xe9680", "host": {"dimms": 32, "nvme_drives": 5, "power_supplies": 6}}
UNKNOWN = "unknown none could not run"
FAULTS = {
    "failed_supply": ("degraded ticket supply lost", "PS1 (serial LAB0001-PSU1) has no input"),
    "no_power": ("faulty ticket no power input", "PS6 (serial LAB0001-PSU6) has no input"),
    "failed_fan": ("degraded ticket fan", "Fan3A reads 0 RPM, and its critical limit is 480 RPM"),
    "hot_inlet": ("faulty ticket overheating", "reads 44 C, and its critical limit is 42 C"),
    "memory_errors": ("degraded ticket memory warning", "DIMM A3 (serial LAB0001-A3)"),
    "failed_dimm": ("faulty ticket dimm failed", "Multi-bit memory errors"),
    "failing_drive": ("degraded ticket drive failing", "LAB0001-NVME1) predicts its own failure"),
    "intrusion": ("degraded watch chassis opened", "The chassis is open"),
    "bus_error": ("faulty ticket fatal bus error", "slot 23"),
    "missing_gpu": ("faulty ticket gpu missing", "expected 8 GPUs, found 7: Video.Slot.24-1 (serial LAB0001-GPU3)"),
    "missing_adapter": ("faulty ticket adapter missing", "InfiniBand.Slot.35 (serial LAB0001-HCA35) is gone"),
    "missing_dimm": ("faulty ticket dimm missing", "DIMM B7 (serial LAB0001-B7) is gone"),
    "missing_boot_drive": ("faulty ticket boot drive missing", "LAB0001-BOOT1"),
}


def test_every_fault_but_the_link_is_in_the_table():
    assert Hardware.FAULTS.keys() - FAULTS.keys() == {"link_down"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_shows_in_sensor_fault_list_and_log_is_one_finding(bmc, examine, fault):
    expected, words = FAULTS[fault]
    assert examine(bmc, PROFILE) == []
    bmc.plant(fault)
    assert examine(bmc, PROFILE) == [expected]
    assert words in examine.said


def test_a_healthy_server_is_described_in_few_requests_and_left_alone(bmc, examine):
    assert examine(bmc, "dell_xe9680") == []
    result = examine.result
    counts = {kind: len(parts) for kind, parts in result["parts"].items()}
    assert counts == {"gpus": 8, "adapters": 9, "dimms": 32, "drives": 6, "power_supplies": 6}
    assert [drive["boot"] for drive in result["parts"]["drives"]] == [True] * 2 + [False] * 4
    assert result["ports"] == [{"name": "NIC.Embedded.1-1-1", "mac": bmc.spec.mac, "link": "up"}]
    assert (result["verdict"], len(result["checks"]["ran"])) == ("healthy", 8)
    assert abs(result["clock_offset_seconds"]) < 60
    assert len(bmc.requests) <= 24
    assert bmc.writes == []


def test_a_head_node_is_healthy_and_a_port_without_link_is_shown_but_not_judged(start_bmc, examine):
    bmc = start_bmc(gpus=0, powered_on=True)
    bmc.plant("link_down")
    assert examine(bmc) == []
    assert examine.result["ports"][0]["link"] == "down"


@pytest.mark.parametrize(
    ("fault", "known"),
    [
        ("link_down", []),
        ("no_power", ["faulty ticket no power input"]),
        ("missing_gpu", ["faulty ticket gpu missing"]),
        ("missing_adapter", ["faulty ticket adapter missing"]),
        ("missing_boot_drive", ["faulty ticket boot drive missing"]),
        ("missing_dimm", ["degraded ticket dimm missing"]),
    ],
)
def test_a_server_that_is_off_at_first_sight_is_unknown_but_for_what_its_bmc_knows(start_bmc, examine, fault, known):
    bmc = start_bmc()
    bmc.plant(fault)
    found = examine(bmc, "dell_xe9680")
    assert [each for each in found if each != UNKNOWN] == known
    assert "powered off" in examine.health.could_not_run["bmc_fans"]
    assert examine.result["boot_progress"] is None


def test_a_bmc_that_forgets_parts_while_the_server_is_off_loses_none(bmc, examine):
    readings = read(bmc)
    readings.keeps_inventory = False
    examine(readings, PROFILE)
    readings.power_state, readings.parts["gpus"] = "off", []
    del readings.parts["dimms"][3:]
    assert set(examine(readings, PROFILE)) == {UNKNOWN}


@pytest.mark.parametrize("kind", ["power_supplies", "dimms", "drives", "adapters", "fans", "temperatures"])
def test_an_empty_list_is_neither_healthy_nor_faulty(bmc, examine, kind):
    readings = read(bmc)
    examine(readings)
    readings.parts["drive_controllers"] = []
    (readings.parts if kind in readings.parts else readings.sensors)[kind] = []
    assert set(examine(readings)) == {UNKNOWN}


def test_gpus_that_were_never_listed_are_unknown_and_a_board_that_vanishes_is_faulty(bmc, examine):
    whole, empty = read(bmc), read(bmc)
    empty.parts["gpus"] = []
    assert examine(empty, PROFILE) == [UNKNOWN]
    examine(whole, PROFILE)
    assert examine(empty, PROFILE) == ["faulty ticket gpu missing"]


def test_a_part_without_health_is_unknown(bmc, examine):
    readings = read(bmc)
    readings.parts["dimms"][2].health = None
    assert examine(readings) == ["unknown none unreadable"]
    assert "DIMM A3" in examine.said


def test_losing_more_supplies_than_the_site_can_spare_is_faulty(bmc, examine):
    readings = read(bmc)
    readings.parts["power_supplies"][0].health = "critical"
    readings.parts["power_supplies"].pop()
    assert "faulty ticket too few" in examine(readings, PROFILE)
    assert examine(readings, PROFILE, thresholds={"power_supplies": {"spare": 2}}) == [
        "degraded ticket supply lost",
        "degraded ticket supply missing",
    ]


def test_half_of_a_boot_mirror_only_degrades(bmc, examine):
    readings = read(bmc)
    examine(readings)
    readings.parts["drives"][0].health = "critical"
    assert examine(readings) == ["degraded ticket drive failed"]
    del readings.parts["drives"][0]
    assert examine(readings) == ["degraded ticket drive missing"]


def test_a_critical_sensor_that_is_cold_is_no_overheating(bmc, examine):
    readings = read(bmc)
    inlet = readings.sensors["temperatures"][0]
    inlet.health, inlet.reading = "critical", 0
    assert examine(readings) == ["degraded ticket critical"]


def test_bad_health_that_nothing_explains_does_not_pass(bmc, examine):
    readings = read(bmc)
    readings.health = "critical"
    assert examine(readings) == ["degraded watch unexplained"]


def test_a_part_that_no_profile_counts_stays_missing_until_that_is_acknowledged(bmc, examine):
    examine(bmc)
    bmc.plant("missing_gpu")
    assert examine(bmc, acknowledge=True) == examine(bmc) == ["faulty ticket gpu missing"]
    assert examine(bmc, acknowledge=True) == []
    assert examine(bmc, PROFILE, acknowledge=True) == ["faulty ticket gpu missing"]


def test_a_replaced_part_is_noted_with_both_serials(bmc, examine):
    readings = read(bmc)
    examine(readings)
    lost = readings.parts["gpus"].pop()
    examine(readings)
    lost.serial = "NEW1"
    readings.parts["gpus"].append(lost)
    assert examine(readings) == ["healthy none part replaced"]
    assert "had the serial LAB0001-GPU7, and now has NEW1" in examine.said


def test_the_sites_rules_apply_and_a_slip_in_one_is_refused(bmc, examine):
    bmc.plant("intrusion")
    bmc.plant("failed_fan")
    readings = read(bmc)
    silence = {"check": "bmc_fans", "until": "2999-01-01"}
    override = {"check": "bmc_faults", "code": "chassis*", "verdict": "faulty"}
    assert examine(readings, silences=[silence], overrides=[override]) == ["faulty watch chassis opened"]
    assert examine(readings, skip_checks=["bmc_faults", "gpu_count"]) == ["degraded ticket fan"]
    with pytest.raises(FleetError, match=r"health_overrides: bmc_faults has no code 'chasis opened'\. Did you mean"):
        examine(readings, overrides=[{**override, "code": "chasis opened"}])
    with pytest.raises(FleetError, match="health_thresholds: bmc_events has no threshold days"):
        examine(readings, thresholds={"bmc_events": {"days": 1}})
