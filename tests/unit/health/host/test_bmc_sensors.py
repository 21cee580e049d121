import pytest
from hypothesis import given

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.saved_text import SavedText
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.host.saved import SAVED_KINDS
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.storage.saved import (
    SAVED_KINDS as STORAGE_KINDS,
)
from tests.support.passes import COULD_NOT_RUN, NOT_APPLICABLE, Passes, damaged, explain_text

GOOD, NO_INPUT = "Presence detected", "Presence detected, Power Supply AC lost"
LOST, TOO_FEW = "degraded ticket supply lost", "faulty ticket too few"
FOUR = {"host": {"power_supplies": 4}}
SDR_LIST = """\
CPU1 Temp        | 45 degrees C      | ok
FAN1             | 4200 RPM          | ok
FAN2             | no reading        | ns
PS1 Status       | 0x01              | ok
"""
SENSOR = """\
CPU1 Temp        | 45.000     | degrees C  | ok    | 5.000     | 5.000     | 10.000    | 90.000    | 95.000    | 95.000
FAN2             | na         |            | na    | na        | na        | na        | na        | na        | na
PS1 Status       | 0x1        | discrete   | 0x0100| na        | na        | na        | na        | na        | na
"""


def row(name, reading, status="ok", entity="7.1"):
    return f"{name:16} | 3Ah | {status:3} | {entity:>4} | {reading}\n"


def supplies(*readings):
    rows = [row("Status", reading, entity=f"10.{number}") for number, reading in enumerate(readings, 1)]
    return "".join([row("Status", GOOD, entity="3.1"), row("Current 1", "0 Amps", entity="10.1"), *rows])


@pytest.fixture
def check(system):
    def with_sensors(name, reply, **settings):
        system.write("/sys/class/ipmi/ipmi0/dev")
        system.install("ipmitool", reply)
        return Passes(system, name)(**settings)

    return with_sensors


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (row("Inlet Temp", "24 degrees C") + row("Fan5", "No Reading", "ns") + row("OS Watchdog", ""), []),
        (row("Intrusion", "General Chassis intrusion"), []),
        (row("Inlet Temp", "39 degrees C", "unc"), ["degraded watch warning"]),
        (row("Inlet Temp", "47 degrees C", "ucr"), ["faulty ticket overheating"]),
        (row("Inlet Temp", "2 degrees C", "lcr"), ["degraded ticket critical"]),
        (row("SPD_3", "0 RPM", "lnr"), ["degraded ticket fan"]),
        (row("Fan Redundancy", "Redundancy Lost"), ["degraded ticket fan"]),
        (row("Drive 4", "Drive Present, Drive Fault"), ["degraded ticket critical"]),
        (row("12V", "10.10 Volts", "lcr"), ["degraded ticket critical"]),
        (row("Fan1", "0 RPM", "lcr") + row("Fan2", "0 RPM")[:24], ["degraded ticket fan", COULD_NOT_RUN]),
        ((1, row("Inlet Temp", "24 degrees C")), [COULD_NOT_RUN]),
        (row("", "0 RPM", "lcr").lstrip() + row("Inlet Temp", "24 degrees C"), [COULD_NOT_RUN]),
        ("", [COULD_NOT_RUN]),
    ],
)
def test_a_reading_is_judged_by_the_bmcs_own_limits(check, text, expected):
    assert check("bmc_sensors", text) == expected


