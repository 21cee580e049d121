"""The adapter, against the real Slurm."""

import signal
import time

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import Cap, Holder, NodeState
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.slurm.client import Client
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.slurm.hostlists import expand
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.slurm.jobs import idle_nodes
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.slurm.listings import Node
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.slurm.reservations import is_self_drain_allowed
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.slurm.scheduler import SlurmScheduler
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.system import System
from tests.support.waiting import wait_until


def node(slurm, name="n1"):
    return slurm.scheduler.nodes()[name]


def test_a_drain_is_ours_and_drain_and_resume_can_be_repeated(start_slurm):
    slurm = start_slurm(extra="PartitionName=hidden Nodes=n1 Hidden=YES")
    began = int(time.time())
    assert slurm.scheduler.drain({"n1": 'Xid 79 | a=b\n"$(id)" [x@1]'}, Cap(1, 1)) == {}
    assert slurm.scheduler.drain({"n1": "another"}, Cap(1, 1)) == {}
    state = node(slurm)
    assert (state.holder, state.reason) == (Holder.US, "gpufleet: Xid 79 | a=b '$(id)' [x@1]")
    assert began <= state.since <= time.time()
    assert slurm.run("scontrol", "show", "reservation") == "No reservations in the system"

    assert slurm.scheduler.resume(["n1"]) == slurm.scheduler.resume(["n1"]) == {}
    assert slurm.scheduler.nodes() == dict.fromkeys(["n1", "n2", "n3"], NodeState())


def test_whatever_a_person_writes_is_left_alone(start_slurm):
    reasons = [
        ("DRAIN", " "),
        ("DRAIN", "fan|noise 'x' \"y\" z"),
        ("DRAIN", "see below\n   Reason=gpufleet: x\n\nNodeName=n9\n   State=IDLE"),
        ("DRAIN", "not gpufleet: mine"),
        ("DRAIN", "Prolog error"),
        ("DRAIN", "Not responding"),
        ("DOWN", "Not responding, Ana is swapping the board"),
        ("DRAIN", "Low RealMemory (DIMM ordered)"),
        ("DRAIN", "Kill task failed: do not reboot, need a dump"),
        ("DRAIN", "gres/gpu count is wrong, opened the lid"),
        ("DOWN", "moved to another rack"),
        ("FAIL", "dying"),
    ]
    names = [f"n{number}" for number in range(len(reasons))]
    slurm = start_slurm(names)
    for name, (state, reason) in zip(names, reasons, strict=True):
        slurm.update(name, f"State={state}", f"Reason={reason}")
    before = slurm.scheduler.nodes()
    assert {name: (state.holder, state.reason) for name, state in before.items()} == {
        name: (Holder.PERSON, " ".join(reason.split())) for name, (_, reason) in zip(names, reasons, strict=True)
    }

    for refusals in (
        slurm.scheduler.drain(dict.fromkeys(names, "Xid 79"), None),
        slurm.scheduler.resume(names),
        slurm.scheduler.requeue(names),
    ):
        assert {name: why.kind for name, why in refusals.items()} == dict.fromkeys(names, "not ours")
    assert slurm.scheduler.nodes() == before


def test_a_drain_with_no_reason_at_all_is_a_persons(start_slurm):
    slurm = start_slurm(node_options="State=DRAIN")
    assert (node(slurm).holder, node(slurm).reason) == (Holder.PERSON, "")


def test_a_node_that_slurm_took_down_can_become_ours_but_is_never_just_resumed(slurm):
    slurm.update("n1", "State=DOWN", "Reason=Not responding")
    assert (node(slurm).holder, node(slurm).is_only_down) == (Holder.SCHEDULER, True)
    assert "The scheduler has taken it out" in slurm.scheduler.resume(["n1"])["n1"]
    assert slurm.scheduler.drain({"n1": "no power"}, Cap(1)) == {}
    assert node(slurm).holder is Holder.US


@pytest.mark.parametrize(
    ("flag", "reason"),
    [
        ("DOWN", "Node unexpectedly rebooted : Not responding"),
        ("DOWN", "reboot timed out"),
        ("DRAIN", "Kill task failed"),
        ("DRAIN", "Kill task failed (JobId=12 StepId=batch) : Not responding"),
        ("DRAIN", "Low socket*core*thread count, Low CPUs, Low RealMemory (reported:9 < 100.00% of configured:10)"),
        ("DRAIN", "gres/gpu count reported lower than configured (7 < 8) : reboot issued"),
        ("DRAIN", "gres/gpu count changed and jobs are using them (8 != 7)"),
    ],
)
def test_slurms_own_reasons_are_known_with_what_it_adds_to_them(flag, reason):
    assert Node(frozenset({flag}), reason, None).holder is Holder.SCHEDULER


