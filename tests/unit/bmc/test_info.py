import json

from tests.support.bmc import info, run


def test_the_summary_costs_three_requests(start_bmc):
    bmc = start_bmc(service_tag="7XK2M34")
    result = run(bmc, info())
    assert [result[key] for key in ("serial", "model", "system_id", "health", "power_state")] == [
        "7XK2M34",
        "PowerEdge XE9680",
        "System.Embedded.1",
        "ok",
        "off",
    ]
    assert len(bmc.requests) == 3


def test_everything_is_read_across_pages_and_without_password_hashes(start_bmc):
    bmc = start_bmc(page_size=3)
    bmc.plant("failed_supply")
    result = run(bmc, info("all"))
    assert result["health"] == result["power_supplies"][0]["health"] == "critical"
    assert len({gpu["serial"] for gpu in result["gpus"]}) == 8
    assert {image["component"]: image["version"] for image in result["firmware"] if image["active"]} == {
        "BIOS.Setup.1-1": "2.1.5",
        "iDRAC.Embedded.1-1": "7.10.30.00",
        "CPLD.Embedded.1": "1.0.7",
        "RAID.Backplane.Firmware.0": "3.67",
        "RAID.Backplane.Firmware.1": "3.67",
    }
    assert result["network"][0]["mac"] == bmc.spec.mac
    assert result["bios"]["attributes"]["LogicalProc"] == "Enabled"
    assert bmc.bios.settings["SHA256SetupPassword"] not in json.dumps(result)
    assert bmc.writes == []
