"""The workloads run for real, under torchrun on the CPU, through the tests that a node runs."""

import json
import math
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.orders import Team
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.pytorch import tests
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.pytorch.packing import write_workloads
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.accept.results import Status
from tests.support.bench import local_bench, order
from tests.support.playbooks import PROJECT
from tests.support.torch_environment import ON_LOOPBACK, patched_rank, torch_python
from tests.support.waiting import is_running, wait_until

pytestmark = pytest.mark.slow

AMPLE = 1800
ONE_FLIPPED_PRODUCT = """
real, products = torch.mm, []
def mm(*factors, **options):
    products.append(real(*factors, **options))
    if len(products) == 20:
        products[-1].view(torch.int16)[17, 42] ^= 1
    return products[-1]
torch.mm = mm
"""
SLOW_RAIL_AND_FLIPPED_SUM = """
import time
real = torch.distributed.all_reduce
def all_reduce(tensor, group=None, **options):
    is_rail = group not in (None, torch.distributed.group.WORLD)
    time.sleep(3 if is_rail else 0)
    real(tensor, group=group, **options)
    if is_rail:
        tensor.view(torch.int32)[-1, -1] ^= 1
torch.distributed.all_reduce = all_reduce
"""
DEATH_IN_A_SUM = "import os; torch.distributed.all_reduce = lambda *_, **__: os._exit(9)"


def carry_out(directory, test, environment=ON_LOOPBACK, team=None, **options):
    no_gpus = {"gpus": {"count": 0}}
    with local_bench(directory, no_gpus, AMPLE, python=torch_python(), environment=environment) as bench:
        return bench.carry_out(getattr(tests, test), order(test, AMPLE, team, **options))


def team(place, port, meet_within=AMPLE / 2):
    return Team(("127.0.0.1", "127.0.0.1"), place, port, meet_within)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def pair(directory, patch):
    """`patch` runs in rank 1 of the second node."""
    port, environments = free_port(), [ON_LOOPBACK, patched_rank(directory / "patch", 1, patch)]
    torch_python()
    with ThreadPoolExecutor() as pool:
        return list(
            pool.map(lambda place: carry_out(directory, "nccl_pair", environments[place], team(place, port)), (0, 1))
        )


def found(outcome):
    return [(finding.code, finding.component) for finding in outcome.findings]


def values(outcome, metric):
    return {each.component: each.value for each in outcome.measurements if each.metric == metric}


@pytest.mark.parametrize(("test", "metric"), [("gpu_stress", "matmul_tflops"), ("gpu_bandwidth", "host_to_gpu")])
def test_a_sound_node_passes(tmp_path, test, metric):
    outcome = carry_out(tmp_path, test, seconds=1)

    assert outcome.status is Status.PASSED, outcome.findings
    assert list(values(outcome, metric)) == ["rank 0", "rank 1"]


def test_one_flipped_bit_fails_the_run_and_names_the_rank(tmp_path):
    outcome = carry_out(tmp_path, "gpu_stress", patched_rank(tmp_path / "patch", 1, ONE_FLIPPED_PRODUCT), seconds=1)

    assert (outcome.status, found(outcome)) == (Status.FAILED, [("wrong product", "rank 1")])
    assert "1 of 16384 values. Value 2218 " in outcome.findings[0].message
    assert list(values(outcome, "matmul_tflops")) == ["rank 0"]


def test_every_planted_fault_is_caught_and_training_repeats_exactly(tmp_path):
    argv = [torch_python(), "-P", PROJECT / "tests/support/torch_faults.py", write_workloads(tmp_path)]
    done = subprocess.run(argv, env={**os.environ, **ON_LOOPBACK}, capture_output=True, text=True, timeout=AMPLE)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout.splitlines()[-1])

    assert outcomes["sound"] == "passed"
    for faults in ("lowest bit of each product", "each bit", "stuck"):
        assert set(outcomes[faults]) == {"product"}, faults
    assert (outcomes["every time"], outcomes["memory"], outcomes["copy"]) == ("product", "memory", "copy")
    assert outcomes["largest sum"] < 2**24
    assert outcomes["training"][0] == outcomes["training"][1]
    assert outcomes["infinite loss"] == "loss"


def test_training_learns_its_data(tmp_path):
    outcome = carry_out(tmp_path, "training", steps=40)

    assert outcome.status is Status.PASSED, outcome.findings
    assert values(outcome, "training_loss")["node"] == pytest.approx(math.log(4), rel=0.2)


def test_a_pair_shows_a_slow_rail_and_one_flipped_bit_in_a_sum(tmp_path):
    sound, flipped = pair(tmp_path, SLOW_RAIL_AND_FLIPPED_SUM)

    assert (sound.status, found(flipped)) == (Status.PASSED, [("wrong sum", "team")])
    rails = values(sound, "rail_busbw")
    assert rails["rank 1"] < min(rails["rank 0"], values(sound, "pair_busbw")["node"])


def test_a_peer_that_dies_after_the_meeting_fails_the_collective(tmp_path):
    for outcome in pair(tmp_path, DEATH_IN_A_SUM):
        assert found(outcome) == [("collective failed", "team")]


def test_a_member_whose_partner_never_comes_is_not_tested(tmp_path):
    outcome = carry_out(tmp_path, "nccl_pair", team=team(0, free_port(), meet_within=1))

    assert found(outcome) == [("not tested", "team")]
    assert "never met" in outcome.findings[0].message


def test_a_rank_that_hangs_says_so_and_ends(tmp_path):
    hanging = "import time; from gpufleet_workloads.reporting import Watchdog; Watchdog(0.1); time.sleep(3600)"
    environment = {"PYTHONPATH": str(write_workloads(tmp_path))}

    done = subprocess.run([torch_python(), "-c", hanging], env=environment, capture_output=True, timeout=AMPLE)

    assert done.returncode == 1
    assert b"made no progress" in done.stdout


def test_a_rank_dies_with_torchrun(tmp_path):
    note = tmp_path / "pid"
    hanging = f"import os, time\ntorch.mm = lambda *_: (os.symlink(str(os.getpid()), {str(note)!r}), time.sleep(3600))"
    argv = [torch_python(), "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    argv += [write_workloads(tmp_path), "stress", "--device=cpu", f"--patience={AMPLE}"]
    with subprocess.Popen(argv, env={**os.environ, **patched_rank(tmp_path / "patch", 0, hanging)}) as torchrun:
        try:
            wait_until(lambda: note.is_symlink() or torchrun.poll() is not None, "the rank to hang", AMPLE)
        finally:
            torchrun.kill()
    rank = int(note.readlink().name)

    try:
        wait_until(lambda: not is_running(rank), "the rank to die")
    finally:
        if is_running(rank):
            os.kill(rank, signal.SIGKILL)
