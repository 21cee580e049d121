import datetime

import pytest
from hypothesis import given

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.host.saved import SAVED_KINDS
from tests.support.passes import (
    COULD_NOT_RUN,
    NEW_YEAR_2026,
    NOT_APPLICABLE,
    Passes,
    briefly,
    cuts,
    damaged,
    explain_file,
    explain_text,
)

HOUR, DAY = 3600, 86400
FATAL = "Critical Interrupt #0x90 | Bus Fatal Error | Asserted"
UNPLUGGED = "Power Supply #0x62 | Power Supply AC lost | Asserted"
OPENED = "Physical Security #0x73 | General Chassis intrusion | Asserted"
BUS_ERROR, POWER = "faulty ticket fatal bus error", "degraded ticket power"
PAST = "healthy watch past error"


def stamp(moment, separator):
    return datetime.datetime.fromtimestamp(moment, datetime.UTC).strftime(f"%m/%d/%y{separator}%H:%M:%S UTC")


def deasserted(event):
    return event.replace("Asserted", "Deasserted")


class Bmc:
    """Its clock is years behind."""

    def __init__(self, system):
        self.clock, self.uptime = NEW_YEAR_2026 - 2000 * DAY, 10 * DAY
        self.lines, self.used = [], "3%"
        self.system, self.passes = system, Passes(system, "bmc_log")
        system.write("/dev/ipmi0")
        system.install("ipmitool", self.answer)

    def log(self, event, ago=0):
        when = " Pre-Init  |0000000042" if ago is None else f"{stamp(self.clock - ago, ' | ')} "
        self.lines.append(f"{len(self.lines) + 1:4x} | {when}| {event}\n")

    def answer(self, arguments):
        return {
            "sel info": f"Entries          : {len(self.lines)}\nPercent Used     : {self.used}\nOverflow : false\n",
            "sel time get": stamp(self.clock, " ") if self.clock else "S+ 00:21:34",
            "sel elist": "".join(self.lines),
        }[" ".join(arguments)]

    def check(self, later=60):
        self.uptime += later
        self.clock += later if self.clock else 0
        self.system.write("/proc/uptime", f"{self.uptime}.00 1.00\n")
        return self.passes(later / 60)


@pytest.fixture
def bmc(system):
    return Bmc(system)


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (FATAL, [BUS_ERROR]),
        (
            "Memory ECC Uncorr Err | Uncorrectable ECC (UnCorrectable ECC |  DIMMA1) | Asserted",
            ["faulty ticket uncorrectable memory error"],
        ),
        ("Processor #0x02 | Uncorrectable machine check exception | Asserted", ["faulty ticket processor error"]),
        ("Processor CPU Machine Chk | Transition to Non-recoverable | Asserted", ["faulty ticket processor error"]),
        ("Memory #0x02 | Correctable ECC logging limit reached | Asserted", ["degraded ticket memory warning"]),
        (
            "Fan Fan2A | Lower Critical going low  | Asserted | Reading 0 < Threshold 360 RPM",
            ["degraded ticket limit crossed"],
        ),
        ("Drive Slot Drive 3 | Drive Fault | Asserted", ["degraded ticket drive fault"]),
        ("Critical Interrupt | PCI SERR | Asserted", [BUS_ERROR]),
        ("Memory #0x4b | Transition to Non-recoverable", ["faulty ticket uncorrectable memory error"]),
        (UNPLUGGED, [POWER]),
        (deasserted(FATAL), []),
        (OPENED, []),
        ("Memory #0x02 | Correctable ECC | Asserted", []),
        ("Critical Interrupt #0x90 | Bus Correctable error | Asserted", []),
        ("Voltage #0x4d | Upper Non-critical going high | Asserted", []),
        ("Unknown #0x1a | ", []),
        ("OEM record df | 040000 | 000000000000", []),
    ],
)
def test_a_recent_event_is_judged_by_its_kind(bmc, event, expected):
    bmc.log(event, HOUR)
    assert bmc.check() == expected