@pytest.mark.parametrize(
    ("text", "profile", "expected"),
    [
        (supplies(GOOD, GOOD, GOOD, GOOD), FOUR, []),
        (supplies(GOOD, GOOD, GOOD, NO_INPUT), FOUR, [LOST]),
        (supplies(GOOD, GOOD, GOOD, ""), FOUR, [LOST]),
        (supplies(GOOD, GOOD, f"{GOOD}, Failure detected", ""), FOUR, [TOO_FEW]),
        (supplies(GOOD, GOOD, NO_INPUT, NO_INPUT), {}, [LOST]),
        (supplies(GOOD, GOOD, "", ""), {}, []),
        (supplies(GOOD, GOOD, GOOD, f"{GOOD}, Predictive failure"), FOUR, ["degraded ticket predicted failure"]),
        (supplies(*[GOOD] * 5), FOUR, ["degraded fix_config unexpected"]),
        (supplies(GOOD, GOOD)[:-25], FOUR, [COULD_NOT_RUN]),
        ("".join(row(f"PSU{number}_Status", GOOD, entity="10.0") for number in range(4)), FOUR, []),
        ("".join(row(f"PWR_PSU{number}", "900 Watts") for number in range(4)), FOUR, []),
        (supplies(GOOD, "") + row("PS Redundancy", "Redundancy Lost"), {}, [LOST]),
        (supplies(GOOD, NO_INPUT) + row("PS Redundancy", "Redundancy Lost"), {}, [LOST]),
        (supplies(GOOD) + row("PS Redundancy", "Redundancy Lost"), {"host": {"power_supplies": 1}}, []),
        (supplies(GOOD) + row("PS Redundancy", "Disabled", "ns") + row("Fan Redundancy", "Redundancy Lost"), {}, []),
        (row("Inlet Temp", "24 degrees C"), FOUR, [COULD_NOT_RUN]),
        (row("Inlet Temp", "24 degrees C"), {}, NOT_APPLICABLE),
    ],
    ids=lambda value: "" if not isinstance(value, list) else " and ".join(value),
)
def test_supplies_are_counted_against_the_profile(check, text, profile, expected):
    assert check("power_supplies", text, profile=profile) == expected


def dgx_h100(dead=(), silent=()):
    rows = [row("REDUNDANCY_PSU", "Fully Redundant", entity="10.7")]
    for number in range(6):
        rows += [
            row(f"PWR_PSU{number}", *(("0 Watts", "lcr") if number in dead else ("351 Watts",))),
            row(f"TEMP_PSU{number}", "26 degrees C"),
            row(f"SPD_FAN_PSU{number}_F", "6600 RPM"),
            row(f"STATUS_PSU{number}", *(("No Reading", "ns") if number in silent else (GOOD,))),
        ]
    return "".join(rows)


@pytest.mark.parametrize(
    ("trouble", "expected"),
    [({}, []), ({"silent": (1, 2)}, []), ({"dead": (0,)}, [LOST]), ({"dead": (0, 1, 2)}, [TOO_FEW])],
)
def test_a_supply_is_known_by_the_power_that_it_gives_too(check, trouble, expected):
    assert check("power_supplies", dgx_h100(**trouble), profile={"host": {"power_supplies": 6}}) == expected


def test_supplies_without_a_reading_stop_jobs_only_if_that_lasts(system):
    system.write("/dev/ipmi0")
    system.install("ipmitool", supplies(GOOD, GOOD) + "".join(row(f"PS{n} Status", "No Reading", "ns") for n in (3, 4)))
    passes = Passes(system, "power_supplies")
    assert [passes(minutes, profile=FOUR) for minutes in (1, 9, 1)] == [[LOST], [LOST], [TOO_FEW]]


@pytest.mark.parametrize("silence", [CommandTimeoutError("hung"), (1, "Get Device ID command failed: 0xc0 Node busy")])
@pytest.mark.parametrize(
    ("status", "expected"), [("ok", []), ("ucr", ["faulty ticket overheating"])], ids=["healthy", "hot"]
)
def test_the_last_reading_stands_while_a_bmc_restarts(system, silence, status, expected):
    system.write("/dev/ipmi0")
    system.install("ipmitool", row("Inlet Temp", "47 degrees C", status))
    passes = Passes(system, "bmc_sensors")
    assert passes() == expected
    system.install("ipmitool", silence)
    assert (passes(9), passes(2)) == (expected, [COULD_NOT_RUN])


