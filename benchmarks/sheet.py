"""How long Ansible takes to load a large handover sheet."""

import csv
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import openpyxl

from benchmarks.costs import Cost, ansible_program, least, measure
from benchmarks.figures import Figure, Targets, growth, in_proportion

ROUNDS = 3
HEADER = ["Service Tag", "Model", "iDRAC MAC", "PXE MAC", "iDRAC User", "iDRAC Password", "Rack", "U", "Role"]
SUBNETS = {"host_subnet": "10.0.0.0/15", "bmc_subnet": "10.2.0.0/15"}
PER_RACK = 4


def run(count: int) -> list[Figure]:
    sizes = in_proportion(count)
    small, large = map(_load_each_kind, sizes)
    method = (
        f"`ansible gpu_nodes --list-hosts` from start to exit, with {len(HEADER)} columns, and with names and both "
        f"addresses derived; best of {ROUNDS}."
    )
    figures = []
    for kind in ("csv", "xlsx"):
        ours, static = large[kind].on_the_clock, large["static"].on_the_clock
        name = f"Loading a sheet of {sizes[1]} rows as {kind}"
        figures += [
            Figure(name, ours, "the same inventory as static JSON", static, "s", Targets(most_amount=3), method),
            growth(f"The inventory from {kind}", ours, small[kind].on_the_clock, sizes, "s", method),
        ]
    return figures


def _load_each_kind(count: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        sources = _write_sources(Path(name), count)
        sources["static"] = _as_static_file(sources["csv"])
        rounds = [{kind: _load(source, count) for kind, source in sources.items()} for _ in range(ROUNDS)]
    return {kind: least([costs[kind] for costs in rounds]) for kind in sources}


def _row(number: int) -> list[str | int]:
    rack, slot = divmod(number, PER_RACK)
    macs = [f"02-00-00-{port:02X}-{number // 256:02X}-{number % 256:02X}" for port in (1, 0)]
    login = ["root", f"{number * 7919:012X}"]
    return [f"T{number:06X}", "PowerEdge XE9680", *macs, *login, f"R{rack + 1:04}", 1 + 6 * slot, "GPU"]


def _write_sources(directory: Path, count: int) -> dict[str, Path]:
    rows: list[Sequence[object]] = [["Delivery 1"], [], HEADER, *map(_row, range(count)), [f"Total: {count} servers"]]
    with (directory / "servers.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    workbook = openpyxl.Workbook(write_only=True)
    worksheet = workbook.create_sheet()
    for row in rows:
        worksheet.append(row)
    workbook.save(directory / "servers.xlsx")

    sources = {kind: directory / f"{kind}.handover.yml" for kind in ("csv", "xlsx")}
    for kind, source in sources.items():
        source.write_text(json.dumps({"plugin": "gpufleet.cluster.handover", "path": f"servers.{kind}", **SUBNETS}))
    return sources


def _as_static_file(source: Path) -> Path:
    listed = json.loads(
        measure([ansible_program("ansible-inventory"), "-i", str(source), "--list"], source.parent).output
    )
    groups = {name: {"hosts": dict.fromkeys(group["hosts"])} for name, group in listed.items() if "hosts" in group}
    groups["gpu_nodes"]["hosts"] = listed["_meta"]["hostvars"]
    static = source.with_name("hosts.json")
    static.write_text(json.dumps(groups))
    return static


def _load(source: Path, count: int) -> Cost:
    cost = measure([ansible_program("ansible"), "-i", str(source), "gpu_nodes", "--list-hosts"], source.parent)
    if f"hosts ({count}):" not in cost.output:
        raise RuntimeError(f"{source.name} did not give {count} hosts: {cost.output[:1000]}")
    return cost
