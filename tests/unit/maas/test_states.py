"""What each wanted state does to a machine of each status."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Target
from lab.maas import Status
from lab.maas.subnets_api import SubnetsApi
from tests.support.maas import BMC_PASSWORD, SSH_KEY
from tests.support.waiting import wait_until

INSTALL = ["allocate", "link_subnet", "deploy"]
OWNED = (Status.ALLOCATED, Status.DEPLOYING, Status.DEPLOYED, Status.FAILED_DEPLOYMENT)


def start_from(site, status, owner=None):
    site.run("enlisted")
    site.maas.set_status(site.server.mac, status, owner or ("admin" if status in OWNED else None))
    site.maas.requests.clear()


def deploy_first(site, **fields):
    assert site.run(**fields).failed == {}
    site.maas.requests.clear()
    site.server.power_calls.clear()


def test_an_unknown_server_is_taken_the_whole_way(site):
    run = site.run(bmc_system_id="DGX", hwe_kernel="hwe-22.04", user_data="#cloud-config\n# ü")

    assert site.writes() == ["POST", "commission", *INSTALL]
    assert site.server.power_calls == ["on", "on"]
    (installation,) = site.server.installations
    assert (installation.hostname, installation.address) == ("gpu001", site.server.address)
    assert (installation.distro_series, installation.user_data) == ("jammy", "#cloud-config\n# ü")
    assert (site.machine.hwe_kernel, site.machine.power_parameters["node_id"]) == ("hwe-22.04", "DGX")
    assert site.machine.addresses == [site.server.address]
    assert next(request for request in site.maas.requests if request.op == "commission").flag("skip_bmc_config")
    assert run.finished["gpu001"].result["newly_deployed"]


@pytest.mark.parametrize(
    ("state", "status", "writes", "outcome"),
    [
        ("enlisted", Status.NEW, [], "new"),
        ("enlisted", Status.FAILED_COMMISSIONING, [], "failed_commissioning"),
        ("enlisted", Status.DEPLOYED, [], "deployed"),
        ("commissioned", Status.NEW, ["commission"], "ready"),
        ("commissioned", Status.FAILED_COMMISSIONING, ["commission"], "ready"),
        ("commissioned", Status.READY, [], "ready"),
        ("commissioned", Status.DEPLOYED, [], "deployed"),
        ("deployed", Status.NEW, ["commission", *INSTALL], "deployed"),
        ("deployed", Status.FAILED_COMMISSIONING, ["commission", *INSTALL], "deployed"),
        ("deployed", Status.READY, INSTALL, "deployed"),
        ("deployed", Status.ALLOCATED, ["link_subnet", "deploy"], "deployed"),
        ("deployed", Status.FAILED_DEPLOYMENT, ["release", *INSTALL], "deployed"),
        ("deployed", Status.RELEASING_FAILED, ["release", *INSTALL], "deployed"),
        ("deployed", Status.DEPLOYED, [], "deployed"),
        ("released", Status.NEW, [], "new"),
        ("released", Status.READY, [], "ready"),
        *[("released", status, ["release"], "ready") for status in OWNED],
    ],
)
def test_a_machine_gets_just_the_writes_it_needs_and_check_mode_foresees_them(site, state, status, writes, outcome):
    start_from(site, status)

    preview = site.run(state, check_mode=True)
    assert site.writes() == []
    run = site.run(state)

    assert site.writes() == writes
    assert run.finished["gpu001"].result["status"] == outcome
    assert bool(run.changed) == bool(preview.changed) == bool(writes)
    assert preview.diffs == run.diffs
    assert run.diffs["gpu001"][1].get("status") == (outcome if writes else None)


@pytest.mark.parametrize(
    ("status", "ends_as", "writes"),
    [
        (Status.COMMISSIONING, Status.READY, INSTALL),
        (Status.COMMISSIONING, Status.NEW, ["commission", *INSTALL]),
        (Status.TESTING, Status.READY, INSTALL),
        (Status.RELEASING, Status.READY, INSTALL),
        (Status.DISK_ERASING, Status.READY, INSTALL),
        (Status.DEPLOYING, Status.DEPLOYED, []),
    ],
)
def test_work_that_is_under_way_is_waited_for(site, status, ends_as, writes):
    start_from(site, status)

    def finish():
        if site.machine.status is status and not site.writes():
            site.maas.set_status(site.server.mac, ends_as, site.machine.owner)

    run = site.run(between_passes=finish)

    assert site.writes() == writes
    assert run.finished["gpu001"].result["newly_deployed"]


@pytest.mark.parametrize("state", ["commissioned", "deployed", "released"])
@pytest.mark.parametrize(
    ("status", "owner", "advice"),
    [
        (Status.BROKEN, None, "mark-fixed"),
        (Status.RESCUE_MODE, None, "exit-rescue-mode"),
        (Status.FAILED_DISK_ERASING, None, "may still hold data"),
        (Status.RETIRED, None, "Bring it back"),
        (Status.ALLOCATED, "alice", "belongs to the MAAS user alice"),
        (Status.DEPLOYED, "alice", "belongs to the MAAS user alice"),
        (Status.FAILED_DEPLOYMENT, "alice", "belongs to the MAAS user alice"),
    ],
)
def test_a_machine_that_needs_a_person_is_refused_with_the_next_step(site, state, status, owner, advice):
    start_from(site, status, owner)

    assert advice in site.run(state, bmc_password="rotated").failed["gpu001"]
    assert site.writes() == []


def test_a_deployed_machine_that_differs_is_reported_and_not_touched(site):
    deploy_first(site, distro_series="ubuntu/focal")

    run = site.run(hostname="other", ip_address="10.77.9.9", bmc_address="elsewhere.invalid")

    assert run.finished["gpu001"].pending == [
        "set hostname, bmc_address in MAAS (the machine is deployed as gpu001)",
        "install jammy (focal is installed; release the machine first)",
        "use 10.77.9.9 (it was deployed at 10.77.1.1; release the machine first)",
    ]
    assert (run.changed, site.writes(), site.server.power_calls) == (set(), [], [])


def test_a_new_bmc_password_reaches_a_deployed_machine_but_not_the_diff(site):
    deploy_first(site)

    run = site.run(bmc_password="rotated")

    assert site.machine.power_parameters["power_pass"] == "rotated"
    assert (site.writes(), site.server.power_calls) == (["PUT"], [])
    assert run.diffs["gpu001"] == ({"bmc_password": "(old password)"}, {"bmc_password": "(new password)"})
    assert "rotated" not in repr(run)
    assert BMC_PASSWORD not in repr(run)


def test_a_locked_machine_counts_as_deployed_and_is_not_released(site):
    deploy_first(site)
    site.machine.locked = True

    assert "is locked" in site.run(bmc_password="rotated").finished["gpu001"].pending[0]
    assert "machine unlock" in site.run("released").failed["gpu001"]
    assert site.writes() == []


def test_a_mac_that_is_deployed_under_another_name_is_not_released(site):
    deploy_first(site)

    assert "may be another server" in site.run("released", hostname="gpu002").failed["gpu001"]
    assert site.writes() == []


def test_releasing_an_unknown_mac_does_not_enlist_it(site):
    assert site.run("released").finished["gpu001"].result["exists"] is False
    assert site.writes() == []


def test_a_self_enlisted_machine_is_renamed_and_given_our_bmc(site):
    site.maas.network_boot(site.server.mac, site.server)
    assert wait_until(lambda: site.machine, "enlistment").hostname != "gpu001"

    site.run()

    assert site.writes() == ["PUT", "commission", *INSTALL]
    assert (site.machine.hostname, site.machine.power_type) == ("gpu001", "redfish")


@pytest.mark.parametrize(
    ("fault", "status", "script", "attempts"),
    [
        ("commissioning_fails", "Failed commissioning", "20-maas-01-install-lldpd", "commission"),
        ("deployment_fails", "Failed deployment", "/tmp/install.log", "deploy"),
    ],
)
def test_a_failure_is_explained_and_tried_once_in_each_run(make_site, fault, status, script, attempts):
    site = make_site()
    site.maas.plant(fault, site.server.mac)

    for runs in (1, 2):
        reason = site.run().failed["gpu001"]
        assert site.writes().count(attempts) == runs
    assert f"as {status}. " in reason
    assert "Marking node failed - " in reason
    assert f"Failed scripts: {script}. Last events: " in reason

    site.maas.clear(fault, site.server.mac)
    assert site.run().failed == {}


def test_failed_hardware_tests_are_named_and_never_overridden(site):
    site.maas.plant("testing_fails", site.server.mac)

    for _ in range(2):
        reason = site.run().failed["gpu001"]
        assert "smartctl-validate" in reason
        assert "override-failed-testing" in reason
    assert site.writes() == ["POST", "commission"]


@pytest.mark.parametrize(("ends_as", "words"), [(Status.FAILED_DEPLOYMENT, "Failed"), (Status.ALLOCATED, "undid")])
def test_an_earlier_deployment_that_fails_or_is_aborted_before_our_eyes_is_not_repeated(site, ends_as, words):
    start_from(site, Status.DEPLOYING)

    run = site.run(between_passes=lambda: site.maas.set_status(site.server.mac, ends_as, "admin"))

    assert words in run.failed["gpu001"]
    assert site.writes() == []


def test_a_server_that_never_boots_runs_into_maas_timeout(make_site):
    site = make_site(node_timeout_seconds=0.1)
    site.server.boots = False

    assert "Node operation 'Commissioning' timed out" in site.run().failed["gpu001"]


def test_a_server_that_never_boots_runs_into_our_timeout(site):
    start_from(site, Status.COMMISSIONING)

    assert site.run(wait_timeout=0.1).failed["gpu001"].startswith("Gave up waiting for commissioning")


@pytest.mark.parametrize("check_mode", [False, True])
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"distro_series": "noble"}, "no image of noble; it has ubuntu/focal, ubuntu/jammy"),
        ({"ip_address": "192.0.2.1"}, "in none of MAAS's subnets"),
        ({"ip_address": "gpu001"}, "not an IP address"),
        ({"hostname": "gpu_001"}, "cannot be a host name"),
        ({"bmc_address": None}, "does not know this machine's BMC"),
        ({"bmc_address": "http://bmc"}, "HTTPS only"),
        ({"bmc_password": None}, "needs bmc_password"),
    ],
)
def test_what_cannot_work_is_refused_before_any_write(site, fields, reason, check_mode):
    assert reason in site.run(check_mode=check_mode, **fields).failed["gpu001"]
    assert site.writes() == []


def test_an_address_that_maas_refuses_stops_the_deployment(make_site):
    site = make_site(dynamic_range=("10.77.1.0", "10.77.1.9"))

    assert "Could not set the machine's address. MAAS answered 400: ip_address: " in site.run().failed["gpu001"]
    assert "deploy" not in site.writes()


@pytest.mark.parametrize(("state", "writes"), [("enlisted", ["commission", "allocate"]), ("commissioned", [])])
def test_an_address_on_another_vlan_is_refused_as_soon_as_maas_knows_the_cabling(make_site, monkeypatch, state, writes):
    elsewhere = {"id": 9, "cidr": "10.88.0.0/16", "vlan": {"id": 9}}
    monkeypatch.setattr(SubnetsApi, "list_subnets", lambda *_: [elsewhere])
    site = make_site()
    site.run(state)
    site.maas.requests.clear()

    assert "on another VLAN" in site.run(ip_address="10.88.0.1").failed["gpu001"]
    assert site.writes() == writes


def test_without_an_address_maas_chooses_one(site):
    result = site.run(ip_address=None).finished["gpu001"].result

    assert "link_subnet" not in site.writes()
    assert result["ip_address"] == site.server.installations[0].address


def test_a_machine_that_nobody_could_log_in_to_is_not_deployed(make_site):
    site = make_site(ssh_keys=[])
    assert "Nobody could log in" in site.run().failed["gpu001"]
    assert "deploy" not in site.writes()


def test_missing_ssh_keys_are_added_once_for_the_whole_fleet(make_site):
    site = make_site(5)

    site.run(ssh_authorized_keys=[SSH_KEY.replace("operator", "renamed"), "ssh-ed25519 AAAAnew\n"])

    assert [server.installations[0].authorized_keys for server in site.servers] == [
        [SSH_KEY, "ssh-ed25519 AAAAnew"]
    ] * 5


@pytest.mark.parametrize(("status", "write"), [(Status.NEW, "commission"), (Status.READY, "deploy")])
def test_a_server_is_powered_on_only_in_its_turn(site, status, write):
    start_from(site, status)
    target = Target("gpu001", site.server.fields())

    step = site.take_pass([target]).steps["gpu001"]
    assert step.wants_turn
    assert write not in site.writes()

    site.take_pass([replace(target, memo=step.memo, has_turn=True)])
    assert site.writes()[-1] == write


def test_two_hosts_with_one_mac_both_fail_and_the_rest_go_on(make_site):
    site = make_site(3)
    site.servers[1].mac = site.server.mac

    run = site.run("enlisted")

    assert run.failed.keys() == {"gpu001", "gpu002"}
    assert run.finished.keys() == {"gpu003"}


def test_a_large_fleet_is_read_in_a_few_filtered_requests(make_site):
    site = make_site(300)
    assert len(site.run("enlisted").changed) == 300
    site.maas.requests.clear()

    run = site.run("enlisted")

    assert (len(run.finished), run.changed) == (300, set())
    listings = [request for request in site.maas.requests if request.op != "whoami"]
    assert len(listings) == 12
    assert all(request.query and len(request.target) < 2048 for request in listings)
