"""What the ledger holds. These fields are a stored format: one that is added needs a default. Times are Unix times."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from ...module_utils._core.findings import Finding
from .codec import RARE


class Kind(Enum):
    SERVER = "server"
    CABLE = "cable"


@dataclass(frozen=True)
class Mark:
    """Who stopped something, when and why."""

    at: float
    by: str
    reason: str


@dataclass(frozen=True)
class FailedTest:
    """An acceptance test that a server has failed. No sweep can see that, so the ledger must remember it."""

    test: str
    level: str
    at: float
    findings: tuple[Finding, ...]
    needs_its_level: bool = False
    """A lower level runs a lighter form of it, which may pass all the same."""
    needs_partners: bool = False
    told_at: float | None = None
    """When it was put on a case, where a person could learn of it."""
    passed_at: float | None = None
    """When a later run that passed it was recorded. It is then kept only until the server's case is closed."""
    options: dict[str, int] = field(default_factory=dict, metadata=RARE)
    """As it was run. In each of them, more is heavier."""

    @property
    def options_in_words(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.options.items())

    def is_repaired_by(self, case: Case) -> bool:
        """Whether the server is on its way back, on the word of a person who knew of this."""
        is_on_its_way = case.stage in (Stage.RETESTING, Stage.RETURNING) and self.passed_at is None
        return is_on_its_way and self.told_at is not None and (case.repaired_at or 0) > self.told_at


@dataclass(frozen=True)
class Subject:
    """One server or cable."""

    serial: str
    """The key: `name:HOST` where no serial is known. A cable's is `ends:GUID/PORT GUID/PORT`; see `serials`."""
    kind: Kind
    name: str
    rack: str | None = None
    unit: int | None = None
    details: dict[str, str] = field(default_factory=dict)
    """For tickets, by a label that people read: the model, the driver, a cable's ends."""
    parts: dict[str, str] = field(default_factory=dict)
    """Serial numbers by slot."""
    hold: Mark | None = None
    acknowledged: dict[str, Mark] = field(default_factory=dict)
    """By `fault_key`: faults that are not acted on until they have gone and come again."""
    history_since: float = 0
    """Cases from before its suspect part was swapped do not make a repeat offender."""
    left_at: float | None = None
    """When it lost its name: to another server, to its own serial, or by leaving the inventory."""
    has_persons_drain: bool = False
    """A person's drain was the last that we saw. The scheduler may since have put a reason of its own over it."""
    known_as: str | None = None
    """Its key before its serial was known. The cases under that key are its own."""
    host: str | None = None
    """Of a cable: the server at one end."""
    failed_tests: tuple[FailedTest, ...] = field(default=(), metadata=RARE)

    @property
    def failed_findings(self) -> list[Finding]:
        """Of the acceptance tests that it has not passed since, as far as nobody has acknowledged them."""
        found = (finding for each in self.failed_tests if each.passed_at is None for finding in each.findings)
        return [finding for finding in found if fault_key(finding) not in self.acknowledged]


class Purpose(Enum):
    REPAIR = "repair"
    HOLD = "hold"
    UPGRADE = "upgrade"
    VERIFICATION = "verification"
    """A retest of a host that a job has suspected."""


class Stage(Enum):
    NOTED = "noted"
    """Not taken out, for the reason in `waiting_for`."""
    DRAINING = "draining"
    """Closed to new jobs, or about to be. For a cable: being isolated."""
    FIXING = "fixing"
    RETESTING = "retesting"
    WAITING = "waiting"
    """Out until a person acts: on its ticket, on a hold, or on a failed upgrade."""
    RETURNING = "returning"
    CLOSED = "closed"


class Work(Enum):
    """What the policy can order."""

    DRAIN = "drain"
    REQUEUE = "requeue"
    RESUME = "resume"
    SAVE_EVIDENCE = "save_evidence"
    FIX_CONFIG = "fix_config"
    RESET_GPU = "reset_gpu"
    REBOOT = "reboot"
    POWER_CYCLE = "power_cycle"
    RETEST = "retest"
    UPGRADE = "upgrade"
    ISOLATE = "isolate"
    RESTORE = "restore"


FIXES = (Work.FIX_CONFIG, Work.RESET_GPU, Work.REBOOT, Work.POWER_CYCLE)
"""The ladder, cheapest first."""


class Outcome(Enum):
    STARTED = "started"
    """Written before the work begins. If the run is killed, the work may have happened, and is not repeated."""
    DONE = "done"
    """Carried out. For a retest: passed."""
    FAILED = "failed"
    REFUSED = "refused"
    """Certainly not carried out, as on a busy node. It uses up no rung of the ladder."""
    UNKNOWN = "unknown"
    """A retest that could not tell."""


@dataclass(frozen=True)
class Attempt:
    work: Work
    started_at: float
    boot_id: str | None = None
    """The boot in which it was ordered."""
    outcome: Outcome = Outcome.STARTED
    ended_at: float | None = None
    detail: str = ""
    passed_tests: tuple[str, ...] = field(default=(), metadata=RARE)
    """Of a retest: the acceptance tests that it ran, and that passed."""


