"""Goes onto the medium, and runs inside Ubuntu's installer before that touches a disk. A failure ends the install.

The installer's own matching takes any one of several disks that fit, and knows a serial only as udev respells it.
"""

from __future__ import annotations

import json
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

NO_DISK_YET = "/dev/gpufleet-has-chosen-no-disk"
"""Stands in the answers until a disk is chosen. It matches none, so without this program nothing is wiped."""


def main(wanted: dict[str, Any], answers: Path) -> None:
    ports = {port.get("address") for port in _ask("ip", "-json", "link")}
    if wanted["mac"] not in ports:
        sys.exit(f"No disk was touched: this server has no port {wanted['mac']}. Correct node_mac.")
    devices = _ask("lsblk", "--json", "--nodeps", "--bytes", "--output", "PATH,TYPE,RO,SIZE,MODEL,SERIAL")
    disks = [disk for disk in devices["blockdevices"] if disk["type"] == "disk" and disk["size"] and not disk["ro"]]
    path = _choose(disks, wanted["root_disk"])
    answers.write_text(answers.read_text(encoding="utf-8").replace(NO_DISK_YET, path), encoding="utf-8")
    print(f"The root disk is {path}.")


def _choose(disks: list[dict[str, Any]], wish: dict[str, str]) -> str:
    fitting = [disk for disk in disks if all(_fits(disk[key], pattern) for key, pattern in wish.items())]
    if len(fitting) != 1:
        listing = "".join(f"\n  {disk['path']}  model: {disk['model']}  serial: {disk['serial']}" for disk in disks)
        sys.exit(f"No disk was touched: os_root_disk must fit one disk, and {wish} fits {len(fitting)} of:{listing}")
    return str(fitting[0]["path"])


def _fits(value: str | None, pattern: str) -> bool:
    return value is not None and fnmatchcase(_plain(value), _plain(pattern))


def _plain(text: str) -> str:
    """udev writes the spaces of a SATA drive's model as underscores."""
    return text.strip().replace("_", " ").casefold()


def _ask(*argv: str) -> Any:
    return json.loads(subprocess.run(argv, capture_output=True, check=True, timeout=120).stdout)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), Path(sys.argv[2]))
