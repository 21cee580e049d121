"""Which disk gets the OS, and what becomes of the others."""

import time

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Target
from lab.maas import Drive, Status
from tests.support.waiting import wait_until

BOSS = {"model": "*boss*"}


def hardware(site):
    return site.maas.hardware(site.server.mac)


def deploy_first(site, **fields):
    """Return the options that reinstall it and keep its data."""
    assert site.run(root_disk=BOSS, **fields).failed == {}
    hardware(site).wiped.clear()
    site.maas.requests.clear()
    return {"replace_installation": site.machine.installation_id, "keep_other_disks": True}


def test_left_to_itself_maas_installs_on_a_data_drive_and_wipes_them_all(site):
    result = site.run().finished["gpu001"].result

    assert (hardware(site).os_drive, hardware(site).wiped) == ("DATA0", ["DATA0", "DATA1", "BOOT0"])
    assert len(result["wiped_disks"]) == 3


@pytest.mark.parametrize(
    ("status", "choice"),
    [
        (None, BOSS),
        (Status.READY, {"serial": "BOOT0"}),
        (Status.ALLOCATED, {"model": "Dell*", "serial": "B*"}),
        (Status.FAILED_DEPLOYMENT, BOSS),
    ],
)
def test_the_os_goes_onto_the_chosen_disk_at_its_static_address_from_any_status(site, choice, status):
    if status:
        site.run("commissioned")
        site.maas.set_status(site.server.mac, status, None if status is Status.READY else "admin")

    assert site.run(root_disk=choice, storage_layout="lvm").failed == {}

    assert (hardware(site).os_drive, site.machine.layout) == ("BOOT0", "lvm")
    assert [(link.mode, link.address) for link in site.machine.links] == [("static", site.server.address)]
    assert site.run(root_disk=choice).changed == set()


def test_a_boot_disk_that_was_set_without_its_layout_is_finished(site):
    site.run("commissioned")
    site.machine.chosen_boot_disk = site.machine.disks[-1]

    site.run(root_disk=BOSS)

    assert hardware(site).os_drive == "BOOT0"


@pytest.mark.parametrize(
    ("fault", "choice", "words"),
    [
        ("no_boot_drive", BOSS, "No disk has the model '*boss*', so it is not installed. MAAS found nvme0n1 (Dell"),
        ("no_storage", None, "MAAS found no disk"),
    ],
)
def test_a_missing_drive_is_refused_and_found_once_it_is_fitted(site, fault, choice, words):
    site.maas.plant(fault, site.server.mac)

    for runs in (1, 2):
        assert words in site.run(root_disk=choice, retries=3).failed["gpu001"]
        assert site.writes() == ["POST", *["commission"] * runs]
    assert words in site.run(root_disk=choice, check_mode=True).failed["gpu001"]

    site.maas.clear(fault, site.server.mac)
    assert site.run(root_disk=choice).failed == {}


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"model": "*NVMe*"}, "2 disks have the model '*NVMe*'"),
        ({"name": "nvme0n1"}, "takes model or serial"),
        ("BOSS", "takes model or serial"),
        ({"serial": 1234}, "Put it in quotes"),
        ({"model": " "}, "not empty"),
    ],
)
def test_a_choice_that_does_not_name_one_disk_is_refused(site, choice, words):
    assert words in site.run(root_disk=choice).failed["gpu001"]
    assert hardware(site).wiped == []


@pytest.mark.parametrize(("layout", "choice"), [("flat", BOSS), ("flat", None), ("lvm", None)])
def test_a_reinstallation_wipes_the_root_disk_alone_and_happens_once(site, layout, choice):
    options = {**deploy_first(site, storage_layout=layout), "root_disk": choice}

    preview = site.run(check_mode=True, **options).finished["gpu001"]
    assert site.writes() == []
    done = site.run(**options).finished["gpu001"]

    assert site.writes() == ["release", "DELETE", "DELETE", "allocate", "deploy"]
    assert (hardware(site).wiped, site.machine.layout) == (["BOOT0"], layout)
    assert site.server.installations[1].address == site.server.address
    for step in (preview, done):
        assert step.result["wiped_disks"] == ["nvme2n1 (Dell BOSS-N1, serial BOOT0, 480 GB)"]
        assert (len(step.result["kept_disks"]), step.pending) == (2, [])
    assert site.run(**options).changed == set()


