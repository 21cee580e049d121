"""Read the IPv4 leases of ISC dhcpd, dnsmasq and Kea."""

from __future__ import annotations

import calendar
import csv
import ipaddress
import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FleetError
from .._core.sizes import SizeLimit
from .identity import mac_or_none

_ISC_START = re.compile(r"^\s*(lease|host|authoring-byte-order|server-duid|failover)\s", re.M)
# A client chooses its own uid and name, so a string may hold braces, semicolons and what looks like a lease.
_ISC_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|#[^\n]*|[{};]|[^\s{};"#]+')
_FILE = SizeLimit(256 * 2**20, "Check that it is the lease file, and have the DHCP server compact it.")
_KEA_COLUMNS = ("address", "hwaddr", "valid_lifetime", "expire")


@dataclass(frozen=True)
class Lease:
    address: str
    mac: str | None
    """None once it has been given up."""
    ends: float


def current_leases(leases: Iterable[Lease], now: float) -> dict[str, str]:
    """MAC addresses by IP address, the lease that ends last first."""
    live = sorted((lease for lease in leases if lease.ends > now), key=lambda lease: -lease.ends)
    macs: dict[str, str] = {}
    for lease in live:
        if lease.mac:
            macs.setdefault(lease.address, lease.mac)
    return macs


def read_leases(path: Path) -> list[Lease]:
    """The files are journals, in which the last entry for an address holds."""
    try:
        text = _read(path)
        if text.lstrip().startswith("address,"):
            entries = [lease for part in [*map(_read, _kea_earlier_files(path)), text] for lease in _kea(part)]
        else:
            entries = list(_isc(text) if _ISC_START.search(text) else _dnsmasq(text))
    except OSError as error:
        raise FleetError(f"{path} cannot be read on the host that runs the task: {error.strerror}.") from None
    except (ValueError, csv.Error) as error:
        raise FleetError(f"{path} is not a lease file as ISC dhcpd, dnsmasq or Kea writes it: {error}.") from None
    return list({lease.address: lease for lease in entries}.values())


def _read(path: Path) -> str:
    return _FILE.read_file(path, str(path)).decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _address(text: str) -> str:
    return str(ipaddress.IPv4Address(text.strip()))


def _isc(text: str) -> Iterator[Lease]:
    reservations: dict[str, Lease] = {}
    for (kind, name), statements in _isc_blocks(text):
        mac = mac_or_none(statements.get("hardware", [""])[-1])
        if kind == "lease":
            is_active = statements.get("binding", ["active"])[-1] == "active"
            yield Lease(_address(name), mac if is_active else None, _isc_time(statements.get("ends", ["never"])))
        elif kind == "host":
            # MAAS adds these for the addresses that it assigns itself, and later marks them as deleted.
            reservations.pop(name, None)
            if "fixed-address" in statements and "deleted" not in statements:
                reservations[name] = Lease(_address(statements["fixed-address"][0].rstrip(",")), mac, math.inf)
    yield from reservations.values()


def _isc_blocks(text: str) -> Iterator[tuple[list[str], dict[str, list[str]]]]:
    """The two words before each outer block, and its own statements by first word. A half-written one is left out."""
    depth = 0
    words: list[str] = []
    heading: list[str] = []
    statements: dict[str, list[str]] = {}
    for token in _ISC_TOKEN.findall(text):
        if token not in ("{", "}", ";"):
            words += [] if token.startswith("#") else [token]
            continue
        if token == "{" and depth == 0:
            heading, statements = words, {}
        elif token == ";" and depth == 1 and words:
            statements[words[0]] = words[1:] or [""]
        elif token == "}" and depth == 1 and len(heading) == 2:
            yield heading, statements
        depth += {"{": 1, "}": -1}.get(token, 0)
        words = []


def _isc_time(words: list[str]) -> float:
    if words[0] == "never":
        return math.inf
    if words[0] == "epoch":
        return int(words[-1])
    return calendar.timegm(time.strptime(" ".join(words[1:]), "%Y/%m/%d %H:%M:%S"))


def _dnsmasq(text: str) -> Iterator[Lease]:
    for number, line in enumerate(text.splitlines(keepends=True), start=1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        if fields[0] == "duid":
            return  # The IPv6 leases follow.
        if len(fields) < 4 and fields[0].isdigit() and not line.endswith("\n"):
            return  # Half written.
        if len(fields) < 4 or not fields[0].isdigit():
            raise ValueError(f"line {number} is no lease")
        yield Lease(_address(fields[2]), mac_or_none(fields[1]), int(fields[0]) or math.inf)


def _kea_earlier_files(path: Path) -> list[Path]:
    """Kea's hourly clean-up moves the leases out of the file that it is configured with."""
    finished, previous, copy = (path.with_name(f"{path.name}.{suffix}") for suffix in ("completed", "2", "1"))
    return [finished] if finished.exists() else [part for part in (previous, copy) if part.exists()]


def _kea(text: str) -> Iterator[Lease]:
    lines = text.strip().splitlines()
    rows = csv.DictReader(lines, quoting=csv.QUOTE_NONE)
    for row in rows:
        if missing := [column for column in _KEA_COLUMNS if column not in row]:
            raise ValueError(f"it has no column {missing[0]}")
        if None in row.values() and rows.line_num == len(lines):
            return  # Half written.
        if None in row.values() or not all(row.get(name, "0").isdigit() for name in (*_KEA_COLUMNS[2:], "state")):
            raise ValueError(f"line {rows.line_num} is no lease")
        is_held = int(row["valid_lifetime"]) > 0 and int(row.get("state", "0")) == 0
        yield Lease(_address(row["address"]), mac_or_none(row["hwaddr"]) if is_held else None, int(row["expire"]))
