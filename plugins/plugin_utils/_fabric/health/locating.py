"""Find the cable or the node that one of UFM's events is about."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from ....module_utils._fabric.labels import host_key, switch_name, twin_port
from ....module_utils._fabric.model import Cable, End, Fabric, Node
from ....module_utils._fabric.ufm.event_log import Event
from ....module_utils._fabric.ufm.ports import PortNames, guid_from

_PORT = re.compile(r"(?<![0-9a-f])([0-9a-f]{16})[_:](\d{1,3})\b")
_GUID = re.compile(r"(?<![0-9a-f])[0-9a-f]{16}(?![0-9a-f])")
# `Switch: leaf-3 / NA / 16`, `Switch: leaf-3 / 1/17/1`, `Computer: gpu007 / HCA-1/1` or `Computer: gpu007 HCA-1 / 1`.
_PLACE = re.compile(r"(Switch|Computer): (.+?)(?: / (.*?))?\.?$")
_PEER = re.compile(r"Peer info: (.*)")
_PEER_PORT = re.compile(r"Peer Port (\S+):(\S+) is")
_TWIN = re.compile(r"(?:1/)?(\d+)/([12])")


class Locator:
    def __init__(self, fabric: Fabric) -> None:
        self._fabric = fabric
        self._names = PortNames(fabric.port_guids)
        self._chips: dict[str, set[str]] = defaultdict(set)
        self._adapters: dict[str, list[Node]] = defaultdict(list)
        for node in fabric.nodes.values():
            if node.is_switch:
                for name in filter(None, (node.guid, node.system_guid, node.name, switch_name(node.description))):
                    self._chips[name.casefold()].add(node.guid)
            elif node.host:
                self._adapters[host_key(node.host)].append(node)

    def cable(self, event: Event) -> Cable | None:
        named = self._named_ends(f"{event.path} {event.device}") or self._named_ends(event.text)
        if len(named) > 1:
            # The cable that was in these ports then is not to be mistaken for one that is in either of them now.
            cables = {self._fabric.link_at[end].ends for end in named[:2] if end in self._fabric.link_at}
            ends = cables.pop() if len(cables) == 1 else None
            # An adapter that is gone may be named by a port GUID that we no longer know.
            return (
                ends if ends and all(end in ends or end.guid not in self._fabric.nodes for end in named[:2]) else None
            )
        end = self.port(event)
        return self._fabric.link_at[end].ends if end else None

    def port(self, event: Event) -> End | None:
        return next((end for end in self._candidates(event) if end in self._fabric.link_at), None)

    def switches(self, event: Event) -> list[str]:
        """One chip, or all those of a chassis."""
        place = _PLACE.search(event.path)
        names = [guid_from(event.device), self.guid(event), place and place[2]]
        return next((sorted(chips) for name in names if name and (chips := self._chips.get(name.casefold()))), [])

    def host(self, event: Event) -> str | None:
        node = self._fabric.nodes.get(self.guid(event) or "")
        return node.host if node else None

    def guid(self, event: Event) -> str | None:
        named = _GUID.search(event.text)
        return guid_from(named[0]) if named else None

    def _named_ends(self, text: str) -> list[End]:
        ends = (self._names.of_node(End(f"0x{guid}", int(port))) for guid, port in _PORT.findall(text))
        return list(dict.fromkeys(ends))

    def _candidates(self, event: Event) -> Iterator[End | None]:
        yield from self._named_ends(f"{event.device} {event.text}")
        yield self._place(event.path, guid_from(event.device))
        peer, peer_port = _PEER.search(event.text), _PEER_PORT.search(event.text)
        far = self._place(peer[1]) if peer else self._switch_port(*peer_port.groups()) if peer_port else None
        if far and far in self._fabric.link_at:
            yield self._fabric.link_at[far].far_end(far)

    def _place(self, path: str, guid: str | None = None) -> End | None:
        place = _PLACE.search(path)
        if not place:
            return None
        kind, name, rest = place.groups("")
        if kind == "Switch":
            return self._switch_port(guid if guid and guid in self._chips else name, rest.rpartition(" / ")[2])
        # `dev_id` names the whole host, by one of its adapters.
        host, *words = re.split(r"[\s/:]+", f"{name} {rest}")
        adapters = self._adapters.get(host_key(host), [])
        matching = [node for node in adapters if node.device in words] if len(adapters) > 1 else adapters
        ports = [End(node.guid, port) for node in matching for port in self._fabric.peers[node.guid]]
        ports = ports if len(ports) == 1 else [end for end in ports if [str(end.port)] == words[-1:]]
        return ports[0] if len(ports) == 1 else None

    def _switch_port(self, name: str, label: str) -> End | None:
        chips = self._chips.get(name.casefold(), set())
        twin = _TWIN.fullmatch(label)
        if len(chips) != 1 or not (twin or label.isdecimal()):
            return None
        return End(min(chips), twin_port(int(twin[1]), int(twin[2])) if twin else int(label))
