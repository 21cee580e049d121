"""first_server.yml against the simulated BMC. The test plays the installer, and a script plays ssh."""

import json
import os
import signal
import subprocess

import pytest
import yaml

from lab.bmc import BmcSpec, SimulatedBmc
from tests.support import first_server as support
from tests.support.awx import Awx, synced
from tests.support.bmc import PASSWORD, power, run
from tests.support.playbooks import ANSIBLE_BIN, PROJECT, ansible_environment, run_ansible
from tests.support.waiting import wait_until
from tests.support.web_server import serving_directory

SSH = r"""#!/bin/sh
if [ ! -e "$(dirname "$0")/up" ]; then echo "ssh: connect to host maas01 port 22: No route to host" >&2; exit 255; fi
for word in "$@"; do
    case $word in -oUserKnownHostsFile=*) echo "127.0.0.5 ssh-ed25519 NEW" >"$(echo "${word#*=}" | tr -d '"')" ;; esac
done
case $word in *"cloud-init status"*) exit 0 ;; esac
exec sh -c "$word"
"""


class Site:
    """The controller, a BMC and the server behind it."""

    def __init__(self, directory):
        self.directory, self.state, self.port = directory, directory / "state", support.free_port()
        self.installs_at_once, self.has_os = True, False
        self.image = support.build_ubuntu_image(directory / "image")
        self.bmc = SimulatedBmc(BmcSpec(password=PASSWORD, post_seconds=0), self)
        self.bmc.start()
        (directory / "ssh").write_text(SSH)
        (directory / "ssh").chmod(0o755)
        self.variables = {
            "ansible_host": "127.0.0.5",
            "ansible_user": "ubuntu",
            "ansible_become": False,
            "ansible_ssh_executable": str(directory / "ssh"),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.state}/known_hosts",
            "bmc_address": f"127.0.0.1:{self.bmc.port}",
            "bmc_username": "root",
            "bmc_password": PASSWORD,
            "bmc_validate_certs": False,
            "node_serial": "LAB0001",
            "node_mac": "02-00-00-00-00-01",
            "os_root_disk": {"model": "Dell BOSS*"},
            "gpufleet_state_dir": str(self.state),
            "gpufleet_poll_interval": 0.01,
            "first_server_subnet": "127.0.0.0/24",
            "first_server_gateway": "127.0.0.254",
            "first_server_dns_servers": ["127.0.0.53"],
            "first_server_ssh_keys": [support.KEY],
            "first_server_iso": str(self.image),
            "first_server_iso_sha256": support.sha256(self.image),
            "first_server_serve_address": support.CONTROLLER,
            "first_server_serve_port": self.port,
            "first_server_install_timeout": 120,
            "first_server_boot_timeout": 20,
        }

    def boot(self, target):
        if target == "Cd" and self.installs_at_once:
            attempt = self.state / "first_server" / "maas01" / "attempt.json"
            wait_until(lambda: "installing" in attempt.read_text(), "the playbook to see the server on")
            self.finish_install()
        elif target == "Hdd" and self.has_os:
            (self.directory / "up").touch()

    def finish_install(self):
        self.has_os = self.bmc.media.booted[-1].is_still_served()
        self.bmc.os_powered_off()

    def cut_power(self):
        (self.directory / "up").unlink(missing_ok=True)

    def request_shutdown(self):
        self.cut_power()
        self.bmc.os_powered_off()

    def arguments(self):
        inventory = self.directory / "inventory.yml"
        inventory.write_text(yaml.safe_dump({"maas": {"hosts": {"maas01": self.variables}}}))
        return ["-i", inventory, PROJECT / "first_server.yml"]

    def run(self, *arguments, status=0):
        done = run_ansible(self.directory, "ansible-playbook", *self.arguments(), *arguments)
        assert done.returncode == status, done.stdout
        assert PASSWORD not in done.stdout
        return " ".join(done.stdout.split())


@pytest.fixture
def site(tmp_path, xorriso_on_path):
    site = Site(tmp_path)
    yield site
    site.bmc.stop()
    for lease in site.state.glob("first_server/*/lease.json"):
        lease.unlink()


@pytest.mark.slow
def test_its_job_template_installs_the_server(site, tmp_path):
    site.state.mkdir()
    site.variables["bmc_password"] = "{{ vault_bmc_password }}"
    awx = Awx(tmp_path, synced(tmp_path, site.arguments()[1], has_roster=False), {"BMC": {"password": PASSWORD}})

    job = awx.launch("first_server")

    assert site.bmc.boots == ["Cd", "Hdd"]
    assert job.artifacts["gpufleet_first_server"]["counts"] == {"finished": 1, "unfinished": 0}


