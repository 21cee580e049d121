"""Who may talk to the BMC: passwords, sessions and the lockout."""

import base64
import itertools
import secrets
import time
from collections import defaultdict

from .https import Request
from .machine import Machine
from .messages import RefusedError
from .service import Service

_MAX_SESSIONS = 8
_SESSION_SECONDS = 1800
_FAILURES_TO_LOCK = 3
_FAILURE_WINDOW_SECONDS = 60


class Access(Service):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._spec = machine.spec
        self.failed_logins = 0
        self._recent_failures: dict[str, list[float]] = defaultdict(list)
        self._locked_until: dict[str, float] = {}
        self._sessions: dict[str, tuple[str, float]] = {}
        self._session_ids = itertools.count(1)

    @property
    def sessions(self) -> dict[str, str]:
        """The tokens of the open sessions, by id."""
        return {id_: token for id_, (token, end) in self._sessions.items() if time.monotonic() < end}

    def authenticate(self, request: Request) -> None:
        if request.headers.get("X-Auth-Token") in self.sessions.values():
            return
        scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Basic":
            raise RefusedError("AccessDenied")
        try:
            username, _, password = base64.b64decode(encoded).decode().partition(":")
        except ValueError:
            raise RefusedError("AccessDenied") from None
        self._log_in(request.source, username, password)

    def open_session(self, source: str, username: object, password: object) -> str:
        self._log_in(source, username, password)
        if len(self.sessions) >= _MAX_SESSIONS:
            raise RefusedError("RAC0218")
        session_id = str(next(self._session_ids))
        self._sessions[session_id] = (secrets.token_hex(16), time.monotonic() + _SESSION_SECONDS)
        return session_id

    def close_session(self, session_id: str) -> None:
        del self._sessions[session_id]

    def _log_in(self, source: str, username: object, password: object) -> None:
        now = time.monotonic()
        if now < self._locked_until.get(source, 0):
            raise RefusedError("AccessDenied")
        if (username, password) == (self._spec.username, self._spec.password):
            return
        self.failed_logins += 1
        recent = [moment for moment in self._recent_failures[source] if now - moment < _FAILURE_WINDOW_SECONDS]
        self._recent_failures[source] = [*recent, now]
        if len(recent) + 1 >= _FAILURES_TO_LOCK:
            self._locked_until[source] = now + self._spec.lockout_seconds
        raise RefusedError("AccessDenied")
