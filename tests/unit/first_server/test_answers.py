"""What the installer is told, judged by its makers' schemas, and the choice of the disk inside it."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.autoinstall import medium_files, user_data
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.delivery import Delivery
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._first_server.settings import read_settings
from tests.support.first_server import KEY, cloud_init_complaints, installer_complaints, netplan_accepts

LEAST = {
    "inventory_hostname": "maas01",
    "ansible_host": "192.0.2.5",
    "ansible_user": "ubuntu",
    "node_mac": "12-34-56-00-00-01",
    "os_root_disk": {"model": "Dell BOSS*"},
    "first_server_subnet": "192.0.2.0/24",
    "first_server_ssh_keys": [KEY + ' "a: b" # {{ c }}'],
}
MOST = {
    **LEAST,
    "inventory_hostname": "maas01.lab.example",
    "first_server_gateway": "192.0.2.1",
    "first_server_dns_servers": ["192.0.2.2", "2001:db8::53"],
    "first_server_apt_mirror": "http://mirror.example/ubuntu",
}
IPV6 = {**LEAST, "ansible_host": "2001:db8::5", "first_server_subnet": "2001:db8::/64"}
DISKS = [
    {"path": "/dev/nvme0n1", "model": "Dell Ent NVMe CM6", "serial": "DATA1"},
    {"path": "/dev/nvme1n1", "model": "Dell Ent NVMe CM6", "serial": "DATA2"},
    {"path": "/dev/nvme2n1", "model": "Dell BOSS-N1   ", "serial": "CN0WW56V"},
    {"path": "/dev/sda", "model": "Micron_5300_MTFD", "serial": None},
    {"path": "/dev/sdb", "model": "Virtual Floppy", "serial": "V1", "size": 0},
    {"path": "/dev/sr0", "model": "Virtual CD", "serial": "V2", "type": "rom"},
]


def answers(given):
    return yaml.safe_load(user_data(read_settings(given)))["autoinstall"]


@pytest.mark.parametrize("given", [LEAST, MOST, IPV6])
def test_the_installers_schema_accepts_the_answers(given):
    assert installer_complaints({"autoinstall": answers(given)}) == []
    assert installer_complaints({"autoinstall": {**answers(given), "ssh": {"allow-pw": "no"}}})


@pytest.mark.parametrize("given", [LEAST, MOST, IPV6])
def test_netplan_accepts_the_network(given, tmp_path):
    network = answers(given)["network"]

    assert netplan_accepts(network, tmp_path)
    network["ethernets"]["provisioning"]["addresses"] = [given["ansible_host"]]
    assert not netplan_accepts(network, tmp_path)


@pytest.mark.parametrize("given", [LEAST, MOST])
def test_cloud_inits_schema_accepts_the_first_boot(given):
    config = answers(given)["user-data"]

    assert cloud_init_complaints(config) == []
    assert cloud_init_complaints({**config, "users": [{"name": "a", "lock_passwd": "yes"}]})


def test_the_account_has_the_keys_and_sudo_and_no_password():
    told = answers(MOST)
    [account] = told["user-data"]["users"]

    assert account["ssh_authorized_keys"] == MOST["first_server_ssh_keys"]
    assert (account["lock_passwd"], account["sudo"]) == (True, "ALL=(ALL) NOPASSWD:ALL")
    assert (told["ssh"]["allow-pw"], "identity" in told) == (False, False)
    assert told["network"]["ethernets"]["provisioning"] == {
        "match": {"macaddress": "12:34:56:00:00:01"},
        "addresses": ["192.0.2.5/24"],
        "routes": [{"to": "default", "via": "192.0.2.1"}],
        "nameservers": {"addresses": ["192.0.2.2", "2001:db8::53"]},
    }


def test_every_bad_setting_is_named_at_once_and_no_secret_is_quoted():
    bad = {
        "inventory_hostname": "maas_01",
        "ansible_host": "192.0.2.255",
        "ansible_user": "root",
        "node_mac": 123456000001,
        "os_root_disk": {"serial": 1234},
        "first_server_gateway": "192.0.3.1",
        "first_server_dns_servers": ["dns.example"],
        "first_server_ssh_keys": ["-----BEGIN OPENSSH PRIVATE KEY-----\nsecret"],
        "first_server_apt_mirror": "http://me:secret@mirror.example/",
    }
    with pytest.raises(FleetError) as refusal:
        read_settings({**LEAST, **bad})

    assert [variable for variable in bad if variable not in str(refusal.value)] == []
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("variable", sorted(LEAST.keys() - {"inventory_hostname"}))
def test_a_missing_setting_is_named(variable):
    with pytest.raises(FleetError, match=f"{variable} is not set"):
        read_settings({**LEAST, variable: None})


@pytest.mark.parametrize(
    ("serve_address", "web_url", "problem"),
    [
        ("", "", "Set one of"),
        ("192.0.2.2", "http://files.example", "Set one of"),
        ("0.0.0.0", "", "must be one IP address"),
        ("", "http://files.example", "first_server_web_dir is not set"),
    ],
)
def test_the_medium_needs_exactly_one_way_to_the_bmc(serve_address, web_url, problem, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda program: f"/usr/bin/{program}")

    [said] = Delivery("https://files.example/u.iso", "a" * 64, serve_address, 8099, web_url, "").problems()

    assert problem in said


def run_early_command(directory, given):
    """As the installer would, with the medium's own copy of the program."""
    disks = [{"type": "disk", "ro": False, "size": 10**12, **disk} for disk in DISKS]
    said = {"lsblk": {"blockdevices": disks}, "ip": [{"address": "12:34:56:00:00:01"}, {"ifname": "tun0"}]}
    for name, output in said.items():
        (directory / name).write_text(f"#!/bin/sh\necho '{json.dumps(output)}'\n")
        (directory / name).chmod(0o755)
    files, told = medium_files(read_settings(given)), directory / "autoinstall.yaml"
    told.write_text(yaml.safe_dump(answers(given)))
    [[_, program, wanted, _]] = answers(given)["early-commands"]
    argv = [sys.executable, "-I", "-S", "-c", files[program.removeprefix("/cdrom")], wanted, told]
    done = subprocess.run(argv, env={**os.environ, "PATH": str(directory)}, capture_output=True, text=True, check=False)
    return done, yaml.safe_load(told.read_text())["storage"]["layout"]["match"]["path"]


@pytest.mark.parametrize(
    ("wish", "path"),
    [
        ({"model": "Dell BOSS*"}, "/dev/nvme2n1"),
        ({"serial": "data2"}, "/dev/nvme1n1"),
        ({"model": "Micron 5300*"}, "/dev/sda"),
    ],
)
def test_the_one_disk_that_fits_becomes_the_root_disk(tmp_path, wish, path):
    done, chosen = run_early_command(tmp_path, {**LEAST, "os_root_disk": wish})

    assert (done.returncode, chosen) == (0, path)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"os_root_disk": {"model": "Dell*"}}, "fits 3 of"),
        ({"os_root_disk": {"model": "Virtual*"}}, "fits 0 of"),
        ({"node_mac": "12:34:56:00:00:02"}, "has no port"),
    ],
)
def test_a_doubt_about_the_disk_or_the_server_ends_the_install_with_no_disk_chosen(tmp_path, given, reason):
    done, chosen = run_early_command(tmp_path, {**LEAST, **given})

    assert (done.returncode, chosen) == (1, "/dev/gpufleet-has-chosen-no-disk")
    assert reason in done.stderr
