"""Send each channel the news that it has not had. A digest in doubt is sent again: twice is better than never."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol

from ....module_utils._core.durations import DAY
from ....module_utils._core.errors import FleetError
from ..._ledger.errors import LockedLedgerError
from ..._ledger.ledger import Ledger
from ..._ledger.records import Changes
from ..api import Timer
from ..settings import DigestSettings
from .hooks import Slack, Webhook
from .mail import Mail, PartlyDeliveredError
from .summary import Digest, summarize

_FIRST_DIGEST_COVERS = DAY


class Channel(Protocol):
    @property
    def name(self) -> str: ...

    def deliver(self, digest: Digest) -> None: ...


@dataclass(frozen=True)
class Delivery:
    sent: dict[str, str] = field(default_factory=dict)
    """The text, by channel."""
    problems: list[str] = field(default_factory=list)


def channels_for(settings: DigestSettings, timer: Timer) -> list[Channel]:
    channels: list[Channel] = []
    if settings.slack_url:
        channels.append(Slack(settings.slack_url, settings, timer))
    if settings.webhook_url:
        channels.append(Webhook(settings.webhook_url, settings, timer))
    if settings.email_to or settings.smtp_host:
        channels.append(Mail(settings))
    return channels


def send_digests(ledger: Ledger, channels: Sequence[Channel], title: str, clock: Callable[[], float]) -> Delivery:
    delivery = Delivery()
    with ExitStack() as stack:
        try:
            stack.enter_context(ledger.locked(0, "digest"))
        except LockedLedgerError:
            # What that run leaves out is still news for the next.
            return delivery
        for channel in channels:
            cursor = _cursor(ledger, channel, clock())
            if ledger.memo(_memo(channel)) is None:
                _move_cursor(ledger, channel, cursor)
            digest = _digest(ledger, cursor, title)
            if digest is not None and _deliver(channel, digest, delivery):
                _move_cursor(ledger, channel, digest.last_event)
    return delivery


def would_send(ledger: Ledger, channels: Sequence[Channel], title: str, clock: Callable[[], float]) -> Delivery:
    digests = {channel.name: _digest(ledger, _cursor(ledger, channel, clock()), title) for channel in channels}
    return Delivery({name: digest.text for name, digest in digests.items() if digest})


def _deliver(channel: Channel, digest: Digest, delivery: Delivery) -> bool:
    try:
        channel.deliver(digest)
    except PartlyDeliveredError as error:
        delivery.problems.append(f"The digest by {channel.name} did not reach everyone. {error}")
    except FleetError as error:
        delivery.problems.append(f"The digest by {channel.name} waits for the next run. {error}")
        return False
    delivery.sent[channel.name] = digest.text
    return True


def _digest(ledger: Ledger, cursor: int, title: str) -> Digest | None:
    news = ledger.events(after=cursor, only_news=True)
    return summarize(title, news, ledger.read(since=math.inf).controls) if news else None


def _cursor(ledger: Ledger, channel: Channel, now: float) -> int:
    """The number of the last event that it has had. A new channel is spared the whole history."""
    cursor = ledger.memo(_memo(channel))
    if cursor is not None:
        return int(cursor)
    old = (event.number or 0 for event in ledger.events(only_news=True) if event.at < now - _FIRST_DIGEST_COVERS)
    return max(old, default=0)


def _move_cursor(ledger: Ledger, channel: Channel, number: int) -> None:
    ledger.write(Changes(memos={_memo(channel): number}))


def _memo(channel: Channel) -> str:
    return f"digest.{channel.name}"
