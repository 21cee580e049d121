"""What the tasks of a pass do with an order, and what they report."""

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Verdict, worst_verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.repair.load import UNDER_LOAD
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.levels import OPTIONS, QUICK
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Outcome, Work
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.orders import Result

from .defects import SUSPECTED

_OUTCOME_OF_RETEST = {Verdict.FAULTY: Outcome.FAILED, Verdict.UNKNOWN: Outcome.UNKNOWN}


def perform(world, order):
    tasks = {Work.SAVE_EVIDENCE: _save_evidence, Work.RETEST: _retest, Work.ISOLATE: _isolate, Work.RESTORE: _restore}
    return tasks.get(order.work, _fix)(world, order)


def _save_evidence(world, order):
    if not world.hosts[order.name].is_reachable:
        return Result(order, Outcome.FAILED, "It does not answer.")
    world.witness.sees(Work.SAVE_EVIDENCE, order.name)
    return Result(order, Outcome.DONE, bundle=f"/bundles/{order.name}.tar.gz")


def _fix(world, order):
    host = world.hosts[order.name]
    if not host.is_reachable and order.work is not Work.POWER_CYCLE:
        return Result(order, Outcome.REFUSED, "It does not answer.")
    if host.is_reachable and order.boot_id not in (None, host.boot_id):
        return Result(order, Outcome.REFUSED, "It has booted since.")
    if host.is_reachable and order.name not in _ours_and_idle(world):
        return Result(order, Outcome.REFUSED, "It is not drained and idle.")
    world.witness.sees(order.work, order.name)
    host.undergo(order.work)
    return Result(order, Outcome.DONE)


def _retest(world, order):
    host = world.hosts[order.name]
    if world.slurm.nodes[order.name].job:
        return Result(order, Outcome.REFUSED, "A job runs on it.")
    if worst_verdict(host.findings()) not in _OUTCOME_OF_RETEST:
        host.loaded_at = host.loaded_at or world.clock()
        if world.clock() < host.loaded_at + world.retest_seconds:
            return Result(order, Outcome.UNKNOWN, f"{UNDER_LOAD}.")
    if host.is_reachable:
        host.load(is_job=False)
    host.loaded_at = None
    tests = OPTIONS[QUICK] if host.is_reachable else ()
    failed = {defect.check: defect.finding for defect in host.defects if defect.needs_a_test and defect.check in tests}
    findings = (*host.findings(), *failed.values())
    outcome = _OUTCOME_OF_RETEST.get(worst_verdict(findings), Outcome.DONE)
    world.witness.sees_retest(order.name, findings)
    if outcome is Outcome.DONE:
        host.lose(SUSPECTED)
    passed = tuple(test for test in tests if test not in failed)
    return Result(order, outcome, findings=findings, parts=host.sighting().parts, passed_tests=passed)


def _isolate(world, order):
    link = world.cables.links[order.serial]
    if link.is_isolated:
        return Result(order, Outcome.DONE)
    if why := world.cables.why_not_isolate(link, _ours_and_idle(world)):
        return Result(order, Outcome.REFUSED, why)
    link.is_isolated = True
    world.witness.sees_link(Work.ISOLATE, link)
    return Result(order, Outcome.DONE)


def _restore(world, order):
    link = world.cables.links[order.serial]
    if link.is_isolated:
        world.witness.sees_link(Work.RESTORE, link)
        link.is_isolated, link.shows_errors = False, link.is_bad
    return Result(order, Outcome.DONE)


def _ours_and_idle(world):
    return [name for name, node in world.slurm.nodes.items() if node.is_ours and not node.job]
