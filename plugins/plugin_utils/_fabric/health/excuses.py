"""Downs that are no cable's fault: a switch or a host restarted, or we took the link out ourselves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

from ....module_utils._core.wording import counted
from ....module_utils._fabric.connection import UFM
from ....module_utils._fabric.model import Cable, End, Fabric
from ....module_utils._fabric.port_counters import LINK_DOWNED
from ....module_utils._fabric.sensors import SwitchSensors
from ..isolation.record import NOT_APPLIED, RESTORED, Isolation
from . import symptoms
from .history import History, Incident
from .news import News

# A link may train once more than its neighbours do.
_SLACK = 1
# The firmware and then the driver reset an adapter, and an upgrade takes several boots.
_DOWNS_OF_A_BOOT = 2
_MOST_DOWNS_OF_BOOTS = 8
_LAG_OF_UFMS_COUNTERS = 330


@dataclass(frozen=True)
class Excuses:
    history: History
    fabric: Fabric
    known: Fabric
    news: News
    now: float

    def for_our_own_changes(self, isolations: Mapping[Cable, Sequence[Isolation]]) -> None:
        since = self.history.looked_at or 0
        lag = _LAG_OF_UFMS_COUNTERS if self.fabric.source == UFM else 0
        for ends in isolations.keys() & self.history.cables.keys():
            times = [isolation for isolation in isolations[ends] if isolation.stage != NOT_APPLIED]
            moments = [at for time in times for at in (time.isolated_at, time.restored_at) if at is not None]
            if times and times[-1].is_out:
                self.news.growth.pop(ends, None)
            elif changes := sum(at >= since for at in moments):
                self.news.excuse(ends, changes + _SLACK)
            elif self.news.downs(ends) and any(at >= since - lag for at in moments):
                self.news.excuse(ends, 1, [LINK_DOWNED])
            if times and times[-1].stage == RESTORED:
                # Whoever put it back has dealt with it.
                self.history.cables[ends].forget_until(times[-1].restored_at or 0)

    def for_restarts(self, sensors: Mapping[str, SwitchSensors]) -> None:
        """All are decided before any is excused, because two neighbours may have restarted together."""
        excuses: dict[Cable, int] = {}
        for subject, ends in self._ends_by_subject().items():
            is_switch = subject in self.known.nodes
            downs = [self.news.downs(self.known.link_at[end].ends) for end in ends]
            sign = self._sign_of_a_restart(subject, ends, sensors.get(subject))
            common = self._of_switch(subject, sign, downs) if is_switch else self._of_host(subject, sign, downs)
            for link in {self.known.link_at[end].ends for end in ends} if common else ():
                excuses[link] = excuses.get(link, _SLACK) + common
        for link, count in excuses.items():
            self.news.excuse(link, count)

    def _of_switch(self, guid: str, sign: str | None, downs: Sequence[int]) -> int:
        """How many downs of each link are the switch's doing. A flapper among them has more."""
        if not sign:
            return 0
        if guid in self.fabric.nodes:
            went_down = sum(map(bool, downs))
            links = f"\n{went_down} of its {counted(len(downs), 'link')} were seen to go down." if went_down else ""
            self.history.note(guid, symptoms.REBOOTED, Incident(self.now, sign + links))
        return max(1, median_low(downs) if len(downs) > 1 else 0)

    def _of_host(self, host: str, sign: str | None, downs: Sequence[int]) -> int:
        """The same for a host. Its rails share no cable or switch, so downs that most have need no other sign."""
        if len(downs) == 1:
            return min(downs[0], _DOWNS_OF_A_BOOT) if sign else 0
        common = median_low(downs)
        if common > _MOST_DOWNS_OF_BOOTS:
            text = f"Its {len(downs)} links went down about {common} times each."
            self.history.note(host, symptoms.HOST_FLAPPING, Incident(self.now, text))
        return common

    def _ends_by_subject(self) -> dict[str, list[End]]:
        """The ports of each switch and host. A cable that is long gone has no say."""
        ends_of: dict[str, list[End]] = defaultdict(list)
        for ends in self.history.cables:
            if ends[0] in self.fabric.link_at or ends in self.news.growth:
                for end in ends:
                    node = self.known.nodes[end.guid]
                    ends_of[node.guid if node.is_switch else node.host or f"adapter {node.guid}"].append(end)
        return ends_of

    def _sign_of_a_restart(self, subject: str, ends: Sequence[End], sensors: SwitchSensors | None) -> str | None:
        looked_at = self.history.looked_at
        if subject in self.news.restarts:
            return self.news.restarts[subject]
        if looked_at and sensors and sensors.uptime is not None and sensors.uptime < self.now - looked_at:
            return f"It has been up for only {sensors.uptime / 60:.0f} minutes."
        if subject in self.history.absent or (subject in self.known.nodes and subject not in self.fabric.nodes):
            return "It was missing from the fabric."
        # Anybody may clear counters, so they are a sign only where most links went down too.
        witnessed = [end for end in ends if self._has_a_witness(end)]
        went_down = [end for end in witnessed if self.news.downs(self.known.link_at[end].ends)]
        if len(went_down) * 2 <= len(witnessed):
            return None
        if sum(end in self.news.were_reset for end in went_down) * 2 > len(went_down):
            return "Its counters have started again."
        if sum(map(self._only_its_peer_counted, went_down)) * 2 > max(len(went_down), 2):
            return "Its neighbours counted its links going down, and it did not."
        earlier = self.history.incident(subject, symptoms.REBOOTED)
        # UFM's counters lag behind its log.
        is_an_echo = earlier and looked_at and earlier.at >= looked_at and self.fabric.source == UFM
        return earlier.text.splitlines()[0] if earlier and is_an_echo else None

    def _has_a_witness(self, end: End) -> bool:
        """A peer that lost its power too, as a leaf's hosts do with their rack, has counted nothing."""
        return self.known.link_at[end].far_end(end) not in self.news.were_reset

    def _only_its_peer_counted(self, end: End) -> bool:
        link = self.known.link_at[end]
        by_peer = self.news.has_counted_a_down(link.ends, link.far_end(end))
        return by_peer and (end, LINK_DOWNED) in self.news.measured and not self.news.has_counted_a_down(link.ends, end)
