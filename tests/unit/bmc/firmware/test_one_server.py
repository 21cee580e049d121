"""Updates of one simulated iDRAC."""

from pathlib import Path

import pytest

from lab.bmc.images import firmware_image
from tests.support.bmc import clearing
from tests.support.firmware import NEW_BIOS, NEW_BMC, running
from tests.support.waiting import wait_until
from tests.support.web_server import serving_directory

OLD = ("7.10.30.00", "2.1.5")


@pytest.fixture
def by_url(site):
    """Serves the site's directory, and turns an image's src into a url."""
    with serving_directory(site.directory) as url:
        yield lambda image: image.update(url=f"{url}/{Path(image.pop('src')).name}?sig=s3cret")


def test_the_bmc_goes_first_and_the_rest_share_one_boot(site, start_bmc):
    bmc = start_bmc()
    site.offer("RAID.Backplane.*", "7.10", firmware_image("RAID.Backplane", "7.10"))
    site.offer("bios", NEW_BIOS)
    site.offer("bmc", NEW_BMC)

    result = site.update(bmc)

    assert result["hosts"]["gpu1"]["versions"] == {"bmc": NEW_BMC, "bios": NEW_BIOS, "RAID.Backplane.*": "7.10"}
    assert [job.package.component for job in bmc.firmware.flashing.jobs.values()] == ["bmc", "bios", "RAID.Backplane"]
    assert (bmc.resets, result["powered_on_hosts"]) == (["On"], ["gpu1"])
    assert result["diff"][0]["before"] == {"bmc": OLD[0], "bios": OLD[1], "RAID.Backplane.*": "3.67"}

    writes = len(bmc.writes)
    assert site.update(bmc)["changed"] is False
    assert len(bmc.writes) == writes


def test_an_update_of_the_bmc_leaves_the_server_alone(site, start_bmc):
    bmc = start_bmc(powered_on=True)
    site.offer("bmc", NEW_BMC)
    result = site.update(bmc, on_progress=clearing(bmc, "bricking_update", "the BMC to come back"))
    assert running(bmc)[0] == NEW_BMC
    assert (bmc.resets, result["powered_on_hosts"]) == ([], [])


def test_check_mode_shows_the_change_and_writes_nothing(site, start_bmc):
    bmc = start_bmc()
    site.offer("bios", NEW_BIOS)
    result = site.update(bmc, check=True, reboot=False)
    assert result["changed"]
    assert result["diff"][0]["after"] == {"bios": NEW_BIOS}
    assert result["hosts"]["gpu1"]["reboot_required"]
    assert bmc.writes == []
    assert not (site.directory / "state").exists()


def test_a_running_server_gets_its_image_once_and_is_not_restarted(site, start_bmc):
    bmc = start_bmc(powered_on=True)
    site.offer("bios", NEW_BIOS)
    first, second = site.update(bmc, reboot=False), site.update(bmc, reboot=False)
    assert [each["hosts"]["gpu1"]["reboot_required"] for each in (first, second)] == [True, True]
    assert (first["changed"], second["changed"], len(bmc.uploads), bmc.boots) == (True, False, 1, [])

    bmc.os_rebooted()
    assert site.update(bmc, reboot=False, was_rebooted=True)["hosts"]["gpu1"]["versions"] == {"bios": NEW_BIOS}
    assert bmc.resets == []


def test_a_held_server_gets_nothing(site, start_bmc):
    bmc = start_bmc(powered_on=True)
    site.offer("bmc", NEW_BMC)
    result = site.update(bmc, hold_reason="a job is running")
    assert result["pending_hosts"] == {"gpu1": [f"firmware bmc {OLD[0]} to {NEW_BMC} (a job is running)"]}
    assert bmc.writes == []


