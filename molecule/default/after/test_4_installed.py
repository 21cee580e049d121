"""The collection from its tarball and from git, outside the checkout."""

import shutil

import pytest

from tests.support.cluster import LAB_INVENTORY, Site, lab, node
from tests.support.installation import from_git, from_tarball, install

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def healthy_fleet():
    """The test of a failing gate leaves a port down."""
    lab("clear", "fabric-port-down", "gpu004")
    node("gpu004").check_output("systemctl start gpufleet-check")


@pytest.mark.parametrize("source", [from_tarball, from_git])
def test_site_health_and_heal_run_from_an_installed_copy(tmp_path, source):
    environment = tuple(install(tmp_path, source(tmp_path)).items())
    inventory = shutil.copytree(LAB_INVENTORY, tmp_path / "inventory") / "lab.handover.yml"

    def run(playbook, *arguments):
        done = Site((inventory,), f"gpufleet.cluster.{playbook}", tmp_path, environment).run(*arguments)
        assert done.status == 0, done
        return done

    site, health, heal = run("site", "--limit=head01,gpu001"), run("health"), run("heal")

    assert {host: row.status for host, row in site.table.items()} == {"head01": "ready", "gpu001": "ready"}
    assert "4 hosts: 4 healthy." in health.output, health
    assert "0 of 4 hosts out" in heal.output, heal
