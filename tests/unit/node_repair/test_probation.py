"""A person's word retires evidence once, and nothing cuts short the watch that follows."""

from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._agent import passes
from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.repair import probation
from ansible_collections.gpufleet.cluster.plugins.module_utils._agent.repair.working import answer_order
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.result import Health
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._heal.work import result_of
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair import operator
from tests.support.node_repair import request
from tests.support.small_fleet import REMAP_FAILED, SmallFleet, finding

FLAPPING = finding("fabric_flaps", "flapping", "ticket", component="mlx5_4")
WENT_DOWN = finding("fabric_flaps", "went down", "watch", "degraded", "mlx5_4")
BAD_CABLE = finding("fabric_cables", "bit errors", "ticket", component="mlx5_4")


@pytest.fixture
def host(system, monkeypatch):
    """All of its findings are events, and they go when they are acknowledged."""
    host = SimpleNamespace(findings=[], could_not_run={})

    def check_node(*_):
        return Health({}, ran=["xid"], findings=list(host.findings), could_not_run=dict(host.could_not_run))

    def acknowledge(_errand, _health, _memory, chosen):
        host.findings = [each for each in host.findings if each not in chosen]

    def retest(*faults, **options):
        order = request("retest", faults=[each.to_dict() for each in faults], repaired_at=1, **options)
        return answer_order(order, system)["document"]

    monkeypatch.setattr(passes, "check_node", check_node)
    monkeypatch.setattr(passes.Passes, "acknowledge", acknowledge)
    monkeypatch.setattr(probation, "events_of", lambda health: health.findings)
    host.retest = retest
    return host


def test_a_check_that_could_not_run_gives_the_others_no_second_pardon(host):
    host.findings, host.could_not_run = [FLAPPING], {"fabric_cables": "mlxlink is busy"}
    host.retest(FLAPPING, BAD_CABLE)
    assert host.findings == []

    host.findings, host.could_not_run = [WENT_DOWN, BAD_CABLE], {}

    assert host.retest(FLAPPING, BAD_CABLE, probation=0)["outcome"] == "failed"
    assert host.findings == [WENT_DOWN]


def test_a_release_pardons_no_fault_that_its_own_retest_finds(host):
    host.findings = [FLAPPING]
    assert host.retest()["outcome"] == "failed"

    assert host.retest(FLAPPING, probation=0)["outcome"] == "failed"


@pytest.mark.parametrize(("since", "seconds"), [([], 600), ([WENT_DOWN], 0)], ids=["watched", "relapsed"])
def test_a_fault_that_is_acknowledged_does_not_get_another_past_its_probation(host, since, seconds):
    fleet = SmallFleet()
    fleet.plant("gpu1", REMAP_FAILED, FLAPPING)
    fleet.run(3)
    fleet.operate(lambda books, subject, mark: operator.acknowledge(books, subject, REMAP_FAILED.code, mark), "gpu1")
    fleet.operate(operator.release, "gpu1")
    host.findings = [REMAP_FAILED, FLAPPING]
    host.retest(FLAPPING)
    host.findings += since
    machine = fleet.machines["gpu1"]
    machine.findings = [REMAP_FAILED]
    machine.carry_out = lambda order: result_of(order, host.retest(*order.faults, probation=seconds))

    fleet.run(2)

    assert "retest" in fleet.done("gpu1")
    assert fleet.out == {"gpu1"}
