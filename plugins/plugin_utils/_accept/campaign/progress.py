"""What a person reads while a run goes on. The longer a stage has lasted, the less often it speaks."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping

from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.results import Status
from ..._report.text import printable
from .state import Node, Route

_LEAST_SECONDS, _MOST_SECONDS = 20, 3600
_GAP_AS_SHARE_OF_STAGE = 0.25
_WIDTH = 100
_MOST_REASONS = 8


class Progress:
    def __init__(
        self,
        show: Callable[[str], None],
        nodes: Iterable[Node],
        now: Callable[[], float] = time.time,
        tells_only_news: bool = False,
    ) -> None:
        self.show = show
        self._tells_only_news = tells_only_news
        self._now = now
        self.take_as_known(nodes)
        self._stage = ""
        self._awaited: dict[str, set[str]] = {}
        """The ids of the stage's orders, by host."""
        self._began = self._shown_at = 0.0

    def take_as_known(self, nodes: Iterable[Node]) -> None:
        self._news = {node.name: set(_news_of(node)) for node in nodes}

    def begin(self, stage: str, nodes: Collection[Node]) -> None:
        self._stage, self._began, self._shown_at = stage, self._now(), self._now()
        self._awaited = {node.name: {order.id for order in node.outstanding} for node in nodes if node.outstanding}
        follows_a_visit = all(node.is_told for node in nodes) and any(node.route is Route.ANSIBLE for node in nodes)
        if not follows_a_visit:
            self.announce(stage, nodes)

    def announce(self, what: str, nodes: Collection[Node]) -> None:
        if busy := [node for node in nodes if node.outstanding]:
            self.show(f"{what} on {counted(len(busy), 'host')}, {self._outlook(busy)}")

    def update(self, nodes: Collection[Node]) -> None:
        self._tell_news(nodes)
        busy, now = [node for node in nodes if node.outstanding], self._now()
        gap = min(max(_LEAST_SECONDS, (now - self._began) * _GAP_AS_SHARE_OF_STAGE), _MOST_SECONDS)
        if self._tells_only_news or not busy or now - self._shown_at < gap:
            return
        self._shown_at = now
        orders = [(node, order) for node in nodes if not node.gone for order in self._awaited.get(node.name, ())]
        done = sum(order in node.results for node, order in orders)
        doing = Counter("silent" if node.misses else f"in {node.outstanding[0].test}" for node in busy)
        parts = [f"{done:,}/{len(orders):,} tests done", *(f"{count} {what}" for what, count in doing.most_common(4))]
        stamp = time.strftime("%H:%M", time.localtime(now))
        self.show(f"{stamp} {self._stage}: {', '.join(parts)}, {self._outlook(busy)}")

    def _tell_news(self, nodes: Iterable[Node]) -> None:
        hosts: dict[str, list[str]] = {}
        for node in nodes:
            told = self._news.setdefault(node.name, set())
            for news in _news_of(node):
                if news not in told:
                    told.add(news)
                    hosts.setdefault(news, []).append(node.name)
        for line in _lines(hosts):
            self.show(line)

    def _outlook(self, nodes: Iterable[Node]) -> str:
        end, now = max(node.usual_end for node in nodes), self._now()
        return f"until about {clock_time(end, now)}" if end > now else "later than usual"


def _news_of(node: Node) -> Iterable[str]:
    for order in node.orders:
        result = node.results.get(order.id)
        # What a team finds convicts nobody.
        if result and not order.team and result.status is Status.FAILED:
            yield f"failed {order.test}"
    if node.gone:
        yield f"left out. {node.gone}"
    elif node.misses > 1 and node.answered_at is not None and not node.is_dismissed:
        yield f"silent, and waited for. {node.trouble}"


def by_reason(reasons: Mapping[str, str]) -> list[str]:
    """One line for all the hosts that share a reason."""
    hosts: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        hosts.setdefault(reason, []).append(name)
    return _lines(hosts)


def _lines(hosts: Mapping[str, list[str]]) -> list[str]:
    groups = sorted(hosts.items(), key=lambda group: -len(group[1]))
    lines = [f"{host_ranges(names, _WIDTH)}: {printable(reason, 700)}" for reason, names in groups[:_MOST_REASONS]]
    if others := [name for _, names in groups[_MOST_REASONS:] for name in names]:
        lines.append(f"{host_ranges(others, _WIDTH)}: each for a reason of its own")
    return lines


def clock_time(moment: float, now: float) -> str:
    is_today = time.localtime(moment)[:3] == time.localtime(now)[:3]
    return time.strftime("%H:%M %Z" if is_today else "%a %d %b %H:%M %Z", time.localtime(moment))
