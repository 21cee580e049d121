"""The script and the program that a sweep sends, run on a light node without SSH."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import Completed
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.answers import read_checked
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.history import Histories
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.privileges import Sudo
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.problems import NoVerdictError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.questions import check_input, check_script
from lab.light.building import FAULTS

REQUEST = {"settings": {}, "is_installed": False, "kept": {}, "unreadable": None}
PYTHONS = [["python0"], ["/usr/bin/env", "python3"]]
KEPT = {"machine": "m1", "history": {"boot_id": "b", "counters": {}, "conditions": {}, "notes": {}}}
NO_HISTORIES = [
    {"machine": None},
    {"history": KEPT["history"]},
    {**KEPT, "history": None},
    {**KEPT, "history": []},
    {**KEPT, "history": {"counters": []}},
    {**KEPT, "history": {**KEPT["history"], "counters": {"errors": 5}}},
]


def push(node, sudo=None, **request):
    stdin = check_input({**REQUEST, **request}).decode()
    done = node.run("sh", "-c", check_script(PYTHONS, sudo, 120), stdin=stdin)
    return read_checked(Completed(("sh",), done.returncode, done.stdout, done.stderr), [])


def python_of(version):
    found = [*Path("/usr/bin").glob(f"python{version}"), *Path.home().glob(f".pyenv/versions/{version}.*/bin/python")]
    if not found:
        pytest.skip(f"there is no Python {version} on this machine")
    return found[0].resolve()


def test_it_runs_on_python_3_9_with_nowhere_to_write(light_node):
    node = light_node(python=python_of("3.9"))
    node.remove("/tmp")
    node.write("/run/gpufleet-tools-0", "")
    # As root, this must not be taken for the standard library's.
    node.write("/root/zipfile.py", "raise SystemExit(9)")

    document = push(node, Sudo("sudo -H", "nobody", is_sure_to_be_needed=False))["document"]

    assert "gpu_count" in document["checks"]["ran"]
    assert node.path("/run/lab/sudo.log").exists()


@pytest.mark.parametrize("version", ["2.7", "3.6", "3.8"])
def test_an_old_python_is_named(version):
    script = check_script([[str(python_of(version))]], None, 120)
    done = subprocess.run(["sh", "-c", script], input="raise SystemExit(9)", capture_output=True, text=True, check=True)

    with pytest.raises(NoVerdictError, match=f"Its Python is {version}, which is too old"):
        read_checked(Completed(("sh",), 0, done.stdout), [])


def test_it_ends_by_itself_when_its_input_never_does(light_node):
    with light_node().start("sh", "-c", check_script(PYTHONS, None, 1)) as process:
        assert process.wait(60) == -signal.SIGALRM


def test_input_that_was_cut_short_runs_nothing(light_node):
    done = light_node().run("sh", "-c", check_script(PYTHONS, None, 120), stdin=check_input(REQUEST).decode()[:-9])

    with pytest.raises(NoVerdictError, match="ended without a verdict"):
        read_checked(Completed(("sh",), done.returncode, done.stdout, done.stderr), [])


def test_a_history_counts_for_its_own_machine_alone_and_an_acknowledgement_still_holds(light_node):
    node = light_node()
    node.write("/etc/machine-id", "first\n")
    kept = push(node)["kept"]
    FAULTS["fabric-port-flaps"].plant(node)

    (finding,) = push(node, kept=kept)["document"]["findings"]
    assert "mlx5_4" in finding["message"]
    assert push(node, kept={**kept, "machine": "another"})["document"]["findings"] == []

    FAULTS["xid-79"].plant(node)
    assert node.run("gpufleet", "ack", "--all").returncode == 0
    assert "Xid 79" in [known["code"] for known in push(node)["document"]["acknowledged"]]


def test_a_history_that_cannot_be_read_hides_no_fault_and_is_not_replaced(light_node):
    node = light_node()
    FAULTS["xid-79"].plant(node)

    answer = push(node, unreadable="On the controller, it is damaged.")

    assert answer["document"]["verdict"] == "faulty"
    assert "On the controller, it is damaged." in [finding["message"] for finding in answer["document"]["findings"]]
    assert answer["kept"] is None


def test_a_history_stays_inside_the_state_directory_whatever_the_host_is_called(tmp_path):
    histories = Histories(tmp_path / "state")

    histories.write("../../gpu001", {**KEPT, "version": 99})

    assert histories.read("../../gpu001") == KEPT
    assert [path.parent.name for path in tmp_path.rglob("*.json")] == ["health_history"]


@pytest.mark.parametrize("kept", [None, [], *NO_HISTORIES])
def test_what_is_no_history_is_not_kept(tmp_path, kept):
    histories = Histories(tmp_path)
    histories.write("gpu001", kept)

    assert histories.read("gpu001") == {}


@pytest.mark.parametrize("kept", NO_HISTORIES)
def test_what_is_no_history_is_not_sent(tmp_path, kept):
    histories = Histories(tmp_path)
    histories.write("gpu001", KEPT)
    (tmp_path / "health_history/gpu001.json").write_text(json.dumps({"version": 1, **kept}))

    with pytest.raises(FleetError, match="damaged"):
        histories.read("gpu001")
