"""A process that has left its group stands in for one that is stuck in a driver: our signal does not end it."""

import os
import signal

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import (
    CommandNotFoundError,
    CommandTimeoutError,
    TooMuchOutputError,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.guarded_system import GuardedSystem
from tests.support.waiting import is_running, wait_until


@pytest.fixture
def system(tmp_path):
    (tmp_path / "run").mkdir()
    return GuardedSystem(tmp_path)


@pytest.fixture
def survivors(tmp_path):
    """The file in which they note their ids."""
    file = tmp_path / "survivors"
    file.touch()
    yield file
    end(file)


def end(survivors):
    for pid in survivors.read_text().split():
        os.kill(int(pid), signal.SIGKILL)
    survivors.write_text("")


def outcome(system, tool):
    try:
        return system.run(tool, timeout=2).stdout
    except CommandTimeoutError as error:
        return str(error)


def test_a_tool_that_cannot_be_killed_is_not_started_again_until_it_has_ended(system, survivors, tmp_path):
    stuck = f"setsid sleep 600 >/dev/null 2>&1 & echo $! >>{survivors}; wait"
    tool = ["sh", "-c", f"if [ -e {tmp_path}/mended ]; then printf fine; else {stuck}; fi"]

    assert outcome(system, tool) == "sh did not answer within 2 s."
    assert [outcome(system, tool) for _ in range(3)] == ["sh has hung since an earlier pass, and cannot be killed."] * 3
    assert len(survivors.read_text().split()) == 1
    assert outcome(system, ["printf", "other"]) == "other"

    (tmp_path / "mended").touch()
    end(survivors)
    wait_until(lambda: outcome(system, tool) == "fine", "the tool to be tried again")
    assert list(tmp_path.glob("run/*/*")) == []


def test_a_daemon_that_a_tool_leaves_behind_does_not_block_the_next_pass(system, survivors, tmp_path):
    tool = ["sh", "-c", f"setsid sleep 600 >/dev/null 2>&1 & echo $! >>{survivors}; printf fine"]

    assert outcome(system, tool) == "fine"
    assert list(tmp_path.glob("run/*/*")) == []


def test_a_child_that_holds_a_tools_output_open_does_not_make_it_a_hung_one(system, survivors, tmp_path):
    answer = system.run(["sh", "-c", f"setsid sleep 600 & echo $! >>{survivors}; printf bad; exit 2"])

    assert (answer.status, answer.stdout) == (2, "bad")
    assert list(tmp_path.glob("run/*/*")) == []


def test_such_children_do_not_pile_up(system):
    child = system.run(["sh", "-c", "sleep 600 & echo $!"]).stdout.strip()

    wait_until(lambda: not is_running(child), "the child to end")


def test_a_tool_that_prints_for_ever_is_stopped(system):
    with pytest.raises(TooMuchOutputError):
        system.run(["yes"], timeout=10)


def test_a_missing_tool_leaves_nothing_behind(system, tmp_path):
    with pytest.raises(CommandNotFoundError):
        system.run(["no-such-tool"])
    assert list(tmp_path.glob("run/*/*")) == []


def test_tools_still_run_where_nothing_can_be_written(tmp_path):
    assert GuardedSystem(tmp_path / "absent").run(["printf", "fine"]).stdout == "fine"
