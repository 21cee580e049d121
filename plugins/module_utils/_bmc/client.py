"""Redfish requests on the `redfish` package, with its unsafe defaults overridden."""

from __future__ import annotations

import base64
import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from .._core.deadline import Deadline
from .._core.errors import FleetError, redact
from .address import Address
from .documents import Json, dig, link
from .errors import FailedReadError, RefusedError, UnansweredWriteError, UnavailableError, WrongPasswordError
from .trust import Trust

try:
    from redfish.rest.v1 import HttpClient, RestResponse, RetriesExhaustedError
    from requests import Request

    from .transport import Transport
except ImportError:
    HAS_REDFISH = False
else:
    HAS_REDFISH = True
    # At debug level it logs credentials.
    logging.getLogger("redfish.rest.v1").disabled = True

_BUSY_MESSAGES = {"SYS518", "SWC0700", "InvalidOperationForSystemState"}
_BUSY_PAUSE_SECONDS = 3
_GATEWAY_ERRORS = (502, 504)
_MAX_PAGES = 100


@dataclass(frozen=True)
class Login:
    username: str
    password: str = field(repr=False)

    @property
    def token(self) -> str:
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()


@dataclass(frozen=True)
class Answer:
    body: Json
    etag: str | None
    location: str | None


class Client:
    """It uses Basic authentication, so a task that is killed leaves no session to fill the BMC's few slots."""

    def __init__(self, address: Address, login: Login, trust: Trust, timeout: float, wait_if_busy: bool = True) -> None:
        self._login = login
        self._timeout = timeout
        self._wait_if_busy = wait_if_busy
        self._transport = Transport(address, trust)
        # By default it would send every request, a reset too, up to eleven times.
        self._redfish = HttpClient(address.url, timeout=timeout, max_retry=0, check_connectivity=False)
        self._redfish.set_authorization_key(f"Basic {login.token}")
        session = self._redfish._session
        session.trust_env = False  # No proxies, and no credentials from .netrc.
        for scheme in ("https://", "http://"):
            session.mount(scheme, self._transport)

    def close(self) -> None:
        self._transport.close()

    def get(self, uri: str, compressed: bool = False) -> Json:
        return self._request("GET", uri, headers={"Accept-Encoding": "gzip"} if compressed else None).body

    def get_without_login(self, uri: str) -> Json:
        self._redfish.set_authorization_key(None)
        try:
            return self.get(uri)
        finally:
            self._redfish.set_authorization_key(f"Basic {self._login.token}")

    def get_staged(self, uri: str) -> Answer | None:
        """Read a settings object. AMI's firmware has none until something is staged."""
        try:
            return self._request("GET", uri)
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def members(self, uri: str, expand: bool) -> list[Json]:
        """Every member of a collection, in full."""
        members = self.member_links(uri, expand)
        return [member if len(member) > 1 else self.get(member["@odata.id"]) for member in members]

    def member_links(self, uri: str, expand: bool = False) -> list[Json]:
        page = self._expanded(uri) if expand else self.get(uri)
        members: dict[str | None, Json] = {}
        for _ in range(_MAX_PAGES):
            known = len(members)
            for member in page.get("Members") or []:
                members.setdefault(link(member), member)
            next_page = page.get("Members@odata.nextLink")
            if not next_page or len(members) == known:
                return [member for member_uri, member in members.items() if member_uri]
            page = self.get(next_page)
        raise FleetError(f"The BMC's list {uri} does not end after {_MAX_PAGES} pages. Restart the BMC.")

    def post(self, uri: str, body: Json) -> Answer:
        """NVIDIA's own client restarts a DGX's BMC with If-Match. After a 428 nothing has been done."""
        return self._write_without_etag("POST", uri, body)

    def upload(self, uri: str, content_type: str, size: int, chunks: Iterable[bytes], timeout: float) -> Answer:
        """POST a body piece by piece, and only once. The `redfish` package would build all of it in memory."""
        path = _local_path(uri)
        headers = {"Accept": "application/json", "Authorization": f"Basic {self._login.token}"}
        request = Request("POST", self._redfish.get_base_url() + path, headers).prepare()
        request.headers.update({"Content-Type": content_type, "Content-Length": str(size)})
        request.body = chunks  # type: ignore[assignment]
        self._transport.deadline = Deadline(timeout)
        return self._interpret("POST", path, RestResponse(None, self._transport.send(request)))

    def delete(self, uri: str) -> None:
        self._request("DELETE", uri)

    def patch(self, uri: str, body: Json) -> Answer:
        """Firmware disagrees on how an ETag is spelt. After a 412 or 428 nothing has changed, so the next is tried."""
        current = self.get_staged(uri)
        if current and current.etag:
            strong = current.etag.removeprefix("W/")
            for spelling in dict.fromkeys([current.etag, strong, strong.strip('"')]):
                try:
                    return self._request("PATCH", uri, body, {"If-Match": spelling})
                except RefusedError as error:
                    if error.status != 412:
                        raise
        return self._write_without_etag("PATCH", uri, body)

    def _write_without_etag(self, method: str, uri: str, body: Json) -> Answer:
        try:
            return self._request(method, uri, body)
        except RefusedError as error:
            if error.status != 428:
                raise
        return self._request(method, uri, body, {"If-Match": "*"})

    def _expanded(self, uri: str) -> Json:
        try:
            return self.get(f"{uri}?$expand=.($levels=1)")
        except RefusedError:
            return self.get(uri)

    def _request(
        self, method: str, uri: str, body: Json | None = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        path = _local_path(uri)
        # Compression turns some BMCs' ETags weak.
        all_headers = {"Accept": "application/json", "Accept-Encoding": "identity", **(headers or {})}
        deadline = self._transport.deadline = Deadline(self._timeout)
        while True:
            try:
                return self._interpret(method, path, self._send(method, path, body, all_headers))
            except RefusedError as error:
                if not (error.message_ids & _BUSY_MESSAGES or (error.status == 503 and method == "GET")):
                    raise
                if not self._wait_if_busy or deadline.remaining < 2 * _BUSY_PAUSE_SECONDS:
                    raise UnavailableError(f"{error} Run again once it is ready, or restart the BMC.") from None
            deadline.pause(_BUSY_PAUSE_SECONDS)

    def _send(self, method: str, path: str, body: Json | None, headers: dict[str, str]) -> Any:
        send = getattr(self._redfish, method.lower())
        try:
            return send(path, headers=headers) if body is None else send(path, headers=headers, body=body)
        except RetriesExhaustedError as error:
            cause = error.__cause__
        raise cause if isinstance(cause, FleetError) else FleetError(f"{method} {path} failed: {cause}.")

    def _interpret(self, method: str, path: str, response: Any) -> Answer:
        if response.status == 401:
            raise WrongPasswordError(
                f"The BMC refused the password of {self._login.username}. It was tried only once, because a few "
                "failures lock you out. Check bmc_username and bmc_password, or wait for a lockout to end."
            )
        body = _json_object(response.text)
        if response.status >= 300:
            message_ids, explanation = _complaint(body)
            explanation = redact(explanation, [self._login.password, self._login.token])
            sentence = f"The BMC refused {method} {path} with HTTP {response.status}. {explanation}".strip()
            if method == "GET" and response.status in (500, *_GATEWAY_ERRORS):
                raise FailedReadError(f"{sentence} Run again, or restart the BMC.", response.status, message_ids)
            if response.status in _GATEWAY_ERRORS:
                # Its web server gave up on the service behind it, which may go on with the request.
                raise UnansweredWriteError(sentence)
            raise RefusedError(sentence, response.status, message_ids)
        if body is None and method == "GET":
            raise FleetError(f"{path} is not a Redfish document. Check that the address is a BMC's, with Redfish on.")
        return Answer(
            body or {}, response.getheader("ETag") or dig(body, "@odata.etag"), response.getheader("Location")
        )


def _local_path(uri: str) -> str:
    parts = urlsplit(uri)
    return "/" + parts.path.lstrip("/") + (f"?{parts.query}" if parts.query else "")


def _json_object(content: str) -> Json | None:
    try:
        document = json.loads(content)
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def _complaint(body: Json | None) -> tuple[list[str], str]:
    """The ids of an error's messages, without the registry's name, which varies; and their text."""
    details = dig(body, "error", "@Message.ExtendedInfo") or []
    message_ids, sentences = [], []
    for detail in details if isinstance(details, list) else [details]:
        message_ids.append(str(dig(detail, "MessageId") or "").rpartition(".")[2])
        sentences += [dig(detail, "Message"), message_ids[-1] and f"({message_ids[-1]})", dig(detail, "Resolution")]
    return message_ids, " ".join(map(str, filter(None, sentences or [dig(body, "error", "message")])))
