"""Requests to UFM's REST API, and what is no answer although it looks like one."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from ..._core.deadline import Deadline
from ..._core.errors import FleetError, redact
from ..._core.http import HttpClient, NoAnswerError, Response
from ..connection import Connection

State = TypeVar("State")

LONGEST_LOG = 10_000
"""UFM gives no more lines than these."""
_READ_PAUSES = (0.2, 1.0)
_POLL_PAUSES = (0.05, 5.0)
_GATEWAY_ERRORS = (502, 503, 504)
_LONGEST_EXPLANATION = 300
_API_PATH = re.compile(r"/(ufmRest(V\d)?|ufm_web|ufm)(/.*)?$")


class NoDataError(FleetError):
    """UFM said 200 and gave nothing, as it does for what it lacks or has yet to load. The truth is unknown."""


class RefusedError(FleetError):
    """UFM understood and said no. Asking again will not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UnavailableError(FleetError):
    """A fault that may pass. If `outcome_unknown`, UFM may have carried the request out."""

    def __init__(self, message: str, outcome_unknown: bool) -> None:
        super().__init__(message)
        self.outcome_unknown = outcome_unknown


class UfmClient:
    """Paths start after the prefix, as in `/resources/ports`. Threads may share it."""

    def __init__(self, connection: Connection) -> None:
        url = (connection.url or "").strip()
        url = url if "://" in url else f"https://{url}"
        self._http = HttpClient(url, connection.validate_certs, connection.ca_path, ca_variable="ufm_ca_path")
        self._token = (connection.token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise FleetError("UFM's token holds a line break or a character that no token has. Copy it again.")
        login = base64.b64encode(f"{connection.username}:{connection.password}".encode()).decode()
        # The prefix chooses how to log in. A token goes under `Basic` too, as it is.
        self._authorization = f"Basic {self._token or login}"
        self._root = _API_PATH.sub("", urlsplit(url).path.rstrip("/")) + ("/ufmRestV3" if self._token else "/ufmRest")
        self._secrets = [self._token, connection.password or "", login]
        self.timeout = connection.timeout

    def read_list(self, path: str, **query: Any) -> list[Any]:
        """An empty list is an answer. Anything but a list raises `NoDataError`."""
        data = self.read(path, **query)
        if isinstance(data, dict) and isinstance(data.get("data"), list):
            data = data["data"]
        if not isinstance(data, list):
            raise _no_data(path)
        return data

    def read_records(self, path: str, **query: Any) -> list[dict[str, Any]]:
        records = self.read_list(path, **query)
        if not all(record and isinstance(record, dict) for record in records):
            raise _no_data(path)
        return records

    def read_object(self, path: str, **query: Any) -> dict[str, Any]:
        """UFM wraps some single objects in a list."""
        data = self.read(path, **query)
        if isinstance(data, list) and len(data) == 1:
            data = data[0]
        if not data or not isinstance(data, dict):
            raise _no_data(path)
        return data

    def read_log(self, name: str, lines: int = LONGEST_LOG) -> str:
        """The end of the log `Event`, `SM` or `UFM`."""
        content = self.read_object(f"/app/logs/{name}", length=min(lines, LONGEST_LOG)).get("content")
        if not isinstance(content, str):
            raise _no_data(f"/app/logs/{name}")
        return content

    def read(self, path: str, **query: Any) -> Any:
        """Whatever JSON comes, `{}` too. Tries again after a passing fault, all within one timeout."""
        target = f"{path}?{urlencode(query)}" if query else path
        deadline = Deadline(self.timeout)
        for pause in _READ_PAUSES:
            try:
                return self._decode(path, self._request("GET", target, None, deadline))
            except UnavailableError:
                if pause >= deadline.remaining:
                    raise
                deadline.pause(pause)
        return self._decode(path, self._request("GET", target, None, deadline))

    def write(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Response:
        """Sent once. Success only says that UFM took it: read the state back."""
        return self._request(method, path, None if body is None else json.dumps(body).encode(), Deadline(self.timeout))

    def wait_for(
        self, read: Callable[[], State], is_reached: Callable[[State], bool], seconds: float | None = None
    ) -> State:
        """Return the first state that `is_reached`, or the last when time is up. UFM shows a change after a sweep."""
        deadline = Deadline(self.timeout if seconds is None else seconds)
        pause, longest_pause = _POLL_PAUSES
        while not is_reached(state := read()) and not deadline.expired:
            deadline.pause(pause)
            pause = min(2 * pause, longest_pause)
        return state

    def _request(self, method: str, target: str, body: bytes | None, deadline: Deadline) -> Response:
        headers = {"Authorization": self._authorization, "Accept": "application/json"}
        if body is not None:
            headers["Content-Type"] = "application/json"
        try:
            response = self._http.send(method, self._root + target, headers, body, deadline)
        except NoAnswerError as error:
            message = f"UFM at {error} Check that it runs and that this host reaches it."
            raise UnavailableError(message, error.was_sent) from None
        if response.status >= 300:
            raise self._error(f"{method} {target.partition('?')[0]}", response)
        # An action's 202 carries a line of HTML that points to its job.
        if _is_page(response) and "location" not in response.headers:
            raise self._not_the_api(target)
        return response

    def _decode(self, path: str, response: Response) -> Any:
        if not response.text.strip():
            raise _no_data(path)
        try:
            return json.loads(response.text)
        except ValueError:
            raise self._not_the_api(path) from None

    def _error(self, request: str, response: Response) -> FleetError:
        status = response.status
        location = response.headers.get("location", "")
        if status == 401 or (status < 400 and "login" in location.lower()):
            what = "token. It may have been revoked" if self._token else "username and password"
            return RefusedError(f"UFM refused the {what}. Check the login that this task is given.", 401)
        if status < 400:
            elsewhere = self._quoted(_API_PATH.sub("", location.partition("?")[0])) or "another address"
            return FleetError(
                f"{self._http.origin} redirects to {elsewhere}. If that is your UFM, set ufm_url (url) to it."
            )
        if status == 403:
            return RefusedError(f"UFM does not allow this user {request}. Changes need a system administrator.", status)
        explanation = "" if _is_page(response) else self._quoted(response.text)
        message = f"UFM answered {request} with {status}{': ' if explanation else ''}{explanation}."
        if status in _GATEWAY_ERRORS:
            return UnavailableError(f"{message} It may be starting, or be the standby of a pair.", status != 503)
        if status >= 500:
            return UnavailableError(f"{message} Its ufm.log may say why.", outcome_unknown=True)
        if status == 404 and not explanation:
            message += " Check url, and that this version of UFM has the call."
        return RefusedError(message, status)

    def _not_the_api(self, target: str) -> FleetError:
        return FleetError(
            f"{self._http.origin} answered {target.partition('?')[0]} with a web page or other text, not with data. "
            "Check the login, and that url is UFM's own address and no portal's."
        )

    def _quoted(self, text: str) -> str:
        """A server's own words, without what it may repeat of the request."""
        secrets = [*self._secrets, *(json.dumps(secret)[1:-1] for secret in self._secrets)]
        shown = "".join(sign if sign.isprintable() else " " for sign in redact(text, secrets))
        return " ".join(shown.split())[:_LONGEST_EXPLANATION].rstrip(".")


def _is_page(response: Response) -> bool:
    """By its text, because UFM labels some JSON as HTML."""
    return response.text.lstrip().startswith("<")


def _no_data(path: str) -> NoDataError:
    return NoDataError(f"UFM answered {path} without data. It may be starting: try again in some minutes.")