def test_a_reinstallation_takes_up_a_new_address(site):
    site.run(ip_address="10.77.9.9", **deploy_first(site, ip_address=None))

    assert site.machine.addresses == [site.server.installations[1].address] == ["10.77.9.9"]


@pytest.mark.parametrize("writes", range(1, 6))
def test_a_reinstallation_that_is_killed_after_any_write_goes_on_without_another_release(site, writes):
    options = deploy_first(site)
    client = site.client()

    def until_killed(send):
        def write(*arguments):
            answer = send(*arguments)
            if len(site.writes()) >= writes:
                raise SystemError("killed")
            return answer

        return write

    client.write, client.submit = until_killed(client.write), until_killed(client.submit)
    assert "killed" in site.run(client=client, **options).failed["gpu001"]
    assert len(site.writes()) == writes

    assert site.run(**options).failed == {}
    assert site.writes() == ["release", "DELETE", "DELETE", "allocate", "deploy"]
    assert hardware(site).wiped == ["BOOT0"]


def test_data_drives_survive_a_retry_and_a_commissioning_in_between(site):
    options = deploy_first(site)
    site.take_pass([Target("gpu001", site.server.fields(**options))])
    wait_until(lambda: site.machine.status is Status.READY, "the release")
    site.maas.set_status(site.server.mac, Status.FAILED_COMMISSIONING)
    site.maas.plant("deployment_fails_once", site.server.mac)

    assert "which disk is the OS's" in site.run(**options).failed["gpu001"]
    assert site.run(retries=1, root_disk=BOSS, **options).failed == {}
    assert hardware(site).wiped == ["BOOT0", "BOOT0"]


@pytest.mark.parametrize("serials", [["BOOT0"], []])
def test_a_layout_that_is_not_known_to_be_on_the_old_os_disk_is_not_trusted(site, serials):
    site.run("commissioned")
    options = {"keep_other_disks": True, "former_os_disks": serials}

    assert "serial DATA0, 3841 GB), which may hold data" in site.run(**options).failed["gpu001"]
    assert site.run(root_disk=BOSS, **options).failed == {}
    assert hardware(site).wiped == ["BOOT0"]


def test_a_release_that_an_outage_has_delayed_is_given_up_since_a_job_may_have_started(site):
    target = Target("gpu001", site.server.fields(**deploy_first(site)), memo={"began": time.time() - 3600})

    assert "may have been given a job" in site.take_pass([target]).failures["gpu001"]
    assert site.writes() == []


@pytest.mark.parametrize("check_mode", [False, True])
def test_a_maas_that_erases_on_release_is_refused(make_site, check_mode):
    site = make_site(config={"enable_disk_erasing_on_release": True})

    assert "cannot be kept" in site.run(check_mode=check_mode, **deploy_first(site)).failed["gpu001"]
    assert site.writes() == []

    site.run("released")
    assert hardware(site).wiped == ["DATA0", "DATA1", "BOOT0"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"root_disk": {"serial": "OTHER"}}, "No disk has"),
        ({"distro_series": "noble"}, "no image"),
        ({"hostname": "gpu002"}, "may be another server"),
    ],
)
def test_a_reinstallation_that_cannot_work_leaves_the_machine_running(site, fields, words):
    assert words in site.run(**deploy_first(site), **fields).failed["gpu001"]
    assert site.writes() == []


def test_a_replaced_boot_drive_is_installed_on_after_commissioning(site):
    options = {**deploy_first(site), "root_disk": BOSS}
    hardware(site).drives[-1] = Drive("nvme2n1", "Dell BOSS-N1", "BOOT1", 480 * 10**9)
    assert "Failed deployment" in site.run(**options).failed["gpu001"]

    site.run("released")
    site.client().write("POST", f"machines/{site.machine.system_id}/?op=commission", {})

    assert site.run(**options).failed == {}
    assert hardware(site).wiped == ["BOOT1"]
