"""The program `gpufleet supervise`, with its real agents, and a shell in place of ssh."""

import json
import resource
import signal
import subprocess
import sys
import time

import pytest

from tests.support import pretend_training
from tests.support.slurm import Slurm
from tests.support.supervised import TRAINER, Supervised
from tests.support.waiting import wait_until

ECC = {"at": 7, "say": "RuntimeError: CUDA error: uncorrectable ECC error encountered"}
UNCLEAR = {"at": 7, "say": "RuntimeError: CUDA error: unspecified launch failure"}
# The shell ends at once, and leaves it to the agent to tell the rank.
SAVES_WHEN_TOLD = [
    *("sh", "-c", 'setsid -w sh -c "$0"; exit 1'),
    "trap 'echo saving; sleep ${SAVE:-1}; touch saved-$NODE_RANK; exit' TERM; echo ready; while :; do sleep 0.1; done",
]


@pytest.fixture
def job(tmp_path, compiled_program):
    return Supervised(tmp_path, compiled_program)


def test_a_spare_replaces_the_culprit_and_the_job_resumes_from_the_last_good_checkpoint(job):
    command = [*TRAINER, "--resume={checkpoint}", "--json"]

    assert job.run([{**ECC, "half_a_save": True}], "--keep=2", hosts="a,down,b,c", command=command) == 0

    assert job.teams == ["ab", "ac"]
    assert "down is left out: No route to host." in job.output
    assert "b: rank 1 of 2 starts with ['--json']" in job.output
    assert f"c: rank 1 of 2 starts with ['--resume={job.directory}/ckpt/step_4.pt', '--json']" in job.output
    assert sorted(path.name for path in job.directory.glob("ckpt/**/*.pt")) == ["step_12.pt", "step_7.pt", "step_8.pt"]
    assert (job.metrics["restarts_total"], job.metrics["step"], job.metrics["checkpoint_step"]) == (1, 12, 12)
    assert 0 < job.metrics["goodput_ratio"] < 1
    job.wait_until_nothing_is_left()


