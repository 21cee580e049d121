"""The state of a Lustre client's connections."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ....._core.errors import FleetError

PARAMETERS = ("mdc.*.mds_server_uuid", "osc.*.ost_server_uuid")

_LINE = re.compile(r"(?P<name>\S+-(?:MDT|OST)[0-9a-f]{4})\S*\s+(?P<state>[A-Z_<>]+)(?P<deactivated>\s+DEACTIVATED)?")
# A client hangs up on a storage target that it has not used for a while.
_CONNECTED = ("FULL", "IDLE")


@dataclass(frozen=True)
class Target:
    name: str
    state: str
    is_deactivated: bool

    @property
    def filesystem(self) -> str:
        return self.name.rpartition("-")[0]

    @property
    def is_connected(self) -> bool:
        return self.state in _CONNECTED


def parse_targets(text: str) -> list[Target]:
    targets = []
    for line in filter(None, map(str.strip, text.splitlines())):
        found = _LINE.fullmatch(line)
        if not found:
            raise FleetError(f"lctl gave a line that names no target and state: {line[:80]!r}.")
        targets.append(Target(found["name"], found["state"], bool(found["deactivated"])))
    if not targets:
        raise FleetError("lctl names no target, though Lustre is mounted.")
    return targets
