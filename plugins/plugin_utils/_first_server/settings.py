"""What the first server is to become. Everything wrong with that is reported at once, before anything is touched."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from ipaddress import ip_address, ip_interface, ip_network
from typing import Any
from urllib.parse import urlsplit

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import normalize_mac
from ...module_utils._maas.disks import read_disk_choice
from ...module_utils._node.users.wishes import User, problems_in_list

_HOST_NAME = re.compile(r"(?!-)[a-z0-9-]{1,63}(?<!-)(\.(?!-)[a-z0-9-]{1,63}(?<!-))*", re.IGNORECASE)


@dataclass(frozen=True)
class Settings:
    hostname: str
    mac: str
    address: str
    """With its prefix length."""
    gateway: str | None
    dns_servers: list[str]
    username: str
    ssh_keys: list[str]
    root_disk: dict[str, str]
    apt_mirror: str | None


def read_settings(given: Mapping[str, Any], other_problems: Sequence[str] = ()) -> Settings:
    """`given` has the variables by their names in the inventory."""
    problems: list[str] = []

    def read(variable: str, parse: Callable[[Any], Any], hint: str | None = None) -> Any:
        """With a hint, the variable is required."""
        try:
            if given.get(variable):
                return parse(given[variable])
            if hint:
                problems.append(f"{variable} is not set. {hint}")
        except (FleetError, ValueError) as error:
            problem = f"{str(error).rstrip('.')}."
            problems.append(problem if variable in problem else f"{variable}: {problem}")
        return None

    subnet = read("first_server_subnet", lambda text: ip_network(str(text)), "Give one such as 192.0.2.0/24.")
    username = read("ansible_user", _username, "It names the account that is made.")
    settings = Settings(
        hostname=read("inventory_hostname", _hostname),
        mac=read("node_mac", normalize_mac, "Give the MAC of the port that is to have the address."),
        address=read("ansible_host", lambda text: _within(subnet, text), "Give the IP address that it is to have."),
        gateway=read("first_server_gateway", lambda text: _within(subnet, text).partition("/")[0]),
        dns_servers=read("first_server_dns_servers", lambda all_: [str(ip_address(str(one))) for one in all_]) or [],
        username=username,
        ssh_keys=read("first_server_ssh_keys", _ssh_keys, "Without a public key, nobody could log in."),
        root_disk=read("os_root_disk", _root_disk, "Choose the disk to wipe with {model: ...} or {serial: ...}."),
        apt_mirror=read("first_server_apt_mirror", _mirror),
    )
    if problems or other_problems:
        raise FleetError("\n- ".join(["Nothing was installed. Correct the inventory:", *problems, *other_problems]))
    return settings


def _hostname(name: str) -> str:
    if not _HOST_NAME.fullmatch(name):
        raise FleetError(f"{name} cannot be a host name, which has only letters, digits, hyphens and dots")
    return name.lower()


def _within(subnet: Any, text: object) -> str:
    address = ip_address(str(text))
    if subnet is None:
        return str(address)
    if address not in subnet or (subnet.num_addresses > 2 and address in (subnet[0], subnet[-1])):
        raise FleetError(f"{address} is not a host's address in first_server_subnet, {subnet}")
    return str(ip_interface(f"{address}/{subnet.prefixlen}"))


def _username(name: str) -> str:
    if name == "root":
        raise FleetError("Ubuntu lets nobody log in as root. Name another account, which gets sudo")
    for problem in problems_in_list([User(name)]):
        raise FleetError(problem)
    return name


def _ssh_keys(keys: Sequence[str]) -> list[str]:
    problems = [problem.partition(": ")[2] for problem in problems_in_list([User("anyone", ssh_keys=keys)])]
    if problems:
        raise FleetError(" ".join(problems))
    return [key.strip() for key in keys]


def _root_disk(wish: object) -> dict[str, str]:
    choice = read_disk_choice(wish)
    return dict(choice.patterns) if choice else {}


def _mirror(url: str) -> str:
    parts = urlsplit(url)
    if "@" in url:
        raise FleetError("it must not hold a login, which anybody who fetches the medium could read")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise FleetError("it must start with http:// or https://")
    return url
