"""hca_firmware on the lab's flint."""

import contextlib
import itertools
import shutil
from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.hca.flint import parse_flash
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.hca.trials import TRIALS_PATH
from ansible_collections.gpufleet.cluster.plugins.modules import hca_firmware
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.rollout import Rollout
from tests.support.hca import COMPUTE, FIRST, LAST, MANAGEMENT, NEW, OLD, TWO_PORTS, HcaHost, write_image

NEW_MODULE = "47.181.0002"


class KilledError(BaseException):
    pass


@pytest.fixture
def host(system):
    return HcaHost(system)


@pytest.fixture
def image(tmp_path):
    return lambda *arguments: write_image(tmp_path, *arguments)


@pytest.fixture
def update(host, image):
    def call(version=NEW, defect=None, **options):
        defaults = {"adapter_versions": {COMPUTE: version}, "link_timeout": 0}
        images = options.pop("images", None) or [image(COMPUTE, version, defect)]
        return host.call(hca_firmware, images=images, **{**defaults, **options})

    return call


@pytest.fixture
def update_modules(update, image):
    return lambda: update(images=[image(None, NEW_MODULE)], transceiver_versions=["47.175.1", NEW_MODULE])


def test_the_right_image_is_burnt_and_proved_after_the_reboot(host, update):
    burnt = update()

    assert (burnt["changed"], burnt["reboot_required"], burnt["unproven"]) == (True, True, [f"{COMPUTE} {NEW}"])
    assert host.written_cards == [FIRST, LAST]
    assert (host.card(FIRST).burnt, host.card(FIRST).running) == (NEW, OLD)
    assert host.reboot_reasons == ["adapter firmware"]
    waiting = update()
    assert (waiting["changed"], waiting["reboot_required"], waiting["running"]) == (False, True, [])

    host.reboot()
    proved = update()

    assert (proved["changed"], proved["due"], proved["unproven"]) == (False, False, [])
    assert proved["running"] == [f"{COMPUTE} {NEW}"]
    assert (len(host.writes), host.reboot_reasons) == (2, [])


def test_a_card_with_two_ports_is_burnt_once_from_its_own_image(host, update, image):
    images = [image(COMPUTE, NEW), image(MANAGEMENT, "22.43.1014")]

    update(images=images, adapter_versions={MANAGEMENT: "22.43.1014", COMPUTE: ["28.42.1000", NEW]})

    assert host.written_cards == [FIRST, TWO_PORTS, LAST]
    assert [host.card(address).burnt for address in host.written_cards] == [NEW, "22.43.1014", NEW]


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize(("psid", "version"), [("MT_0000000970", NEW), (COMPUTE, "28.42.1000")])
def test_an_image_for_another_psid_or_version_is_refused(host, update, image, psid, version, check):
    with pytest.raises(FleetError, match=f"No image holds {COMPUTE} {NEW}: .*bin holds {psid} {version}"):
        update(images=[image(psid, version)], check=check)

    assert host.writes == []
    assert not host.system.path(TRIALS_PATH).exists()


def test_any_version_that_the_profile_lists_is_left_alone(host, update, image):
    images = [image(COMPUTE, NEW), image(None, NEW_MODULE)]

    result = update(
        images=images, adapter_versions={COMPUTE: [NEW, OLD]}, transceiver_versions=["47.171.1", NEW_MODULE]
    )

    assert (result["running"], host.writes) == ([f"{COMPUTE} {OLD}", "transceiver 47.171.0001"], [])


def test_a_psid_that_no_card_has_is_not_taken_for_success(update, image):
    with pytest.raises(FleetError, match=f"No adapter of this host has the PSID MT_0000000883.*mean {COMPUTE}"):
        update(images=[image("MT_0000000883", NEW)], adapter_versions={"MT_0000000883": NEW})


def test_one_wrong_checksum_stops_every_burn(host, update, image):
    damaged = image(MANAGEMENT, "22.43.1014")
    Path(damaged["src"]).write_bytes(b"cut off")

    with pytest.raises(FleetError, match=r"22.43.1014.bin has the checksum sha256:\w+, not"):
        update(images=[image(COMPUTE, NEW), damaged])

    assert host.writes == []


