"""The BMC modules through ansible-playbook."""

import json
import re

import pytest
import yaml

from tests.support.bmc import PASSWORD
from tests.support.playbooks import run_ansible, run_tasks


def host(bmc, **variables):
    return {
        "bmc_address": f"127.0.0.1:{bmc.port}",
        "bmc_username": "root",
        "bmc_password": bmc.spec.password,
        "node_serial": bmc.spec.service_tag,
        **variables,
    }


def single(bmc):
    return {"address": f"127.0.0.1:{bmc.port}", "username": "root", "password": "{{ secret }}"}


def task(module, register, check=False, **options):
    quick = {} if module == "bmc_info" else {"poll_interval": 0.1}
    return {
        f"gpufleet.cluster.{module}": {**quick, **options},
        "register": register,
        "delegate_to": "localhost",
        "check_mode": check,
        "ignore_errors": True,
    }


def play(directory, tasks, *arguments, hosts=None):
    (directory / "secrets.yml").write_text(yaml.safe_dump({"secret": PASSWORD}))
    run = run_tasks(directory, tasks, "-e", "@secrets.yml", *arguments, hosts=hosts)
    assert run.status == 0, run.output
    assert PASSWORD not in run.output
    assert "Traceback" not in run.output
    return run


@pytest.mark.lengthy
def test_a_fleet_gets_its_bios_settings_in_one_task_and_a_bad_host_stops_nobody(tmp_path, start_bmc):
    new, busy, staged = start_bmc(), start_bmc(powered_on=True), start_bmc(powered_on=True)
    swapped, dead = start_bmc(), start_bmc()
    dead.plant("dead")
    hosts = {
        "new": host(new, node_profile="dell_xe9680", bios_settings={"ErrPrompt": "Enabled", "NumLock": True}),
        "busy": host(busy),
        "staged": host(staged),
        "swapped": host(swapped, node_serial="OTHER01"),
        "dead": host(dead),
    }
    options = {
        "hosts": list(hosts),
        "pin_new_certs": True,
        "attributes": {"NumLock": False},
        "reboot_hosts": ["new", "swapped", "busy"],
        "held_hosts": {"busy": "a job is running"},
    }

    run = play(tmp_path, [task("bmc_bios", "dry", check=True, **options)], "--diff", hosts=hosts)
    assert run.results["dry"]["changed"]
    assert re.search(r"^\+.*SysProfile.*PerfOptimized", run.output, re.MULTILINE), run.output
    assert [bmc.writes for bmc in (new, busy, staged)] == [[], [], []]
    assert not (tmp_path / "state").exists()

    run = play(tmp_path, [task("bmc_bios", name, **options) for name in ("first", "second")], "-vvv", hosts=hosts)
    first, second = run.results["first"], run.results["second"]
    assert set(first["failed_hosts"]) == {"swapped", "dead"}
    assert first["pending_hosts"] == {"busy": ["BIOS NumLock to Off (a job is running)"]}
    assert first["hosts"]["new"]["rebooted"]
    assert [new.bios.settings[name] for name in ("SysProfile", "ErrPrompt", "NumLock")] == [
        "PerfOptimized",
        "Enabled",
        "Off",
    ]
    assert (new.resets, staged.resets, busy.writes, swapped.writes) == (["On"], [], [], [])
    assert "3/5 configured, 2 failed" in run.output
    assert not second["changed"]
    assert second["hosts"]["staged"]["reboot_required"]


@pytest.mark.lengthy
def test_one_bmc_is_booted_and_switched(tmp_path, start_bmc):
    bmc = start_bmc()
    one = {**single(bmc), "validate_certs": False}
    tasks = [
        task("bmc_boot", "boot", **one, device="Pxe"),
        task("bmc_power", "powered", **one, state=True),
        task("bmc_power", "again", **one, state="on"),
        task("bmc_power", "dry", check=True, **one, state=False),
        task("bmc_power", "cycled", **one, state="cycled"),
        task("bmc_info", "wrong", **one, serial="OTHER01"),
    ]
    results = play(tmp_path, tasks, "-vvv").results

    assert (results["boot"]["changed"], results["boot"]["device"]) == (True, "Pxe")
    assert (results["powered"]["changed"], results["powered"]["power_state"]) == (True, "on")
    assert not results["again"]["changed"]
    assert results["dry"]["diff"][0]["after"] == {"power_state": "off"}
    assert "Set force" in results["cycled"]["msg"]
    assert "LAB0001, not OTHER01" in results["wrong"]["msg"]
    assert (bmc.resets, bmc.boots) == (["On"], ["Pxe"])