@pytest.mark.parametrize("reason", ["gpufleet: x : Not responding", "Node unexpectedly rebooted"])
def test_a_drain_that_a_person_has_lifted_shows_as_lifted_while_the_node_is_down(slurm, reason):
    slurm.scheduler.drain({"n1": "x"}, None)
    slurm.update("n1", "State=DOWN", f"Reason={reason}")
    assert not node(slurm).is_only_down
    slurm.update("n1", "State=UNDRAIN")
    assert (node(slurm).holder, node(slurm).is_only_down) == (Holder.SCHEDULER, True)


def test_an_unknown_node_does_not_stop_the_others(slurm):
    assert list(slurm.scheduler.drain({"n[1-3]": "x", "ALL": "x", "n2": "x"}, None)) == ["n[1-3]", "ALL"]
    assert [name for name, state in slurm.scheduler.nodes().items() if state.holder is Holder.US] == ["n2"]


def test_a_reservation_neither_holds_a_node_nor_keeps_it_from_being_drained(slurm):
    reservation = ("ReservationName=work", "Users=root", "StartTime=now", "Duration=60", "Nodes=ALL", "Flags=MAINT")
    slurm.run("scontrol", "create", "reservation", *reservation)
    assert node(slurm) == NodeState()
    assert slurm.scheduler.drain({"n1": "x"}, Cap(1)) == {}
    slurm.scheduler.allow_self_drain(False)
    assert not is_self_drain_allowed(slurm.scheduler.client)


def test_the_ban_on_self_drain_keeps_no_job_away_and_outlasts_a_restart(slurm):
    slurm.start_nodes("n1")
    for _ in range(2):
        slurm.scheduler.allow_self_drain(False)
    slurm.start_job("-w", "n1", "--time=UNLIMITED")
    slurm.restart_controller()
    assert not is_self_drain_allowed(slurm.scheduler.client)
    for _ in range(2):
        slurm.scheduler.allow_self_drain(True)
    assert is_self_drain_allowed(slurm.scheduler.client)


def test_a_node_is_not_idle_while_its_job_runs_is_suspended_or_completes(start_slurm, tmp_path):
    epilog = tmp_path / "epilog"
    epilog.write_text(f"#!/bin/sh\nuntil [ -e {tmp_path}/finish ]; do /bin/sleep 0.1; done\n")
    epilog.chmod(0o755)
    slurm = start_slurm(extra=f"Epilog={epilog}")
    slurm.start_nodes("n1", "n2")
    job = slurm.start_job("-w", "n1,n2")
    slurm.scheduler.drain({"n1": "x", "n2": "x"}, None)
    assert (node(slurm, "n2").jobs, node(slurm, "n2").is_idle) == ((job,), False)

    slurm.run("scontrol", "suspend", job)
    assert not node(slurm).is_idle
    slurm.run("scontrol", "resume", job)

    assert slurm.scheduler.requeue(["n1", "n2"]) == slurm.scheduler.requeue(["n1"]) == {}
    assert slurm.job(job) == "COMPLETING"
    assert not node(slurm).is_idle
    (tmp_path / "finish").touch()
    wait_until(lambda: node(slurm).is_idle, "the epilog")
    assert "Restarts=1" in slurm.run("scontrol", "show", "job", job)


def test_the_filters_in_a_logins_environment_hide_no_job_and_no_node(slurm, monkeypatch):
    slurm.start_nodes("n1", "n2")
    job = slurm.start_job("-w", "n1")
    for name, value in {"SQUEUE_STATES": "PENDING", "SQUEUE_USERS": "nobody", "SINFO_PARTITION": "other"}.items():
        monkeypatch.setenv(name, value)
    assert node(slurm).jobs == (job,)
    assert idle_nodes(slurm.scheduler.client, None) == ["n2"]


def test_requeue_spares_jobs_that_forbid_it_and_the_rest_of_an_array(slurm):
    slurm.start_nodes("n1", "n2", "n3")
    pinned = slurm.start_job("-w", "n3", "--no-requeue")
    array = slurm.submit("exec sleep 600", "--array=1-2", "--exclusive", "--exclude=n3")
    wait_until(lambda: slurm.job(array).split() == ["RUNNING"] * 2, "both tasks")
    # The last task has the array's own number.
    last, other = (slurm.job(f"{array}_{task}", "%N") for task in (2, 1))
    assert slurm.scheduler.requeue([last]) == {}
    assert slurm.job(f"{array}_2") == "RUNNING", "the node is not drained"

    slurm.scheduler.drain({last: "x", "n3": "x"}, None)
    refusals = slurm.scheduler.requeue([last, "n3"])
    assert list(refusals) == ["n3"]
    assert f"Job {pinned} stays" in refusals["n3"]
    assert slurm.job(f"{array}_2") != "RUNNING"
    assert (slurm.job(f"{array}_1", "%T %N"), slurm.job(pinned)) == (f"RUNNING {other}", "RUNNING")


