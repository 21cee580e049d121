"""Whom the all-reduce in pairs convicts, among as many nodes as a large job has."""

from collections import defaultdict

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.plan import Plan
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.vetting import PairTest

HOSTS = [f"gpu{number:03}" for number in range(1, 512)]


class Fabric:
    """Stands for the crew and its allocation. `fails` gets a team and the number of the round."""

    def __init__(self, fails):
        self.fails, self.rounds, self.questions = fails, 0, 0
        self.allocation, self.lost = self, {}

    def address(self, host):
        return host

    def ask_all(self, hosts, what, seconds, **arguments):
        self.questions += 1
        return {host: {"port": 1} for host in hosts}

    def ask(self, orders, what, seconds):
        self.rounds += bool(orders)
        teams = defaultdict(set)
        for host, order in orders.items():
            teams[order["env"]["MASTER_ADDR"]].add(host)
        for host, order in orders.items():
            status = int(self.fails(teams[order["env"]["MASTER_ADDR"]], self.rounds))
            self.listener(host, {"event": "exit", "attempt_id": order["attempt_id"], "status": status})
        return {}

    def listen_until(self, condition, seconds):
        assert condition()


@pytest.fixture
def failing(tmp_path):
    plan = Plan("run", ["train"], 2, tmp_path, tmp_path / "metrics")
    return lambda fabric, *hosts: PairTest(fabric, plan, ["torchrun"]).failing(*hosts)


def test_bad_nodes_are_found_in_a_few_rounds_even_as_each_others_partners(failing):
    bad = {"gpu001", "gpu002", "gpu100", "gpu511"}
    fabric = Fabric(lambda team, _: bool(team & bad))

    assert set(failing(fabric, HOSTS)) == bad
    assert (fabric.rounds, fabric.questions) == (3, 6)


@pytest.mark.parametrize(("hosts", "proven", "unlucky_round"), [(HOSTS, [], 1), (HOSTS, [], 2), (HOSTS[-1:], ["x"], 1)])
def test_one_failure_convicts_nobody(failing, hosts, proven, unlucky_round):
    fabric = Fabric(lambda team, number: number == unlucky_round and bool(team & {"gpu001", "gpu511"}))

    assert failing(fabric, hosts, proven) == []


def test_a_spare_that_has_broken_since_its_test_convicts_nobody(failing):
    assert failing(Fabric(lambda team, _: "spare1" in team), ["gpu001"], ["spare1", "spare2"]) == []


@pytest.mark.parametrize(("hosts", "most_rounds"), [(HOSTS, 1), (HOSTS[:2], 3)])
def test_a_fabric_that_is_down_is_not_blamed_on_the_nodes(failing, hosts, most_rounds):
    fabric = Fabric(lambda team, _: team != {"gpu003", "gpu004"})

    with pytest.raises(FleetError, match="the fabric or the setup is at fault"):
        failing(fabric, hosts, ["spare"])
    assert fabric.rounds <= most_rounds


def test_the_test_goes_on_while_slurm_cannot_tell_addresses(failing):
    def refuse(host):
        raise FleetError("Unable to contact slurm controller")

    fabric = Fabric(lambda team, _: False)
    fabric.address = refuse

    assert failing(fabric, HOSTS) == []
    assert fabric.rounds == 2