@pytest.mark.lengthy
def test_certificates_are_pinned_when_asked_and_a_changed_one_is_refused_until_repinned(tmp_path, start_bmc):
    named, other = start_bmc(), start_bmc()
    hosts = {"gpu007": host(named), "gpu008": host(other)}
    fleet = {"hosts": list(hosts)}
    tasks = [
        task("bmc_info", "untrusted", **fleet),
        task("bmc_info", "pinned", **fleet, pin_new_certs=True),
        task("bmc_info", "later", **single(named)),
    ]
    results = play(tmp_path, tasks, hosts=hosts).results
    assert "-e bmc_pin_new_certs=true" in results["untrusted"]["failed_hosts"]["gpu007"]
    assert results["pinned"]["changed"]
    assert (results["later"]["changed"], results["later"]["power_state"]) == (False, "off")

    first_fingerprint = other.certificate.fingerprint
    for bmc in (named, other):
        bmc.replace_certificate()
        bmc.requests.clear()
    tasks = [
        task("bmc_info", "refused", **fleet, pin_new_certs=True),
        task("bmc_info", "repinned", **fleet, repin="gpu007"),
    ]
    results = play(tmp_path, tasks, hosts=hosts).results
    assert "-e bmc_repin=gpu007" in results["refused"]["failed_hosts"]["gpu007"]
    assert results["repinned"]["hosts"]["gpu007"]["changed"]
    assert list(results["repinned"]["failed_hosts"]) == ["gpu008"]
    assert other.requests == []
    assert json.loads((tmp_path / "state" / "bmc_pins.json").read_text()) == {
        "version": 1,
        "sha256": {
            f"127.0.0.1:{named.port}": named.certificate.fingerprint,
            f"127.0.0.1:{other.port}": first_fingerprint,
        },
    }


def test_awkward_passwords_arrive_whole_and_stay_secret(tmp_path, start_bmc):
    braces = "open{{ sesame"
    bmcs = {
        "vaulted": start_bmc(password=braces),
        "numeric": start_bmc(password="1234", service_tag="1234567"),
        "undefined": start_bmc(),
        "wrong": start_bmc(password="something else"),
    }
    hosts = {name: host(bmc, bmc_validate_certs=False) for name, bmc in bmcs.items()}
    hosts["vaulted"]["bmc_password"] = "VAULTED"
    hosts["numeric"].update(bmc_password=1234, node_serial=1234567)
    hosts["undefined"]["bmc_password"] = "{{ vault_bmc_password }}"
    hosts["wrong"]["bmc_password"] = PASSWORD

    (tmp_path / "key").write_text("vault key")
    (tmp_path / "plain").write_text(braces)
    run_ansible(tmp_path, "ansible-vault", "encrypt", "--vault-password-file", "key", "plain").check_returncode()
    vaulted = "!vault " + json.dumps((tmp_path / "plain").read_text())
    inventory = yaml.safe_dump({"gpu_nodes": {"hosts": hosts}}).replace("VAULTED", vaulted)
    tasks = [
        task("bmc_info", "fleet", hosts=list(hosts)),
        task("bmc_info", "one", **{**single(bmcs["numeric"]), "password": 1234}, validate_certs=False),
        task("bmc_info", "misspelt", **single(bmcs["undefined"]), gahter=["bios"]),
    ]
    run = play(tmp_path, tasks, "-vvv", "--vault-password-file", "key", hosts=inventory)

    fleet = run.results["fleet"]
    assert set(fleet["hosts"]) == {"vaulted", "numeric"}
    assert fleet["hosts"]["numeric"]["serial"] == run.results["one"]["serial"] == "1234567"
    assert "bmc_password cannot be evaluated" in fleet["failed_hosts"]["undefined"]
    assert "gahter" in run.results["misspelt"]["msg"]
    assert bmcs["undefined"].requests == []
    assert bmcs["wrong"].failed_logins == 1
    assert "sesame" not in run.output


def test_a_missing_redfish_package_is_named(tmp_path, start_bmc):
    shadow = tmp_path / "shadow"
    shadow.mkdir()
    (shadow / "redfish.py").write_text("raise ImportError")
    hidden = {**task("bmc_info", "info", **single(start_bmc())), "environment": {"PYTHONPATH": str(shadow)}}
    assert "required Python library (redfish)" in play(tmp_path, [hidden]).results["info"]["msg"]


def test_two_hosts_with_one_bmc_get_no_request_unless_their_serials_tell_them_apart(tmp_path, start_bmc):
    shared, told_apart = start_bmc(), start_bmc()
    hosts = {
        "gpu001": host(shared),
        "gpu002": host(shared, bmc_address=f"https://127.0.0.1:{shared.port}", node_serial=None),
        "gpu003": host(told_apart),
        "gpu004": host(told_apart, node_serial="OTHER01"),
    }
    tasks = [task("bmc_power", "powered", hosts=list(hosts), state="on", validate_certs=False)]
    powered = play(tmp_path, tasks, hosts=hosts).results["powered"]
    assert list(powered["hosts"]) == ["gpu003"]
    assert "gpu001 and gpu002 have the same BMC" in powered["failed_hosts"]["gpu001"]
    assert (shared.requests, told_apart.resets) == ([], ["On"])


def test_a_misspelt_host_to_hold_stops_the_task_before_any_request(tmp_path, start_bmc):
    bmc = start_bmc(powered_on=True)
    options = {"hosts": "gpu001", "attributes": {"NumLock": "Off"}, "reboot": True, "validate_certs": False}
    tasks = [task("bmc_bios", "held", **options, held_hosts={"gpu01": "a job is running"})]
    assert "Did you mean gpu001?" in play(tmp_path, tasks, hosts={"gpu001": host(bmc)}).results["held"]["msg"]
    assert bmc.requests == []
