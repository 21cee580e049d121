"""Start a runner: check the node, reserve it, and leave it to work."""

from __future__ import annotations

import contextlib
import os
import select
import time
from collections.abc import Mapping
from dataclasses import asdict

from ..._core.commands import kill_running
from ..._core.errors import FleetError
from ..._core.findings import Verdict, worst_first
from ..detaching import fork_off
from ..health.result import Health
from ..repair.details import details_of
from ..system import System, boot_id
from .bench import Test
from .counters import COUNTERS, Counters
from .journal import Journal, prune_runs
from .keeping import Janitor
from .local_bench import LocalBench
from .orders import Order
from .places import BENCHES_DIRECTORY, HEARD_FILE, LIVE_DIRECTORY
from .reservation import Reservation
from .results import Result
from .runner import Runner, publish_status
from .standing import Identity, Standing
from .stock_taking import free_node, in_words, settle
from .terms import Terms

_SECONDS_TO_RESERVE = 100


def start_runner(system: System, journal: Journal, terms: Terms, tests: Mapping[str, Test]) -> None:
    """Return when the node is held, or has been refused and is free again. The journal's notes say which."""
    with free_node(system) as lock:
        journal.create()
        settle(system, journal)
        prune_runs(system)
        journal.note(boot_id=boot_id(system), why_not="", faults=None, begun=None)
        ready, tell = os.pipe()
        try:
            fork_off(system, "accept", lambda: _live(system, journal, terms, tests, lock, tell))
        finally:
            os.close(tell)
    with os.fdopen(ready) as pipe:
        if not select.select([pipe], [], [], terms.settings.timeout + _SECONDS_TO_RESERVE)[0]:
            raise FleetError("Its checks before the load do not end. Run `gpufleet check` on it.")


def _live(system: System, journal: Journal, terms: Terms, tests: Mapping[str, Test], lock: int, tell: int) -> None:
    """The runner's life. Closing `tell`, or dying, lets the request answer."""
    janitor = Janitor(system.path(LIVE_DIRECTORY), [lock])
    benches = system.path(BENCHES_DIRECTORY)

    def new_bench(order: Order) -> LocalBench:
        profile, inherited = terms.settings.profile, janitor.descriptors
        return LocalBench(system, profile, terms.tools, order.timeout, parent=benches, inherited=inherited)

    try:
        publish_status(system, journal.run, None)
        _listen(system)
        benches.mkdir(mode=0o700, exist_ok=True)
        reservation, counters = _prepare(system, journal, terms, janitor)
        journal.queue(terms.orders)
        publish_status(system, journal.run, None)
        os.close(tell)
        why = Runner(system, journal, reservation, counters, tests, new_bench).work(terms.idle_seconds)
    except Exception as error:
        why = in_words(error)
    kill_running()
    journal.note(why_not=why)
    janitor.close()


def _prepare(system: System, journal: Journal, terms: Terms, janitor: Janitor) -> tuple[Reservation, Counters]:
    """The checks come first, so that even a node that is refused is known by its serial."""
    started_at, counters = time.time(), Counters(system, terms.settings, journal.document("counters"), terms.kept)
    health = counters.look()
    journal.note(identity=asdict(_identity_of(health)))
    reservation = Reservation(system)
    reservation.take(janitor, is_faulty=bool(counters.faults))
    if faults := _faults_of(health, started_at):
        journal.note(faults=faults.to_dict())
        raise FleetError(_faulty(health))
    counters.begin(health)
    return reservation, counters


def rehearse(system: System, terms: Terms) -> Standing:
    """What would come of a start. It writes nothing, and reserves nothing."""
    started_at, health = time.time(), Counters(system, terms.settings, None, terms.kept).look()
    try:
        Reservation(system).take(None, is_faulty=health.verdict is Verdict.FAULTY)
    except FleetError as error:
        return Standing(why_not=str(error), identity=_identity_of(health))
    faults = _faults_of(health, started_at)
    return Standing(why_not=_faulty(health) if faults else "", identity=_identity_of(health), faults=faults)


def _faults_of(health: Health, started_at: float) -> Result | None:
    findings = tuple(each for each in worst_first(health.findings) if each.verdict is not Verdict.HEALTHY)
    result = Result(COUNTERS, findings=findings, started_at=started_at, ended_at=time.time())
    return result if health.verdict is Verdict.FAULTY else None


def _faulty(health: Health) -> str:
    return f"It is faulty, so it gets no load. {health.summary.rstrip('.')}."


def _identity_of(health: Health) -> Identity:
    return Identity(health.facts.get("serial"), details_of(health.facts), health.parts)


def _listen(system: System) -> None:
    """The user who came through sudo may then poll without it."""
    heard = system.path(HEARD_FILE)
    heard.touch()
    with contextlib.suppress(KeyError, OSError, ValueError):
        os.chown(heard, int(os.environ["SUDO_UID"]), -1)