@dataclass(frozen=True)
class Case:
    """One spell of trouble or maintenance, from first sight to return. A subject has one open case at most."""

    id: str
    serial: str
    purpose: Purpose
    stage: Stage
    opened_at: float
    since: float
    """When it reached this stage."""
    reason: str
    """One short line, as in the scheduler's reason."""
    faults: tuple[Finding, ...] = ()
    """Worst first. They stay when a reboot erases them from the host's log."""
    last_seen_at: float | None = None
    waiting_for: str = ""
    deadline: float | None = None
    removed_at: float | None = None
    """When we took it out. From then until it is closed, it counts against the budget."""
    is_seen_out: bool = False
    """The scheduler has shown our drain. If that is gone later, a person has resumed the host."""
    attempts: tuple[Attempt, ...] = ()
    bundle: str | None = None
    """The support bundle's path on the controller."""
    incident: str | None = None
    """The same for all cases that share a rack, a switch or a cause."""
    ticket: str | None = None
    """The key of its `Ticket`."""
    parts_before: dict[str, str] = field(default_factory=dict)
    closed_at: float | None = None
    ending: str = ""
    """In a few words, such as `healed by reboot`."""
    request: str = ""
    """What a person is asked to do, also while there is no ticket to say it."""
    is_idle: bool = False
    """Closed to jobs by us, and known to run none."""
    is_held: bool = False
    """A hold has stopped it. Once the subject has none, it is retested."""
    has_tripped: bool = False
    """It was waiting when the breaker tripped. After a reset it waits for room, and does not trip it again."""
    clear_since: float | None = None
    unknown_since: float | None = None
    repaired_at: float | None = None
    """When a person last called it repaired, by closing its ticket or releasing it."""
    shared: tuple[str, ...] = ()
    """The causes for which it is part of its incident."""
    retests_before: int = 0
    """How many of its retests belong to earlier rounds."""


class TicketState(Enum):
    WANTED = "wanted"
    FILING = "filing"
    """Written before the request is sent. Whoever finds this looks for the ticket before creating it."""
    OPEN = "open"
    CLOSED = "closed"


@dataclass(frozen=True)
class Ticket:
    """The policy says what is wanted, and `_tickets` brings the tracker into line when it can."""

    key: str
    """Serial, component and class of fault, or the incident. A fault that returns in a later case gets a suffix."""
    cases: tuple[str, ...]
    title: str
    request: str
    """The one action that is asked for."""
    wanted_at: float
    state: TicketState = TicketState.WANTED
    reference: str | None = None
    """The tracker's name for it, such as `OPS-12`."""
    url: str | None = None
    sent_at: float | None = None
    closed_at: float | None = None
    """When we saw it closed."""
    comments: tuple[str, ...] = ()
    """The policy appends to these."""
    comments_sent: int = 0
    wanted_state: TicketState | None = None
    """OPEN to reopen it after a failed retest, CLOSED when its fault is gone. Cleared once that is done."""
    problem: str = ""
    """Why the tracker is behind."""
    tracker: str | None = None
    """Where it was sent. The inventory may name another tracker later."""
    said_safe: tuple[str, ...] = ()
    """The cases that it last called safe to work on."""
    bundles_sent: tuple[str, ...] = ()
    """Attached, or named where they cannot be."""

    @property
    def is_needed(self) -> bool:
        """It will be open once the tracker is in line."""
        return (self.wanted_state or self.state) is not TicketState.CLOSED


@dataclass(frozen=True)
class Controls:
    pause: Mark | None = None
    breaker: Mark | None = None
    """Set while it is tripped."""


class Entry(Enum):
    EVIDENCE = "evidence"
    DECISION = "decision"
    RESULT = "result"
    OPERATOR = "operator"


@dataclass(frozen=True)
class Event:
    """One line of the history, which is only ever added to."""

    at: float
    entry: Entry
    what: str
    """A word or two that a program can match: a `Work`'s value, `fault`, `closed`, `ticket`, `breaker`, `hold`."""
    text: str
    """A sentence, without the subject's name."""
    serial: str | None = None
    """None for the whole fleet."""
    name: str | None = None
    case: str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    is_news: bool = False
    """Whether it belongs in the digest."""
    number: int | None = None
    """Given by the ledger, in the order of writing."""


@dataclass(frozen=True)
class Books:
    """The ledger as read at one moment."""

    subjects: dict[str, Subject] = field(default_factory=dict)
    cases: dict[str, Case] = field(default_factory=dict)
    """The open ones, by serial."""
    past: dict[str, list[Case]] = field(default_factory=dict)
    """Closed ones, by serial, oldest first, as far back as was asked."""
    tickets: dict[str, Ticket] = field(default_factory=dict)
    """By key: those of the cases above, and all that are not closed or have something left to send."""
    controls: Controls = field(default_factory=Controls)


@dataclass(frozen=True)
class Changes:
    """Written whole or not at all. A record replaces the one with its key."""

    subjects: list[Subject] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)
    controls: Controls | None = None
    events: list[Event] = field(default_factory=list)
    memos: dict[str, Any] = field(default_factory=dict)
    """Small JSON values by name, such as how far the digest has got. None removes one."""


def fault_key(finding: Finding) -> str:
    return f"{finding.check}|{finding.code}|{finding.component}"
