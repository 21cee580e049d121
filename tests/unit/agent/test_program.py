"""The file that `make agent` writes, as a process on a light node."""

import contextlib
import io
import json
import os
import pty
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._zipapp import build_program
from lab.light.building import FAULTS
from tests.support.playbooks import PROJECT
from tests.support.waiting import wait_until
from tests.unit.agent.hanging import HUNG_TOOL, has_started, wait_until_all_have_ended
from tests.unit.agent.symptoms import VERDICT

XID_79 = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n"
WAITING_SMI = """\
#!/bin/sh
touch /tmp/smi-waits
while [ ! -e /tmp/smi-may-go ] && [ -e /tmp/smi-waits ]; do sleep 0.1; done
exec /usr/bin/nvidia-smi "$@"
"""


@pytest.fixture
def compiled_program(program):
    """These tests are of the program as it is shipped, without bytecode."""
    return program


@contextlib.contextmanager
def running(node, *arguments):
    with node.start("gpufleet", *arguments) as process:
        try:
            yield process
        finally:
            node.write("/tmp/smi-may-go", "")
            process.terminate()


def published(node):
    return json.loads(node.read(VERDICT)) if node.path(VERDICT).exists() else {}


def on_a_terminal(node, **environment):
    ours, theirs = pty.openpty()
    command = ["/bin/sh", "-c", "gpufleet status"]
    try:
        subprocess.run(command, cwd=node.root, env={**node.environment, **environment}, stdout=theirs, check=False)
        return os.read(ours, 4096).decode()
    finally:
        os.close(ours)
        os.close(theirs)


def test_the_script_that_make_runs_writes_the_same_bytes_each_time(tmp_path):
    subprocess.run([sys.executable, "-I", PROJECT / "plugins/plugin_utils/_zipapp.py", tmp_path / "built"], check=True)

    assert (tmp_path / "built").read_bytes() == build_program()
    assert os.access(tmp_path / "built", os.X_OK)


def test_it_runs_on_python_3_9(light_node):
    pythons = [*Path("/usr/bin").glob("python3.9"), *Path.home().glob(".pyenv/versions/3.9.*/bin/python3.9")]
    if not pythons:
        pytest.skip("there is no Python 3.9 on this machine")
    node = light_node(python=pythons[0])
    assert node.run("python3", "--version").stdout.startswith("Python 3.9")

    commands = (
        "check",
        "check --publish --metrics /tmp/m.prom",
        "status",
        "bundle --quick",
        "ack",
        "checks",
        "explain -",
    )
    answers = [node.run("gpufleet", *command.split(), stdin=XID_79) for command in commands]

    assert [(answer.returncode, answer.stderr) for answer in answers] == [(0, "")] * 6 + [(2, "")]


def test_status_loads_none_of_the_checks(light_node):
    imported = light_node().run("python3", "-X", "importtime", "/usr/local/bin/gpufleet", "status").stderr

    assert "health.verdict" in imported
    assert "health.registry" not in imported


def test_colour_is_for_a_terminal_whose_user_has_not_declined_it(light_node):
    node = light_node()

    assert "\x1b[" in on_a_terminal(node)
    assert "gpu001: UNKNOWN" in on_a_terminal(node, NO_COLOR="1")
    assert "gpu001: UNKNOWN" in node.run("gpufleet", "status").stdout


def test_a_closed_pipe_changes_neither_the_exit_status_nor_stderr(light_node):
    with light_node().start("gpufleet", "explain", "-") as process:
        process.stdout.close()
        process.stdin.write(XID_79)
        process.stdin.close()

        assert (process.stderr.read(), process.wait()) == ("", 2)


def test_ctrl_c_ends_a_pass_and_its_hung_tools_without_a_traceback(light_node):
    node = light_node()
    node.write("/usr/local/bin/nvidia-smi", HUNG_TOOL, mode=0o755)
    # A shell that starts the tests in the background would have them ignore the signal.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with running(node, "check", "--only", "gpu_driver") as process:
            wait_until(lambda: has_started(node), "nvidia-smi to start")
            process.send_signal(signal.SIGINT)

            assert (process.communicate(timeout=30), process.returncode) == (("", ""), 130)
    finally:
        signal.signal(signal.SIGINT, inherited)
    wait_until_all_have_ended(node)


def test_a_damaged_copy_is_unknown_and_not_degraded(light_node, program):
    node = light_node()
    member = zipfile.ZipFile(io.BytesIO(program)).getinfo("gpufleet/_agent/main.py")
    middle = member.header_offset + member.compress_size // 2
    node.write("/usr/local/bin/gpufleet", program[:middle] + bytes(200) + program[middle + 200 :], mode=0o755)
    answer = node.run("gpufleet", "status")

    assert answer.returncode == 3
    assert answer.stderr.startswith("gpufleet cannot start")


def test_an_xid_is_published_while_a_pass_hangs_survives_it_and_can_be_acknowledged(light_node):
    node = light_node()
    node.run("gpufleet", "check", "--publish", "--metrics", "/tmp/m.prom")
    first = published(node)
    node.write("/usr/local/bin/nvidia-smi", WAITING_SMI, mode=0o755)

    with running(node, "follow") as follower:
        wait_until(lambda: "followed_at" in published(node), "the follower to attach")
        with running(node, "check", "--publish") as slow_pass:
            wait_until(node.path("/tmp/smi-waits").exists, "nvidia-smi to start")
            FAULTS["xid-79"].plant(node)
            wait_until(lambda: 'verdict{verdict="faulty"} 1' in node.read("/tmp/m.prom"), "the fault")
            assert slow_pass.poll() is None
            assert (published(node)["verdict"], published(node)["expires_at"]) == ("faulty", first["expires_at"])

            node.write("/tmp/smi-may-go", "")
            assert slow_pass.wait(60) == 0
        assert published(node)["verdict"] == "faulty"
        assert published(node)["expires_at"] > first["expires_at"]

        assert node.run("gpufleet", "ack", "--code", "Xid 79").returncode == 0
        assert "Xid 79" in [finding["code"] for finding in published(node)["acknowledged"]]
        follower.terminate()
        assert follower.wait(30) == 0
        assert "Published faulty" in follower.stderr.read()


def test_the_follower_publishes_a_fault_from_before_it_started(light_node):
    node = light_node()
    FAULTS["xid-79"].plant(node)
    with running(node, "follow"):
        wait_until(lambda: published(node), "a verdict")

    assert node.run("gpufleet", "status").returncode == 2


def test_a_follower_that_cannot_follow_says_so(light_node):
    node = light_node()
    node.write("/usr/bin/journalctl", "#!/bin/sh\necho 'No journal files were found.' >&2\nexit 1\n", mode=0o755)
    answer = node.run("gpufleet", "follow")

    assert answer.returncode == 3
    assert "No journal files were found." in answer.stderr


def test_a_node_passes_the_profile_that_was_written_from_it(light_node):
    node = light_node()
    written = node.run("gpufleet", "profile", "--versions", "--name", "lab")
    profile = yaml.safe_load(written.stdout)["lab"]
    assert (written.stderr, profile["gpus"]["count"]) == ("", 8)

    node.write("/tmp/lab.json", json.dumps(profile))
    assert json.loads(node.run("gpufleet", "check", "--json", "--profile", "/tmp/lab.json").stdout)["findings"] == []
