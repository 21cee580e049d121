"""Requests and replies, apart from the socket that carries them."""

import json
import re
from dataclasses import dataclass
from email import message_from_bytes
from typing import Any
from urllib.parse import parse_qs, urlsplit

API_ROOT = "/MAAS/api/2.0/"
_OP_IN_PATH = re.compile(r"(?<=/)op-(\w+)$")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    """The path and query, as they were sent."""
    path: str
    op: str | None
    query: dict[str, list[str]]
    form: dict[str, list[str]]
    is_json: bool

    @classmethod
    def parse(cls, method: str, target: str, content_type: str, body: bytes) -> "Request":
        url = urlsplit(target)
        query = parse_qs(url.query, keep_blank_values=True)
        op = query.pop("op")[0] if "op" in query else None
        if in_path := _OP_IN_PATH.search(url.path):
            op = in_path[1]
        path = _OP_IN_PATH.sub("", url.path)
        return cls(method, target, path, op, query, _read_form(content_type, body), "json" in content_type)

    def value(self, name: str, default: str = "") -> str:
        return self.form.get(name, [default])[-1]

    def flag(self, name: str, default: bool = False) -> bool:
        return self.value(name, str(default)).lower() in ("1", "true", "yes", "on")


def _read_form(content_type: str, body: bytes) -> dict[str, list[str]]:
    if "json" in content_type:
        return {name: [str(value)] for name, value in json.loads(body).items()}
    if not content_type.startswith("multipart/"):
        return parse_qs(body.decode(), keep_blank_values=True)
    form: dict[str, list[str]] = {}
    for part in message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).walk():
        if name := part.get_param("name", header="content-disposition"):
            form.setdefault(str(name), []).append(str(part.get_payload()))
    return form


@dataclass(frozen=True)
class Reply:
    status: int
    body: str = ""
    content_type: str = "text/plain; charset=utf-8"
    retry_after: int | None = None

    @classmethod
    def of(cls, document: Any, status: int = 200) -> "Reply":
        return cls(status, json.dumps(document), "application/json; charset=utf-8")


class RefusalError(Exception):
    """Ends a request with an error reply. Raise it before changing anything: MAAS rolls a refused request back."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.body)
        self.reply = reply


def refusal(status: int, text: str = "", retry_after: int | None = None) -> RefusalError:
    return RefusalError(Reply(status, text, retry_after=retry_after))


def invalid(**problems: str) -> RefusalError:
    return RefusalError(Reply.of({name: [problem] for name, problem in problems.items()}, 400))
