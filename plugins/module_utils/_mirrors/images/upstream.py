"""Ask an upstream registry why the mirror lacks an image. A pull-through registry answers 404 to every trouble."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from ..._core.http import ONE_DOCUMENT, read_body
from ..._core.image_names import MANIFEST_TYPES, Image
from ..._core.sizes import TooLargeError
from .places import Source

_SECONDS = 15
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


@dataclass(frozen=True)
class _Reply:
    status: int
    challenge: str = ""
    body: bytes = b""


def trouble_with(source: Source, image: Image) -> str | None:
    """None if the upstream has the image, and would hand it out."""
    try:
        status = _status_of(source, image)
    except TooLargeError as error:
        return str(error)
    except (OSError, HTTPException, ValueError) as error:
        return f"{source.url} does not answer: {getattr(error, 'reason', error)}."
    if status in _REFUSALS and source.username:
        return f"{source.url} refuses the password of {source.username}, or that account may not see the image."
    if status in _REFUSALS:
        return f"{source.url} has no such public image. If it is private, give the upstream a username and a password."
    if status == HTTPStatus.NOT_FOUND:
        return f"{source.url} has no such image."
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"{source.url} limits the rate of pulls. Wait, or give the upstream an account."
    return None if status == HTTPStatus.OK else f"{source.url} answers {status}."


def _status_of(source: Source, image: Image) -> int:
    url = f"{source.url}/v2/{image.repository}/manifests/{image.reference}"
    reply = _ask(source, "HEAD", url, None)
    if reply.status != HTTPStatus.UNAUTHORIZED:
        return reply.status
    login = f"{source.username}:{source.password}".encode()
    authorization = f"Basic {base64.b64encode(login).decode()}" if source.username else None
    if reply.challenge.lower().startswith("bearer"):
        terms = dict(re.findall(r'(\w+)="([^"]*)"', reply.challenge))
        realm = terms.get("realm", "")
        if not realm.startswith(("https://", f"{source.url}/")):
            raise ValueError("it asks for a login at an address without TLS")
        query = urlencode({"service": terms.get("service", ""), "scope": f"repository:{image.repository}:pull"})
        granted = _ask(source, "GET", f"{realm}?{query}", authorization)
        if granted.status != HTTPStatus.OK:
            return granted.status
        grant = json.loads(granted.body)
        authorization = f"Bearer {grant.get('token') or grant.get('access_token')}"
    return _ask(source, "HEAD", url, authorization).status


def _ask(source: Source, method: str, url: str, authorization: str | None) -> _Reply:
    request = Request(url, method=method, headers={"Accept": MANIFEST_TYPES})
    if authorization:
        request.add_unredirected_header("Authorization", authorization)
    proxies = dict.fromkeys(("http", "https"), source.proxy) if source.proxy else {}
    try:
        with build_opener(ProxyHandler(proxies)).open(request, timeout=_SECONDS) as reply:
            return _Reply(reply.status, body=read_body(reply, ONE_DOCUMENT, f"The reply of {source.url}"))
    except HTTPError as error:
        with error:
            return _Reply(error.code, error.headers.get("WWW-Authenticate", ""))