def test_the_host_downloads_an_image_only_when_a_card_needs_it(host, update, image):
    entry, helper = image(COMPUTE, NEW), "/usr/lib/apt/apt-helper"
    images = [{"url": "http://127.0.0.1/cx7.bin?token=secret", "checksum": entry["checksum"]}]
    host.system.install(helper, lambda words: (100, f"E: Failed to fetch {words[1]}  404"))
    with pytest.raises(FleetError, match=r"cx7.bin cannot be fetched: .*cx7.bin  404"):
        update(images=images)

    host.system.install(helper, lambda words: str(shutil.copy(entry["src"], words[2])))
    assert update(images=images)["changed"]

    del host.system.programs[helper]
    assert not update(images=images)["changed"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "http://127.0.0.1/a.bin"}, "either src or url"),
        ({"src": None, "url": "http://me:secret@127.0.0.1/a.bin"}, "no user name or password"),
        ({"checksum": "md5:d41d8cd98f00b204e9800998ecf8427e"}, "must be sha256:"),
        ({"transceiver_version": None}, r"cannot read module-47.181.0002.bin.*No valid image found"),
        ({"transceiver_version": "47.181"}, "not a firmware version"),
        ({"transceiver_version": "46.181.0002"}, r"has no version 46\.\*"),
    ],
)
def test_a_bad_entry_is_explained(host, update, image, change, message):
    with pytest.raises(FleetError, match=message):
        update(images=[{**image(None, NEW_MODULE), **change}], transceiver_versions=[NEW_MODULE])

    assert host.writes == []


def test_check_mode_shows_the_burns_and_writes_nothing(host, update):
    files = set(host.system.root.rglob("*"))

    result = update(check=True)

    assert (result["changed"], result["reboot_required"]) == (True, True)
    assert [(diff["before_header"], diff["before"], diff["after"]) for diff in result["diff"]] == [
        (f"mlx5_0 ({FIRST}) {COMPUTE}", f"{OLD}\n", f"{NEW}\n"),
        (f"mlx5_3 ({LAST}) {COMPUTE}", f"{OLD}\n", f"{NEW}\n"),
    ]
    assert set(host.system.root.rglob("*")) == files


def test_nothing_is_burnt_in_service_or_under_a_job(host, update):
    assert update(allow_disruption=False)["pending"] == [f"firmware {COMPUTE} {NEW} on 2 cards (in service)"]
    host.start_job()
    held = update()

    assert (held["changed"], held["due"], host.writes) == (False, False, [])
    assert "busy: 1 GPU process" in held["pending"][0]


def test_a_job_that_starts_between_two_cards_spares_the_second(host, update):
    def flint(arguments):
        if "burn" in arguments:
            host.start_job()
        return host.tool("flint", arguments)

    host.system.install("flint", flint)
    result = update()

    assert host.written_cards == [FIRST]
    assert result["changed"]
    assert result["pending"] == [f"firmware {COMPUTE} {NEW} on 1 card (busy: 1 GPU process, python3)"]


def test_a_card_that_rejects_the_image_spares_the_others(host, update):
    with pytest.raises(FleetError, match=r"on mlx5_0 .* not signed\. No further card"):
        update(defect="unsigned")

    assert (host.written_cards, host.reboot_reasons) == ([FIRST], [])


def test_flint_is_not_believed_without_reading_back(host, update):
    host.system.install("flint", lambda words: "done" if "burn" in words else host.tool("flint", words))

    with pytest.raises(FleetError, match=f"but its flash holds {COMPUTE} {OLD}"):
        update()


@pytest.mark.parametrize(
    ("defect", "message"),
    [("no_boot", f"{FIRST}, {LAST} was given .* has not come back"), ("no_link", "mlx5_0, mlx5_3 had a link before")],
)
def test_firmware_that_breaks_the_cards_is_not_proved(host, update, defect, message):
    update(defect=defect)
    host.reboot()

    with pytest.raises(FleetError, match=message):
        update(defect=defect)


def test_the_old_version_can_be_brought_back_after_a_bad_one(host, update):
    update(defect="no_link")
    host.reboot()

    update(OLD)
    host.reboot()

    assert update(OLD)["running"] == [f"{COMPUTE} {OLD}"]


def test_a_card_that_ignores_the_reboot_asks_for_a_power_cycle_and_no_more_reboots(host, update):
    host.alter(LAST, needs_power_cycle=True)
    update()
    host.reboot()

    with pytest.raises(FleetError, match=f"mlx5_3 .* still runs {OLD} after a reboot. It needs a power cycle"):
        update()

    assert host.reboot_reasons == []
    host.reboot(is_cold=True)
    assert not update()["due"]


@pytest.mark.parametrize("version", [OLD, "28.44.1036"])
def test_a_burn_that_waits_for_its_reset_can_be_replaced(host, update, version):
    update()

    result = update(version)

    assert [host.card(address).burnt for address in (FIRST, LAST)] == [version, version]
    assert result["reboot_required"] == (version != OLD)