@pytest.mark.parametrize(
    ("event", "ago", "expected"),
    [
        (FATAL, 9 * DAY, [BUS_ERROR]),
        (FATAL, 10 * DAY + 900, [BUS_ERROR]),
        (FATAL, 11 * DAY, []),
        (UNPLUGGED, 2 * DAY, []),
        (UNPLUGGED, None, []),
    ],
)
def test_a_fatal_error_counts_from_just_before_the_boot_and_others_for_a_day(bmc, event, ago, expected):
    bmc.log(event, ago)
    assert bmc.check() == expected


def test_a_supply_that_was_unplugged_before_the_boot_does_not_count(bmc):
    bmc.uptime = 300
    bmc.log(UNPLUGGED, 900)
    assert bmc.check() == []


def test_a_deassertion_ends_only_its_own_sensors_event(bmc):
    for event in (UNPLUGGED, FATAL, deasserted(FATAL), deasserted(UNPLUGGED).replace("62", "63")):
        bmc.log(event, HOUR)
    assert bmc.check() == [POWER, PAST]
    bmc.log(deasserted(UNPLUGGED))
    assert bmc.check() == [PAST]


@pytest.mark.parametrize("ago", [None, 4000 * DAY, -4000 * DAY])
def test_an_entry_that_is_new_since_the_last_pass_counts_whatever_its_date(bmc, ago):
    assert bmc.check() == []
    bmc.log(UNPLUGGED, ago)
    assert bmc.check() == [POWER]
    assert bmc.check(later=DAY + 1) == []


def test_setting_the_clock_changes_no_age(bmc):
    bmc.log(FATAL, 100 * DAY)
    bmc.log(UNPLUGGED, HOUR)
    assert bmc.check() == [POWER]
    for jump in (-100 * DAY, 2000 * DAY):
        bmc.clock += jump
        bmc.log(OPENED)
        assert bmc.check() == [POWER]


def test_after_the_bmc_has_lost_its_time_the_hosts_clock_dates_the_entries(bmc):
    bmc.clock, bmc.uptime = NEW_YEAR_2026, 300
    bmc.log(FATAL, 900)
    bmc.clock = 0
    assert bmc.check() == [BUS_ERROR]


def test_the_entries_are_fetched_only_when_the_log_has_changed(system, bmc):
    bmc.log(FATAL)
    assert [bmc.check() for _ in range(3)] == [[BUS_ERROR]] * 3
    assert system.calls.count(["ipmitool", "sel", "elist"]) == 1


def test_an_acknowledged_error_returns_only_when_it_happens_again(bmc):
    bmc.log(FATAL)
    bmc.check()
    bmc.passes.acknowledge()
    bmc.passes.boot_id, bmc.uptime = "second", 0
    assert bmc.check() == []
    bmc.log(FATAL)
    assert bmc.check() == [BUS_ERROR]


@pytest.mark.parametrize(("used", "expected"), [("100%", ["degraded fix_config full"]), ("90%", []), ("unknown", [])])
def test_a_full_log_is_to_be_cleared(bmc, used, expected):
    bmc.used = used
    assert bmc.check() == expected


def test_a_listing_that_failed_is_unknown_and_tried_again(system, bmc):
    bmc.log(FATAL)
    system.install("ipmitool", lambda arguments: "" if "elist" in arguments else bmc.answer(arguments))
    assert bmc.check() == [COULD_NOT_RUN]
    system.install("ipmitool", bmc.answer)
    assert bmc.check() == [BUS_ERROR]


@pytest.mark.parametrize("reply", ["", CommandTimeoutError("hung")])
def test_a_known_error_stands_when_newer_entries_cannot_be_listed(system, bmc, reply):
    bmc.log(FATAL)
    bmc.check()
    bmc.log(OPENED)
    system.install("ipmitool", lambda arguments: reply if "elist" in arguments else bmc.answer(arguments))
    assert bmc.check() == [BUS_ERROR, COULD_NOT_RUN]


