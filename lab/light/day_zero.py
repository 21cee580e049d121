"""Take a delivery from its sheet to checked nodes with site.yml, with first-boot faults for it to explain."""

import csv
import os
import subprocess
import sys
from pathlib import Path

from lab import files, paths
from lab.errors import LabError
from lab.light.cluster import Cluster
from lab.light.metal import FAULTS, Delivery, delivered
from lab.verdict import last_table

# The other stages install packages, which light nodes cannot.
STAGES = "bmc,firmware,bios,deploy,gate"
CAUSES = {
    "dead-bmc": "bmc_unreachable",
    "no-power": "no_power",
    "stuck-post": "stuck_in_post",
    "no-link": "no_link",
    "wrong-cable": "wrong_cable",
    "no-pxe-offer": "no_pxe_offer",
    "missing-boot-drive": "missing_drive",
    "wrong-clock": "wrong_clock",
    "missing-gpu": "missing_part",
    "failing-drive": "failed_test",
}
"""What each fault must be reported as. The others pass, and must not be reported."""
# The nodes run on the controller's own cores.
_FORKS = 16
_KEPT_LIST = paths.PROJECT / "build" / "demo" / "boot_triage.csv"


def day_zero(directory: Path, nodes: int) -> int:
    if nodes < len(FAULTS):
        raise LabError(f"There are {len(FAULTS)} faults to plant, so it takes as many nodes.")
    cluster = Cluster(directory, nodes)
    cluster.start()
    try:
        with delivered(cluster) as delivery:
            planted = dict(zip(cluster.names[:: nodes // len(FAULTS)], FAULTS, strict=False))
            for name, fault in planted.items():
                delivery.servers[name].set_fault(fault, is_present=True)
                print(f"Planted in {name}: {FAULTS[fault].description}.")
            surprises = _surprises(delivery, planted, _run_site(delivery))
    finally:
        cluster.stop()
    if surprises:
        print("\nIt failed:", *surprises, sep="\n  ")
        return 1
    print(f"\nIt passed: {nodes - len(CAUSES)} nodes are ready, and {len(CAUSES)} have their cause in {_KEPT_LIST}.")
    return 0


def _run_site(delivery: Delivery) -> str:
    arguments = ["-i", str(delivery.inventory), "site.yml", "--tags", STAGES, "--forks", str(_FORKS)]
    print(f"\n$ ansible-playbook {' '.join(arguments)}", flush=True)
    home = delivery.cluster.directory / "ansible"
    lines = []
    with subprocess.Popen(
        [Path(sys.executable).with_name("ansible-playbook"), *arguments],
        cwd=paths.PROJECT,
        env={**os.environ, "ANSIBLE_HOME": str(home), "LC_ALL": "C.UTF-8", "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as site:
        for line in site.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    return "".join(lines)


def _surprises(delivery: Delivery, planted: dict[str, str], output: str) -> list[str]:
    """Every way in which the closing table and the technician's list differ from what was planted."""
    floor_list = delivery.cluster.directory / "state" / "reports" / "boot_triage.csv"
    if not floor_list.exists():
        return ["site.yml wrote no list for the technician"]
    files.write(_KEPT_LIST, floor_list.read_bytes())
    with floor_list.open(encoding="utf-8-sig", newline="") as rows:
        causes = {row["host"]: row["cause"] for row in csv.DictReader(rows)}
    statuses = {name: row.status for name, row in last_table(output).items()}

    found = []
    for name in delivery.servers:
        cause = CAUSES.get(planted.get(name, ""))
        expected, seen = ("failed" if cause else "ready", cause), (statuses.get(name), causes.get(name))
        if seen != expected:
            found.append(f"{name}: expected {expected}, saw {seen}")
    return found
