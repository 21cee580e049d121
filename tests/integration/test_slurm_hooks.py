"""The program on a light node, the role's prolog, and the module, all with the real Slurm."""

import select
import sys

import pytest
import yaml

from lab.light.building import FAULTS
from tests.support.playbooks import PROJECT, run_ansible, run_tasks
from tests.support.slurm import Slurm, prolog_on
from tests.support.waiting import wait_until


@pytest.fixture
def node(light_node):
    return light_node()


@pytest.fixture
def slurm(tmp_path, node):
    with Slurm(tmp_path / "slurm", [node.name, "spare"], f"Prolog={prolog_on(node)}\nPrologFlags=Alloc") as slurm:
        yield slurm


def publish(node, fault):
    FAULTS[fault].plant(node)
    return node.run("gpufleet", "check", "--publish")


def test_the_prolog_drains_under_our_reason_and_the_job_is_requeued_and_not_held(node, slurm):
    slurm.attach(node, prolog=True)
    slurm.start_nodes(node.name)
    publish(node, "xid-79")
    assert slurm.state(node.name) == "idle"
    job = slurm.submit("touch ran")
    # The sinfo of Slurm 24.11 can go on saying `draining` after so short a job.
    wait_until(lambda: "State=IDLE+DRAIN " in slurm.run("scontrol", "show", "node", node.name), "the drain")
    assert slurm.reason(node.name).startswith("gpufleet: xid: Xid 79")
    state, priority = slurm.job(job, "%T %Q").split()
    assert (state, priority != "0") == ("PENDING", True)
    assert not (slurm.directory / "ran").exists()


@pytest.mark.slow
def test_a_refused_job_runs_on_another_node(node, slurm):
    slurm.attach(node, prolog=True)
    slurm.start_nodes(node.name)
    publish(node, "xid-79")
    job = slurm.submit("echo $SLURMD_NODENAME >>ran", "--exclude=spare")
    wait_until(lambda: slurm.state(node.name) == "drained", "the drain")
    slurm.start_nodes("spare")
    slurm.run("scontrol", "update", f"JobId={job}", "ExcNodeList=")
    wait_until(lambda: slurm.job(job) == "COMPLETED", "the job", 120)
    assert (slurm.directory / "ran").read_text() == "spare\n"


@pytest.mark.slow
def test_a_job_that_cannot_be_requeued_is_refused_and_the_reason_stays_ours(node, slurm):
    slurm.attach(node, prolog=True)
    slurm.start_nodes(node.name)
    publish(node, "xid-79")
    slurm.submit("touch ran", "--no-requeue")
    wait_until(lambda: slurm.state(node.name) == "drained", "the drain")
    assert slurm.reason(node.name).startswith("gpufleet: xid: Xid 79")
    assert not (slurm.directory / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["cap", "profile", "no program", "damaged program"])
def test_the_job_runs_and_nothing_is_drained(node, slurm, trouble):
    slurm.attach(node, prolog=True, self_drain=True, max_out=0 if trouble == "cap" else 1)
    node.write("/etc/gpufleet/health.json", '{"profile": {"gpus": {"count": 16}}}')
    slurm.start_nodes(node.name)
    assert "Published faulty" in publish(node, "xid-79" if trouble == "cap" else "xid-13").stdout
    if trouble == "no program":
        node.remove("/usr/local/bin/gpufleet")
    if trouble == "damaged program":
        node.write("/usr/local/bin/gpufleet", "#!/usr/bin/env python3\n(", mode=0o755)
    slurm.start_job("-w", node.name)
    assert slurm.state(node.name) in ("mixed", "allocated")


@pytest.mark.slow
def test_the_follower_and_the_timer_each_drain_under_a_running_job(node, slurm):
    slurm.attach(node, self_drain=True)
    slurm.start_nodes(node.name)
    job = slurm.start_job("-w", node.name)
    with node.start("gpufleet", "follow") as follower:
        try:
            FAULTS["xid-79"].plant(node)
            assert select.select([follower.stderr], [], [], 120)[0], "the follower has said nothing"
            assert follower.stderr.readline().startswith("gpufleet: Drained gpu001 for xid: Xid 79")
        finally:
            follower.terminate()
    assert (slurm.state(node.name), slurm.job(job)) == ("draining", "RUNNING")

    slurm.update(node.name, "State=RESUME")
    assert publish(node, "xid-13").stderr == ""
    assert "Drained gpu001 for" in publish(node, "gpu-needs-reset").stderr
    assert slurm.state(node.name) == "draining"


