"""Find the port that somebody has named."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from ....module_utils._core.errors import FleetError, did_you_mean
from ....module_utils._core.identifiers import normalize_guid
from ....module_utils._fabric.labels import TWIN_PORT_COUNT, has_twin_ports, port_name, twin_port
from ....module_utils._fabric.model import End, Fabric, Node
from .record import Isolation

_CAGES = TWIN_PORT_COUNT // 2
_NUMBERS = r"\d{1,3}", r"\d{1,3}/\d{1,3}", r"1/\d{1,3}/\d{1,3}"
_FORMS = [re.compile(rf"(?P<node>.+?)(?P<mark>,? port ?| ?[/:_] ?| )(?P<port>{numbers})") for numbers in _NUMBERS]
_EXAMPLES = "Write it as `leaf-3 port 17/1`, `leaf-3/33`, `GUID/33` or `gpu007 mlx5_3`."


class PortFinder:
    def __init__(self, wiring: Fabric, out: Iterable[Isolation] = ()) -> None:
        """The far end of a link that is `out` may be in no graph, and is known by its name in the record."""
        self._wiring = wiring
        self._nodes: dict[str, set[str]] = defaultdict(set)
        self._recorded: dict[str, End] = {}
        for node in wiring.nodes.values():
            for name in (node.guid, node.name, f"{node.host} {node.device}" if node.host and node.device else ""):
                self._nodes[_plain(name)].add(node.guid)
        self._nodes.pop("", None)
        for end, guid in wiring.port_guids.items():
            self._nodes.setdefault(guid, {end.guid})
        for entry in out:
            names = [entry.name, *entry.name.split(" to "), *map(str, entry.cable)]
            self._recorded.update(dict.fromkeys(map(_plain, names), entry.port))

    def find(self, text: str) -> End:
        """A link may be named by either end, or by both as the report does."""
        try:
            return self._link(_plain(text))
        except FleetError:
            if _plain(text) in self._recorded:
                return self._recorded[_plain(text)]
            raise

    def _link(self, text: str) -> End:
        near, *far = (self._port(part) for part in text.split(" to "))
        if far and far != [self._wiring.peers[near.guid].get(near.port)]:
            raise FleetError(f"'{text}' is no link: these ports are not cabled to each other.")
        return near

    def _port(self, text: str) -> End:
        if node := self._node(text):
            ports = sorted(self._wiring.peers[node.guid])
            if node.is_switch or len(ports) != 1:
                raise FleetError(f"'{text}' has several ports. {_EXAMPLES}")
            return End(node.guid, ports[0])
        forms = [form for pattern in _FORMS if (form := pattern.fullmatch(text))]
        for form in forms:
            if node := self._node(form["node"]):
                return End(node.guid, _number(node, form))
        hint = did_you_mean(forms[-1]["node"] if forms else text, (node.name for node in self._wiring.nodes.values()))
        raise FleetError(f"'{text}' names no port of this fabric.{hint} {_EXAMPLES}")

    def _node(self, name: str) -> Node | None:
        guids = self._nodes.get(name) or self._nodes.get(_as_guid(name), set())
        if len(guids) > 1:
            raise FleetError(f"{len(guids)} nodes are called '{name}'. Name the port as GUID/PORT.")
        return next((self._wiring.nodes[guid] for guid in guids), None)


def _number(node: Node, form: re.Match[str]) -> int:
    numbers = [int(number) for number in form["port"].split("/")][-2:]
    if len(numbers) == 2:
        cage, half = numbers
        if not has_twin_ports(node) or half not in (1, 2) or not 1 <= cage <= _CAGES:
            raise FleetError(f"{node.name} has no cage {cage} with a half {half}. Give the port's number.")
        return twin_port(cage, half)
    (number,) = numbers
    if not 1 <= number <= (node.port_count or number):
        raise FleetError(f"{node.name} has no port {number}.")
    if has_twin_ports(node) and number <= _CAGES and form["mark"].strip() not in ("/", ":", "_"):
        by_number = port_name(Fabric({node.guid: node}, []), End(node.guid, number))
        raise FleetError(
            f"'{form[0]}' may be a cage or a port's number. Write `{node.name} port {number}/1` or `{number}/2` "
            f"for the cage, or `{by_number}` for the number."
        )
    return number


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def _as_guid(text: str) -> str:
    try:
        return normalize_guid(text)
    except FleetError:
        return ""
