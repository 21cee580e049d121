"""For the Molecule scenarios: the running lab, and site.yml on it."""

import contextlib
import csv
import json
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import testinfra

from lab.verdict import last_table
from tests.support.playbooks import ANSIBLE_BIN, PROJECT, showing_all_if_verbose
from tests.support.waiting import wait_until

LAB_INVENTORY = PROJECT / "inventories" / "lab"


def lab(*arguments):
    return subprocess.run([PROJECT / "lab" / "ctl", *arguments], check=True, capture_output=True, text=True).stdout


def lab_status():
    return json.loads(lab("status", "--json"))


def state_dir():
    return Path(os.environ["GPUFLEET_LAB_DIR"]) / "state"


def floor_list():
    with (state_dir() / "reports" / "boot_triage.csv").open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows))


def accepted_hosts():
    """A host is listed once for each run of acceptance that it passed."""
    reports = [json.loads(path.read_text()) for path in state_dir().glob("reports/acceptance/*/acceptance.json")]
    return [server["name"] for report in reports for server in report["servers"] if server["status"] == "passed"]


def node(name):
    """Log in with the host key that site.yml has recorded."""
    return testinfra.get_host(
        f"ssh://ubuntu@{lab_status()[name]['address']}",
        sudo=True,
        ssh_identity_file=str(state_dir().parent / "id_ed25519"),
        ssh_extra_args=f"-o UserKnownHostsFile={state_dir()}/known_hosts -o StrictHostKeyChecking=yes",
        controlpersist=0,
    )


def wait_for_boot(name):
    def has_booted():
        try:
            return node(name).run("systemctl is-system-running --wait").stdout.strip() in ("running", "degraded")
        except RuntimeError:
            return False

    wait_until(has_booted, f"{name} to boot", timeout=180, interval=1)


def ask_prometheus(path):
    return json.loads(node("head01").check_output("curl --silent --fail %s", f"localhost:9090/api/v1/{path}"))["data"]


def series_of(query):
    return ask_prometheus(f"query?query={quote(query, safe='')}")["result"]


def dashboard(name):
    return json.loads(node("head01").file(f"/etc/gpufleet/monitoring/dashboards/{name}.json").content_string)


def started_at(host, unit):
    return host.check_output("systemctl show --value --property=ActiveEnterTimestampMonotonic %s", unit)


def kill_with_descendants(pid):
    """Ansible's workers are in sessions of their own, so a signal to the group would miss them."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
        children = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, check=False).stdout.split()
        for child in children:
            kill_with_descendants(int(child))
        os.kill(pid, signal.SIGKILL)


@dataclass
class SiteRun:
    status: int
    output: str

    @property
    def table(self):
        return last_table(self.output)

    @property
    def recap(self):
        rows = re.findall(r"^(\S+) +: (ok=.*)$", self.output, re.MULTILINE)
        return {host: {key: int(count) for key, count in re.findall(r"(\w+)=(\d+)", row)} for host, row in rows}

    def __repr__(self):
        return self.output[-6000:]


@dataclass(frozen=True)
class Site:
    inventories: tuple = (LAB_INVENTORY,)
    playbook: str = "site.yml"
    directory: Path = PROJECT
    environment: tuple = ()

    def run(self, *arguments, **variables):
        process = self._start(arguments, variables, subprocess.PIPE)
        output, _ = process.communicate(timeout=900)
        return SiteRun(process.returncode, output)

    def kill_when(self, condition, *arguments):
        """Start a run, and kill it and its workers as soon as the condition holds for its output so far."""
        with tempfile.NamedTemporaryFile("w") as log:
            process = self._start(arguments, {}, log)

            def has_come():
                assert process.poll() is None, Path(log.name).read_text()
                return condition(Path(log.name).read_text())

            try:
                wait_until(has_come, "the moment to kill the run", timeout=600, interval=0.1)
            finally:
                if process.poll() is None:
                    kill_with_descendants(process.pid)
                process.wait()

    def _start(self, arguments, variables, output):
        # Molecule's own settings would turn off the checking of host keys.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
        ours = {"ANSIBLE_SSH_CONTROL_PATH_DIR": os.environ["ANSIBLE_SSH_CONTROL_PATH_DIR"], "ANSIBLE_NOCOLOR": "1"}
        ours |= showing_all_if_verbose(arguments)
        inventories = [f"--inventory={inventory}" for inventory in self.inventories]
        return subprocess.Popen(
            [ANSIBLE_BIN / "ansible-playbook", *inventories, self.playbook, "-e", json.dumps(variables), *arguments],
            cwd=self.directory,
            env={**inherited, **ours, "PYTHONUNBUFFERED": "1", **dict(self.environment)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
        )


def ssh_that_stays_on_the_node():
    """For the supervisor, since the lab's nodes have no keys for each other. Returns the path as they see it."""
    script = state_dir().parent / "shared" / "ssh"
    script.write_text('#!/bin/sh\nshift $(($# - 1))\neval "exec $1"\n')
    script.chmod(0o755)
    return "/shared/ssh"
