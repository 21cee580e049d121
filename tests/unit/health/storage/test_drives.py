import json

import pytest
from hypothesis import given

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.storage.saved import SAVED_KINDS
from tests.support.passes import (
    COULD_NOT_RUN,
    NOT_APPLICABLE,
    UNREADABLE,
    Passes,
    briefly,
    cuts,
    damaged,
    explain_file,
    explain_text,
)

GOOD_LOG = {
    "critical_warning": 0,
    "available_spare": 100,
    "available_spare_threshold": 10,
    "percentage_used": 3,
    "media_errors": 0,
    "num_err_log_entries": 156609,
}


def report(protocol="NVMe", status=0, passed=True, **parts):
    document = {
        "json_format_version": [1, 0],
        "smartctl": {"exit_status": status},
        "device": {"name": "/dev/nvme0", "protocol": protocol},
        "serial_number": "S1",
        "smart_status": {"passed": passed},
    }
    return json.dumps({**document, **parts}, indent=2)


def nvme(**changes):
    log = {**GOOD_LOG, **changes}
    is_failing = bool(log["critical_warning"])
    return report(status=8 * is_failing, passed=not is_failing, nvme_smart_health_information_log=log)


def sata(name, raw, **others):
    return report("ATA", ata_smart_attributes={"table": [{"name": name, "raw": {"value": raw}}]}, **others)


def add_nvme(system, index, model="Dell Ent NVMe CM7", transport="pcie", state="live"):
    for name, text in {"model": model, "serial": f"S{index}", "transport": transport, "state": state}.items():
        system.write(f"/sys/class/nvme/nvme{index}/{name}", f"{text}\n")


@pytest.fixture
def count(system):
    return Passes(system, "nvme_count")


@pytest.fixture
def smart(system):
    add_nvme(system, 0)
    return Passes(system, "drive_smart")


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [(None, []), (2, []), (3, ["faulty power_cycle missing"]), (1, ["degraded fix_config unexpected"])],
)
def test_only_the_drives_in_the_server_are_counted(system, count, wanted, expected):
    add_nvme(system, 0)
    add_nvme(system, 1, "Amazon EC2 NVMe Instance Storage")
    add_nvme(system, 2, "Amazon Elastic Block Store")
    add_nvme(system, 3, transport="rdma", state="connecting")
    assert count(profile={"host": {"nvme_drives": wanted}}) == expected
    assert count.health.seen == {"host": {"nvme_drives": 2}}


def test_no_drives_are_a_fault_only_if_some_are_expected(count):
    assert count() == NOT_APPLICABLE
    assert count(profile={"host": {"nvme_drives": 8}}) == ["faulty power_cycle missing"]


@pytest.mark.parametrize(
    ("state", "expected"), [("dead", ["faulty power_cycle dead"]), ("resetting", []), ("", [UNREADABLE])]
)
def test_a_drive_that_is_listed_may_still_be_dead(system, count, state, expected):
    add_nvme(system, 0, state=state)
    assert count() == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (nvme(), []),
        (nvme(available_spare=10, percentage_used=80), []),
        (nvme(available_spare=9), ["faulty ticket spare exhausted"]),
        (nvme(critical_warning=1), ["faulty ticket spare exhausted"]),
        (nvme(critical_warning=2), ["degraded ticket temperature"]),
        (nvme(critical_warning=4), ["faulty ticket failing"]),
        (nvme(critical_warning=8), ["faulty ticket failing"]),
        (nvme(critical_warning=32), ["faulty ticket failing"]),
        (nvme(percentage_used=81), ["degraded watch wearing"]),
        (nvme(percentage_used=100, critical_warning=4), ["degraded watch wearing"]),
        (nvme(percentage_used=101, critical_warning=4), ["faulty ticket worn out"]),
        (nvme(available_spare=None), [UNREADABLE]),
        (nvme(media_errors="N/A", available_spare=0), ["faulty ticket spare exhausted", UNREADABLE]),
        (report(status=4), [UNREADABLE]),
        (sata("Power_On_Hours", 9000, status=0b1110_0100), []),
        (sata("Reported_Uncorrect", 2), ["degraded watch media errors"]),
        (sata("Power_On_Hours", 1, status=16), ["faulty ticket failing"]),
        (report("SCSI", passed=False), ["faulty ticket failing"]),
        (report("SCSI", scsi_percentage_used_endurance_indicator=90), ["degraded watch wearing"]),
        (report("ATA", passed=None), [UNREADABLE]),
        ((1, "=======> UNRECOGNIZED OPTION: j"), [UNREADABLE]),
        ("", [UNREADABLE]),
        (CommandTimeoutError("hung"), [UNREADABLE]),
    ],
    ids=lambda value: "" if not isinstance(value, list) else " and ".join(value),
)
def test_a_drive_is_judged_by_its_report(system, smart, reply, expected):
    system.install("smartctl", reply)
    assert smart() == expected