@pytest.mark.parametrize(
    ("plans", "teams", "words"),
    [
        pytest.param([{"at": 7, "say": "KeyError: 3"}], ["ab"], "KeyError: 3", id="a bug"),
        pytest.param([{"at": 7, "status": 93}], ["ab"], "no restart", id="the job's wish"),
        pytest.param(
            [{"at": 7}] * 9, ["ab"] * 3, "2 restarts in a row have not reached", id="no advance", marks=pytest.mark.slow
        ),
        pytest.param(
            [{"at": 7, "nan": True}] * 9,
            ["ab"] * 2,
            "diverged at the same step",
            id="divergence",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            [UNCLEAR, *[{**UNCLEAR, "at": 11}] * 2],
            ["ab", "ac", "ab"],
            "one more try",
            id="no spare",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_it_stops_where_another_attempt_would_be_in_vain(job, plans, teams, words):
    assert job.run(plans, "--max-restarts=2") == 2

    assert job.teams == teams
    assert words in job.output


def test_a_supervisor_that_is_killed_leaves_no_rank_behind(job):
    with job.start([{"at": 3, "hang": True}]) as supervisor:
        job.wait_for("b: step=2")
        assert job.run([]) == 3
        assert "Another supervisor" in job.output
        supervisor.kill()

    job.wait_until_nothing_is_left()


@pytest.mark.slow
def test_one_that_is_told_to_stop_gives_the_ranks_time_to_save(job):
    with job.start([], command=SAVES_WHEN_TOLD) as supervisor:
        wait_until(lambda: job.output.count("ready") == 2, "the ranks")
        supervisor.terminate()

    assert (supervisor.returncode, job.record["state"]) == (130, "interrupted")
    assert len(list(job.directory.glob("saved-*"))) == 2
    job.wait_until_nothing_is_left()


@pytest.mark.slow
def test_a_second_signal_ends_the_ranks_at_once_and_the_record_is_kept(job):
    with job.start([], "--stop-timeout=600", "--env=SAVE=600", command=SAVES_WHEN_TOLD) as supervisor:
        wait_until(lambda: job.output.count("ready") == 2, "the ranks")
        supervisor.terminate()
        job.wait_for("saving")
        job.signal_agent("b", signal.SIGHUP)
        supervisor.terminate()

    assert (supervisor.returncode, job.record["state"]) == (130, "interrupted")
    job.wait_until_nothing_is_left()


@pytest.mark.slow
def test_a_job_that_exits_with_0_because_its_node_is_told_to_stop_has_not_finished(job):
    command = ["sh", "-c", "trap 'exit 0' TERM; echo ready; while :; do sleep 0.1; done"]
    with job.start([], "--nodes=1", hosts="a", command=command) as supervisor:
        job.wait_for("ready")
        job.signal_agent("a", signal.SIGTERM)

    assert (supervisor.returncode, job.record["state"]) == (2, "failed")


@pytest.mark.parametrize("through_agents", [False, True])
def test_a_users_signal_reaches_the_job(job, through_agents):
    command = ["sh", "-c", "trap 'exit 0' USR1; echo ready; while :; do sleep 0.1; done"]
    with job.start([], "--nodes=1", hosts="a", command=command) as supervisor:
        job.wait_for("ready")
        job.signal_agent("a", signal.SIGUSR1) if through_agents else supervisor.send_signal(signal.SIGUSR1)

    assert (supervisor.returncode, job.teams) == (0, ["a"])


@pytest.mark.slow
def test_a_rank_that_has_cleared_its_environment_is_not_left_behind(job):
    assert job.run([], command=["sh", "-c", "env -i setsid sleep 100 &"]) == 0

    job.wait_until_nothing_is_left()


@pytest.mark.slow
def test_more_nodes_than_a_login_has_open_files_for_are_reached_through_a_busy_jump_host(job):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (12, 2048))

    (job.directory / "turn-away-b").touch()

    assert job.run([], "--nodes=3", command=["sh", "-c", "echo may open $(ulimit -n)"], preexec_fn=limit) == 0
    assert "b: may open 2048" in job.output


@pytest.mark.slow
def test_the_job_goes_on_while_nobody_reads_the_supervisors_output(job):
    with job.start([], command=["seq", "100000"], stdout=subprocess.PIPE) as supervisor:
        try:
            wait_until(lambda: job.metrics.get("running") == 0, "the job to finish", timeout=20)
        finally:
            printed = supervisor.stdout.read()

    assert (job.record["state"], printed.count(b"\n")) == ("finished", 200000)


@pytest.mark.slow
def test_a_supervisor_that_was_suspended_blames_nobody_for_the_time(job):
    with job.start([{"pace": 1}], "--silence-timeout=6", "--hang-timeout=6") as supervisor:
        job.wait_for("b: step=3")
        supervisor.send_signal(signal.SIGSTOP)
        # The nodes' beats are late too, as when they queue behind a job's output.
        job.signal_agent("b", signal.SIGSTOP)
        time.sleep(7)
        supervisor.send_signal(signal.SIGCONT)
        job.wait_for("a: step=9")
        job.signal_agent("b", signal.SIGCONT)

    assert (supervisor.returncode, job.teams) == (0, ["ab"])


@pytest.mark.slow
def test_a_node_on_which_the_command_cannot_start_is_replaced_unless_it_starts_nowhere(job):
    job.add_script("train-0", "#!/bin/sh\necho '#!/bin/sh' >draft; chmod +x draft; sleep 1; mv draft train-1\n")

    assert job.run([], "--name=nowhere", command=["./missing"]) == 2
    assert "cannot be started on a: ./missing: No such file" in job.output
    assert job.run([], command=["./train-{node_rank}"]) == 0
    assert job.teams == ["ab", "ac"]


@pytest.mark.slow
def test_the_logs_of_a_run_whose_record_was_removed_are_set_aside(job):
    (job.run_directory / "attempt-1").mkdir(parents=True)
    (job.run_directory / "attempt-1/a.log").write_text("KeyError: 3\n")

    assert job.run([], command=["echo", "new"]) == 0
    assert sorted(log.read_text() for log in job.run_directory.glob("*/a.log")) == ["KeyError: 3\n", "new\n"]


@pytest.mark.slow
def test_a_requeued_job_is_not_started_from_nothing_when_its_checkpoints_are_not_mounted(job):
    assert job.run([ECC]) == 0
    (job.directory / "ckpt").rename(job.directory / "elsewhere")
    job.env["SLURM_RESTART_COUNT"] = "1"

    assert job.run([]) == 2
    assert job.teams == ["ab", "ac"]


@pytest.mark.slow
def test_it_advises_how_often_to_save_by_the_pause_that_a_save_makes(job):
    plan = {"at": 9, "slow_save": 2, "pace": 0.2, "linger": True}
    with job.start([plan], "--nodes=1", "--node-mtbf-hours=100") as supervisor:
        wait_until(lambda: "checkpoint_save_seconds" in job.metrics, "the advice")
        supervisor.terminate()

    assert "Save every" in job.output
    assert job.metrics["checkpoint_save_seconds"] == pytest.approx(2, abs=0.7)
    assert job.metrics["checkpoint_advised_interval_seconds"] == pytest.approx(1200, rel=0.2)


@pytest.mark.slow
def test_checkpoints_from_after_the_loss_was_lost_are_not_resumed_from(job):
    assert job.run([{"at": 7, "nan": True, "pace": 0.2}]) == 0

    assert job.record["attempts"][1]["checkpoint"].endswith("step_4.pt")


@pytest.mark.slow
def test_a_hang_is_looked_at_before_it_is_killed(job):
    assert job.run([{"at": 7, "hang": True}], "--hang-timeout=5") == 0

    snapshot = json.loads((job.run_directory / "attempt-1/b.snapshot.json").read_text())
    assert (job.teams, job.record["attempts"][0]["fate"]) == (["ab", "ab"], "hung")
    assert snapshot["processes"][0]["frames"][0][0] == "fail"


@pytest.mark.slow
def test_a_long_save_is_no_hang_and_its_stacks_are_taken_as_a_slow_steps(job):
    plan = {"at": 10, "slow_save": 15, "pace": 0.3}

    assert job.run([plan], "--hang-timeout=5", "--dump-slow-steps=5") == 0

    assert job.teams == ["ab"]
    assert "It may go on" in job.output
    assert list(job.run_directory.glob("slow-steps/*/a.snapshot.json"))


@pytest.mark.slow
def test_a_node_that_falls_silent_is_replaced_and_ends_its_ranks_when_it_wakes(job):
    with job.start([{"at": 7, "hang": True}], "--silence-timeout=8") as supervisor:
        job.wait_for("b: step=6")
        job.signal_agent("b", signal.SIGSTOP)
        job.wait_for("c replaces b")
        job.signal_agent("b", signal.SIGCONT)

    assert (supervisor.returncode, job.teams) == (0, ["ab", "ac"])
    job.wait_until_nothing_is_left()


@pytest.mark.slow
def test_a_stalled_loss_is_told_and_ends_the_job_only_if_asked(job):
    plans = [{"loss": 2.5, "pace": 0.3}]

    assert job.run(plans, "--stall-steps=4", "--stop-on-stall", "--checkpoint-dir=none") == 2
    assert job.run(plans, "--stall-steps=4", "--checkpoint-dir=none") == 0
    assert "no new low for 4 steps" in job.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hosts", "bad", "fails_alone", "teams"),
    [
        ("a,b,c,d", "b", False, ["ac"]),
        ("a,b,c", "a", False, ["bc"]),
        ("a,b,c", "b", True, ["ac"]),
        ("a,b,c", "[abc]", True, []),
    ],
)
def test_a_node_that_fails_the_all_reduce_is_left_out_unless_all_do(job, hosts, bad, fails_alone, teams):
    size = "*" if fails_alone else "2"
    python = job.add_script("python", f"#!/bin/sh\ncase $SSH_HOST$NNODES in {bad}{size}) exit 1 ;; esac\n")

    assert job.run([], f"--python={python}", hosts=hosts) == (0 if teams else 2)

    assert job.teams == teams
    assert ("No node passed" in job.output) == (not teams)


@pytest.fixture
def slurm(job):
    with Slurm(job.directory / "slurm", ["n1", "n2", "n3"]) as slurm:
        slurm.start_nodes(*slurm.names)
        yield slurm
        print(job.output)


@pytest.mark.slow
def test_with_no_spare_left_slurm_requeues_the_job_without_the_culprit(job, slurm):
    job.wait_for_end(slurm, job.submit(slurm, [ECC], [sys.executable, pretend_training.__file__]))

    assert (job.record["state"], job.teams) == ("finished", ["n1n2", "n1n3"])
    assert list(job.record["excluded_at"]) == ["n2"]


@pytest.mark.slow
def test_a_requeue_lifts_our_old_exclusion_and_makes_none_for_a_node_that_is_drained(job, slurm):
    job.run_directory.mkdir(parents=True)
    earlier = {"version": 1, "name": "run", "excluded": ["n3"], "excluded_at": {"n3": [time.time() - 2 * 3600]}}
    (job.run_directory / "run.json").write_text(json.dumps(earlier))
    # It reads the record as after an earlier requeue, and its culprit drains itself.
    drains = 'test "$NODE_RANK" = 0 || scontrol update NodeName=n2 State=DRAIN Reason=Xid; exec "$@"'
    command = ["sh", "-c", drains, "sh", sys.executable, pretend_training.__file__]
    number = job.submit(slurm, [ECC], command, variables="SLURM_RESTART_COUNT=1", sbatch=["--exclude=n3"])

    job.wait_for("It is requeued without n2.")

    wait_until(lambda: "ExcNodeList=(null)" in slurm.run("scontrol", "show", "job", number), "the exclusion to go")
    assert "n2" not in job.record["excluded_at"]


@pytest.mark.slow
def test_when_all_agents_are_ended_as_in_a_preemption_no_node_is_excluded(job, slurm):
    number = job.submit(slurm, [{"at": 7, "hang": True}], [sys.executable, pretend_training.__file__])
    job.wait_for("n2: step=6")
    slurm.run("scancel", "--signal=TERM", number)
    job.wait_for("It is requeued")

    assert "It is requeued." in job.output
    job.wait_for_end(slurm, number)
    assert (job.record["state"], job.record["suspects"]) == ("finished", {})


@pytest.mark.slow
def test_a_cancelled_job_may_save_and_is_not_requeued(job, slurm):
    number = job.submit(slurm, [], SAVES_WHEN_TOLD)
    wait_until(lambda: job.output.count("ready") == 2, "the ranks")
    slurm.run("scancel", number)
    job.wait_for_end(slurm, number)

    assert (slurm.job(number), job.record["state"]) == ("CANCELLED", "interrupted")
    assert len(list(job.directory.glob("saved-*"))) == 2


@pytest.mark.parametrize(
    ("options", "command", "words"),
    [
        (["--nodes=4"], ["true"], "There are 3 hosts"),
        (["--hosts=a,-oProxyCommand=x"], ["true"], "not the name of a host"),
        (["--keep=1"], ["true"], "at least 2"),
        (["--name=../x"], ["true"], "only letters"),
        ([], ["torchrun", "--nnodes", "2", "train.py"], "Leave --nnodes out"),
        (["--once", "--image=x"], ["mpirun", "train"], "needs the word {container}"),
        ([], ["srun", "train.py"], "Leave srun out"),
    ],
)
def test_a_mistake_is_refused_before_any_node_is_asked(job, options, command, words):
    assert job.run([], *options, command=command) == 3

    assert words in job.output
    assert list(job.directory.glob("agent-*")) == []
