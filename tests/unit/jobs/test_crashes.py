import gzip
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.case import Case
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.diagnosis import Cause, Diagnosis, Fate
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.judging import diagnose
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.logs import signs
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.logs.lines import read_line
from tests.support.job_evidence import CUT_OFF, diagnosed, ending, of_rank, snapshots, steps, traceback, watchdog

BUG = "ValueError: label 1007 is outside the vocabulary"
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
NCCL = "gpu007:4711:4712 [3] transport/net_ib.cc:1295 NCCL WARN"
RACE = "FileNotFoundError: [Errno 2] No such file or directory: '/home/a/.triton/cache/7f/kernel.json'"
PORT_IN_USE = "RuntimeError: The server socket has failed to bind to [::]:29500 (errno: 98 - Address already in use)."
LINES = {
    "gpu_hardware": [
        ECC,
        "torch.AcceleratorError: CUDA error: uncorrectable NVLink error detected during the execution",
    ],
    "network": [
        f"{NCCL} NET/IB : mlx5_3:1 Got async error event: port error",
        f"{NCCL} NET/IB: Got completion from peer 10.0.0.9<4711> with status=12 opcode=129 len=0 vendor err 129",
        f"{NCCL} NET/IB: Got completion from peer gpu009<4711> with status=IBV_WC_RETRY_EXC_ERR(12) vendor_err=129",
        f"{NCCL} Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_3:1",
        f"{NCCL} socketPollConnect: Connect to 10.0.0.9<4711> returned 113(No route to host)",
        f"{NCCL} NET/OFI Request 0x7f completed with error. RC: 103.",
    ],
    "out_of_memory": [
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.",
        f"{NCCL} Cuda failure 2 'out of memory'",
    ],
    "host_out_of_memory": [
        "slurmstepd-gpu007: error: Detected 1 oom_kill event in StepId=7.0. Some tasks have been OOM Killed.",
        "MemoryError",
    ],
    "user_code": [
        BUG,
        "RuntimeError: CUDA error: device-side assert triggered",
        "RuntimeError: CUDA error: an illegal memory access was encountered",
        "train.py: error: unrecognized arguments: --lr",
    ],
    "collective_mismatch": [
        "RuntimeError: DDP expects same model across all ranks, but Rank 0 has 10 params",
        "RuntimeError: disagreement between rank0 and rank3: rank0: [1, 2]",
    ],
    "storage": [
        "OSError: [Errno 122] Disk quota exceeded",
        "OSError: [Errno 116] Stale file handle",
        "RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory",
        RACE,
    ],
    "configuration": [
        f"{NCCL} NET/IB: Got completion from peer gpu009<1> with status=4 opcode=0 len=0 vendor err 81",
        f"{NCCL} Call to ibv_reg_mr failed with error Cannot allocate memory",
        f"{NCCL} Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1b000",
        "RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error. They are out of shared memory.",
        "RuntimeError: CUDA error: system not yet initialized",
        "RuntimeError: CUDA error: no kernel image is available for execution on the device",
        "ModuleNotFoundError: No module named 'flash_attn'",
        "torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 3/4 clients joined.",
        "ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!",
        "slurmstepd: error: pyxis: couldn't start container",
        PORT_IN_USE,
    ],
    "unknown": [
        "RuntimeError: CUDA error: unspecified launch failure",
        "requests.exceptions.ConnectionError: HTTPSConnectionPool(host='hub', port=443): Max retries exceeded",
        "ValueError: found NaN in local forward loss calculation",
        "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.",
        "Fatal Python error: Segmentation fault",
        "srun: error: Node failure on gpu007",
        "slurmstepd: error: *** JOB 7 ON gpu001 CANCELLED AT 2026-12-25T03:58:28 DUE TO TIME LIMIT ***",
        "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
        "torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error",
        "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:77, unhandled system error",
        "RuntimeError: Pin memory thread exited unexpectedly",
        watchdog(3),
    ],
}


