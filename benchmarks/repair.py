"""How long one step of a repair pass takes to decide, for a large fleet with a year of history."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.costs import Cost, measure_call
from benchmarks.figures import Figure, growth, in_proportion
from benchmarks.repair_history import NOW, YEAR, a_year_of, fault
from plugins.module_utils._core.scheduling import REASON_PREFIX, Cap, Holder, NodeState
from plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from plugins.plugin_utils._ledger.records import Changes, Stage, Work
from plugins.plugin_utils._repair.observations import Observations, Sighting
from plugins.plugin_utils._repair.rounds import decide
from plugins.plugin_utils._repair.settings import Settings

ROUNDS = 3
NEW_FAULTS = (79, 119)
_SETTINGS = Settings(drain=True, reboot=True, tickets=True, max_out="50%")


class _Scheduler:
    """It answers at once, so that only the ledger and the policy are timed."""

    def __init__(self, nodes: Mapping[str, NodeState]) -> None:
        self._nodes = dict(nodes)

    def nodes(self) -> dict[str, NodeState]:
        return dict(self._nodes)

    def drain(self, reasons: Mapping[str, str], cap: Cap | None) -> dict[str, str]:
        self._nodes |= {name: NodeState(Holder.US, REASON_PREFIX + reason, NOW) for name, reason in reasons.items()}
        return {}

    def resume(self, names: Sequence[str]) -> dict[str, str]:
        raise RuntimeError(f"The plan resumes {names}, which are faulty.")

    def requeue(self, names: Sequence[str]) -> dict[str, str]:
        return {}

    def allow_self_drain(self, is_allowed: bool) -> None:
        """There are no nodes to tell."""


def run(count: int) -> list[Figure]:
    sizes = in_proportion(count)
    (small,) = _plan(sizes[0], _SETTINGS)
    large, whole_year = _plan(sizes[1], _SETTINGS, replace(_SETTINGS, repeat_window=YEAR))
    method = (
        f"Open and read a SQLite ledger with a year of history, plan, and write the drains and orders for "
        f"{len(NEW_FAULTS)} new faults; best of {ROUNDS}. With a heal_repeat_window that reads the whole year, "
        f"{whole_year.wall:.2f} s."
    )
    figure = growth("The repair plan", large.on_the_clock, small.on_the_clock, sizes, "s", method)
    return [replace(figure, targets=replace(figure.targets, most_amount=5))]


def _plan(count: int, *variants: Settings) -> list[Cost]:
    history, costs = a_year_of(count), []
    observations, nodes = _the_present(history)
    with tempfile.TemporaryDirectory() as name:
        original = Path(name, "original.sqlite")
        create_ledger(f"sqlite:///{original}")
        with open_ledger(f"sqlite:///{original}") as ledger, ledger.locked(0):
            ledger.write(history)
        for settings in variants:
            # A plan changes its ledger. One more round measures the memory.
            copies = [shutil.copyfile(original, Path(name, f"{round_}.sqlite")) for round_ in range(ROUNDS + 1)]
            costs.append(measure_call(partial(_decide, copies, observations, nodes, settings), ROUNDS))
    return costs


def _the_present(history: Changes) -> tuple[Observations, dict[str, NodeState]]:
    out = {case.serial: case for case in history.cases if case.stage is not Stage.CLOSED}
    in_service = (subject.serial for subject in history.subjects if subject.serial not in out)
    faults = {serial: case.faults for serial, case in out.items()}
    faults |= {serial: (fault(code),) for code, serial in zip(NEW_FAULTS, in_service, strict=False)}
    servers, nodes = [], {}
    for subject in history.subjects:
        seen = Sighting(subject.name, subject.serial, NOW - 1, faults.get(subject.serial, ()), boot_id="a boot")
        servers.append(
            replace(seen, rack=subject.rack, unit=subject.unit, details=subject.details, parts=subject.parts)
        )
        case = out.get(subject.serial)
        nodes[subject.name] = (
            NodeState(Holder.US, REASON_PREFIX + case.reason, case.removed_at) if case else NodeState()
        )
    return Observations(len(servers), tuple(servers)), nodes


def _decide(copies: list[Path], observations: Observations, nodes: Mapping[str, NodeState], settings: Settings) -> None:
    copy = copies.pop()
    with open_ledger(f"sqlite:///{copy}") as ledger:
        orders = decide(ledger, _Scheduler(nodes), observations, settings, lambda: NOW, [Work.SAVE_EVIDENCE])
    if len(orders) != len(NEW_FAULTS):
        raise RuntimeError(f"The plan has {len(orders)} orders for {len(NEW_FAULTS)} new faults.")
