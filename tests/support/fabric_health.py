"""A fabric whose counters, log and clock a test moves, and on which it then looks."""

import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.look import Look
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.port_counters import (
    ERROR_BITS,
    Counters,
    PortCounters,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.event_log import read_event_log
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.examination import Rules, examine
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health.history import (
    History,
    read_history,
    write_history,
)
from tests.support.fabric_model import cable_between, fat_tree, guid_of

MINUTE, HOUR, DAY = 60, 3600, 86400
_UFMS_ZONE = -8 * HOUR
_A_QUERY = 72


class Watched:
    def __init__(self, source="diags", **shape):
        self.whole = self.fabric = replace(fat_tree(**{"hosts": 2, "spines": 2, "rails": 3, **shape}), source=source)
        self.now, self.history, self.isolations = 1_800_000_000.0, History(), {}
        self.totals = {end: dict.fromkeys(ERROR_BITS, 0) | {"PortXmitData": 10**12} for end in self.fabric.link_at}
        self.log, self.silent, self.is_frozen = [], set(), False
        self.read_as_zeros, self.unreported = set(), set()

    def cable(self, one="leaf-g0-r0", other="spine-p0-1"):
        return cable_between(self.whole, one, other)

    def ports_of(self, name):
        """Of a switch or a host."""
        nodes = self.whole.nodes
        return [end for end in self.whole.link_at if name in (nodes[end.guid].name, nodes[end.guid].host)]

    def add(self, *ends, **amounts):
        for end in ends:
            for name, amount in amounts.items():
                self.totals[end][name] = min(self.totals[end][name] + amount, 2 ** ERROR_BITS[name] - 1)

    def reset(self, *ends):
        for end in ends:
            self.totals[end] = dict.fromkeys(self.totals[end], 0)

    def restart(self, name, downs=1):
        """Its own counters start again, and its peers see each link go down and train."""
        ends = self.ports_of(name)
        self.reset(*ends)
        peers = [self.whole.link_at[end].far_end(end) for end in ends]
        self.add(*peers, LinkDownedCounter=downs, SymbolErrorCounter=900, PortXmitDiscards=5000)

    def without(self, *names, cables=(), gaps=()):
        gone = {guid_of(self.whole, name) for name in names}
        links = [link for link in self.whole.links if link.ends not in cables and gone.isdisjoint(dict(link.ends))]
        nodes = {guid: node for guid, node in self.whole.nodes.items() if guid not in gone}
        self.fabric = replace(self.whole, nodes=nodes, links=links, gaps=list(gaps))

    def event(self, code, about, text, after=0.5):
        self.now += after
        stamp = datetime.fromtimestamp(self.now + _UFMS_ZONE, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")[:-3]
        self.log.append(f"{stamp} [{len(self.log) + 1}] [{code}] WARNING Site [Hall 2] [Hardware] {about}: {text}\n")

    def link_down(self, ends, after=0.5):
        one, other = (f"{end.guid[2:]}_{end.port}" for end in ends)
        self.event(329, f"Link [Source {one}  TO Dest: {other}]", "Link went down: cable S/N: MT1", after)

    def port_event(self, code, end, text):
        path = f"default(9) / Switch: {self.whole.nodes[end.guid].name} / NA / {end.port}"
        self.event(code, f"IBPort [{path}] [dev_id: {end.guid[2:]}]", text)

    def switch_event(self, code, name, state):
        text = f"Site configuration changes: {guid_of(self.whole, name)[2:]} ({name}) Switch is {state}"
        self.event(code, "Site [default(9) / NA / NA / NA]", text)

    def look(self, after=MINUTE, rules=None, last_lines=10_000, gauges=None, **parts):
        """The findings. The history goes through its file each time."""
        self.now += after
        ports = {end: PortCounters() for end in self.fabric.link_at if end not in self.silent}
        for end, port in ports.items():
            port.gauges = (gauges or {}).get(end, {})
            self.totals[end]["PortXmitData"] += 0 if self.is_frozen else _A_QUERY
            for name, value in self.totals[end].items():
                if name not in self.unreported:
                    port.note(name, 0 if end in self.read_as_zeros else value)
        events = read_event_log("".join(self.log[-last_lines:])) if self.fabric.source == "ufm" else None
        look = Look(Counters(ports), events, **parts)
        self.section = examine(self.fabric, look, self.history, self.isolations, rules or Rules(), self.now)
        with tempfile.TemporaryDirectory() as directory:
            write_history(Path(directory, "history.json"), self.history)
            self.history = read_history(Path(directory, "history.json"))
        return self.section.findings

    def codes(self, *arguments, **options):
        """One that may be isolated ends in `!`."""
        return [found.finding.code + "!" * found.isolate for found in self.look(*arguments, **options)]


def watched(source="diags", **shape):
    """With its baseline taken."""
    site = Watched(source, **shape)
    assert site.look() == []
    return site