def test_acknowledged_media_errors_return_only_with_the_next_one(system, smart):
    system.install("smartctl", nvme(media_errors=7))
    assert smart() == ["degraded watch media errors"]
    smart.acknowledge()
    smart.boot_id = "second"
    assert smart() == []
    system.install("smartctl", nvme(media_errors=8))
    assert smart() == ["degraded watch media errors"]


def test_a_refusal_and_a_missing_tool_say_what_to_do(system, smart):
    assert smart() == [COULD_NOT_RUN]
    assert "Install smartmontools" in smart.said
    refusal = {"messages": [{"string": "Smartctl open device: /dev/nvme0 failed: Permission denied"}], "exit_status": 2}
    system.install("smartctl", (2, report(passed=None, smartctl=refusal)))
    assert smart() == [UNREADABLE]
    assert "Run this as root" in smart.said


def test_only_physical_drives_are_asked(system, smart):
    add_nvme(system, 1, "Amazon EC2 NVMe Instance Storage")
    disks = {
        "sda": ("ATA", "MTFDDAK960"),
        "sdb": ("DELL", "PERC H755"),
        "sdc": ("ATA", "QEMU HARDDISK"),
        "sdd": ("SEAGATE", "XS3840"),
        "sde": ("ATA", "DELLBOSS VD"),
    }
    for name, (vendor, model) in disks.items():
        system.write(f"/sys/block/{name}/device/vendor", f"{vendor:8}\n")
        system.write(f"/sys/block/{name}/device/model", model)
    system.write("/sys/block/sdd/device/sas_address", "0x5000c500a1b2c3d4")
    system.install("smartctl", nvme())
    assert smart() == []
    assert sorted(call[-1] for call in system.calls) == ["/dev/nvme0", "/dev/sda", "/dev/sdd"]


def test_a_sas_drive_is_asked_for_its_error_counters(system):
    counters = {"scsi_error_counter_log": {"read": {"total_uncorrected_errors": 4}}}
    system.write("/sys/block/sda/device/sas_address", "0x5000c500a1b2c3d4")
    system.install("smartctl", lambda arguments: report("SCSI", **(counters if "error" in arguments else {})))
    assert Passes(system, "drive_smart")() == ["degraded watch media errors"]


def test_a_container_is_not_asked_about_its_hosts_drives(system, smart):
    system.write("/.dockerenv")
    system.write("/proc/spl/kstat/zfs/tank/state", "ONLINE\n")
    assert smart() == Passes(system, "zfs")() == NOT_APPLICABLE
    system.write("/dev/nvme0")
    assert smart() == [COULD_NOT_RUN]


def test_a_cloud_machine_needs_no_smartctl(system, smart):
    add_nvme(system, 0, "Amazon Elastic Block Store")
    assert smart() == NOT_APPLICABLE


def test_every_report_in_a_saved_file_is_judged(tmp_path):
    text = f"# smartctl -xj /dev/nvme0\n{nvme(available_spare=0)}\n# on the next host\n{nvme()}\n"
    assert explain_text(tmp_path, text) == ["faulty ticket spare exhausted"]


def test_a_fault_is_seen_in_a_report_that_is_cut_off(tmp_path):
    text = nvme(available_spare=0).partition('"media_errors"')[0]
    assert explain_text(tmp_path, text) == ["faulty ticket spare exhausted", UNREADABLE]


@given(cuts(nvme()[:-1]))
def test_a_good_report_that_is_cut_off_is_neither_healthy_nor_faulty(tmp_path_factory, text):
    assert explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS) == [UNREADABLE]


@given(damaged(nvme(), sata("Reported_Uncorrect", 2)))
def test_a_damaged_report_crashes_nothing(tmp_path_factory, text):
    explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nvme-good", []),
        ("nvme-media-errors", ["degraded watch media errors"]),
        ("nvme-spare-exhausted", ["faulty ticket spare exhausted"]),
        ("nvme-no-health-log", [UNREADABLE]),
    ],
)
def test_real_reports_get_their_verdicts(captures, name, expected):
    explanation = explain_file(captures / "node" / "smart" / f"{name}.json")
    assert (explanation.kinds, briefly(explanation.findings)) == (["smartctl -j"], expected)


@pytest.mark.parametrize(("reply", "parts"), [(nvme(), {"drive nvme0": "S1"}), (report(serial_number=None), {})])
def test_a_drive_that_gives_no_serial_does_not_pass_for_a_new_one(system, smart, reply, parts):
    system.install("smartctl", reply)
    smart()
    assert smart.health.parts == parts