def test_a_slow_bmc_is_left_alone_until_it_logs_something(system):
    answers = {"sel info": "Entries : 3\nOverflow : false\n", "sdr elist": row("Fan1", "7000 RPM")}
    system.write("/dev/ipmi0")
    system.install("ipmitool", lambda arguments: answers[" ".join(arguments)])
    passes, slow = Passes(system, "bmc_sensors"), {"thresholds": {"bmc_sensors": {"slow_seconds": 0}}}
    assert [passes(**slow) for _ in range(6)] == [[]] * 6
    assert system.calls.count(["ipmitool", "sdr", "elist"]) == 2
    answers.update({"sel info": "Entries : 4\nOverflow : false\n", "sdr elist": row("Fan1", "0 RPM", "lcr")})
    assert passes(**slow) == ["degraded ticket fan"]


def test_a_container_has_no_bmc_unless_it_was_given_the_device(system):
    system.write("/.dockerenv")
    system.write("/sys/class/ipmi/ipmi0/dev")
    assert Passes(system, "bmc_sensors", "bmc_log")() == NOT_APPLICABLE
    system.write("/dev/ipmi0")
    assert Passes(system, "bmc_sensors")() == [COULD_NOT_RUN]


def test_a_site_may_spare_more_supplies(check):
    text = supplies(GOOD, GOOD, NO_INPUT, NO_INPUT)
    assert check("power_supplies", text, profile=FOUR, thresholds={"power_supplies": {"spare": 2}}) == [LOST]


def test_without_a_bmc_expected_supplies_are_unknown(system):
    passes = Passes(system, "bmc_sensors", "power_supplies")
    assert passes() == NOT_APPLICABLE
    assert passes(profile=FOUR) == [COULD_NOT_RUN]


def test_one_reading_serves_both_checks_and_the_profile(system):
    system.write("/dev/ipmi0")
    system.install("ipmitool", supplies(GOOD, GOOD))
    passes = Passes(system, "bmc_sensors", "power_supplies")
    assert passes() == []
    assert (len(system.calls), passes.health.seen) == (1, {"host": {"power_supplies": 2}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SDR_LIST, []),
        (SDR_LIST.replace("4200 RPM          | ok", "0 RPM             | nr"), ["degraded ticket fan"]),
        (SDR_LIST.replace("0x01", "0x0b"), [LOST]),
        (SENSOR, []),
        (SENSOR.replace("45.000     | degrees C  | ok", "96.000     | degrees C  | cr"), ["faulty ticket overheating"]),
        (SENSOR.replace("45.000     | degrees C  | ok", "0.000      | degrees C  | nr"), ["degraded ticket critical"]),
        (SENSOR.replace("0x0100", "0x0900"), [LOST]),
        (SENSOR.replace("0x0100", "0x0380").replace("PS1 Status    ", "Power Supply 1"), [LOST]),
        (SENSOR[:-30], [COULD_NOT_RUN, COULD_NOT_RUN]),
    ],
    ids=lambda value: "" if not isinstance(value, list) else " and ".join(value),
)
def test_the_other_listings_can_be_explained(tmp_path, text, expected):
    assert explain_text(tmp_path, f"# ipmitool\n{text}root@gpu1:~# ") == expected


@given(damaged(SDR_LIST, SENSOR, supplies(GOOD, NO_INPUT)))
def test_damaged_sensors_crash_nothing(tmp_path_factory, text):
    explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)


def test_no_other_tools_output_is_taken_for_that_of_a_bmc_or_a_drive(captures):
    others = [path for path in captures.glob("node/*/*") if path.parent.name not in ("ipmi", "smart", "zpool")]
    assert others
    assert [
        (path, kind.name) for path in others for kind in (*SAVED_KINDS, *STORAGE_KINDS) if kind.read(SavedText(path))
    ] == []
