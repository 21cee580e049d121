"""Take this node out of Slurm for a hard fault in its published verdict."""

from __future__ import annotations

import time
from dataclasses import dataclass

from .._core.deadline import Deadline
from .._core.errors import FleetError, explain
from .._core.findings import Finding, Verdict
from .._core.scheduling import Holder
from .._node.health.hard_faults import hard_faults
from .._node.health.result import Health
from .._node.health.verdict import why_stale
from .._node.slurm.known_faults import KnownFaults
from .._node.slurm.reservations import NO_SELF_DRAIN, is_self_drain_allowed
from .._node.slurm.settings import SchedulerSettings, read_scheduler_settings
from .._node.slurm.this_node import ThisNode
from .._node.system import System, boot_id
from .published import read_published
from .terminal import warn


@dataclass(frozen=True)
class Decision:
    text: str
    is_out: bool = False
    """The node has a hard fault, and Slurm starts no job on it."""
    is_news: bool = False


class SelfDrain:
    def __init__(self, system: System, settings: SchedulerSettings, deadline: Deadline | None = None) -> None:
        self._system, self._settings = system, settings
        self.node = ThisNode(system, settings, deadline)

    def decide(self, may_drain: bool = True) -> Decision:
        """Without `may_drain` it only keeps track of the faults with which the node is out."""
        health = self._published_health()
        faults, known = hard_faults(health.findings), KnownFaults(self._system, time.time())
        undecided = {finding.check for finding in health.findings if finding.verdict is Verdict.UNKNOWN}
        known.forget_those_gone(faults, set(health.ran) - undecided)
        if not faults:
            return Decision("This node has no hard fault.")

        decision = self._decide_on(faults, known, may_drain)
        if decision.is_out:
            try:
                known.note_out_with(faults)
            except FleetError as error:
                warn(f"{error} Until it can, a resume does not keep this node from draining itself again.")
        return decision

    def _decide_on(self, faults: list[Finding], known: KnownFaults, may_drain: bool) -> Decision:
        state = self.node.read()
        if state.holder is not Holder.NOBODY:
            return Decision(f"Already out of service: {state.reason or 'no reason given'}", is_out=True)
        fault = next((fault for fault in faults if fault not in known), None)
        if fault is None:
            return Decision(f"Not drained for {_in_words(faults[0])}: it was resumed with that fault.")
        if not may_drain:
            return Decision(f"Not drained for {_in_words(fault)}: self_drain is off.")
        if refusal := self._drain_for(fault):
            return Decision(f"Not drained for {_in_words(fault)}. {refusal}", is_news=True)
        return Decision(f"Drained {self.node.name} for {_in_words(fault)}.", is_out=True, is_news=True)

    def _drain_for(self, fault: Finding) -> str | None:
        if not is_self_drain_allowed(self.node.slurm.client):
            return f"Repair is paused or its breaker has tripped, as the reservation {NO_SELF_DRAIN} says."
        return self.node.slurm.drain({self.node.name: _in_words(fault)}, self._settings.cap).get(self.node.name)

    def _published_health(self) -> Health:
        document = read_published(self._system)
        if reason := why_stale(document, boot_id(self._system), time.time()):
            raise FleetError(f"{reason} Run `sudo gpufleet check --publish`.")
        return Health.from_dict(document)


def drain_after_publishing(system: System) -> None:
    """For the timer and the follower, whose own work must go on whatever happens here."""
    try:
        settings = read_scheduler_settings(system)
        if settings.self_drain or settings.prolog:
            decision = SelfDrain(system, settings).decide(may_drain=settings.self_drain)
            if decision.is_news:
                warn(decision.text)
    except Exception as error:
        warn(f"This node cannot drain itself. {explain(error)}")


def _in_words(fault: Finding) -> str:
    return f"{fault.check}: {fault.code} ({fault.component})"
