"""Which password each BMC has, by its role alone, and when logins failed there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument
from .._fleet.state_dir import locked

# Dell and Supermicro lock at the third failure, and Dell counts for 60 s.
FAILURES_ALLOWED = 2
WINDOW_SECONDS = 65


@dataclass
class Account:
    in_force: str | None = None
    changing_to: str | None = None
    """Noted before the write, and cleared by the next login."""
    refused: list[str] = field(default_factory=list)
    """Since the last login that succeeded, the latest last."""

    def likeliest_first(self, roles: Iterable[str]) -> list[str]:
        def unlikeliness(role: str) -> tuple[int, bool, bool]:
            refusal = self.refused.index(role) if role in self.refused else -1
            return refusal, role != self.changing_to, role != self.in_force

        return sorted(roles, key=unlikeliness)

    def was_refused(self, role: str) -> None:
        self.refused = [*(other for other in self.refused if other != role), role]


@dataclass
class Entries:
    accounts: dict[str, Account]
    """By user@host:port."""
    failures: dict[str, list[float]]
    """Unix times, by host:port. A login is noted before it is tried, and struck out unless it is refused."""

    def account(self, username: str, endpoint: str) -> Account:
        return self.accounts.setdefault(f"{username}@{endpoint}", Account())

    def seconds_until_safe(self, endpoint: str, now: float, allowed: int = FAILURES_ALLOWED) -> float:
        """How long until one more failure would be among the allowed ones."""
        recent = sorted(_recent(self.failures.get(endpoint, []), now))
        return 0 if len(recent) < allowed else recent[-allowed] + WINDOW_SECONDS - now

    def note_failure(self, endpoint: str, now: float) -> None:
        self.failures[endpoint] = [*_recent(self.failures.get(endpoint, []), now), now]

    def strike_failure(self, endpoint: str, moment: float) -> None:
        if moment in self.failures.get(endpoint, []):
            self.failures[endpoint].remove(moment)

    def stored(self) -> dict[str, object]:
        return {
            "accounts": {key: asdict(account) for key, account in self.accounts.items() if account != Account()},
            "failures": {endpoint: list(moments) for endpoint, moments in self.failures.items() if moments},
        }


class LoginBook:
    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "bmc_logins.json"
        self._document = StoredDocument(self.path, version=1)

    def read(self) -> Entries:
        content = self._document.read()
        try:
            return Entries(
                {key: Account(**account) for key, account in content.get("accounts", {}).items()},
                {endpoint: list(map(float, moments)) for endpoint, moments in content.get("failures", {}).items()},
            )
        except (AttributeError, TypeError, ValueError):
            raise FleetError(f"{self.path} is damaged. Remove it: the next login finds out what it held.") from None

    @contextmanager
    def editing(self) -> Iterator[Entries]:
        with locked(self.path.parent):
            entries = self.read()
            before = entries.stored()
            yield entries
            if (after := entries.stored()) != before:
                self._document.write(after)


def _recent(moments: list[float], now: float) -> list[float]:
    """One that seems to lie ahead is from before the clock was set back."""
    return [moment for moment in moments if abs(now - moment) < WINDOW_SECONDS]
