"""ledger.yml, status.yml and control.yml as an operator runs them, and what a hold keeps site.yml from doing."""

import json
import re
import time

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Mark
from lab.bmc import BmcSpec, SimulatedBmc
from lab.light.cluster import running
from tests.support.bad_day import HOSTS, bad_day
from tests.support.ledgers import PASSWORD, history, postgres, postgres_server, read, server, sqlite, write  # noqa: F401
from tests.support.playbooks import PROJECT, run_ansible
from tests.support.slurm import Slurm

pytestmark = pytest.mark.slow


class Operator:
    def __init__(self, directory, inventory):
        self.directory, self.inventory = directory, inventory

    @classmethod
    def of(cls, directory, hosts, head=None, **variables):
        """The hosts are local, so nothing could be sent anywhere."""
        variables.update(gpufleet_state_dir=str(directory / "state"), ansible_connection="local", ansible_become=False)
        groups = {"gpu_nodes": {"hosts": dict.fromkeys(hosts)}, "head": {"hosts": {"head01": head}}}
        (directory / "hosts.json").write_text(json.dumps({**groups, "all": {"vars": variables}}))
        return cls(directory, directory / "hosts.json")

    def run(self, playbook, *arguments, status=0, **variables):
        options = ("-i", self.inventory, "-e", json.dumps(variables), *arguments)
        environment = {"ANSIBLE_SHOW_CUSTOM_STATS": "1"}
        done = run_ansible(self.directory, "ansible-playbook", PROJECT / f"{playbook}.yml", *options, env=environment)
        assert done.returncode == status
        assert "Traceback" not in done.stdout
        return " ".join(done.stdout.split())

    def control(self, *arguments, reason="new tray", status=0, **asked):
        variables = {f"control_{name}": value for name, value in {**asked, "reason": reason, "by": "ann"}.items()}
        return self.run("control", *arguments, status=status, **variables)


def test_nothing_works_before_the_ledger_is_made_and_its_password_is_never_shown(tmp_path, postgres):  # noqa: F811
    operator = Operator.of(tmp_path, HOSTS, ledger_url=postgres.url)

    shown = [
        operator.run("ledger", "--check", "--diff", "-vvv"),
        operator.control("-vvv", pause=True, status=2),
        operator.run("ledger", "-vvv", "--limit", "gpu003"),
        operator.run("ledger"),
        operator.run("status", "-vvv"),
    ]

    expected = ["would be created", "There is no ledger", "was created", "changed=0", "20 fit for jobs, 0 out"]
    assert [words for words, output in zip(expected, shown, strict=True) if words not in output] == []
    assert PASSWORD not in "".join(shown) + (tmp_path / "state/reports/status.json").read_text()


def test_status_prints_writes_and_hands_on_and_one_hosts_history_leaves_the_fleets_report(tmp_path, sqlite):  # noqa: F811
    create_ledger(sqlite.url)
    write(sqlite.url, **bad_day(time.time()))
    operator, before = Operator.of(tmp_path, HOSTS), sqlite.contents()

    fleet = operator.run("status", status_hosts_needed="12")
    one = operator.run("status", status_host="gpu001")

    assert "2 spares left" in fleet
    assert "spares: 2" in fleet.partition("gpufleet_status")[2]
    assert "Its board has failed" in one
    assert len(json.loads((tmp_path / "state/reports/status.json").read_text())["out"]) == 3
    assert sqlite.path.read_bytes() == before[sqlite.path]
    assert "Did you mean status_host?" in operator.run("status", status=2, status_hots="gpu001")


