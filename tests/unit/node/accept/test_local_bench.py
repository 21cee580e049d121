import os
import signal

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import (
    CommandNotFoundError,
    CommandTimeoutError,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept import keeping, kept_program
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.local_bench import StoppedError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.results import Result, Status
from tests.support.bench import is_alive, local_bench, order

WITH_A_WORKER = "setsid sleep 600 & echo $!"


@pytest.fixture
def bench(tmp_path):
    with local_bench(tmp_path, environment={"TOKEN": "hunter2"}) as bench:
        yield bench
    assert list(tmp_path.glob("gpufleet-bench-*")) == []


def test_a_program_gives_its_lines_and_status_and_leaves_no_worker(bench):
    lines = []

    done = bench.run(["sh", "-c", f"{WITH_A_WORKER}; printf $WORD; exit 3"], env={"WORD": "end"}, on_line=lines.append)

    assert (done.status, done.stdout.split(), lines[1]) == (3, lines, "end")
    assert not is_alive(int(lines[0]))


def test_a_missing_program_and_one_that_overruns_raise_as_any_command_does(bench):
    with pytest.raises(CommandNotFoundError, match="no-such-tool is not installed"):
        bench.run(["no-such-tool"])
    with pytest.raises(CommandTimeoutError, match="sleep did not finish"):
        bench.run(["sleep", "600"], timeout=0.1)


def test_a_stopped_program_may_wind_up_and_what_the_test_makes_of_that_is_void(bench, tmp_path):
    errors = []

    def test(bench, order):
        script = f"trap 'touch {tmp_path}/wound-up; exit' TERM; echo ready; while :; do sleep 0.1; done"
        # carry_out would swallow a failed assertion.
        try:
            bench.run(["sh", "-c", script], on_line=lambda _: bench.stop("Enough."))
        except StoppedError as error:
            errors.append(str(error))
        return Result(order.test)

    result = bench.carry_out(test, order("gpu_diag"))

    assert errors == ["Enough."]
    assert (result.status, result.findings[0].message) == (Status.NOT_TESTED, "Enough.")
    assert (tmp_path / "wound-up").exists()


def test_of_endless_output_the_two_ends_are_kept(bench, monkeypatch):
    monkeypatch.setattr(kept_program, "KEPT_OF_EACH_END", 20)

    lines = bench.run(["seq", "1000", "99999"]).stdout.split()

    assert lines == ["1000", "1001", "1002", "1003", "[...]", "99997", "99998", "99999"]


def test_the_tail_that_is_kept_holds_no_value_of_the_environment(bench):
    bench.run(["env", "TOKEN=hunter2", "echo", "hello"])

    assert bench.tails[0].split() == ["$", "env", "TOKEN=...", "echo", "hello", "hello"]


def test_a_process_that_outlives_sigkill_fails_the_node(bench, monkeypatch):
    """No test can hang a driver, so the keeper's signals are made to have no effect."""
    source = f"{keeping._source()}\nos.killpg = lambda *_: None"
    monkeypatch.setattr(keeping, "_source", lambda: source)
    monkeypatch.setattr(kept_program, "SECONDS_TO_DIE", 0.1)
    workers = []

    def test(bench, order):
        bench.run(["sh", "-c", WITH_A_WORKER], on_line=workers.append)
        return Result(order.test)

    result = bench.carry_out(test, order("gpu_stress"))
    os.kill(int(workers[0]), signal.SIGKILL)

    (finding,) = result.findings
    assert (result.status, finding.code, finding.action.value) == (Status.FAILED, "stuck process", "reboot")
    assert f"(pid {workers[0]}) cannot be killed" in finding.message