def test_what_no_image_can_mend_is_reported_and_the_rest_is_done(site, start_bmc):
    bmc = start_bmc()
    site.offer("bmc", NEW_BMC)
    site.offer("bios", "9.9.9")
    wanted = {"bmc": [NEW_BMC], "bios": ["2.2.8", "2.3.0"], "CPLD.Embedded.1": ["1.0.6", "1.0.7"], "TPM": ["7"]}
    assert site.update(bmc, versions=wanted)["pending_hosts"]["gpu1"] == [
        "firmware bios 2.1.5 to 2.2.8 or 2.3.0 (firmware_images has no image for it)",
        "firmware TPM unknown to 7 (the BMC lists no such component)",
    ]
    assert running(bmc) == (NEW_BMC, OLD[1])


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("is_url", [False, True])
def test_a_wrong_checksum_of_the_last_image_stops_before_the_first_upload(site, start_bmc, by_url, is_url, check):
    bmc = start_bmc()
    site.offer("bmc", NEW_BMC)
    image = site.offer("bios", NEW_BIOS, checksum="sha256:" + "0" * 64)
    if is_url:
        by_url(image)
    reason = site.update(bmc, check=check)["failed_hosts"]["gpu1"]
    assert "bios_2.2.8.EXE has the checksum sha256:" in reason
    assert "s3cret" not in reason
    assert bmc.writes == []


def test_a_file_that_changes_during_the_run_is_not_sent(site, start_bmc):
    bmc = start_bmc()
    path = Path(site.offer("bios", NEW_BIOS)["src"])
    site.after_pass = lambda steps: path.write_bytes(b"half a download")
    assert "has the checksum" in site.update(bmc)["failed_hosts"]["gpu1"]
    assert bmc.writes == []


def test_a_missing_file_is_named(site, start_bmc):
    site.offer("bios", NEW_BIOS, src="/nowhere/BIOS.EXE")
    assert "/nowhere/BIOS.EXE cannot be read (No such file" in site.update(start_bmc())["failed_hosts"]["gpu1"]


def test_the_bmc_fetches_a_url_and_keeps_it_for_the_next_boot(site, start_bmc, by_url):
    bmc = start_bmc(powered_on=True)
    by_url(site.offer("bmc", NEW_BMC))
    by_url(site.offer("bios", NEW_BIOS))
    assert site.update(bmc, reboot=False)["hosts"]["gpu1"]["reboot_required"]
    assert (running(bmc), bmc.boots) == ((NEW_BMC, OLD[1]), [])
    assert "s3cret" not in (site.directory / "state" / "firmware.json").read_text()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (firmware_image("bios", NEW_BIOS)[:-1], "signature cannot be verified"),
        (firmware_image("bios", NEW_BIOS, model="PowerEdge R750"), "not compatible with this system"),
    ],
    ids=["corrupt", "other model"],
)
def test_an_image_that_the_bmc_rejects_restarts_nothing(site, start_bmc, content, complaint):
    bmc = start_bmc()
    site.offer("bios", NEW_BIOS, content)
    assert complaint in site.update(bmc)["failed_hosts"]["gpu1"]
    assert (len(bmc.uploads), bmc.resets) == (1, [])


@pytest.mark.parametrize(
    ("fault", "component", "reason"),
    [
        ("failing_update", "bmc", "ended as Failed: The job failed"),
        ("failing_update", "bios", "ended as Failed: The job failed"),
        ("ineffective_update", "bmc", "still shows bmc 7.10.30.00"),
        ("ineffective_update", "bios", "still shows bios 2.1.5"),
        ("lost_upload", "bios", "did not take bios 9"),
        ("lockdown", "bios", "Lockdown"),
    ],
)
def test_a_failure_is_explained_and_the_next_run_tries_again(site, start_bmc, fault, component, reason):
    bmc = start_bmc()
    site.offer(component, "9")
    bmc.plant(fault)
    assert reason in site.update(bmc, settle=0.05)["failed_hosts"]["gpu1"]
    assert len(bmc.uploads) == 1

    bmc.clear(fault)
    assert site.update(bmc)["hosts"]["gpu1"]["versions"] == {component: "9"}


