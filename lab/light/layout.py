"""Where the nodes of a light cluster are: on disk, on loopback and in their racks."""

from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Address
from pathlib import Path

from lab.errors import LabError
from lab.light.node import LightNode

_FIRST_ADDRESS = IPv4Address("127.77.0.1")
_ADDRESSES_IN_A_BLOCK = 250
_NODES_IN_A_RACK = 4
_UNITS_OF_A_NODE = 8


@dataclass
class Layout:
    directory: Path
    count: int
    fabric: str = "infiniband"

    @cached_property
    def numbers(self) -> dict[str, int]:
        digits = max(3, len(str(self.count)))
        return {f"gpu{number:0{digits}}": number for number in range(1, self.count + 1)}

    @property
    def names(self) -> list[str]:
        return list(self.numbers)

    @property
    def powered_off(self) -> Path:
        """It holds an empty file for each node that runs no OS."""
        return self.directory / "powered-off"

    def node(self, name: str) -> LightNode:
        if name not in self.numbers:
            raise LabError(f"There is no node {name}: they are {self.names[0]} to {self.names[-1]}.")
        return LightNode(self.directory / "nodes" / name, self.numbers[name], self.fabric)

    def address(self, name: str) -> str:
        block, place = divmod(self.node(name).number - 1, _ADDRESSES_IN_A_BLOCK)
        return str(_FIRST_ADDRESS + 256 * block + place)

    def position(self, name: str) -> tuple[str, int]:
        """Rack and unit."""
        rack, place = divmod(self.node(name).number - 1, _NODES_IN_A_RACK)
        return f"r{rack + 1:02}", 1 + place * _UNITS_OF_A_NODE
