"""Slack and plain webhooks. The path of their address is the secret, so no message shows more than the host."""

from __future__ import annotations

import re
from html import escape
from itertools import accumulate
from typing import Any
from urllib.parse import unquote, urlsplit

from ..api import Api, Endpoint, Timer
from ..settings import DigestSettings
from .summary import Digest

_LONGEST_SECTION = 3000
# Slack has been seen to refuse blocks of about 13,000 characters in all, though it publishes no such limit.
_MOST_CHARACTERS = 9000
_SAFE_ADDRESS = re.compile(r"https?://[\w.:/%~-]+", re.ASCII)


class _Hook:
    def __init__(self, url: str, variable: str, token: str | None, settings: DigestSettings, timer: Timer) -> None:
        parts = urlsplit(url)
        self._path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        long_words = [word for word in re.split(r"[/?&=]", self._path) if len(word) > 7]
        pieces = [*long_words, parts.path.strip("/"), parts.query]
        self._endpoint = Endpoint(
            f"{parts.scheme}://{parts.netloc}",
            {"Authorization": f"Bearer {token}"} if token else {},
            [*pieces, *map(unquote, pieces), token or ""],
            f"Check {variable}.",
            settings.validate_certs,
            settings.ca_path,
        )
        self._timeout = settings.timeout
        self._timer = timer

    def _post(self, message: dict[str, Any]) -> None:
        Api(self._endpoint, self._timeout, self._timer).send("POST", self._path, message)


class Webhook(_Hook):
    name = "webhook"

    def __init__(self, url: str, settings: DigestSettings, timer: Timer) -> None:
        super().__init__(url, "digest_webhook_url and digest_webhook_token", settings.webhook_token, settings, timer)

    def deliver(self, digest: Digest) -> None:
        self._post({"version": 1, "text": digest.text, **vars(digest)})


class Slack(_Hook):
    name = "slack"

    def __init__(self, url: str, settings: DigestSettings, timer: Timer) -> None:
        super().__init__(url, "digest_slack_url", None, settings, timer)

    def deliver(self, digest: Digest) -> None:
        """In plain text Slack looks for no markup, mentions or links."""
        lines = _first_of([escape(line, quote=False) for line in digest.lines])
        blocks = [_section("plain_text", text, emoji=False) for text in _packed(lines)]
        links = [
            f"<{url}|{escape(reference, quote=False)}>"
            for reference, url in digest.tickets.items()
            if _SAFE_ADDRESS.fullmatch(url)
        ]
        blocks += [_section("mrkdwn", text, verbatim=True) for text in _packed(links)]
        header = {"type": "header", "text": {"type": "plain_text", "text": digest.headline}}
        self._post({"text": escape(digest.headline, quote=False), "blocks": [header, *blocks], "unfurl_links": False})


def _section(kind: str, text: str, **options: bool) -> dict[str, Any]:
    return {"type": "section", "text": {"type": kind, "text": text, **options}}


def _first_of(lines: list[str]) -> list[str]:
    """A digest that is refused for its length would be refused again by every later pass."""
    fitting = sum(length <= _MOST_CHARACTERS for length in accumulate(map(len, lines)))
    return lines if fitting == len(lines) else [*lines[:fitting], "And more. status.yml has the history."]


def _packed(lines: list[str]) -> list[str]:
    texts: list[str] = []
    for line in lines:
        if texts and len(texts[-1]) + len(line) < _LONGEST_SECTION:
            texts[-1] += f"\n{line}"
        else:
            texts.append(line)
    return texts