@pytest.mark.parametrize("silence", [CommandTimeoutError("hung"), (1, "Get SEL Info command failed: Node busy")])
@pytest.mark.parametrize(("event", "expected"), [(OPENED, []), (FATAL, [BUS_ERROR])])
def test_a_bmc_may_be_silent_for_as_long_as_a_restart_takes(system, bmc, silence, event, expected):
    bmc.log(event)
    assert (bmc.check(), bmc.check(later=1800)) == (expected, expected)
    system.install("ipmitool", silence)
    assert (bmc.check(later=540), bmc.check(later=120)) == (expected, [*expected, COULD_NOT_RUN])


@pytest.mark.parametrize(
    ("reply", "advice"), [("", "unfamiliar"), ((1, "Could not open device at /dev/ipmi0"), "as root")]
)
def test_a_bmc_that_cannot_be_asked_is_unknown(system, bmc, reply, advice):
    system.install("ipmitool", reply)
    assert bmc.check() == [COULD_NOT_RUN]
    assert advice in bmc.passes.said


def test_ipmitool_is_needed_only_where_there_is_a_bmc(system, bmc):
    del system.programs["ipmitool"]
    assert bmc.check() == [COULD_NOT_RUN]
    system.path("/dev/ipmi0").unlink()
    assert bmc.check() == NOT_APPLICABLE


def saved(*entries):
    return "".join(f"{number:4x} | {day} | 10:00:00 | {event}\n" for number, (day, event) in enumerate(entries, 1))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (saved(("01/10/2023", FATAL), ("01/18/2023", OPENED)), [BUS_ERROR]),
        (saved(("01/10/2022", FATAL), ("01/11/2022", UNPLUGGED), ("01/18/2023", OPENED)), [PAST]),
        (saved(("01/18/2023", OPENED), ("01/01/2000", FATAL)), [BUS_ERROR]),
        (saved(("01/18/2023", FATAL), ("01/18/2023", OPENED)).replace(" |", "  |", 2), [COULD_NOT_RUN]),
        (saved(("2023-01-18", UNPLUGGED)), [POWER]),
        (f"   1 |  Pre-Init  |0000000042| {FATAL}\n", [BUS_ERROR]),
        (saved(("01/18/2023", "Event Logging Disabled #0x72 | Log full | Asserted")), ["degraded fix_config full"]),
        (saved(("01/18/2023", FATAL), ("01/18/2023", OPENED))[:-30], [BUS_ERROR, COULD_NOT_RUN]),
    ],
)
def test_a_saved_log_counts_back_from_its_newest_entry(tmp_path, text, expected):
    assert explain_text(tmp_path, f"$ sudo ipmitool sel list\n{text}") == expected


@given(cuts(saved(("01/18/2023", FATAL))))
def test_a_fatal_error_never_passes_for_being_cut_off(tmp_path_factory, text):
    assert explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS) != []


@given(cuts(saved(("01/18/2023", deasserted(FATAL)))))
def test_a_deassertion_that_is_cut_off_is_no_fault(tmp_path_factory, text):
    assert BUS_ERROR not in explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)


@given(damaged(saved(("01/10/2023", FATAL), ("01/18/23", UNPLUGGED))))
def test_a_damaged_log_crashes_nothing(tmp_path_factory, text):
    explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)


@pytest.mark.parametrize(("name", "expected"), [("sel-bus-fatal", [BUS_ERROR]), ("sel-deasserted", [])])
def test_real_logs_get_their_verdicts(captures, name, expected):
    explanation = explain_file(captures / "node" / "ipmi" / f"{name}.txt")
    assert (explanation.kinds, briefly(explanation.findings)) == (["ipmitool sel"], expected)