@pytest.mark.parametrize(("cause", "line"), [(cause, line) for cause, lines in LINES.items() for line in lines])
def test_each_kind_of_error_gets_its_cause_among_the_errors_that_follow_it(tmp_path, cause, line):
    others = "".join(of_rank(rank, CUT_OFF) for rank in (0, 1, 2))
    diagnosis = diagnosed(tmp_path, {"job.log": steps(1, 5) + others + of_rank(3, line) + of_rank(4, CUT_OFF)})

    assert diagnosis.cause.value == cause
    assert diagnosis.blame_hardware == (cause == "gpu_hardware" or "port error" in line)
    assert diagnosis.suspect_ranks <= {3}


def test_every_sign_has_a_line_here_that_the_quick_search_finds():
    lines = [line for each in LINES.values() for line in each]

    assert {signs.sign_of(read_line(line).text)[0] for line in lines} == set(signs.SIGNS)
    assert [line for line in lines if not any(word in line for word in signs.TRIGGERS)] == []


def test_a_bug_is_placed_in_the_users_code_among_interleaved_coloured_and_cut_off_lines(tmp_path):
    ranks = [
        of_rank(rank, BUG if rank == 77 else CUT_OFF, 35 if rank == 77 else 42).splitlines() for rank in range(200)
    ]
    chance, lines = random.Random(1), []
    while ranks := [each for each in ranks if each]:
        lines.append(f"\x1b[31m{chance.choice(ranks).pop(0)}\x1b[0m")
    text = "\r 10%|█| 1/10 [00:01<00:09]\r" + "\r\n".join(lines)[:-30]

    diagnosis = diagnosed(tmp_path, {"job.log.gz": gzip.compress(text.encode())})

    assert (diagnosis.suspect_ranks, diagnosis.location, diagnosis.retry) == ({77}, "/job/train.py:35 in main", False)


def test_a_bug_on_every_rank_makes_no_suspect(tmp_path):
    diagnosis = diagnosed(tmp_path, {"job.log": "".join(of_rank(rank, BUG) for rank in range(8))})

    assert (diagnosis.cause.value, diagnosis.suspect_ranks) == ("user_code", set())


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        pytest.param(of_rank(1, ECC) + steps(1, 9) + of_rank(2, BUG), "user_code", id="the job went on"),
        pytest.param(traceback("ImportError: no apex") + of_rank(2, ECC), "gpu_hardware", id="it was caught"),
        pytest.param(traceback("KeyError: 3") + watchdog(1), "unknown", id="it is another program's"),
        pytest.param(watchdog(1) + of_rank(1, "AttributeError: closed"), "unknown", id="it came in the clean-up"),
        pytest.param(watchdog(1) + of_rank(1, ECC), "gpu_hardware", id="but hardware counts after a timeout too"),
        pytest.param('    raise Error("CUDA out of memory")\n' + watchdog(1), "unknown", id="it is source code"),
    ],
)
def test_an_error_that_did_not_end_the_job_is_not_its_cause(tmp_path, log, cause):
    assert diagnosed(tmp_path, {"job.log": log}).cause.value == cause


def test_across_files_the_earliest_error_is_the_cause(tmp_path):
    files = {
        "a.log": "[rank0]: 2026-12-25 04:00:09 OSError: [Errno 28] No space left on device\n",
        "b.log": "[rank9]: 2026-12-25 04:00:01 torch.OutOfMemoryError: CUDA out of memory.\n",
    }

    assert diagnosed(tmp_path, files).cause.value == "out_of_memory"


def test_a_kill_counts_only_if_the_launcher_did_not_send_it(tmp_path):
    sent = "W1225 04:02:57.9 1 api.py:1047] Unable to shutdown process 51 via 15, forcefully exiting via 9\n"
    log = sent + ending(8, -9, 51, "gpu002") + ending(17, -9, 52, "gpu003")

    diagnosis = diagnosed(tmp_path, {"job.log": log})

    assert (diagnosis.cause.value, diagnosis.suspect_ranks, diagnosis.suspect_hosts) == ("unknown", {17}, {"gpu003"})


