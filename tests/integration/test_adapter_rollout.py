"""The adapters' part of the infiniband role, through ansible-playbook.

Each host is a Python that has the lab's adapters as its /sys, and no other process in its /proc. The reboot role is
replaced by one that resets the cards.
"""

import shutil
import subprocess
import sys

import pytest
import yaml

from lab.nvidia.firmware import install_tools
from lab.nvidia.mft.card import open_card
from tests.support.hca import COMPUTE, LAST, NEW, OLD, boot, write_image
from tests.support.playbooks import PROJECT, run_ansible

PYTHON = """\
#!/bin/sh
export PATH={root}/usr/local/bin:$PATH
exec unshare --map-root-user --mount sh -ec '
    for place in /sys /run /var/lib /proc; do mount --bind {root}$place $place; done
    exec {python} "$@"' python "$@"
"""
BOOT = """\
import pathlib, sys
from tests.support.hca import boot
boot(pathlib.Path(sys.argv[1]))
"""


class Site:
    def __init__(self, directory, count):
        self.directory = directory
        self.roots = {f"gpu{number}": directory / f"gpu{number}" for number in range(1, count + 1)}
        for root in self.roots.values():
            boot(root)
            install_tools(root, sys.executable)
            for place in ("run", "var/lib"):
                (root / place).mkdir(parents=True)
            (root / "python").write_text(PYTHON.format(root=root, python=sys.executable))
            (root / "python").chmod(0o755)
        probe = ["unshare", "--map-root-user", "--mount", "mount", "--bind", directory, "/proc"]
        if subprocess.run(probe, capture_output=True, check=False).returncode:
            pytest.skip("this machine allows no mount namespace")
        self._copy_collection()

    def _copy_collection(self):
        collection = self.directory / "collections/ansible_collections/gpufleet/cluster"
        shutil.copytree(PROJECT / "roles/infiniband", collection / "roles/infiniband")
        for name in ("plugins", "meta"):
            (collection / name).symlink_to(PROJECT / name)
        reset = {
            "name": "Reset the cards",
            "ansible.builtin.command": {"argv": [sys.executable, "-c", BOOT, "{{ root }}"], "chdir": str(PROJECT)},
            "environment": {"PYTHONPATH": str(PROJECT / "collections")},
            "vars": {"ansible_python_interpreter": sys.executable},
        }
        (collection / "roles/reboot/tasks").mkdir(parents=True)
        (collection / "roles/reboot/tasks/main.yml").write_text(yaml.safe_dump([reset]))

    def run(self, images, /, *arguments, settings=None, **variables):
        profile = {"versions": {"adapter_firmware": {COMPUTE: NEW}}, "fabric": {"adapter_settings": settings or {}}}
        common = {
            "ansible_connection": "local",
            "ansible_python_interpreter": "{{ root }}/python",
            "gpufleet_state_dir": str(self.directory / "state"),
            "gpufleet_allow_disruption": True,
            "gpufleet_profiles": {"site": profile},
            "node_profile": "site",
            "infiniband_firmware_images": images,
            **variables,
        }
        hosts = {name: {"root": str(root)} for name, root in self.roots.items()}
        role = {"name": "gpufleet.cluster.infiniband", "tasks_from": "adapters"}
        task = {"ansible.builtin.import_role": role, "tags": "infiniband"}
        play = {"hosts": "all", "gather_facts": False, "tasks": [task]}
        (self.directory / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts, "vars": common}}))
        (self.directory / "play.yml").write_text(yaml.safe_dump([play]))
        # As YAML, ansible-core 2.16 folds a message over several lines.
        env = {
            "ANSIBLE_COLLECTIONS_PATH": str(self.directory / "collections"),
            "ANSIBLE_CALLBACK_RESULT_FORMAT": "json",
        }
        return run_ansible(self.directory, "ansible-playbook", "-i", "hosts.yml", "play.yml", *arguments, env=env)

    def card(self, name):
        return open_card(self.roots[name] / "sys", LAST)


def test_a_wrong_checksum_or_psid_is_refused_and_takes_no_place_in_the_rollout(tmp_path):
    site = Site(tmp_path, 2)
    images = {
        "gpu1": [{**write_image(tmp_path, COMPUTE, NEW), "checksum": "sha256:" + "0" * 64}],
        "gpu2": [write_image(tmp_path, "MT_0000000970", NEW)],
    }

    run = site.run("{{ by_host[inventory_hostname] }}", by_host=images)

    assert run.returncode == 2, run.stdout
    assert f"{COMPUTE}-{NEW}.bin has the checksum" in run.stdout
    assert f"No image holds {COMPUTE} {NEW}: MT_0000000970-{NEW}.bin holds MT_0000000970 {NEW}" in run.stdout
    assert "Traceback" not in run.stdout
    assert [site.card(name).burnt for name in site.roots] == [OLD, OLD]
    assert "gpu" not in (tmp_path / "state/hca_rollout.json").read_text()


@pytest.mark.slow
def test_hosts_are_burnt_rebooted_and_proved_in_batches(tmp_path):
    site = Site(tmp_path, 3)
    images = [write_image(tmp_path, COMPUTE, NEW)]

    # With room for one host at a time, any that came before the proof of the last would be held back.
    run = site.run(images, "--tags", "infiniband", infiniband_firmware_batch_size=1)

    assert run.returncode == 0, run.stdout
    assert [site.card(name).running for name in site.roots] == [NEW] * 3
    assert "gpu" not in (tmp_path / "state/hca_rollout.json").read_text()


@pytest.mark.slow
def test_a_setting_that_needs_another_is_in_use_after_one_run(tmp_path):
    site = Site(tmp_path, 1)
    settings = {"ADVANCED_PCI_SETTINGS": True, "MAX_ACC_OUT_READ": 128}

    run = site.run([], "--tags", "infiniband", settings={COMPUTE: settings})

    assert run.returncode == 0, run.stdout
    assert site.card("gpu1").current == settings


@pytest.mark.slow
def test_an_image_that_kills_the_cards_reaches_two_hosts(tmp_path):
    site = Site(tmp_path, 3)

    run = site.run([write_image(tmp_path, COMPUTE, NEW, "no_boot")])

    assert run.stdout.count("failed=1") == 2, run.stdout
    assert "has not come back" in run.stdout
    assert site.card("gpu3").burnt == OLD
