"""bmc_firmware and the role firmware, through ansible-playbook."""

import json
import re

import pytest
import yaml

from tests.support.bmc import PASSWORD
from tests.support.firmware import NEW_BIOS, NEW_BMC, Site, image_entry, running
from tests.support.playbooks import PROJECT, run_ansible, run_tasks

# These hosts have no OS to log in to, so this stands in for the role reboot, and registers what that does.
REBOOT = """
- gpufleet.cluster.bmc_power:
    address: "{{ bmc_address }}"
    username: root
    password: "{{ bmc_password }}"
    validate_certs: false
    state: cycled
    force: true
    shutdown_timeout: 0
    poll_interval: 0
  delegate_to: localhost
  register: _reboot_request
  when: not busy | default(false)
- fail: {msg: It did not come back.}
  when: never_returns | default(false)
"""
PLAYBOOK = """
- hosts: gpu_nodes
  gather_facts: false
  tasks:
    - import_role: {name: gpufleet.cluster.firmware, rolespec_validate: false}
    - debug: {msg: "powered on: {{ _firmware.powered_on_hosts | join(' ') }}."}
      run_once: true
"""


@pytest.fixture
def run_role(tmp_path):
    collection = tmp_path / "collections/ansible_collections/gpufleet/cluster"
    (collection / "roles/reboot/tasks").mkdir(parents=True)
    (collection / "roles/reboot/tasks/main.yml").write_text(REBOOT)
    for part in ("meta", "plugins", "roles/firmware"):
        (collection / part).symlink_to(PROJECT / part)
    (tmp_path / "play.yml").write_text(PLAYBOOK)

    def run(hosts, images, *arguments, **variables):
        shared = {
            "bmc_username": "root",
            "bmc_password": PASSWORD,
            "bmc_validate_certs": False,
            "node_profile": "ours",
            "gpufleet_profiles": {"ours": {"versions": {image["component"]: image["version"] for image in images}}},
            "firmware_images": images,
            "gpufleet_state_dir": str(tmp_path / "state"),
            "gpufleet_poll_interval": 0,
            "gpufleet_stagger_interval": 0,
        }
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"gpu_nodes": {"hosts": hosts, "vars": shared}}))
        env = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections"), "ANSIBLE_DISPLAY_OK_HOSTS": "true"}
        options = ["-i", "hosts.yml", "play.yml", "-e", json.dumps(variables), *arguments]
        return run_ansible(tmp_path, "ansible-playbook", *options, env=env, timeout=600).stdout

    return run


def inventory(bmcs):
    return {f"gpu{number}": {"bmc_address": f"127.0.0.1:{bmc.port}"} for number, bmc in enumerate(bmcs, 1)}


def recap(output, count):
    return {host: int(number) for host, number in re.findall(rf"^(gpu\d+) +: .*\b{count}=(\d+)", output, re.MULTILINE)}


@pytest.mark.parametrize("has_images", [pytest.param(False, marks=pytest.mark.slow), True])
def test_with_nothing_to_do_the_role_runs_no_task_for_each_host(tmp_path, start_bmc, run_role, has_images):
    bmcs = [start_bmc(), start_bmc()]
    output = run_role(inventory(bmcs), [image_entry(tmp_path, "bios", "2.1.5")] if has_images else [])
    assert recap(output, "failed") == {"gpu1": 0}, output
    assert [bool(bmc.requests) for bmc in bmcs] == [has_images] * 2


@pytest.mark.slow
def test_the_role_takes_cold_running_held_and_broken_hosts_each_its_own_way(tmp_path, start_bmc, run_role):
    bmcs = [*(start_bmc(powered_on=True) for _ in range(4)), start_bmc(), start_bmc()]
    bmcs[5].plant("dead")
    hosts = inventory(bmcs)
    hosts["gpu2"]["busy"] = True
    images = [image_entry(tmp_path, "bios", NEW_BIOS)]
    lists = {"firmware_cold_hosts": ["gpu5", "gpu6"], "firmware_held_hosts": {"gpu4": "a job is running"}}

    output = run_role(hosts, images, firmware_batch_size=2, **lists)

    assert [running(bmc)[1] == NEW_BIOS for bmc in bmcs] == [True, False, True, False, True, False], output
    assert [len(bmc.uploads) for bmc in bmcs] == [1, 1, 1, 0, 1, 0]
    assert [host for host, count in recap(output, "failed").items() if count] == ["gpu6"], output
    assert "powered on: gpu5." in output


@pytest.mark.slow
def test_a_host_that_does_not_come_back_stops_the_role_s_rollout(tmp_path, start_bmc, run_role):
    bmcs = [start_bmc(powered_on=True) for _ in range(2)]
    hosts = inventory(bmcs)
    hosts["gpu1"]["never_returns"] = True
    output = run_role(hosts, [image_entry(tmp_path, "bios", NEW_BIOS)], firmware_max_failures=1)
    assert "has failed on gpu1" in " ".join(output.split()), output
    assert bmcs[1].uploads == []


@pytest.mark.slow
@pytest.mark.parametrize("may_repin", [False, True])
def test_a_new_certificate_after_the_update_is_pinned_only_with_consent(tmp_path, start_bmc, may_repin):
    bmc = start_bmc()
    bmc.plant("new_certificate")
    options = {
        "address": f"127.0.0.1:{bmc.port}",
        "username": "root",
        "password": PASSWORD,
        "images": [image_entry(tmp_path, "bmc", NEW_BMC)],
        "pin_new_certs": True,
        "repin_after_update": may_repin,
        "poll_interval": 0,
    }
    task = {"gpufleet.cluster.bmc_firmware": options, "ignore_errors": True}
    run = run_tasks(tmp_path, [{**task, "register": "first"}, {**task, "register": "second"}], "-vvv")

    if may_repin:
        assert run.results["first"]["versions"] == {"bmc": NEW_BMC}, run.output
        assert (run.results["second"]["changed"], run.results["second"]["failed"]) == (False, False)
    else:
        assert "certificate has changed" in run.results["first"]["msg"], run.output
    assert len(bmc.uploads) == 1
    assert PASSWORD not in run.output


@pytest.mark.slow
def test_an_update_under_way_is_followed_even_if_no_image_is_listed_any_more(tmp_path, start_bmc, run_role):
    bmc, site = start_bmc(powered_on=True), Site(tmp_path)
    site.offer("bios", NEW_BIOS)
    site.update(bmc, reboot=False)
    output = run_role(inventory([bmc]), [])
    assert "no longer listed" in " ".join(output.split()), output
    assert (recap(output, "failed"), bmc.resets) == ({"gpu1": 1}, [])