def test_nccl_s_start_tells_which_rank_a_process_is(tmp_path):
    ready = "gpu00{0}:{0}1:9 [0] NCCL INFO comm 0x1 rank {1} nranks {2} cudaDev 0 busId 1b000 - Init COMPLETE\n"
    log = ready.format(1, 0, 2) + ready.format(2, 1, 2) + ready.format(2, 0, 1)
    log += "gpu002:21:9 [0] alloc.h:1 NCCL WARN Cuda failure 'uncorrectable ECC error encountered'\n"

    diagnosis = diagnosed(tmp_path, {"job.log": log})

    assert (diagnosis.suspect_ranks, diagnosis.suspect_hosts) == ({1}, {"gpu002"})


def test_a_silent_rank_is_a_suspect_only_if_no_log_is_missing_and_it_stands_alone(tmp_path):
    assert diagnosed(tmp_path / "whole", {"job.log": watchdog(0) + watchdog(1) + watchdog(3)}).suspect_ranks == {2}
    assert not diagnosed(tmp_path / "part", {f"rank{rank}.log": watchdog(rank) for rank in (0, 1, 3)}).suspect_ranks
    assert not diagnosed(tmp_path / "scattered", {"job.log": "".join(map(watchdog, (0, 2, 3, 5, 6)))}).suspect_ranks


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Step 1: Preheat the oven.\nStep 2: Wait.\nError: the cake has failed.\n",
        'Exception in thread "main" java.lang.NullPointerException\n\tat Main.main(Main.java:3)\n',
        '{"name": "a package", "version": "1.0"}',
        b"\x00\xff\x80\x04" * 100,
    ],
)
def test_unrelated_text_is_unknown(tmp_path, text):
    diagnosis = diagnosed(tmp_path, {"notes.txt": text})

    assert (diagnosis.fate.value, diagnosis.cause.value, diagnosis.retry) == ("unknown", "unknown", False)


def test_an_echo_that_is_cut_off_is_not_taken_for_a_bug(tmp_path):
    echo = "RuntimeError: the peer said: Connection reset by peer"

    assert diagnosed(tmp_path, {"job.log": of_rank(0, echo) + of_rank(1, echo[:30])}).retry


@given(st.lists(st.tuples(st.sampled_from([*LINES["unknown"], *LINES["user_code"], steps(1, 2)]), st.integers(0, 200))))
def test_no_mixture_of_cut_off_lines_blames_hardware(tmp_path_factory, pieces):
    text = "".join(f"{line[:length]}\n" for line, length in pieces)

    assert not diagnosed(tmp_path_factory.mktemp("mixed"), {"job.log": text}).blame_hardware


@pytest.mark.parametrize(
    "line",
    [
        RACE,
        PORT_IN_USE,
        "OSError: [Errno 39] Directory not empty: '/ckpt/tmp-7' -> '/ckpt/7'",
        "FileNotFoundError: hf://datasets/corpus/shard-7.zst",
        "botocore.exceptions.ClientError: An error occurred (SlowDown) when calling the PutObject operation",
        "urllib3.exceptions.ProtocolError: ('Connection broken', IncompleteRead(7 bytes read))",
        "RuntimeError: cuda runtime error (4) : unspecified launch failure",
        "RuntimeError: Triton Error [CUDA]: unknown error",
        "RuntimeError: DeepEP error: timeout (dispatch CPU)",
        "RuntimeError: Error while attaching to shared memory segment /dev/shm/nccl-7, error: No such file",
        "EOFError",
        "RuntimeError: DataLoader timed out after 300 seconds",
        "RuntimeError: store->get('0') got error: Timeout waiting for key: default_pg/0/0 after 1800000 ms",
        "Exception: Current loss scale already at minimum - cannot decrease scale anymore.",
    ],
)
def test_an_exception_that_chance_brings_about_does_not_stop_the_job_for_good(tmp_path, line):
    diagnosis = diagnosed(tmp_path, {"job.log": traceback(line)})

    assert (diagnosis.retry, diagnosis.suspect_hosts) == (True, set())