def test_our_drain_outlasts_a_reboot_that_slurm_did_not_expect(slurm):
    slurm.start_nodes("n1", "n2")
    slurm.scheduler.drain({"n1": "x"}, None)
    slurm.stop("n1")
    slurm.stop("n2")
    stopped = time.time()
    wait_until(lambda: time.time() > stopped + 2, "a time of boot that is later in whole seconds")
    slurm.start_nodes("n1", "n2", options=["-b"])
    # Slurm 22.05 marks the drained node as down too. 24.11 does not.
    wait_until(lambda: "DOWN" in slurm.scheduler.read_node("n2").flags, "Slurm to notice")
    assert (node(slurm, "n2").holder, node(slurm, "n2").reason) == (Holder.SCHEDULER, "Node unexpectedly rebooted")
    assert (node(slurm).holder, node(slurm).is_idle) == (Holder.US, True)
    # With -b, slurmd would claim a new boot when it registers again after the resume.
    slurm.stop("n1")
    slurm.start_nodes("n1")
    assert slurm.scheduler.resume(["n1"]) == {}
    slurm.start_job("-w", "n1")


def test_a_resume_never_cancels_a_reboot_of_slurms(start_slurm):
    slurm = start_slurm(extra="RebootProgram=/bin/true")
    slurm.start_nodes("n1")
    slurm.scheduler.drain({"n1": "x"}, None)
    slurm.run("scontrol", "reboot", "n1")
    assert (node(slurm).holder, node(slurm).is_idle) == (Holder.US, False)
    assert "rebooting" in slurm.scheduler.resume(["n1"])["n1"]


def test_a_node_that_registers_with_too_few_gpus_can_be_made_ours_and_cannot_be_resumed(start_slurm):
    slurm = start_slurm(extra="GresTypes=gpu", node_options="Gres=gpu:2")
    (slurm.directory / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    slurm.scheduler.drain({"n1": "GPU missing"}, None)
    slurm.start_nodes("n1", "n2")
    wait_until(lambda: node(slurm, "n2").holder is Holder.SCHEDULER, "Slurm to miss the GPU")
    # Slurm 24.11 puts its own reason in place of ours.
    assert node(slurm).holder in (Holder.US, Holder.SCHEDULER)
    assert slurm.scheduler.drain({"n1": "GPU missing", "n2": "GPU missing"}, Cap(2)) == {}
    assert node(slurm).holder is node(slurm, "n2").holder is Holder.US
    assert "Slurm refuses" in slurm.scheduler.resume(["n1"])["n1"]


@pytest.mark.slow
def test_our_drain_outlasts_a_node_that_stops_responding(start_slurm):
    slurm = start_slurm(extra="SlurmdTimeout=6")
    slurm.start_nodes("n1", "n2")
    slurm.scheduler.drain({"n1": "x"}, None)
    slurm.stop("n1")
    slurm.stop("n2")
    wait_until(lambda: "DOWN" in slurm.scheduler.read_node("n1").flags, "Slurm to give up on it", 120, 0.5)
    wait_until(lambda: node(slurm, "n2").holder is Holder.SCHEDULER, "the same for the other", 120, 0.5)
    assert (node(slurm).holder, node(slurm).is_idle) == (Holder.US, True)
    slurm.start_nodes("n1", options=["-b"])
    assert node(slurm).holder is Holder.US


def test_a_controller_that_is_down_is_said_to_be_without_slurms_long_retries(slurm):
    slurm.stop("controller")
    with pytest.raises(FleetError, match=r"Slurm cannot be reached: slurmctld on \S+ does not answer. Look at"):
        slurm.scheduler.drain({"n1": "x"}, Cap(1))


@pytest.mark.slow
def test_a_controller_that_hangs_or_goes_away_midway_cannot_be_reached_either(slurm):
    slurm.scheduler.nodes()
    slurm.signal("controller", signal.SIGSTOP)
    with pytest.raises(FleetError, match="Slurm cannot be reached"):
        slurm.scheduler.nodes()
    slurm.stop("controller")
    with pytest.raises(FleetError, match="Slurm cannot be reached"):
        slurm.scheduler.resume(["n1"])


@pytest.mark.parametrize(
    ("place", "complaint"), [("bin_dir", "scontrol is not installed"), ("slurm_conf", "does not exist")]
)
def test_a_wrong_path_is_named(tmp_path, place, complaint):
    with pytest.raises(FleetError, match=f"{complaint}.*{place}"):
        SlurmScheduler(Client(System(), **{place: str(tmp_path / "absent")})).nodes()


def test_host_lists_expand_as_slurm_expands_them(slurm):
    for hosts in ("a", "gpu[08-11,013],b", "gpu[8-11]", "r[1-2]n[01-02,5],x-y.z"):
        assert expand(hosts) == slurm.run("scontrol", "show", "hostnames", hosts).split()
