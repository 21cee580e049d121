"""What site.yml does before it has reached any host."""

import re
import shutil

import pytest
import yaml

from tests.support.playbooks import PROJECT, run_ansible, run_tasks

BAD_INVENTORY = """
all:
  vars:
    bmc_username: root
    bmc_password: hunter2-secret
gpu_nodes:
  hosts:
    gpu001: {ansible_host: 127.0.9.1, bmc_address: 127.0.8.1, node_serial: A1, node_mac: "02:00:00:00:00:0A"}
    gpu002: {ansible_host: 127.0.9.1, bmc_address: "https://127.0.8.1/", node_serial: a1, node_mac: 0200.0000.000a}
    gpu003:
      ansible_host: 127.0.9.3
      node_mac: 10:22:33:44:55:12
      node_profile: dell_xe9860
    gpu004: {ansible_host: 127.0.9.4, bmc_address: 127.0.8.4, node_mac: "B07B25D49A1", gpu_driver_version: 580.10}
    gpu005: {ansible_host: 127.0.9.5, bmc_address: 127.0.8.5, node_serial: A5, bmc_password: "hunter2{{secret"}
    gpu006: {ansible_host: 127.0.9.6, node_mac: "02:00:00:00:00:06", maas_url: "http://127.0.0.1:9/MAAS"}
    gpu007: {ansible_host: 127.0.9.7, node_rack: r1, node_unit: 5, infiniband_gpudirect: peermem}
    gpu008: {ansible_host: 127.0.9.8, node_rack: r1, node_unit: 5}
    gpu009: {ansible_host: 127.0.9.9, node_profile: aws_p5, infiniband_nccl_settings: {RDMAV_FORK_SAFE: 1}}
"""


def run_site(directory, inventory, *arguments):
    every_task = {"ANSIBLE_DISPLAY_OK_HOSTS": "true"}
    return run_ansible(directory, "ansible-playbook", "-i", inventory, PROJECT / "site.yml", *arguments, env=every_task)


def test_every_problem_is_listed_at_once_even_outside_the_limit(tmp_path):
    (tmp_path / "hosts.yml").write_text(BAD_INVENTORY)

    run = run_site(tmp_path, "hosts.yml", "-e", f"gpufleet_state_dir={tmp_path}/state", "--limit", "gpu001,gpu008")

    closing = run.stdout.split("CLUSTER *")[1]
    assert run.returncode != 0
    assert re.findall(r"^(\S+) +not reached +inventory$", closing, re.MULTILINE) == ["gpu001", "gpu008"]
    for problem in [
        "gpu001, gpu002: the address 127.0.9.1 is used 2 times",
        "gpu001, gpu002: the address 127.0.8.1 is used 2 times",
        "gpu001, gpu002: the serial A1 is used 2 times",
        "gpu001, gpu002: the MAC address 02:00:00:00:00:0a is used 2 times",
        "gpu003: node_mac 8068409712 is a number",
        "gpu003: There is no profile dell_xe9860. Did you mean dell_xe9680?",
        "gpu004: node_mac 'B07B25D49A1' is not a MAC address",
        "gpu004: bmc_address is set, so node_serial must be too",
        "gpu004: gpu_driver_version is the number 580.1",
        "gpu005: bmc_password cannot be evaluated",
        "gpu006: maas_url is set, so maas_api_key must be too",
        "gpu006: SSH would not find the host key",
        "gpu006: maas_url is not as on the other hosts",
        "gpu007: nvidia-peermem loads only with OFED",
        "gpu009: infiniband_nccl_settings has RDMAV_FORK_SAFE=1",
        "gpu007, gpu008: the position rack r1, unit 5 is used 2 times",
    ]:
        assert problem in closing
    assert "hunter2" not in run.stdout
    assert "Try to log in" not in run.stdout
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("secrets", "said"),
    [
        ("", "bmc_password must be too"),
        (f"vault_bmc_password: calvin\nvault_bmc_password_secret: {'s' * 32}\nvault_maas_api_key: a:b:c\n", "SUCCESS"),
    ],
)
def test_the_example_is_valid_once_its_secrets_are_filled_in(tmp_path, secrets, said):
    inventory = shutil.copytree(PROJECT / "inventories" / "example", tmp_path / "inventory")
    if secrets:
        (inventory / "group_vars" / "all" / "vault.yml").write_text(secrets)

    # Only the check runs: the example's addresses are nobody's.
    check = ["-m", "gpufleet.cluster.inventory_check", "-a", "hosts=gpu001,gpu002,head01"]
    run = run_ansible(tmp_path, "ansible", "-i", inventory, "head01", *check, "--one-line")

    assert said in run.stdout
    assert (run.returncode == 0) == bool(secrets)


def test_the_example_gives_ssh_the_state_directory_in_full(tmp_path):
    """To SSH, ~ is the account's home. To everything else it is $HOME, which sudo or a container may have changed."""
    show = ["-m", "ansible.builtin.debug", "-a", "var=ansible_ssh_common_args"]

    run = run_ansible(
        tmp_path, "ansible", "-i", PROJECT / "inventories/example", "head01", *show, env={"HOME": str(tmp_path)}
    )

    assert f"={tmp_path}/.local/state/gpufleet/known_hosts" in run.stdout


def test_a_host_whose_os_is_not_ours_to_manage_is_never_given_to_maas(tmp_path):
    maas = {"maas_url": "http://127.0.0.1:9", "maas_api_key": "a:b:c", "ansible_host_key_checking": False}
    hosts = {
        "ours": {**maas, "node_mac": "02:00:00:00:00:01"},
        "theirs": {**maas, "node_mac": "02:00:00:00:00:02", "os_enabled": False},
        "no_mac": maas,
        "maas_itself": {**maas, "node_mac": "02:00:00:00:00:03"},
    }

    inventory = yaml.safe_dump({"gpu_nodes": {"hosts": hosts}, "maas": {"hosts": {"maas_itself": None}}})
    check = {"gpufleet.cluster.inventory_check": {"hosts": list(hosts)}, "register": "r"}

    run = run_tasks(tmp_path, [check], hosts=inventory)

    assert run.results["r"]["maas_hosts"] == ["ours"], run.output