@pytest.mark.parametrize(
    "text",
    [
        "Exception ignored in atexit callback: <function save at 0x7f>\n" + traceback(RACE),
        "--- Logging error ---\n" + traceback("ValueError: I/O operation on closed file."),
        "Exception in thread Thread-7 (upload):\n" + traceback("KeyError: 'run'"),
        traceback("OSError: [Errno 16] Device or resource busy: '.nfs0007'").replace("in main", "in _run_finalizers"),
        "/venv/apex.py:7: UserWarning: No fused kernels: ModuleNotFoundError('amp_C')\n",
        "[W socket.cpp:436] [c10d] The server socket has failed to bind to [::]:29400 (Address already in use).\n",
        "gpu007:4711:4712 [3] NCCL INFO init.cc:7 Cuda failure 'invalid argument'\n",
        "preflight: uncorrectable ECC errors: 0\nNo uncorrectable ECC error detected\n",
    ],
)
def test_warnings_and_exceptions_that_python_ignores_are_no_failure(tmp_path, text):
    assert diagnosed(tmp_path, {"job.log": steps(1, 5) + text}).fate.value == "no_failure"


@pytest.mark.parametrize(
    ("line", "cause"),
    [("Cuda failure 2 'out of memory'", "out_of_memory"), ("Duplicate GPU detected : rank 3", "configuration")],
)
def test_the_last_error_that_pytorch_quotes_from_nccl_is_the_ranks_own(tmp_path, line, cause):
    log = of_rank(3, "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:77, unhandled cuda error")
    log += f"[rank3]: Last error:\n[rank1]: waiting\n[rank3]: {line}\n"

    diagnosis = diagnosed(tmp_path, {"job.log": log})

    assert (diagnosis.cause.value, diagnosis.suspect_ranks) == (cause, {3})


@pytest.mark.parametrize(
    ("text", "ranks", "hosts"),
    [
        ("mpirun noticed that process rank 7 with PID 0 on node gpu002 exited on signal 9 (Killed).", {7}, {"gpu002"}),
        ("prterun noticed that process rank 7 with PID 5 on node gpu002 exited on\nsignal 11 (SEGV).", {7}, {"gpu002"}),
        ("gpu002: [ERROR] [launch.py:321:sigkill_handler] ['python'] exits with return code = -9", set(), {"gpu002"}),
        (traceback("Exception: process 1 terminated with signal SIGKILL"), set(), set()),
        (
            "  HNP daemon   : [[7,0],0] on node gpu001\n  Remote daemon: [[7,0],1] on node gpu002\n\n"
            "This is usually due to either a failure of the TCP network",
            set(),
            {"gpu002"},
        ),
    ],
)
def test_other_launchers_than_torchrun_tell_of_a_killed_rank_or_a_lost_host(tmp_path, text, ranks, hosts):
    diagnosis = diagnosed(tmp_path, {"job.log": f"{text}\n"})

    assert (diagnosis.fate.value, diagnosis.retry) == ("crashed", True)
    assert (diagnosis.suspect_ranks, diagnosis.suspect_hosts) == (ranks, hosts)


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"job.log": of_rank(0, BUG) + ending(9, -9, 52, "gpu002")}, id="a rank was killed"),
        pytest.param({"job.log": of_rank(0, BUG) + "srun: error: Node failure on gpu002\n"}, id="a node failed"),
        pytest.param(
            {"job.log": of_rank(0, BUG), **snapshots(gpu001={}, gpu002={"is_unreachable": True})}, id="a host is down"
        ),
        pytest.param(
            {"a.log": of_rank(0, BUG), "b.log": of_rank(9, "RuntimeError: CUDA error: unspecified launch failure")},
            id="nothing tells which came first",
        ),
        pytest.param(
            {"job.log": "slurmstepd: error: *** JOB 7 ON a CANCELLED AT 4 DUE TO PREEMPTION ***\n" + of_rank(0, BUG)},
            id="the job was being ended",
        ),
        pytest.param(
            {"job.log": f"{traceback(CUT_OFF)}\nDuring handling of the above exception, another\n\n{traceback(BUG)}"},
            id="it was raised in handling an echo",
        ),
    ],
)
def test_an_exception_is_not_taken_for_a_bug_where_something_else_broke_the_job(tmp_path, files):
    diagnosis = diagnosed(tmp_path, files)

    assert (diagnosis.cause.value, diagnosis.retry) == ("unknown", True)


