"""Read, compare, write, read again: the one way in which every site object is brought to its wanted state."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..client import MaasClient, UnavailableError

Document = dict[str, Any]

_SECONDS_OF_PATIENCE = 30


class NotYetError(FleetError):
    """Something is missing that an earlier task makes. In check mode that task made nothing, so it is no failure."""


@dataclass(frozen=True)
class Write:
    method: str
    path: str
    form: Mapping[str, Any] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()

    def send(self, client: MaasClient) -> UnavailableError | None:
        """A lost reply is returned, not raised: only reading can tell whether the write landed."""
        try:
            client.submit(self.method, self.path, self.form, self.secrets)
        except UnavailableError as error:
            if error.outcome_unknown:
                return error
            raise
        return None


@dataclass(frozen=True)
class Plan:
    subject: str
    before: Document
    after: Document
    """Both are empty for what does not exist."""
    write: Write | None = None
    """The next one only, since a later one may need an id that this one makes. None if all is as wanted."""

    @property
    def changes(self) -> bool:
        return self.write is not None


class SiteObject(ABC):
    """What the user wants of one thing in MAAS."""

    @abstractmethod
    def plan(self, client: MaasClient) -> Plan:
        """Read MAAS, and change nothing. Raise for what would hurt."""

    def converge(self, client: MaasClient, check_mode: bool = False) -> Plan:
        """Return the first plan, once a new one has nothing left to do. What may have landed is never sent again."""
        first = plan = self.plan(client)
        patience = Deadline(_SECONDS_OF_PATIENCE)
        sent: list[Write] = []
        lost_reply = None
        while plan.write and not check_mode:
            if plan.write in sent:
                raise lost_reply or _not_taken(plan)
            try:
                lost_reply = plan.write.send(client)
                sent.append(plan.write)
            except UnavailableError as error:
                _wait_as_asked(error, patience)
            plan = self.plan(client)
        return first


def differences(before: Document, after: Document) -> Document:
    return {name: value for name, value in after.items() if before.get(name) != value}


def given(**options: Any) -> Document:
    """An option that is left out leaves its field as it is."""
    return {name: value for name, value in options.items() if value is not None}


def _wait_as_asked(error: UnavailableError, patience: Deadline) -> None:
    if not 0 < error.retry_after < patience.remaining:
        raise error
    patience.pause(error.retry_after)


def _not_taken(plan: Plan) -> FleetError:
    left = ", ".join(differences(plan.before, plan.after) or differences(plan.after, plan.before)) or "it"
    return FleetError(
        f"MAAS accepted the change to {plan.subject}, but {left} did not read back as wanted. Look at it in MAAS, "
        "and write the value as MAAS shows it."
    )