@pytest.mark.lengthy
def test_the_server_boots_once_from_a_medium_that_the_installers_schema_accepts(site, tmp_path):
    site.run("--diff")

    assert site.bmc.boots == ["Cd", "Hdd"]
    [medium] = site.bmc.media.booted
    (tmp_path / "fetched.iso").write_bytes(medium.content)
    files = support.unpack(tmp_path / "fetched.iso", tmp_path / "fetched")
    user_data = yaml.safe_load((files / "gpufleet" / "user-data").read_text())
    assert support.installer_complaints(user_data) == []
    assert user_data["autoinstall"]["network"]["ethernets"]["provisioning"]["addresses"] == ["127.0.0.5/24"]
    assert " autoinstall " in (files / "boot" / "grub" / "grub.cfg").read_text()
    assert PASSWORD.encode() not in medium.content

    assert site.bmc.media.inserted == []
    assert not support.is_listening(site.port)
    assert list(site.state.rglob("*.iso")) == []
    assert (site.state / "known_hosts").read_text() == "127.0.0.5 ssh-ed25519 NEW\n"
    assert json.loads((site.state / "hosts" / "maas01.json").read_text())["os"] == "installed"

    writes = len(site.bmc.writes)
    again = site.run("-e", "os_confirmed_empty=maas01")
    assert "maas01 runs an OS, so it is left alone" in again
    assert again.count("changed=0") == again.count("changed=")
    assert len(site.bmc.writes) == writes


@pytest.mark.slow
def test_check_mode_shows_the_answers_and_touches_nothing(site):
    output = site.run("--check", "--diff")

    assert "its root disk is to be wiped" in output
    assert "+ shutdown: poweroff" in output
    assert (site.bmc.writes, site.state.exists(), support.is_listening(site.port)) == ([], False, False)


@pytest.mark.slow
def test_a_killed_run_leaves_the_medium_served_and_the_next_does_not_restart_the_install(site):
    site.installs_at_once = False
    argv = [ANSIBLE_BIN / "ansible-playbook", *site.arguments(), "-e", "os_confirmed_empty=maas01"]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, env=ansible_environment(site.directory), start_new_session=True, **quiet) as killed:
        try:
            wait_until(lambda: site.bmc.boots, "the installer to boot", timeout=240)
        finally:
            os.killpg(killed.pid, signal.SIGKILL)

    impatient = site.run("-e", "os_confirmed_empty=maas01 first_server_install_timeout=0", status=2)
    assert "raise first_server_install_timeout" in impatient
    site.finish_install()
    site.run("-e", "os_confirmed_empty=maas01")

    assert site.bmc.boots == ["Cd", "Hdd"]
    assert site.bmc.resets == ["On", "On"]


@pytest.mark.slow
def test_a_server_that_is_on_needs_confirming_and_installs_from_the_users_web_server(site, tmp_path):
    run(site.bmc, power("on"))
    site.bmc.requests.clear()
    (tmp_path / "www").mkdir()
    (tmp_path / "www" / "ubuntu.iso").write_bytes(site.image.read_bytes())
    with serving_directory(tmp_path / "www", login="deploy:hunter2") as url:
        url = url.replace("//", "//deploy:hunter2@")
        site.variables |= {
            "first_server_iso": f"{url}/ubuntu.iso",
            "first_server_serve_address": "",
            "first_server_web_url": f"{url}/",
            "first_server_web_dir": str(tmp_path / "www"),
        }
        refusal = site.run(status=2)
        assert "run with -e os_confirmed_empty=HOSTS" in refusal, refusal
        assert site.bmc.writes == []

        assert "hunter2" not in site.run("-e", "os_confirmed_empty=maas01", "--diff", "-vvv")

    assert site.bmc.boots == ["Hdd", "Cd", "Hdd"]
    assert [path.name for path in (tmp_path / "www").iterdir()] == ["ubuntu.iso"]


@pytest.mark.slow
def test_a_bmc_that_cannot_reach_the_medium_leaves_the_server_off_and_nothing_served(site):
    site.bmc.plant("unreachable_media")

    output = site.run(status=2)

    assert f"Check that the BMC's network reaches http://{support.CONTROLLER}:{site.port}/" in output.replace("''", "'")
    assert (site.bmc.resets, support.is_listening(site.port)) == ([], False)


@pytest.mark.slow
def test_a_bmc_that_wants_its_password_changed_gets_it_from_the_controller(site):
    site.bmc.plant("must_change_password")
    site.variables |= {"bmc_new_password": "Another-0ne", "bmc_allow_unconfirmed": True, "bmc_delegate_to": "maas01"}

    output = site.run("--diff")

    assert (site.bmc.access.password, site.bmc.boots) == ("Another-0ne", ["Cd", "Hdd"])
    assert "Another-0ne" not in output


@pytest.mark.slow
def test_an_inventory_with_which_ssh_would_not_find_the_new_host_key_is_refused(site):
    del site.variables["ansible_ssh_common_args"]

    assert "ansible_ssh_common_args lacks" in site.run(status=2)
    assert site.bmc.writes == []


@pytest.mark.slow
def test_a_download_that_fails_is_explained_without_its_password(site, tmp_path):
    with serving_directory(tmp_path / "image", login="deploy:hunter2") as url:
        site.variables["first_server_iso"] = url.replace("//", "//deploy:hunter2@") + "/withdrawn.iso"
        output = site.run(status=2)

    assert "Set first_server_iso to a URL" in output
    assert ("hunter2" in output, site.bmc.writes) == (False, [])