def test_a_rank_that_dies_of_a_signal_after_its_own_exception_still_has_a_bug(tmp_path):
    assert diagnosed(tmp_path, {"job.log": of_rank(9, BUG) + ending(9, -11, 52)}).cause.value == "user_code"


def test_a_traceback_that_a_hung_job_outlived_does_not_stop_it_for_good(tmp_path):
    (tmp_path / "job.log").write_text(traceback("ImportError: no apex"))
    case, hang = Case(), Diagnosis(Fate.HUNG, Cause.UNKNOWN, "It made no step.", retry=True)
    case.add_path(tmp_path)

    assert diagnose(case, known=hang).retry


@pytest.mark.parametrize(
    "line", [LINES["out_of_memory"][0], LINES["host_out_of_memory"][0], LINES["storage"][0], "RuntimeError: code 7"]
)
def test_a_shortage_or_a_librarys_failure_only_after_many_steps_is_worth_a_restart(tmp_path, line):
    assert not diagnosed(tmp_path, {"job.log": steps(5001, 5003) + of_rank(1, line)}).retry
    assert diagnosed(tmp_path, {"job.log": steps(5001, 5300) + of_rank(1, line)}).retry


def test_a_bug_is_not_retried_however_late_it_shows(tmp_path):
    raised_by_the_user = of_rank(1, "RuntimeError: code 7").replace("/venv/lib/python3.11/site-packages", "/job")

    assert not diagnosed(tmp_path, {"job.log": steps(1, 300) + of_rank(1, BUG)}).retry
    assert not diagnosed(tmp_path, {"job.log": steps(1, 300) + raised_by_the_user}).retry


def test_a_bug_at_the_start_of_a_requeued_job_is_not_put_down_to_the_requeue(tmp_path):
    log = "slurmstepd: error: *** JOB 7 ON a CANCELLED AT 4 DUE TO JOB REQUEUE ***\n" + of_rank(0, BUG)

    assert diagnosed(tmp_path, {"job.log": log + ending(0, 1, 52)}).cause.value == "user_code"


def test_a_port_that_flapped_without_cutting_anybody_off_is_not_blamed_for_a_bug(tmp_path):
    diagnosis = diagnosed(tmp_path, {"job.log": f"{LINES['network'][0]}\n{of_rank(1, BUG)}"})

    assert (diagnosis.cause.value, diagnosis.blame_hardware) == ("user_code", False)


@pytest.mark.parametrize(
    ("prefix", "ranks"),
    [
        ("2026-12-25T04:00:{:02}.123Z [rank3]: ", {3}),
        ("2026-12-25T04:00:{:02}.123Z ", set()),
        ("i.pretrain/0 [default2]:[rank3]: ", {3}),
        ("(Worker pid=4711, ip=10.0.0.3) ", set()),
    ],
)
def test_a_bug_is_found_behind_what_collectors_of_logs_put_before_each_line(tmp_path, prefix, ranks):
    log = "".join(f"{prefix.format(number)}{line}\n" for number, line in enumerate(traceback(BUG).splitlines()))

    diagnosis = diagnosed(tmp_path, {"job.log": log})

    assert (diagnosis.suspect_ranks, diagnosis.location, diagnosis.retry) == (ranks, "/job/train.py:42 in main", False)


