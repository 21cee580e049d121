"""Starting and stopping a supervisor, without a real Slurm."""

import contextlib
import fcntl
import shlex
import socket
import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._ansible.jobs import launch_of
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.launches import (
    LOCK,
    PlainLaunch,
    SlurmLaunch,
    Wish,
)


@pytest.fixture
def launch(tmp_path):
    launch = PlainLaunch("run", tmp_path)
    launch.run_directory.mkdir(parents=True)
    return launch


def test_a_process_id_of_another_hosts_is_not_signalled_here(launch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander, (launch.run_directory / LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(bystander.pid, file=lock, flush=True)

        with pytest.raises(FleetError, match="runs on another host"):
            launch.stop(launch.running())

    assert bystander.returncode == 0


@pytest.mark.parametrize(("resolves", "reached"), [(True, "gpu001"), (False, "127.0.0.9")])
def test_a_name_that_does_not_resolve_is_reached_at_the_inventorys_address(launch, monkeypatch, resolves, reached):
    def look_up(*_):
        if not resolves:
            raise socket.gaierror
        return ["an address"]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    (launch.run_directory / "gpufleet").write_text("import sys; print(*sys.argv, sep='\\n')")

    launch.start(Wish(["gpu001"], [], addresses={"gpu001": "127.0.0.9"}))

    options = dict(line.split("=", 1) for line in launch.log.read_text().splitlines() if line.startswith("--"))
    ssh = [*shlex.split(options.get("--ssh", "ssh")), "-G", "gpu001"]
    assert f"\nhostname {reached}\n" in subprocess.run(ssh, capture_output=True, text=True, check=True).stdout


def test_a_supervisor_that_takes_its_options_and_then_gives_up_is_no_start(launch):
    lock = launch.run_directory / LOCK
    (launch.run_directory / "gpufleet").write_text(
        f"import os, sys, time; open('{lock}', 'w').write(str(os.getpid())); time.sleep(1); sys.exit('No way in.')"
    )

    with pytest.raises(FleetError, match=r"has ended at once\. No way in\."):
        launch.start(Wish(["gpu001"], []))


@pytest.mark.parametrize("ending", ["FAILED", "COMPLETED"])
def test_on_slurm_a_job_that_ends_at_once_is_a_start_only_if_it_ended_well(launch, ending):
    states = iter(["RUNNING", "COMPLETING", ending])
    slurm = SimpleNamespace(
        bin_dir="/opt/slurm/bin",
        command=lambda *_: ["sh", "-c", f"touch {launch.run_directory / LOCK}; echo 7"],
        read=lambda *_: f"7 {next(states)} {launch.directory}",
    )

    with pytest.raises(FleetError, match="has ended at once") if ending == "FAILED" else contextlib.nullcontext():
        assert SlurmLaunch("run", launch.directory, slurm).start(Wish(["n1"], [])) == "7"


def test_a_job_is_not_started_as_another_user_than_its_own(tmp_path):
    with pytest.raises(FleetError, match="is to run as ada, and this task runs as"):
        launch_of({"name": "run", "directory": str(tmp_path), "scheduler": "none", "user": "ada"})
