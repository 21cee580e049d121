"""One HTTP request with a deadline. It uses no proxy and follows no redirect, so credentials go only where told."""

from __future__ import annotations

import ssl
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

from .deadline import Deadline
from .errors import FleetError
from .sizes import SizeLimit, TooLargeError
from .watchdog import cut_off_at

_ADVICE = "Check that the address is the right server's, and see that server's log."
WHOLE_FLEET = SizeLimit(2**30, _ADVICE)
"""UFM lists every port in one reply, and MAAS every machine."""
ONE_DOCUMENT = SizeLimit(32 * 2**20, _ADVICE)


class NoAnswerError(FleetError):
    """If `was_sent`, the server may have carried the request out all the same."""

    def __init__(self, message: str, was_sent: bool) -> None:
        super().__init__(message)
        self.was_sent = was_sent


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """The names are in lower case."""
    text: str


class HttpClient:
    """Talks to one server, over a new connection for each request. Threads may share it."""

    def __init__(
        self,
        url: str,
        validate_certs: bool = True,
        ca_path: str | None = None,
        limit: SizeLimit = WHOLE_FLEET,
        ca_variable: str | None = None,
    ) -> None:
        """`ca_variable` is what the inventory calls `ca_path`."""
        # The errors do not repeat the URL, which might hold a password.
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise FleetError("The URL has a malformed host or port.") from None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise FleetError("The URL must start with http:// or https:// and name a host.")
        if parts.username is not None:
            raise FleetError("The URL must not hold a user name or password.")
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self._host = parts.hostname
        self._limit = limit
        self._ca_setting = f"ca_path ({ca_variable} in the inventory)" if ca_variable else "ca_path"
        self._tls = tls_context(validate_certs, ca_path) if parts.scheme == "https" else None
        self._port = port or (443 if self._tls else 80)

    def send(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes | None, deadline: Deadline
    ) -> Response:
        with closing(self._connect(deadline)) as connection, cut_off_at(deadline, connection.sock):
            try:
                connection.request(method, path, body, dict(headers))
                with connection.getresponse() as reply:
                    text = read_body(reply, self._limit, "a reply that").decode(errors="replace")
            except TooLargeError as error:
                raise NoAnswerError(f"{self.origin} sent {error}", was_sent=True) from None
            except (OSError, HTTPException) as error:
                raise self._no_answer(_reason(error), deadline, was_sent=True) from None
        if deadline.expired:
            # A reply that was cut off can look complete.
            raise self._no_answer("timed out", deadline, was_sent=True)
        return Response(reply.status, {name.lower(): value for name, value in reply.getheaders()}, text)

    def _connect(self, deadline: Deadline) -> HTTPConnection:
        # A timeout of zero would make the socket non-blocking.
        timeout = max(deadline.remaining, 0.001)
        connection = (
            HTTPSConnection(self._host, self._port, timeout=timeout, context=self._tls)
            if self._tls
            else HTTPConnection(self._host, self._port, timeout=timeout)
        )
        try:
            connection.connect()
        except ssl.SSLCertVerificationError as error:
            raise FleetError(
                f"The certificate of {self.origin} is not trusted: {error.verify_message.rstrip('.')}. "
                f"Set {self._ca_setting} to the certificate of its authority, or to its own if it is self-signed, "
                "and use a name that the certificate lists."
            ) from None
        except OSError as error:
            connection.close()
            raise self._no_answer(_reason(error), deadline, was_sent=False) from None
        return connection

    def _no_answer(self, reason: str, deadline: Deadline, was_sent: bool) -> NoAnswerError:
        if deadline.expired:
            return NoAnswerError(f"{self.origin} did not answer within {deadline.seconds:g} s.", was_sent)
        return NoAnswerError(f"{self.origin} did not answer: {reason}.", was_sent)


def read_body(reply: HTTPResponse, limit: SizeLimit, what: str) -> bytes:
    if reply.length is None:
        return limit.read(reply.read, what)
    limit.check(reply.length, what)
    # Only a read of the whole notices that it is shorter than announced.
    return reply.read()


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return "its reply is incomplete, or is not HTTP"


def tls_context(validate_certs: bool, ca_path: str | None) -> ssl.SSLContext:
    if not validate_certs:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    try:
        if ca_path and Path(ca_path).is_dir():
            return ssl.create_default_context(capath=ca_path)
        return ssl.create_default_context(cafile=ca_path)
    except OSError as error:
        raise FleetError(
            f"The authorities in {ca_path} cannot be loaded: {_reason(error)}. "
            "They must be PEM, on the host that runs this task."
        ) from None
