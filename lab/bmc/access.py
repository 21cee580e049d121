"""Who may talk to the BMC: accounts, passwords, sessions and the lockout."""

import base64
import itertools
import secrets
import time
from collections import defaultdict
from typing import ClassVar

from .https import Json, Reply, Request
from .machine import Machine
from .messages import RefusedError, success
from .resources import MANAGER, ROOT, collection, link
from .service import Service

_MAX_SESSIONS = 8
_SESSION_SECONDS = 1800
_FAILURES_TO_LOCK = 3
_FAILURE_WINDOW_SECONDS = 60
_SLOW_CHANGE_SECONDS = 5
_SLOTS = 16
_SERVICE = f"{ROOT}/AccountService"
_ACCOUNTS = f"{_SERVICE}/Accounts"
_ATTRIBUTES = f"{MANAGER}/Oem/Dell/DellAttributes/iDRAC.Embedded.1"
_MESSAGES = {
    "RAC1276": (400, "The password does not meet the password policy."),
    "SWC1908": (403, "The default password is still in use, and must be changed first."),
}


class Access(Service):
    FAULTS: ClassVar[dict[str, str]] = {
        "must_change_password": "The factory password is good for nothing but changing it, through Dell's attributes.",
        "strict_password_policy": "Every new password is refused.",
        "lost_password_change": "A password change is neither carried out nor answered.",
        "lost_password_reply": "A password change is carried out and not answered.",
        "slow_password_change": "A new password takes effect five seconds after it is accepted.",
    }

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._spec = machine.spec
        self.slot = 2
        """Of the one account. Slot 1 is reserved."""
        self.failed_logins = 0
        self.lockouts = 0
        self._passwords = [(0.0, self._spec.password)]
        """Each with the time from which it holds."""
        self._recent_failures: dict[str, list[float]] = defaultdict(list)
        self._locked_until: dict[str, float] = {}
        self._sessions: dict[str, tuple[str, float]] = {}
        self._session_ids = itertools.count(1)

    @property
    def sessions(self) -> dict[str, str]:
        """The tokens of the open sessions, by id."""
        return {id_: token for id_, (token, end) in self._sessions.items() if time.monotonic() < end}

    @property
    def password(self) -> str:
        return next(password for start, password in reversed(self._passwords) if start <= time.monotonic())

    @password.setter
    def password(self, password: str) -> None:
        self._passwords.append((0, password))

    def resources(self) -> dict[str, Json]:
        empty = {"UserName": "", "Enabled": False, "RoleId": "None", "Password": None, "PasswordChangeRequired": False}
        taken = {**empty, "UserName": self._spec.username, "Enabled": True, "RoleId": "Administrator"}
        return {
            ROOT: {"AccountService": link(_SERVICE)},
            _SERVICE: {"Accounts": link(_ACCOUNTS), "MinPasswordLength": 0, "MaxPasswordLength": 127},
            **collection(
                _ACCOUNTS, {str(slot): taken if slot == self.slot else empty for slot in range(1, _SLOTS + 1)}
            ),
        }

    def write(self, request: Request) -> Reply | None:
        if request.method != "PATCH" or request.path not in (_ATTRIBUTES, f"{_ACCOUNTS}/{self.slot}"):
            return None
        faults, password = self.machine.faults, self._password_in(request)
        if not isinstance(password, str):
            raise RefusedError("MalformedJSON")
        if "lockdown" in faults:
            raise RefusedError("SYS406")
        if "strict_password_policy" in faults:
            raise RefusedError("RAC1276", among=_MESSAGES)
        if "lost_password_change" not in faults:
            delay = _SLOW_CHANGE_SECONDS if "slow_password_change" in faults else 0
            self._passwords.append((time.monotonic() + delay, password))
            self._sessions.clear()
        if faults & {"lost_password_change", "lost_password_reply"}:
            raise ConnectionAbortedError
        return success()

    def _password_in(self, request: Request) -> object:
        body = request.body if isinstance(request.body, dict) else {}
        if request.path == _ATTRIBUTES:
            return body.get("Attributes", {}).get(f"Users.{self.slot}.Password")
        return body.get("Password")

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
        must_change = "must_change_password" in self.machine.faults and password == self._spec.password
        # The one way out that Dell's own script takes.
        if must_change and (request.method, request.path) != ("PATCH", _ATTRIBUTES):
            raise RefusedError("SWC1908", among=_MESSAGES)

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
        if (username, password) == (self._spec.username, self.password):
            return
        self.failed_logins += 1
        recent = [moment for moment in self._recent_failures[source] if now - moment < _FAILURE_WINDOW_SECONDS]
        self._recent_failures[source] = [*recent, now]
        if len(recent) + 1 >= _FAILURES_TO_LOCK:
            self.lockouts += 1
            self._locked_until[source] = now + self._spec.lockout_seconds
        raise RefusedError("AccessDenied")
