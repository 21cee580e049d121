"""A Slack incoming webhook, and a plain one. For both, the address is the secret."""

import time
from typing import Any

from .limits import Limit, admit
from .messages import Json, Reply, Request
from .service import Clock, Service

_MOST_BLOCKS = 50
_LONGEST_BLOCK_TEXT = {"section": 3000, "header": 150}
_LONGEST_TEXT = 40000
_LONGEST_BLOCKS = 13200
"""From a bug report about chat.postMessage. Slack does not publish it."""


class SimulatedWebhook(Service):
    PATH = "/hooks/webhook-secret-3Fk8"

    def __init__(self, clock: Clock = time.time) -> None:
        super().__init__(clock)
        self.messages: list[Json] = []

    @property
    def hook_url(self) -> str:
        return self.url + self.PATH

    def serve(self, request: Request) -> Reply:
        if (request.method, request.path) != ("POST", self.PATH):
            return Reply(404, "Not Found")
        if request.content_type != "application/json":
            return Reply(415, "Unsupported Media Type")
        self.messages.append(request.document(otherwise=Reply(400, "Bad Request")))
        return Reply(204)


class SimulatedSlack(SimulatedWebhook):
    PATH = "/services/T0000/B0000/slack-secret-5Hn1"

    def __init__(self, clock: Clock = time.time) -> None:
        super().__init__(clock)
        self.is_archived = False
        self.is_prohibited = False
        self.limit = Limit(1, 1)

    def too_many_requests(self, wait: int = 1) -> Reply:
        return Reply(429, "rate_limited", headers={"Retry-After": str(wait)})

    def serve(self, request: Request) -> Reply:
        if (request.method, request.path) != ("POST", self.PATH):
            return Reply(404, "no_service")
        if self.is_prohibited:
            return Reply(403, "action_prohibited")
        if self.is_archived:
            return Reply(410, "channel_is_archived")
        message = request.document(otherwise=Reply(400, "invalid_payload"))
        text, blocks = message.get("text", ""), message.get("blocks", [])
        if not isinstance(text, str) or not isinstance(blocks, list):
            return Reply(400, "invalid_payload")
        if not text and not blocks:
            return Reply(400, "no_text")
        if len(blocks) > _MOST_BLOCKS or not all(map(_is_block, blocks)):
            return Reply(400, "invalid_blocks")
        if sum(len(block.get("text", {}).get("text", "")) for block in blocks) > _LONGEST_BLOCKS:
            return Reply(400, "msg_blocks_too_long")
        if wait := admit(self.clock(), self.limit):
            return self.too_many_requests(wait)
        # Slack cuts a long text short and still says that all is well.
        self.messages.append({**message, "text": text[:_LONGEST_TEXT]})
        return Reply(200, "ok")


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict) or "type" not in block:
        return False
    if block["type"] not in _LONGEST_BLOCK_TEXT or "fields" in block:
        return True
    text = block.get("text")
    return isinstance(text, dict) and 0 < len(text.get("text", "")) <= _LONGEST_BLOCK_TEXT[block["type"]]
