"""Judge the table that ends site.yml: were exactly the planted faults caught?"""

import re
from dataclasses import dataclass

from lab.faults import Fault
from lab.topology import MACHINES

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_COLUMNS = ["HOST", "STATUS", "STAGE", "DETAIL"]


@dataclass(frozen=True)
class Row:
    status: str
    stage: str = "-"
    detail: str = ""

    def __str__(self) -> str:
        stage = "" if self.stage == "-" else f" in stage {self.stage}"
        return self.status + stage + (f" ({self.detail})" if self.detail else "")


PLANTED = {"gpu003": Fault.DEAD_BMC, "gpu004": Fault.MISSING_GPU}
_CAUGHT_AS = {
    Fault.DEAD_BMC: Row("failed", "bmc", "bmc_unreachable"),
    Fault.MISSING_GPU: Row("failed", "gate", "GPU count"),
}


def surprises(output: str, exit_status: int) -> list[str]:
    """Every way in which the run differs from the expected one."""
    table = last_table(output)
    if not table:
        return [f"site.yml ended with status {exit_status} and without its table of hosts"]
    found = []
    for name in sorted(machine.name for machine in MACHINES):
        expected = _CAUGHT_AS[PLANTED[name]] if name in PLANTED else Row("ready")
        seen = table.get(name, Row("no row"))
        if (seen.status, seen.stage) != (expected.status, expected.stage) or expected.detail not in seen.detail:
            found.append(f"{name}: expected {expected}, saw {seen}")
    if exit_status == 0:
        found.append("site.yml ended with status 0, although hosts should have failed")
    return found


def last_table(output: str) -> dict[str, Row]:
    lines = [re.split(r" {2,}", line.strip(), maxsplit=3) for line in _COLOUR.sub("", output).splitlines()]
    table: dict[str, Row] | None = None
    for cells in lines:
        if cells == _COLUMNS:
            table = {}
        elif table is not None and len(cells) >= 3:
            table.setdefault(cells[0], Row(*cells[1:]))
    return table or {}