def test_a_traceback_in_a_box_is_read_and_its_source_code_is_not(tmp_path):
    log = f"│ /job/train.py:42 in main   │\n│ 41 │ if 'CUDA out of memory' in error: │\n╰────╯\n{BUG}\n"

    diagnosis = diagnosed(tmp_path, {"job.log": log})

    assert (diagnosis.cause.value, diagnosis.location) == ("user_code", "/job/train.py:42 in main")


def test_an_error_at_the_end_of_a_very_long_line_is_found(tmp_path):
    assert diagnosed(tmp_path, {"job.log": "." * 9000 + of_rank(3, ECC).splitlines()[-1]}).suspect_ranks == {3}


@pytest.mark.parametrize(
    "text",
    [
        "ValueError: cannot read https://bucket/shard?X-Amz-Signature=hunter2&part=1",
        "ValueError: cannot read https://alice:hunter2@host/shard",
        "ValueError: bad command ['train.py', '--hf_token', 'hunter2']",
    ],
)
def test_a_secret_in_an_error_is_not_quoted(tmp_path, text):
    diagnosis = diagnosed(tmp_path, {"job.log": of_rank(1, text)})

    assert "ValueError" in diagnosis.summary
    assert "hunter2" not in str(diagnosis.to_dict())


def test_absurd_numbers_cost_no_memory_and_raise_nothing(tmp_path):
    call = f"a:1:1 [0] NCCL INFO AllReduce: opCount 1 sendbuff 0x1 count {'9' * 5000} datatype 7 [nranks=2]\n"
    tracemalloc.start()
    try:
        assert diagnosed(tmp_path, {"job.log": watchdog(9999999) + call}).fate.value == "hung"
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


# Newer releases of Slurm put the time where older ones name the daemon.
SLURMS_PREFIXES = [
    "slurmstepd: ",
    "slurmstepd-gpu001: ",
    "[2026-12-25T03:58:28.124] ",
    " 3: [2026-12-25T03:58:28.124] ",
]
CANCELLED = "error: *** JOB 7 ON gpu001 CANCELLED AT 2026-12-25T03:58:28"
OOM_KILL = "error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed."


@pytest.mark.parametrize("prefix", SLURMS_PREFIXES)
@pytest.mark.parametrize(
    ("message", "fate", "cause", "retry"),
    [
        (f"{CANCELLED} DUE TO TIME LIMIT ***", Fate.CANCELLED, Cause.UNKNOWN, True),
        (f"{CANCELLED} DUE TO PREEMPTION ***", Fate.CANCELLED, Cause.UNKNOWN, True),
        (f"{CANCELLED} ***", Fate.CANCELLED, Cause.UNKNOWN, False),
        (f"{CANCELLED} DUE to SIGNAL Terminated ***", Fate.CANCELLED, Cause.UNKNOWN, False),
        (f"{CANCELLED} DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***", Fate.CRASHED, Cause.UNKNOWN, True),
        (OOM_KILL, Fate.CRASHED, Cause.HOST_OUT_OF_MEMORY, False),
    ],
)
def test_slurms_messages_mean_the_same_in_every_release(tmp_path, prefix, message, fate, cause, retry):
    diagnosis = diagnosed(tmp_path, {"job.log": f"{steps(1, 5)}{prefix}{message}\n"})

    assert (diagnosis.fate, diagnosis.cause, diagnosis.retry) == (fate, cause, retry)
    assert message in diagnosis.evidence[0]


@pytest.mark.parametrize("tasks", ["task 9", "tasks 8-10,12"])
def test_srun_names_the_host_that_ran_out_of_memory_where_the_daemon_does_not(tmp_path, tasks):
    log = f"[2026-12-25T03:58:28.124] {OOM_KILL}\nsrun: error: gpu002: {tasks}: Out Of Memory\n"

    assert diagnosed(tmp_path, {"job.log": log}).suspect_hosts == {"gpu002"}
