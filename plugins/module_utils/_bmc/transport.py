"""The wire under the `redfish` package.

The stock adapter of `requests` times each read and not the whole answer, so a BMC that trickles never runs out of
time. Nor does it say whether a request that failed had been sent.
"""

from __future__ import annotations

import contextlib
import gzip
import io
import re
import socket
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from typing import Any
from urllib.parse import urljoin, urlsplit

from requests import PreparedRequest, Response
from requests.adapters import BaseAdapter

from .._core.deadline import Deadline
from .._core.errors import FleetError
from .._core.http import ONE_DOCUMENT, read_body
from .._core.sizes import TooLargeError
from .._core.watchdog import cut_off_at
from .address import Address
from .errors import SilentError, UnansweredWriteError, UnreachableError
from .trust import Trust


class Transport(BaseAdapter):
    """One connection to one BMC. It talks to no other host, whatever a link or a redirect says."""

    def __init__(self, address: Address, trust: Trust) -> None:
        super().__init__()
        self.deadline = Deadline(0)
        """Set before each request."""
        self._address = address
        self._trust = trust
        self._http = HTTPConnection(address.host, address.port)
        self._http.auto_open = 0  # It would reconnect without TLS.
        self._http.default_port = 443 if address.scheme == "https" else 80

    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        is_read = request.method == "GET"
        # Some BMCs drop a connection that is used again. A read can be repeated then, but a write cannot.
        if is_read and self._http.sock is not None:
            with contextlib.suppress(OSError, HTTPException):
                return self._exchange(request)
        self._connect()
        try:
            return self._exchange(request)
        except (OSError, HTTPException) as error:
            failure = self._failure(error)
            raise (failure if is_read else UnansweredWriteError(str(failure))) from None

    def close(self) -> None:
        self._http.close()

    def _connect(self) -> None:
        self.close()
        try:
            self._http.sock = self._trust.connect(self._address, self.deadline)
        except OSError as error:
            raise self._failure(error) from None

    def _exchange(self, request: PreparedRequest) -> Response:
        self._http.sock.settimeout(self.deadline.seconds)
        with cut_off_at(self.deadline, self._http.sock):
            self._http.request(str(request.method), request.path_url, request.body, dict(request.headers))
            answer = self._http.getresponse()
            content = self._content(request, answer)
        # An answer that was cut off can look complete.
        if self.deadline.expired:
            raise socket.timeout

        response = Response()
        response.request, response.url, response.status_code = request, str(request.url), answer.status
        response.headers.update(answer.getheaders())
        response.raw = io.BytesIO(content)
        if response.is_redirect and not self._may_follow(request, response.headers["Location"]):
            del response.headers["Location"]
        return response

    def _content(self, request: PreparedRequest, answer: HTTPResponse) -> bytes:
        what = f"The reply of the BMC at {self._address.endpoint}"
        try:
            content = read_body(answer, ONE_DOCUMENT, what)
            if answer.getheader("Content-Encoding") != "gzip":
                return content
            return ONE_DOCUMENT.read(gzip.GzipFile(fileobj=io.BytesIO(content)).read, what)
        except EOFError:
            raise IncompleteRead(b"") from None
        except TooLargeError as error:
            self.close()
            raise (error if request.method == "GET" else UnansweredWriteError(str(error))) from None

    def _may_follow(self, request: PreparedRequest, location: str) -> bool:
        """A write that is redirected would be repeated, or turned into a read that seems to succeed."""
        return request.method == "GET" and urlsplit(urljoin(self._address.url, location)).hostname == self._address.host

    def _failure(self, error: Exception) -> FleetError:
        where = f"The BMC at {self._address.endpoint}"
        if self.deadline.expired or isinstance(error, socket.timeout):
            return SilentError(
                f"{where} did not answer within {self.deadline.seconds:g} s. "
                "Check its address and its network, or restart it."
            )
        reason = re.sub(r" \(_ssl\.c:\d+\)", "", getattr(error, "strerror", None) or type(error).__name__)
        return UnreachableError(f"{where} cannot be reached ({reason}). Check its address, its power and its network.")
