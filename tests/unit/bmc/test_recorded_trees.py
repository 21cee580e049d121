"""Trees that were recorded from real BMCs. They hold no writes, so changes are tried in check mode."""

import pytest

from tests.support.bmc import bios, boot, info, power, run
from tests.support.recorded_trees import DELL, DGX, LENOVO, SUPERMICRO, TREES

# One column for each tree.
EXPECTED = {
    "system_id": ["System.Embedded.1", "1", "DGX", "1"],
    "manufacturer": ["Dell Inc.", "Supermicro", "NVIDIA", "Lenovo"],
    "model": ["PowerEdge R750", "SYS-821GE-TNHR", "DGXH100", "ThinkSystem SR670 V2"],
    "serial": ["CLLV0R3", "S889914X3710910", "1662923610124", "J105958B"],
    "serial_number": ["MXFC40025U031S", "S889914X3710910", "1662923610124", "J105958B"],
    "power_state": ["on"] * 4,
    "health": ["critical", "ok", "ok", "ok"],
    "bios_version": ["1.13.2", "1.4", "1.1.3", "U8E122J"],
    "bmc_firmware": ["7.10.30.00", "11.01.01", "23.11.20", "TGBT42S 2.83 2023-07-05"],
    "fault_codes": [["SEC0033"], [], [], []],
    "attributes": [454, 379, 223, 348],
    "pending": [{}] * 4,
    "supplies": [2, 8, 6, 4],
    "fans": [6, 6, 36, 10],
    "temperatures": [4, 38, 120, 21],
    "images": [23, 106, 66, 43],
    "gpu_count": [0, 8, 8, 8],
}
FIRST_GPUS = {SUPERMICRO: ("1652323019599", "96.00.61.00.01"), DGX: ("1652923003067", "96.00.89.00.01")}


@pytest.mark.parametrize("name", TREES)
def test_info_reads_the_recorded_values(recorded, name):
    result = run(recorded(name), info("all"))
    assert "failed" not in result, result["msg"]
    seen = {
        **result,
        "bmc_firmware": result["manager"]["firmware_version"],
        "fault_codes": [fault["code"] for fault in result["faults"] or []],
        "attributes": len(result["bios"]["attributes"]),
        "pending": result["bios"]["pending"],
        "supplies": len(result["power_supplies"]),
        "fans": len(result["thermal"]["fans"]),
        "temperatures": len(result["thermal"]["temperatures"]),
        "images": len(result["firmware"]),
        "gpu_count": len(result["gpus"]),
    }
    assert {key: seen[key] for key in EXPECTED} == {key: row[TREES.index(name)] for key, row in EXPECTED.items()}
    if name in FIRST_GPUS:
        assert (result["gpus"][0]["serial"], result["gpus"][0]["vbios"]) == FIRST_GPUS[name]


@pytest.mark.parametrize(
    ("name", "boot_uri", "reset_uri"),
    [
        (DELL, "System.Embedded.1", "System.Embedded.1"),
        (SUPERMICRO, "1", "1"),
        (DGX, "DGX/SD", "DGX"),
        (LENOVO, "1", "1"),
    ],
)
def test_writes_go_to_the_vendors_own_uris(recorded, name, boot_uri, reset_uri):
    bmc = recorded(name)
    run(bmc, boot("Pxe"))
    run(bmc, power("off"))
    assert [request.path.removeprefix("/redfish/v1/Systems/") for request in bmc.writes] == [
        boot_uri,
        f"{reset_uri}/Actions/ComputerSystem.Reset",
    ]


@pytest.mark.parametrize(("name", "mode"), [(DELL, None), (SUPERMICRO, "UEFI"), (DGX, "UEFI"), (LENOVO, None)])
def test_the_boot_mode_goes_only_to_the_bmcs_that_need_it(recorded, name, mode):
    bmc = recorded(name)
    run(bmc, boot("Pxe"))
    assert bmc.writes[0].body["Boot"].get("BootSourceOverrideMode") == mode


@pytest.mark.parametrize(
    ("name", "wanted", "spelt", "write_uri"),
    [
        (SUPERMICRO, {"Above4GDecoding": False}, {"Above4GDecoding_0041": "Disabled"}, "1/Bios"),
        (DGX, {"ConsoleRedirectionEnable0": "off"}, {"ConsoleRedirectionEnable0": False}, "DGX/Bios/SD"),
        (LENOVO, {"Processors_HyperThreading": False}, {"Processors_HyperThreading": "Disabled"}, "1/Bios/Pending"),
    ],
)
def test_settings_are_checked_against_the_recorded_registries(recorded, name, wanted, spelt, write_uri):
    bmc = recorded(name)
    assert run(bmc, bios(wanted, reboot=True), check=True)["diff"][0]["after"] == spelt
    assert "cannot be Sideways" in run(bmc, bios(dict.fromkeys(wanted, "Sideways")))["msg"]
    assert bmc.writes == []

    run(bmc, bios(wanted))
    assert [(request.path, request.body["Attributes"]) for request in bmc.writes] == [
        (f"/redfish/v1/Systems/{write_uri}", spelt)
    ]


def test_the_dell_in_lockdown_is_recognised_and_its_old_failed_job_is_not_ours(recorded):
    bmc = recorded(DELL)
    assert "System Lockdown" in run(bmc, bios({"SysProfile": "Custom"}), check=True)["msg"]
    assert "failed" not in run(bmc, bios({"BootMode": "Uefi"}, reboot=True))
    assert bmc.writes == []
