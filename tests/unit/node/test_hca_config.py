"""hca_config on the lab's mlxconfig."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.hca.mlxconfig import Value, parse_settings
from ansible_collections.gpufleet.cluster.plugins.modules import hca_config
from tests.support.hca import COMPUTE, FIRST, LAST, MANAGEMENT, TWO_PORTS, HcaHost


@pytest.fixture
def host(system):
    return HcaHost(system)


@pytest.fixture
def configure(host):
    return lambda settings, **options: host.call(hca_config, settings={COMPUTE: settings}, **options)


def test_stores_what_differs_and_waits_for_the_reboot(host, configure):
    settings = {"LINK_TYPE_P1": "IB", "NUM_OF_VFS": 8, "ESWITCH_HAIRPIN_DESCRIPTORS[2]": 64}

    stored = configure(settings)

    assert (stored["changed"], stored["reboot_required"], host.reboot_reasons) == (True, True, ["adapter settings"])
    assert host.written_cards == [FIRST, LAST]
    assert host.card(LAST).next_boot == {"NUM_OF_VFS": 8, "ESWITCH_HAIRPIN_DESCRIPTORS[2]": 64}
    waiting = configure(settings)
    assert (waiting["changed"], waiting["reboot_required"]) == (False, True)
    host.reboot()
    done = configure(settings)
    assert (done["changed"], done["reboot_required"], host.reboot_reasons) == (False, False, [])


def test_a_card_with_two_ports_is_set_once(host):
    host.call(hca_config, settings={MANAGEMENT: {"SRIOV_EN": False}})

    assert host.written_cards == [TWO_PORTS]


@pytest.mark.parametrize(
    ("name", "same", "other"),
    [
        ("LINK_TYPE_P1", ["IB", "ib", 1, "1", "IB(1)"], ["ETH", "eth", 2, "ETH(2)"]),
        ("SRIOV_EN", [True, "true", 1, "True(1)"], [False, "False", 0, "False(0)"]),
        ("NUM_OF_VFS", [16, "16", "0x10"], [8, "0x8", "08"]),
    ],
)
def test_every_spelling_of_a_value_means_the_same(configure, name, same, other):
    assert not any(configure({name: value})["changed"] for value in same)
    assert [configure({name: value})["changed"] for value in other] == [True] + [False] * (len(other) - 1)


def test_a_number_is_given_in_hexadecimal_where_mlxconfig_reads_it_so():
    assert Value.parse(16).as_argument(shown=Value.parse("0x00000000(0)")) == "0x10"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"LINK_TYPE_1": "IB"}, "knows no setting LINK_TYPE_1. Did you mean LINK_TYPE_P1"),
        ({"PF_TOTAL_SF": 4}, "PF_TOTAL_SF is read-only"),
        ({"ESWITCH_HAIRPIN_DESCRIPTORS": 64}, "Name each element"),
        ({"LINK_TYPE_P1": "INFINIBAND"}, "did not set .* on mlx5_0 .*: Unknown value INFINIBAND"),
        ({"--force": 1}, "not the name of a setting"),
        ({"SRIOV_EN": "1 ATS_ENABLED=1"}, "takes one word or number"),
        ({"SRIOV_EN": None}, "takes one word or number"),
    ],
)
def test_one_bad_setting_leaves_the_good_ones_unset(host, configure, bad, message):
    with pytest.raises(FleetError, match=message):
        configure({"NUM_OF_VFS": 8, **bad})

    assert (host.card(FIRST).next_boot, host.reboot_reasons) == ({}, [])


def test_a_setting_that_another_turns_on_follows_after_the_reboot(host, configure):
    settings = {"MAX_ACC_OUT_READ": 128, "ADVANCED_PCI_SETTINGS": True}
    with pytest.raises(FleetError, match="does not offer MAX_ACC_OUT_READ"):
        configure({"MAX_ACC_OUT_READ": 128})

    assert configure(settings)["deferred"] == ["MAX_ACC_OUT_READ"]
    host.reboot()
    assert configure(settings)["reboot_required"]
    host.reboot()

    assert configure(settings) == {"changed": False, "pending": [], "reboot_required": False, "deferred": []}
    assert host.card(LAST).current["MAX_ACC_OUT_READ"] == 128


def test_taking_back_a_stored_value_needs_no_reboot(host, configure):
    host.alter(FIRST, next_boot={"LINK_TYPE_P1": 2})

    result = configure({"LINK_TYPE_P1": "IB"})

    assert (result["changed"], result["reboot_required"], host.reboot_reasons) == (True, False, [])
    assert result["diff"][0]["before"] == "LINK_TYPE_P1: ETH(2) (now IB(1))\n"


def test_check_mode_and_a_job_leave_the_cards_alone(host, configure):
    preview = configure({"NUM_OF_VFS": 8}, check=True)
    host.start_job()
    held = configure({"NUM_OF_VFS": 8})

    assert (preview["changed"], preview["reboot_required"], len(preview["diff"])) == (True, True, 2)
    assert held["pending"] == ["adapter settings NUM_OF_VFS (busy: 1 GPU process, python3)"]
    assert (held["reboot_required"], host.writes, host.reboot_reasons) == (False, [], [])


def test_mlxconfig_is_not_believed_without_reading_back(host, configure):
    host.system.install("mlxconfig", lambda words: "Done!" if "set" in words else host.tool("mlxconfig", words))

    with pytest.raises(FleetError, match="NUM_OF_VFS reads back as 16, not 8"):
        configure({"NUM_OF_VFS": 8})


def test_a_card_that_ignores_the_reboot_asks_for_a_power_cycle(host, configure):
    host.alter(LAST, needs_power_cycle=True)
    configure({"NUM_OF_VFS": 8})
    host.reboot()

    with pytest.raises(FleetError, match=f"{LAST} has stored NUM_OF_VFS=8, .* needs a power cycle"):
        configure({"NUM_OF_VFS": 8})

    host.reboot(is_cold=True)
    assert not configure({"NUM_OF_VFS": 8})["reboot_required"]


def test_reads_the_tables_of_old_and_new_versions():
    header = "Configurations:                              Default         Current         Next Boot\n"
    rows = (
        "*        NUM_OF_VFS                          16              16              8\n"
        "         ROCE_CONTROL                        ROCE_ENABLE(2)  ROCE_ENABLE(2)  ROCE_ENABLE(2)\n"
        "*RO     SRIOV_EN                                    False(0)            True(1)             True(1)   \n"
        "The '*' shows parameters with next value different from default/current value.\n"
    )

    settings = parse_settings(header + rows)

    assert {name: (str(found), found.is_read_only) for name, found in settings.items()} == {
        "NUM_OF_VFS": ("8 (now 16)", False),
        "ROCE_CONTROL": ("ROCE_ENABLE(2)", False),
        "SRIOV_EN": ("True(1)", True),
    }
    with pytest.raises(FleetError, match="no table of current"):
        parse_settings("Configurations:          Next Boot\n         NUM_OF_VFS      8\n")
