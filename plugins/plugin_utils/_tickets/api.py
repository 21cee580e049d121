"""JSON over HTTP within one run's deadline. It obeys rate limits, and never repeats what may have worked."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from ...module_utils._core.deadline import Deadline
from ...module_utils._core.errors import FleetError, redact
from ...module_utils._core.http import ONE_DOCUMENT, HttpClient, NoAnswerError, Response
from .._report.text import duration, printable
from .trackers import OutageError, RefusedError

_USUAL_WAIT = 60
_SHORTEST_WAIT = 1
_LONGEST_WAIT = 3600
_SHARE_OF_ONE_REQUEST = 0.5
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "gpufleet.cluster"}


@dataclass(frozen=True)
class Timer:
    now: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep


@dataclass(frozen=True, repr=False)
class Endpoint:
    url: str
    headers: Mapping[str, str]
    secrets: Collection[str]
    advice: str
    """What to do if the server does not let us in."""
    validate_certs: bool
    ca_path: str | None


class Api:
    def __init__(self, endpoint: Endpoint, timeout: float, timer: Timer) -> None:
        self._client = HttpClient(endpoint.url, endpoint.validate_certs, endpoint.ca_path, ONE_DOCUMENT)
        self.origin = self._client.origin
        self.base = urlsplit(endpoint.url).path.rstrip("/")
        self.longest_call = timeout * (1 + _SHARE_OF_ONE_REQUEST)
        self._endpoint = endpoint
        self._timeout = timeout
        self._timer = timer
        self._end = timer.now() + timeout

    def call(self, method: str, path: str, body: Any = None) -> Any:
        response = self.send(method, path, body)
        return json.loads(response.text) if response.text else None

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        also: Collection[int] = (),
    ) -> Response:
        """Bytes are sent as they are. Any status but success or one of `also` is an error."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {**_HEADERS, **self._endpoint.headers, **(headers or {})}
        while True:
            response = self._send_once(method, path, headers, content)
            wait = _wait_asked_for(response, self._timer.now())
            if wait is None:
                break
            if self._timer.now() + wait >= self._end:
                raise OutageError(f"{self.origin} limits our requests for {duration(wait)}.", retry_after=wait)
            self._timer.sleep(wait)
        if 200 <= response.status < 300 or response.status in also:
            return response
        raise self._error(response)

    @contextmanager
    def understood(self) -> Iterator[None]:
        """Put this around reading an answer, which may be the login page of a proxy."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            raise OutageError(
                f"{self.origin} gave an answer that is not its API's. Check tickets_url and tickets_tracker.",
                may_have_worked=True,
            ) from None

    def _send_once(self, method: str, path: str, headers: Mapping[str, str], content: bytes | None) -> Response:
        if self._timer.now() >= self._end:
            raise OutageError(f"The {self._timeout:g} s for {self.origin} are used up.")
        # A request gets its full time even near the end: cutting it short would leave its result in doubt.
        deadline = Deadline(self._timeout * _SHARE_OF_ONE_REQUEST)
        try:
            return self._client.send(method, self.base + path, headers, content, deadline)
        except NoAnswerError as error:
            raise OutageError(str(error), may_have_worked=error.was_sent) from None
        except FleetError as error:
            raise OutageError(str(error)) from None

    def _error(self, response: Response) -> FleetError:
        said = printable(redact(_complaint(response.text), self._endpoint.secrets), 300).rstrip(".")
        message = f"{self.origin} answered {response.status}{': ' if said else ''}{said}."
        if response.status >= 500:
            return OutageError(message, may_have_worked=True)
        if response.status == 401 or response.status < 400:
            return OutageError(f"{message} {self._endpoint.advice}")
        return RefusedError(f"{message} {self._endpoint.advice}" if response.status in (403, 404, 410) else message)


def _wait_asked_for(response: Response, now: float) -> float | None:
    """GitHub's limits also answer 403."""
    is_used_up = response.headers.get("x-ratelimit-remaining") == "0"
    after = response.headers.get("retry-after")
    is_forbidden_for_now = response.status == 403 and (after or is_used_up or "rate limit" in response.text.lower())
    if response.status != 429 and not is_forbidden_for_now:
        return None
    try:
        if after:
            wait = float(after) if after[0].isdigit() else parsedate_to_datetime(after).timestamp() - now
        else:
            wait = int(response.headers["x-ratelimit-reset"]) - now if is_used_up else _USUAL_WAIT
    except (ValueError, KeyError):
        wait = _USUAL_WAIT
    return min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT)


def _complaint(text: str) -> str:
    """The words in an error of Jira, GitHub or Slack. A page of HTML has none worth showing."""
    try:
        answer = json.loads(text)
    except ValueError:
        return "" if text.lstrip().startswith("<") else text.strip()
    if not isinstance(answer, dict):
        return text
    return " ".join(_words([answer.get(name) for name in ("message", "errorMessages", "errors", "error")]))


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{name}: {item}" for name, item in value.items())
    elif isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif value:
        yield str(value)
