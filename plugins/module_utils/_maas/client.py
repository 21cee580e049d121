"""Signed requests to MAAS's version 2 API, and what its refusals mean."""

from __future__ import annotations

import json
import re
import time
import uuid
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from .._core.deadline import Deadline
from .._core.errors import FleetError, redact
from .._core.http import HttpClient, NoAnswerError, Response

_READ_PAUSES = (0.2, 1.0)
_GATEWAY_ERRORS = (502, 504)
_LONGEST_EXPLANATION = 400


class RefusedError(FleetError):
    """MAAS understood and said no. Asking again will not help."""


class UnavailableError(FleetError):
    """A fault that may pass. If `outcome_unknown`, MAAS may have carried the request out."""

    def __init__(self, message: str, outcome_unknown: bool, retry_after: float = 0) -> None:
        super().__init__(message)
        self.outcome_unknown = outcome_unknown
        self.retry_after = retry_after


class MaasClient:
    def __init__(
        self, url: str, api_key: str, timeout: float = 60, validate_certs: bool = True, ca_path: str | None = None
    ) -> None:
        self._key = api_key.strip().split(":")
        if len(self._key) != 3 or not all(self._key):
            raise FleetError(
                "The MAAS API key must be three parts joined by colons. `maas apikey --username USER` prints it."
            )
        self._http = HttpClient(url, validate_certs, ca_path, ca_variable="maas_ca_path")
        prefix = re.sub(r"(/MAAS)?(/api/2\.0)?$", "", urlsplit(url).path.rstrip("/"), count=1)
        self._root = f"{prefix}/MAAS/api/2.0/"
        self._timeout = timeout

    def read(self, path: str, **query: Any) -> Any:
        """Tries again after a passing fault, all within one timeout."""
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        deadline = Deadline(self._timeout)
        for usual_pause in _READ_PAUSES:
            try:
                return self._send("GET", target, None, deadline)
            except UnavailableError as error:
                pause = error.retry_after or usual_pause
                if pause >= deadline.remaining:
                    raise
                time.sleep(pause)
        return self._send("GET", target, None, deadline)

    def write(self, method: str, path: str, form: Mapping[str, Any], secrets: Iterable[str] = ()) -> Any:
        """Sent once, and as a form: MAAS accepts a JSON `deploy`, ignores it, and installs its default release."""
        return self._send(method, path, urlencode(form).encode(), Deadline(self._timeout), secrets)

    def submit(self, method: str, path: str, form: Mapping[str, Any], secrets: Iterable[str] = ()) -> None:
        """A write whose reply may be text, or empty. A list becomes repeated keys, and an empty one an empty value."""
        fields = {name: _form_value(value) for name, value in form.items()}
        self._request(method, path, urlencode(fields, doseq=True).encode(), Deadline(self._timeout), secrets)

    def _send(self, method: str, path: str, body: bytes | None, deadline: Deadline, secrets: Iterable[str] = ()) -> Any:
        try:
            return json.loads(self._request(method, path, body, deadline, secrets).text)
        except ValueError:
            raise self._not_maas() from None

    def _request(
        self, method: str, path: str, body: bytes | None, deadline: Deadline, secrets: Iterable[str]
    ) -> Response:
        headers = {"Authorization": self._authorization(), "Accept": "application/json"}
        if body is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        try:
            response = self._http.send(method, self._root + path, headers, body, deadline)
        except NoAnswerError as error:
            raise UnavailableError(
                f"MAAS at {error} Check that it runs and that this host reaches it.", error.was_sent
            ) from None
        if response.status >= 300:
            raise self._error(method, response, [*self._key, *secrets])
        return response

    def _authorization(self) -> str:
        """Good for one request, as MAAS refuses a nonce that it has seen."""
        consumer, token, secret = self._key
        fields = {
            "version": "1.0",
            "signature_method": "PLAINTEXT",
            "consumer_key": consumer,
            "token": token,
            "signature": f"&{secret}",
            "nonce": uuid.uuid4().hex,
            "timestamp": str(int(time.time())),
        }
        return "OAuth " + ", ".join(f'oauth_{name}="{quote(value, safe="")}"' for name, value in fields.items())

    def _error(self, method: str, response: Response, secrets: list[str]) -> FleetError:
        status = response.status
        if status < 400:
            elsewhere = response.headers.get("location", "another address").split("/api/2.0/")[0]
            return FleetError(
                f"{self._http.origin} redirects to {elsewhere}. If that is your MAAS, set maas_url (url) to it."
            )
        if status == 401:
            return _key_refused(response.text)
        if status == 403:
            return RefusedError(
                "MAAS answered 403: the API key must be an administrator's, and the machine must not be locked."
            )
        if status == 404 and "html" in response.headers.get("content-type", ""):
            return self._not_maas()
        explanation = redact(_explanation(response), secrets)[:_LONGEST_EXPLANATION].rstrip(".")
        message = f"MAAS answered {status}: {explanation}." if explanation else f"MAAS answered {status}."
        retry_after = response.headers.get("retry-after", "")
        if status in _GATEWAY_ERRORS:
            return UnavailableError(message, outcome_unknown=True)
        if status == 503 or retry_after or (status == 500 and method == "GET"):
            return UnavailableError(message, False, int(retry_after) if retry_after.isdigit() else 0)
        return RefusedError(message)

    def _not_maas(self) -> FleetError:
        return FleetError(
            f"{self._http.origin}{self._root} is not the MAAS API. Check url, which is usually http://HOST:5240/MAAS."
        )


def _form_value(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value == [] else value


def _key_refused(body: str) -> FleetError:
    """Never quote the body: after a wrong secret, it holds the right one."""
    if "Expired timestamp" in body:
        return FleetError(
            "MAAS refused the request because its clock and this host's are over 5 minutes apart. Synchronise them."
        )
    return FleetError(
        "MAAS refused the API key. Set maas_api_key (api_key) to what `maas apikey --username USER` prints."
    )


def _explanation(response: Response) -> str:
    if "html" in response.headers.get("content-type", ""):
        return ""
    try:
        problems = json.loads(response.text)
    except ValueError:
        problems = None
    if not isinstance(problems, dict):
        return " ".join(response.text.split())
    sentences = []
    for field, messages in problems.items():
        text = " ".join(map(str, messages)) if isinstance(messages, list) else str(messages)
        sentences.append(text if field == "__all__" else f"{field}: {text}")
    return " ".join(sentences)
