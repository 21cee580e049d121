"""train.yml and diagnose.yml through ansible-playbook: on light nodes behind real sshd, and on real Slurm."""

import getpass
import json
import os
import subprocess
import sys
import time

import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.messages import agent_command
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.graph_file import GraphFile
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import (
    Case,
    Changes,
    Kind,
    Mark,
    Purpose,
    Stage,
    Subject,
)
from lab.light.cluster import running
from tests.support import pretend_training
from tests.support.fabric_model import fat_tree
from tests.support.job_evidence import watchdog
from tests.support.playbooks import PROJECT, run_ansible, run_tasks
from tests.support.slurm import Slurm
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def play(directory, inventory, playbook, *arguments, env=None, **variables):
    argv = ["-i", inventory, "-e", json.dumps(variables), PROJECT / playbook, *arguments]
    done = run_ansible(directory, "ansible-playbook", *argv, env=env, timeout=900)
    print(done.stdout)
    assert "Traceback" not in done.stdout
    return done.returncode, " ".join(done.stdout.split())


def record_of(directory):
    path = directory / "gpufleet-runs/run/run.json"
    return json.loads(path.read_text()) if path.exists() else {"attempts": []}


def test_train_yml_packs_healthy_nodes_starts_the_job_once_and_stops_it(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    with running(tmp_path, 4) as cluster:
        inventory = json.loads(cluster.inventory.read_text())
        for name, rack in zip(cluster.names, "aabb", strict=True):
            inventory["gpu_nodes"]["hosts"][name]["node_rack"] = rack
            cluster.node(name).path(str(work)).mkdir(parents=True)
        cluster.inventory.write_text(json.dumps(inventory))
        cluster.plant("xid-79", "gpu002")
        names = "".join(f"Host {name}\nHostName {cluster.address(name)}\n" for name in cluster.names)
        login = f"User {cluster.variables['ansible_user']}\nPort {cluster.port}\nIdentityFile {cluster.key}\n"
        (tmp_path / "ssh").write_text(f"{login}UserKnownHostsFile {cluster.known_hosts}\n{names}")
        job = {
            "train_name": "run",
            "train_directory": str(work),
            "train_launch_host": "localhost",
            "train_launcher": "none",
            "train_command": ["/bin/sh", "-c", 'echo "$NODE_RANK $NCCL_IB_HCA $HF_TOKEN"; exec /bin/sleep 900'],
            "train_nodes": 2,
            "train_environment": {"HF_TOKEN": "hf_secret"},
            "train_options": [f"--ssh=ssh -F {tmp_path}/ssh", "--no-test"],
        }

        def train(*arguments, **more):
            return play(tmp_path, cluster.inventory, "train.yml", *arguments, **{**job, **more})

        has_a_supervisor = cluster.node("gpu004")
        for name, content in {
            "cmdline": "\0".join([*agent_command(b""), ""]),
            "environ": "A=1",
            "stat": "7 (python3) S 1",
        }.items():
            has_a_supervisor.write(f"/proc/4242424/{name}", content)
        status, refusal = train(train_nodes=3)
        assert (status, "needs 3 nodes. Of the 3 that are fit, 2 are idle." in refusal) == (2, True)
        has_a_supervisor.remove("/proc/4242424")

        status, forecast = train("--check")
        assert (status, list(work.iterdir())) == (0, [])
        assert "gpu[003-004], in 1 leaf group. Spare: gpu001." in forecast

        try:
            status, output = train("-vvv")
            assert (status, "It has started, as" in output) == (0, True)
            assert "hf_secret" not in output.replace(json.dumps(job), "")
            log = work / "gpufleet-runs/run/output.log"
            wait_until(lambda: "gpu004: 1 =mlx5_0," in log.read_text() or "job is not" in log.read_text(), "the job")
            assert " hf_secret\n" in log.read_text()
            assert record_of(work)["attempts"][0]["hosts"] == ["gpu003", "gpu004"]

            status, output = train()
            assert (status, "It runs already" in output, "changed=1" in output) == (0, True, False)
        finally:
            status, output = train(train_stop=True)
        assert (status, "changed=1" in output, record_of(work)["state"]) == (0, True, "interrupted")


def write_history(state, held):
    """Five failures, one every 20 days, and a hold."""
    url, now = f"sqlite:///{state}/ledger.sqlite", time.time()
    create_ledger(url)
    times = [now - days * DAY for days in (80, 60, 40, 20, 0)]
    cases = [
        Case(f"S@{at}", "S", Purpose.REPAIR, Stage.CLOSED, at, at, "Xid 79", removed_at=at, closed_at=at)
        for at in times
    ]
    with open_ledger(url) as ledger, ledger.locked(1):
        ledger.write(Changes(subjects=[Subject("S", Kind.SERVER, held, hold=Mark(now, "ada", "a fan"))], cases=cases))


def test_train_yml_on_slurm_goes_by_the_inventory_the_fabric_and_the_ledger(tmp_path):
    """gpu001 does not answer, gpu002 is held and gpu003 is drained. Only the second leaf has two nodes left."""
    work = tmp_path / "work"
    work.mkdir()
    with running(tmp_path, 6) as cluster, Slurm(tmp_path / "slurm", [f"n{number}" for number in range(1, 7)]) as slurm:
        slurm.start_nodes(*slurm.names)
        slurm.update("n3", "State=DRAIN", "Reason=a fan")
        elsewhere = slurm.submit("true", "--job-name=run", "--hold")
        inventory = json.loads(cluster.inventory.read_text())
        for host, node in zip(cluster.names, slurm.names, strict=True):
            inventory["gpu_nodes"]["hosts"][host]["slurm_node_name"] = node
        inventory["gpu_nodes"]["hosts"]["gpu001"]["ansible_user"] = "nobody_of_this_name"
        cluster.inventory.write_text(json.dumps(inventory))
        GraphFile(cluster.directory / "state/fabric/graph.json").write(fat_tree())
        write_history(cluster.directory / "state", held="gpu002")
        job = {
            "gpufleet_scheduler": "slurm",
            "slurm_bin_dir": str(slurm.bin_dir),
            "slurm_conf": str(slurm.conf),
            "train_name": "run",
            "train_directory": str(work),
            "train_user": getpass.getuser(),
            "train_launcher": "none",
            "train_command": ["sh", "-c", 'echo "$SLURMD_NODENAME $HF_TOKEN"; exec sleep 900'],
            "train_nodes": 2,
            "train_request_gpus": False,
            "train_environment": {"HF_TOKEN": "hf_secret"},
            "train_options": ["--no-test"],
        }

        def train(*arguments, **more):
            env = {"LD_LIBRARY_PATH": slurm.environment["LD_LIBRARY_PATH"]}
            return play(tmp_path, cluster.inventory, "train.yml", "--tags=train", *arguments, env=env, **job | more)

        status, output = train("--limit=gpu005,gpu006", train_options=["--no-tset"])
        assert (status, "The supervisor has not started" in output, "--no-tset" in output) == (2, True, True)

        try:
            status, output = train()
            assert (status, "gpu[005-006], in 1 leaf group. Spare: gpu004." in output) == (0, True)
            log = work / "gpufleet-runs/run/output.log"
            wait_until(lambda: "n6 hf_secret" in log.read_text(), "the job")
            started = slurm.run("squeue", "--noheader", "--states=running", "--format=%A")
            script = slurm.run("scontrol", "write", "batch_script", started, "-")
            assert record_of(work)["attempts"][0]["hosts"] == ["n5", "n6"]
            assert (f"--node-mtbf-hours={6 * 20 * 24} " in script, "hf_secret" in script + output) == (True, False)
        finally:
            status, output = train(train_stop=True)
        assert (status, "It has been stopped." in output, "WARNING" in output) == (0, True, False)
        assert (slurm.job(started), slurm.job(elsewhere)) == ("CANCELLED", "PENDING")


@pytest.mark.parametrize(
    ("playbook", "arguments", "refusal"),
    [
        ("train.yml", ["--limit=head1"], "--limit leaves out all of the group gpu_nodes."),
        ("train.yml", [], "train.yml needs train_name, train_directory, train_nodes, train_command."),
        ("diagnose.yml", ["-e", "diagnose_log=job.log"], "Did you mean diagnose_logs?"),
    ],
)
def test_a_run_that_cannot_mean_what_it_says_is_refused_before_any_host_is_asked(
    tmp_path, playbook, arguments, refusal
):
    (tmp_path / "hosts").write_text("head1\n[gpu_nodes]\ngpu001 ansible_connection=local\n")

    status, output = play(tmp_path, "hosts", playbook, *arguments, gpufleet_state_dir=str(tmp_path / "state"))

    assert (status, refusal in output, output.count("PLAY [")) == (2, True, 1)


def test_with_no_host_to_answer_train_yml_names_the_way_out_and_diagnose_yml_reads_the_controllers_logs(tmp_path):
    (tmp_path / "job.log").write_text(watchdog(0))
    with running(tmp_path, 2) as cluster:
        inventory = json.loads(cluster.inventory.read_text())
        inventory["gpu_nodes"]["vars"]["ansible_user"] = "nobody_of_this_name"
        cluster.inventory.write_text(json.dumps(inventory))

        status, output = play(tmp_path, cluster.inventory, "diagnose.yml", diagnose_logs=[str(tmp_path / "job.log")])
        assert (status, "job.log" in output.partition("DIAGNOSIS")[2]) == (0, True)

        job = {"train_name": "run", "train_directory": "/job", "train_stop": True}
        status, output = play(tmp_path, cluster.inventory, "train.yml", **job)
        assert (status, "Repair it, or set train_launch_host." in output) == (2, True)


def test_diagnose_yml_finds_a_kill_for_memory_in_a_hosts_journal(tmp_path):
    (tmp_path / "job.log").write_text("[rank0]: RuntimeError: Connection reset by peer\n")
    with running(tmp_path, 2) as cluster:
        cluster.plant("job-oom-killed", "gpu002")
        logs = {"diagnose_logs": [str(tmp_path / "job.log")], "diagnose_logs_host": "localhost"}

        status, _ = play(tmp_path, cluster.inventory, "diagnose.yml", **logs)

        (kept,) = cluster.directory.glob("state/reports/jobs/*/diagnosis.json")
        diagnosis = json.loads(kept.read_text())
        assert (status, diagnosis["cause"], diagnosis["suspect_hosts"]) == (0, "host_out_of_memory", ["gpu002"])


def test_the_supervisor_goes_by_published_verdicts_and_its_suspicion_reaches_the_nodes_own_check(tmp_path, program):
    (tmp_path / "gpufleet").write_bytes(program)
    with running(tmp_path, 4) as cluster:
        cluster.plant("xid-79", "gpu001")
        for node in map(cluster.node, cluster.names):
            node.write("/usr/local/bin/gpufleet", program, mode=0o755)
            node.path("/var/spool/gpufleet/suspicions").mkdir(parents=True)
            node.path(str(tmp_path)).mkdir(parents=True, exist_ok=True)
            node.run("gpufleet", "check", "--publish", "--valid-for=3600")
        ssh = f"ssh -l {cluster.variables['ansible_user']} -p {cluster.port} -i {cluster.key}"
        options = [f"--hosts={','.join(map(cluster.address, cluster.names))}", "--nodes=2", "--name=run", "--no-test"]
        failing = '[ $NODE_RANK$GPUFLEET_RESTARTS != 10 ] || { echo "CUDA error: unspecified launch failure"; exit 1; }'
        argv = [*options, f"--ssh={ssh} -oUserKnownHostsFile={cluster.known_hosts}", "--", "/bin/sh", "-c", failing]

        done = subprocess.run(
            [sys.executable, "gpufleet", "supervise", *argv],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

        first, second, third, fourth = map(cluster.address, cluster.names)
        assert done.returncode == 0, done.stderr
        assert f"{first} is left out: it is faulty: Xid 79" in done.stderr
        assert [each["hosts"] for each in record_of(tmp_path)["attempts"]] == [[second, third], [second, fourth]]
        checked = json.loads(cluster.node("gpu003").run("gpufleet", "check", "--only=job_suspicions", "--json").stdout)
        assert (checked["verdict"], checked["findings"][0]["evidence"][0][:22]) == (
            "degraded",
            "run: A CUDA call faile",
        )


def test_diagnose_yml_joins_a_timeout_with_a_hosts_own_fault_and_keeps_the_evidence(tmp_path):
    with running(tmp_path, 3) as cluster:
        cluster.plant("xid-79", "gpu002")
        cluster.node("gpu001").write("/var/log/job/rank0.log", watchdog(0).replace("ran for", "{{ 7 * 7 }}"))
        cluster.node("gpu001").write(
            "/job/job.log", "[rank1]: RuntimeError: {{ lookup('pipe', 'id') }} Connection reset by peer\n"
        )

        status, output = play(
            tmp_path,
            cluster.inventory,
            "diagnose.yml",
            diagnose_logs=["/job/*.log"],
            diagnose_node_files=["/var/log/job/*"],
        )

        (kept,) = cluster.directory.glob("state/reports/jobs/*")
        diagnosis = json.loads((kept / "diagnosis.json").read_text())
        assert (status, "HUNG: gpu_hardware" in output, "changed=1" in output) == (0, True, False)
        assert (diagnosis["suspect_hosts"], diagnosis["blame_hardware"]) == (["gpu002"], True)
        assert diagnosis["evidence"][0].startswith("gpu001:/var/log/job/rank0.log: [rank0]")
        assert "{{ 7 * 7 }}" in diagnosis["evidence"][0]
        assert len(list(kept.glob("*.snapshot.json"))) == 3


def test_the_hosts_evidence_is_neither_logged_nor_sent_back(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        f"import syslog; syslog.syslog = lambda _, text: open({str(tmp_path / 'log')!r}, 'a').write(text)"
    )
    hosts = {"gpu001": [{"snapshot": {"setup": {"kernel": "of this host"}}}]}
    tasks = [
        {"ansible.builtin.ping": {"data": "logged"}, "environment": {"PYTHONPATH": str(tmp_path)}},
        {"gpufleet.cluster.job_diagnosis": {"hosts": hosts}, "environment": {"PYTHONPATH": str(tmp_path)}},
    ]

    run = run_tasks(tmp_path, tasks, "-vvv")

    logged = (tmp_path / "log").read_text()
    assert (run.status, "data=logged" in logged, "of this host" in logged + run.output) == (0, True, False)


def test_on_slurm_a_job_is_launched_once_found_while_it_hangs_and_stopped(tmp_path, program):
    (tmp_path / "gpufleet-runs/run").mkdir(parents=True)
    (tmp_path / "gpufleet-runs/run/gpufleet").write_bytes(program)
    (tmp_path / "plan.json").write_text('[{"at": 3, "hang": true}]')
    with Slurm(tmp_path / "slurm", ["n1", "n2", "n3"]) as slurm:
        slurm.start_nodes(*slurm.names)
        env = {**slurm.environment, "PATH": f"{slurm.bin_dir}:{os.environ['PATH']}"}
        job = {"name": "run", "directory": str(tmp_path), "scheduler": "slurm"}
        command = ["sh", "-c", f"RANK=$NODE_RANK exec {sys.executable} {pretend_training.__file__}"]
        launch = {**job, "hosts": ["n1", "n3"], "arguments": ["--name=run", "--no-test", "--", *command]}
        idle = {"gpufleet.cluster.slurm_job_info": {"hosts": ["n1", "n2.example", "n3"]}}
        tasks = [{"gpufleet.cluster.job_launch": launch, "register": name} for name in ("first", "second")]

        launched = run_tasks(tmp_path, [{**idle, "register": "idle"}, *tasks], env=env).results
        assert launched["idle"]["hosts"] == ["n1", "n2.example", "n3"]
        assert (launched["first"]["changed"], launched["second"]["changed"]) == (True, False)
        log = tmp_path / "gpufleet-runs/run/output.log"
        wait_until(lambda: log.exists() and "n3: step=2" in log.read_text(), "the job to hang")

        local = {"ansible_connection": "local", "ansible_become": False, "ansible_python_interpreter": sys.executable}
        inventory = {"gpu_nodes": {"hosts": dict.fromkeys(slurm.names), "vars": local}}
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump(inventory))
        status, output = play(
            tmp_path,
            "hosts.yml",
            "diagnose.yml",
            env=env,
            gpufleet_scheduler="slurm",
            gpufleet_state_dir=str(tmp_path / "state"),
            diagnose_job=int(launched["first"]["job"]),
            diagnose_checks=False,
        )
        (kept,) = tmp_path.glob("state/reports/jobs/*")
        assert (status, "HUNG" in output, "Rank 0: fail (" in output) == (0, True, True)
        assert sorted(path.name for path in kept.iterdir()) == [
            "diagnosis.json",
            "n1.snapshot.json",
            "n3.snapshot.json",
        ]

        run_tasks(tmp_path, [{"gpufleet.cluster.job_launch": {**job, "state": "stopped"}}], env=env)
        assert slurm.job(launched["first"]["job"]) == "CANCELLED"