def test_an_upload_that_got_no_answer_is_not_repeated(site, start_bmc):
    bmc = start_bmc()
    site.offer("bios", NEW_BIOS)
    bmc.plant("unanswered_upload")
    assert site.update(bmc)["failed_hosts"] == {}
    assert (running(bmc)[1], len(bmc.uploads)) == (NEW_BIOS, 1)


def test_nothing_is_sent_while_the_lifecycle_controller_is_busy(site, start_bmc):
    bmc = start_bmc()
    site.offer("bios", NEW_BIOS)
    site.update(bmc, on_progress=clearing(bmc, "controller_busy", "ready for an update"))
    assert (running(bmc)[1], len(bmc.uploads)) == (NEW_BIOS, 1)


@pytest.mark.parametrize("journal_is_lost", [False, True])
def test_power_is_never_cut_during_a_flash(site, start_bmc, journal_is_lost):
    bmc = start_bmc(powered_on=True)
    site.offer("bios", NEW_BIOS)
    site.update(bmc, reboot=False)
    bmc.plant("stuck_update")
    bmc.os_rebooted()
    wait_until(lambda: not bmc.firmware.flashing.scheduled(), "the flash to start")
    if journal_is_lost:
        (site.directory / "state" / "firmware.json").unlink()

    site.give_up_on = "another task" if journal_is_lost else "the firmware to be written"
    assert "Gave up waiting" in site.update(bmc)["failed_hosts"]["gpu1"]
    site.give_up_on = None
    bmc.clear("stuck_update")
    assert site.update(bmc)["hosts"]["gpu1"]["versions"] == {"bios": NEW_BIOS}
    assert (bmc.resets, bmc.firmware.flashing.interrupted, len(bmc.uploads)) == ([], [], 1)


@pytest.mark.parametrize(("staged_version", "uploads"), [(NEW_BIOS, 1), ("2.1.9", 2)])
def test_a_job_of_unknown_origin_is_applied_before_anything_more_is_sent(site, start_bmc, staged_version, uploads):
    bmc = start_bmc(powered_on=True)
    site.offer("bios", staged_version)
    site.update(bmc, reboot=False)
    (site.directory / "state" / "firmware.json").unlink()
    site.images.clear()
    site.offer("bios", NEW_BIOS)

    assert site.update(bmc, settle=0.3)["failed_hosts"] == {}
    assert (running(bmc)[1], len(bmc.uploads)) == (NEW_BIOS, uploads)


def test_a_staged_job_that_somebody_deleted_is_sent_again(site, start_bmc):
    bmc = start_bmc(powered_on=True)
    site.offer("bios", NEW_BIOS)
    site.update(bmc, reboot=False)
    bmc.firmware.flashing.jobs.clear()
    assert site.update(bmc, reboot=False, settle=0.05)["hosts"]["gpu1"]["reboot_required"]
    assert len(bmc.firmware.flashing.scheduled()) == 1


def test_a_staged_image_that_was_taken_off_the_list_is_not_activated(site, start_bmc):
    bmc = start_bmc(powered_on=True)
    site.offer("bios", NEW_BIOS)
    site.update(bmc, reboot=False)
    site.images.clear()
    assert "bios 2.2.8, whose image is no longer listed" in site.update(bmc)["failed_hosts"]["gpu1"]
    assert bmc.resets == []

    bmc.firmware.flashing.jobs.clear()
    assert site.update(bmc, settle=0.05)["failed_hosts"] == {}


def test_a_server_that_is_off_again_after_its_boot_is_proved_all_the_same(site, start_bmc):
    """MAAS powers off a machine that network-boots and has nothing to do, maybe between two looks."""
    bmc = start_bmc()
    site.offer("bios", NEW_BIOS)

    def let_it_boot_and_go_off(steps):
        if bmc.resets:
            wait_until(lambda: bmc.boots, "the end of POST")
            bmc.os_powered_off()

    site.after_pass = let_it_boot_and_go_off

    result = site.update(bmc, settle=1)

    assert (result["failed_hosts"], bmc.resets, running(bmc)[1]) == ({}, ["On"], NEW_BIOS)