def test_a_hold_drains_at_once_and_says_when_the_job_has_ended(tmp_path, sqlite):  # noqa: F811
    create_ledger(sqlite.url)
    with Slurm(tmp_path / "slurm", HOSTS[:3]) as slurm:
        slurm.start_nodes("gpu001")
        job = slurm.start_job("-w", "gpu001")
        slurm.update("gpu002", "State=DRAIN", "Reason=bo is testing")
        programs = tmp_path / "bin"
        programs.mkdir()
        for name in ("scontrol", "sinfo", "squeue"):
            libraries = f"LD_LIBRARY_PATH={slurm.environment['LD_LIBRARY_PATH']}"
            (programs / name).write_text(f'#!/bin/sh\n{libraries} exec {slurm.bin_dir / name} "$@"\n')
            (programs / name).chmod(0o755)
        places = {"slurm_bin_dir": str(programs), "slurm_conf": str(slurm.conf)}
        operator = Operator.of(tmp_path, HOSTS[:3], places, gpufleet_scheduler="slurm", gpufleet_poll_interval=0.2)

        operator.control("--check", hold="gpu001")
        assert (history(sqlite.url), slurm.state("gpu001")) == ([], "allocated")

        busy = operator.control(hold="gpu001,gpu002")
        assert f"gpu001 is NOT yet safe to work on: it runs the job {job}" in busy
        assert (slurm.reason("gpu001"), slurm.reason("gpu002")) == ("gpufleet: hold: new tray", "bo is testing")
        assert "Held by" in next(tmp_path.rglob("repair.html")).read_text()
        assert "not idle within 1 s" in operator.control(hold="gpu001", wait=1, status=2)

        slurm.run("scancel", job)
        assert "gpu001 is idle, and safe to work on" in operator.control(hold="gpu001", wait=120)
        assert "Idle, and safe to work on" in operator.run("status")

        operator.control(release="gpu001", pause=True)
        assert slurm.state("gpu001") == "drained"
        assert "gpufleet" in slurm.run("scontrol", "show", "reservation")
        operator.control(pause=False)
        assert "gpufleet" not in slurm.run("scontrol", "show", "reservation")

        slurm.stop("controller")
        assert "do NOT work on it yet" in operator.control(hold="gpu003", status=2)
        # Hosts that were held within one minute share a row.
        assert re.search(r"(gpu003|gpu\[002-003]) held", operator.run("status"))


def test_without_a_scheduler_a_held_host_leaves_the_lists_and_is_asked_itself(tmp_path):
    with running(tmp_path, 3) as cluster:
        operator = Operator(tmp_path, cluster.inventory)
        operator.run("ledger")
        operator.run("health")
        cluster.plant("unreachable", "gpu002")

        shown = operator.control(hold="gpu001,gpu002")

        assert "gpu001 is idle, and safe to work on" in shown
        assert "gpu002 is off the lists, but whether it is idle cannot be told" in shown
        assert (cluster.directory / "state/reports/usable.txt").read_text().split() == ["gpu003"]
        assert "gpu002 is not known to be idle" in operator.control(hold="gpu001,gpu002", wait=1, status=2)


def test_site_neither_powers_on_nor_reboots_a_held_host_nor_any_while_the_ledger_is_damaged(tmp_path):
    bmc = SimulatedBmc(BmcSpec(service_tag="SN00001", password=PASSWORD, powered_on=False))
    bmc.start()
    try:
        with running(tmp_path, 2) as cluster:
            inventory = json.loads(cluster.inventory.read_text())
            access = {"bmc_username": "root", "bmc_password": PASSWORD, "bmc_validate_certs": False}
            inventory["gpu_nodes"]["hosts"]["gpu001"].update(
                access, node_serial="SN00001", bmc_address=f"127.0.0.1:{bmc.port}"
            )
            cluster.inventory.write_text(json.dumps(inventory))
            cluster.powered_off.mkdir(exist_ok=True)
            (cluster.powered_off / "gpu001").touch()
            operator, path = Operator(tmp_path, cluster.inventory), cluster.directory / "state/ledger.sqlite"
            site = ("site", "--tags", "deploy", "--limit", "gpu001")
            assert "would be powered on" in operator.run(*site, "--check")

            create_ledger(f"sqlite:///{path}")
            write(f"sqlite:///{path}", subjects=[server(n, hold=Mark(1, "ann", "{{ 6 * 7 }}")) for n in (1, 2)])
            assert "held by ann: {{ 6 * 7 }}, so it is not powered on" in operator.run(*site, status=2)
            reboot = ("-m", "gpufleet.cluster.node_reboot", "-a", "reason=BIOS allow_disruption=true", "-b", "-vvv")
            reboot_gpu002 = ("ansible", "-i", cluster.inventory, "gpu002", *reboot)
            assert "reboot for BIOS (held by ann" in run_ansible(tmp_path, *reboot_gpu002).stdout

            path.write_bytes(b"")
            assert "perhaps held" in operator.run(*site, status=2)
            assert "reboot for BIOS (perhaps held" in run_ansible(tmp_path, *reboot_gpu002).stdout
            assert (bmc.resets, cluster.boots("gpu002")) == ([], [])
    finally:
        bmc.stop()