def test_an_upgrade_passes_no_flag_that_overrides_or_agrees(host, update):
    update()

    assert {word for call in host.writes for word in call if word.startswith("-")} == {"-d", "-i", "--no"}


@pytest.mark.parametrize("moment", ["before", "during", "after"])
def test_a_run_that_is_killed_at_any_call_of_flint_converges(tmp_path, system, image, moment):
    options = {
        "images": [image(COMPUTE, NEW), image(None, NEW_MODULE)],
        "adapter_versions": {COMPUTE: NEW},
        "transceiver_versions": [NEW_MODULE],
    }
    for fatal_call in itertools.count(1):
        host = HcaHost(type(system)(tmp_path / str(fatal_call)))
        host.alter(TWO_PORTS, transceiver=None)
        calls = itertools.count(1)

        def flint(arguments, host=host, calls=calls, fatal_call=fatal_call):
            if ("burn" in arguments or moment == "before") and next(calls) == fatal_call:
                if moment == "during":
                    host.alter(arguments[1], is_locked=True)
                elif moment == "after":
                    host.tool("flint", arguments)
                raise KilledError
            return host.tool("flint", arguments)

        host.system.install("flint", flint)
        with contextlib.suppress(KilledError):
            host.call(hca_firmware, **options)
            break

        host.call(hca_firmware, **options)
        assert host.reboot_reasons == ["adapter firmware"]
        host.reboot()
        assert not host.call(hca_firmware, **options)["due"]
        assert {(card.running, card.transceiver) for card in map(host.card, (FIRST, LAST))} == {(NEW, NEW_MODULE)}
        assert len(host.writes) <= {"before": 5, "during": 6, "after": 4}[moment]
    assert fatal_call > 4


def test_a_burn_that_is_still_running_is_not_disturbed(host, update):
    host.system.write("/proc/77/cmdline", f"/usr/bin/mstflint\0-d\0{FIRST}\0-i\0a.bin\0burn\0")

    with pytest.raises(FleetError, match=r"process 77\) is still burning"):
        update(timeout=0)

    assert host.system.calls == []


def test_transceivers_need_no_reboot_and_other_cables_are_left_alone(host, update_modules):
    host.alter(TWO_PORTS, transceiver=None)
    host.alter(LAST, transceiver="38.100.0121")

    result = update_modules()

    assert (result["changed"], result["reboot_required"], result["unproven"]) == (True, False, [])
    assert (host.written_cards, host.card(FIRST).transceiver) == ([FIRST], NEW_MODULE)
    assert not update_modules()["changed"]


def test_a_module_that_two_cards_share_is_updated_by_its_primary(host, update_modules):
    host.alter(FIRST, is_secondary=True)
    host.alter(LAST, twin=FIRST)

    assert update_modules()["running"] == [f"transceiver {NEW_MODULE}"]
    assert host.card(FIRST).transceiver == NEW_MODULE


def test_a_transceiver_image_that_is_not_what_it_was_called_stops_after_one_card(host, update, image):
    mislabelled = {**image(None, "47.160.0001"), "transceiver_version": NEW_MODULE}

    with pytest.raises(FleetError, match=r"transceiver of mlx5_0 .* runs 47.160.0001"):
        update(images=[mislabelled], transceiver_versions=[NEW_MODULE])

    assert host.written_cards == [FIRST]


def test_reads_a_real_cards_answer(captures):
    flash = parse_flash((captures / "fabric/flint/flint_query.txt").read_text())

    assert (flash.psid, str(flash)) == ("MT_0000000768", "24.35.2000")


def test_two_hosts_try_a_firmware_and_a_batch_follows_the_proof(tmp_path):
    def admitted(*hosts):
        return [host for host in hosts if not Rollout(tmp_path, check_mode=False).admit(host, ["fw"], batch_size=3)]

    rollout = Rollout(tmp_path, check_mode=False)
    assert admitted("a", "b", "c", "a") == ["a", "b", "a"]
    assert rollout.admit("c", ["fw"], 3) == ["firmware fw (not yet proved on a, b)"]

    rollout.report("a", unproven=[], running=[])
    rollout.report("b", unproven=["fw"], running=["fw"])
    assert admitted("c", "d") == ["c"]

    rollout.report("c", unproven=[], running=["fw"])
    assert admitted("d", "e", "f") == ["d", "e"]


def test_check_mode_takes_no_place_in_the_rollout(tmp_path):
    assert not any(Rollout(tmp_path / "state", check_mode=True).admit(host, ["fw"], 1) for host in "abc")
    assert not (tmp_path / "state").exists()
