"""heal.yml with every switch on. These run in order."""

from lab.fabric import faults
from tests.support.cluster import lab, state_dir
from tests.support.fabric_lab import fabric_lab, manager_inventory
from tests.support.slurm_lab import (
    Job,
    boots,
    head,
    heal_until,
    is_in_service,
    play,
    reason,
    state,
    wait_for_boots,
    wait_for_our_drain,
)


def tickets(about=""):
    return sorted((state_dir() / "tickets").glob(f"{about}*.md"))


def is_open(ticket):
    return "Status: open" in ticket.read_text()


def close(ticket):
    ticket.write_text(ticket.read_text().replace("Status: open", "Status: closed"))


def test_a_node_drains_itself_and_is_not_rebooted_under_its_job():
    play("ledger.yml")
    job, before = Job("--nodelist=gpu001", "--no-requeue"), boots()
    job.wait_for_start()
    head().check_output("scontrol update NodeName=gpu003 State=DRAIN Reason='Alice is looking at it'")

    for name in ("gpu001", "gpu003"):
        lab("plant", "gpu-off-the-bus", name)
    wait_for_our_drain("gpu001")
    play("heal.yml")
    play("heal.yml")

    assert (state("gpu001"), job.state, boots()) == ("draining", "RUNNING", before)
    job.finish()


def test_a_passing_fault_is_healed_by_one_reboot_and_a_persons_drain_is_left_alone():
    before = boots()

    heal_until(lambda: is_in_service("gpu001"))

    assert boots() == {**before, "gpu001": before["gpu001"] + 1}
    assert (state("gpu003"), reason("gpu003"), tickets()) == ("drained", "Alice is looking at it", [])
    lab("swap-gpu", "--same", "gpu003")
    wait_for_boots()
    play("heal.yml")
    assert state("gpu003") == "drained"
    head().check_output("scontrol update NodeName=gpu003 State=RESUME")


def test_a_lasting_fault_loses_its_job_to_another_node_and_gets_one_ticket():
    job = Job("--exclude=gpu001,gpu003")
    assert job.wait_for_start() == "gpu002"
    lab("plant", "gpu-failing", "gpu002")

    heal_until(tickets)
    before = boots()
    head().check_output("scontrol update JobId=%s ExcNodeList=", job.number)
    play("heal.yml")

    (ticket,) = tickets()
    assert [word for word in ("LAB0012", "Xid 79", "safe to power off") if word not in ticket.read_text()] == []
    assert (state("gpu002"), boots()) == ("drained", before)
    assert job.wait_for_start(2) != "gpu002"
    job.finish()


def test_a_closed_ticket_returns_the_node_only_with_a_new_part():
    (ticket,) = tickets()

    lab("swap-gpu", "--same", "gpu002")
    wait_for_boots()
    close(ticket)
    heal_until(lambda: is_open(ticket))
    assert state("gpu002") == "drained"
    assert "same part" in ticket.read_text()

    lab("swap-gpu", "gpu002")
    wait_for_boots()
    close(ticket)
    heal_until(lambda: is_in_service("gpu002"))

    assert (tickets(), is_open(ticket)) == ([ticket], False)
    assert "Replaced: GPU slot 3" in ticket.read_text()
    job = Job("--nodelist=gpu002")
    job.wait_for_start()
    job.finish()


def test_a_bad_link_is_isolated_and_restored_once_its_ticket_is_closed(tmp_path):
    with fabric_lab(tmp_path, hosts=15, rails=2, adapters=("mlx5_0", "mlx5_3")) as fabric:
        arguments = (f"--inventory={manager_inventory(fabric)}",)
        variables = {
            "fabric_delegate_to": "manager",
            "fabric_manager_log": str(fabric.manager_log),
            "heal_isolate": True,
            "heal_link_probation": 1,
        }
        ends, links, earlier = ("gpu001 mlx5_0", "gpu015 mlx5_0"), fabric.links(), tickets()
        bad = fabric.route(*ends)[1][0]
        play("heal.yml", *arguments, **variables)
        faults.plant(fabric, "rising-errors", bad)

        heal_until(lambda: tickets() != earlier, *arguments, **variables)

        (ticket,) = set(tickets()) - set(earlier)
        assert len(fabric.links()) == len(links) - 1
        assert fabric.route(*ends)[1][0] != bad

        faults.clear(fabric, "rising-errors")
        close(ticket)
        heal_until(lambda: fabric.links() == links, *arguments, **variables)
        last = play("heal.yml", *arguments, **variables)

        assert (fabric.links(), is_open(ticket)) == (links, False), last
