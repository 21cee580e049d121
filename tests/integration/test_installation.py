"""The collection as a user gets it: installed into an empty path, with no checkout and no ansible.cfg."""

import re
import shutil
import socket
import tarfile

import pytest

from tests.support.installation import copy_of_the_project, from_git, from_tarball, install
from tests.support.playbooks import run_ansible


@pytest.mark.parametrize("source", [from_tarball, from_git])
def test_the_installed_site_playbook_runs_and_ends_with_the_table_when_every_host_fails(tmp_path, source):
    bare = install(tmp_path, source(tmp_path))
    collection = tmp_path / "installed" / "ansible_collections" / "gpufleet" / "cluster"
    assert {"lab", "tests", "molecule", "collections"}.isdisjoint(entry.name for entry in collection.iterdir())
    assert list(collection.glob("*.yml")) == []

    # A socket that is bound and not listening refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        (tmp_path / "hosts").write_text(f"[gpu_nodes]\ngpu001 ansible_host=127.0.0.1 ansible_port={port}\n")
        state = f"gpufleet_state_dir={tmp_path}/state"
        run = run_ansible(tmp_path, "ansible-playbook", "-i", "hosts", "-e", state, "gpufleet.cluster.site", env=bare)

    assert run.returncode != 0
    assert re.search(r"^gpu001 +failed +os +SSH did not get in .*Connection refused", run.stdout, re.MULTILINE), (
        run.stdout
    )
    assert run.stdout.count("CLUSTER *") == 1


@pytest.mark.slow
def test_a_sites_own_inventory_stays_out_of_the_tarball(tmp_path):
    project = copy_of_the_project(tmp_path)
    for name in ("site", "europe", "example2"):
        shutil.copytree(project / "inventories/example", project / "inventories" / name)

    with tarfile.open(from_tarball(tmp_path, project)) as tarball:
        sheets = [name for name in tarball.getnames() if name.endswith("servers.csv")]

    assert sheets == ["inventories/example/servers.csv"]