def test_on_a_sound_node_the_prolog_loads_next_to_nothing(node):
    node.write("/run/gpufleet/verdict.json", '{"verdict": "degraded"}')
    done = node.run("python3", "-X", "importtime", "/usr/local/bin/gpufleet", "prolog")
    assert done.returncode == 0
    assert "gpufleet._core" not in done.stderr


@pytest.mark.slow
def test_the_module_drains_and_resumes_once_and_fails_at_the_cap(tmp_path, slurm):
    def task(register, check_mode=False, **options):
        arguments = {"bin_dir": str(slurm.bin_dir), "slurm_conf": str(slurm.conf), **options}
        module = {"gpufleet.cluster.scheduler_node": arguments, "environment": slurm.environment}
        return {**module, "register": register, "check_mode": check_mode, "ignore_errors": True}

    slurm.start_nodes("gpu001")
    drain = {"name": "gpu001", "state": "drained", "reason": "{{ '{{' }} new cable", "max_out": 1}
    tasks = [
        task("checked", check_mode=True, **drain),
        task("drained", **drain),
        task("again", **drain),
        task("capped", **{**drain, "name": "spare"}),
        task("misspelt", name="gpu01", state="resumed"),
        task("resumed", name="gpu001", state="resumed"),
        task("read"),
    ]
    run = run_tasks(tmp_path, tasks, "--diff")
    results = run.results
    assert [name for name, result in sorted(results.items()) if result["changed"]] == ["checked", "drained", "resumed"]
    assert results["checked"]["nodes"]["gpu001"]["holder"] == "nobody"
    assert results["again"]["nodes"]["gpu001"]["reason"] == "gpufleet: {{ new cable"
    assert results["capped"]["msg"] == "spare: The cap on drained nodes is reached: 1 of 1."
    assert results["misspelt"]["msg"] == "Slurm has no node gpu01. Did you mean gpu001?"
    assert {node["holder"] for node in results["read"]["nodes"].values()} == {"nobody"}
    assert "scontrol update NodeName=gpu001 State=RESUME" in run.output


@pytest.mark.slow
def test_a_playbook_reaches_slurm_on_the_head_by_the_inventorys_names(tmp_path, slurm):
    head = {"ansible_connection": "local", "ansible_become": False, "ansible_python_interpreter": sys.executable}
    inventory = {
        "all": {"vars": {"gpufleet_scheduler": "slurm", "gpufleet_state_dir": str(tmp_path / "state")}},
        "head": {"hosts": {"head1": {**head, "slurm_bin_dir": str(slurm.bin_dir), "slurm_conf": str(slurm.conf)}}},
        "gpu_nodes": {"hosts": {"rack4-u2": {"slurm_node_name": "spare"}}},
    }
    (tmp_path / "inventory.yml").write_text(yaml.safe_dump(inventory))

    def play(name, *options):
        playbook = PROJECT / "playbooks" / name
        libraries = {"LD_LIBRARY_PATH": slurm.environment["LD_LIBRARY_PATH"]}
        return run_ansible(tmp_path, "ansible-playbook", "-i", "inventory.yml", playbook, *options, env=libraries)

    play("ledger.yml")
    held = play("control.yml", "-e", "control_hold=rack4-u2 control_pause=true control_reason=fans")
    assert slurm.reason("spare").startswith("gpufleet: hold"), held.stdout
    assert "gpufleet-no-self-drain" in slurm.run("scontrol", "show", "reservation")

    slurm.stop("controller")
    assert (
        "head1: Slurm cannot be reached" in play("control.yml", "-e", "control_pause=false control_reason=done").stdout
    )
