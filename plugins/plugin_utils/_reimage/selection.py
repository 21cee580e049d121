"""Which hosts may be reimaged at all, judged by the command line and the inventory alone."""

from __future__ import annotations

import re
import socket
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import urlsplit

from ...module_utils._core.errors import FleetError, did_you_mean
from .._access.rows import has_bmc
from .._bringup.inventory_rules import CLUSTER_GROUPS, is_deployed_by_maas
from .._fleet.variables import HostVariables

_HOW = "Name each host, as in --limit gpu017,gpu018. Nothing was changed."
_PATTERN_SIGNS = re.compile(r"^[~!&@]|[*?\[\]]")


def check_limit(limit: str | None, selected: Collection[str], groups: Mapping[str, Sequence[str]]) -> None:
    """A pattern's meaning changes with the inventory, and one slip in it would wipe a rack."""
    inventory = set(groups["all"])
    names = _split(limit or "", inventory)
    if not names:
        raise FleetError(f"reimage wipes the OS disk of the hosts in --limit, and there is no limit. {_HOW}")
    for name in names:
        if name in groups:
            raise FleetError(f"--limit has the group {name}. {_HOW}")
        if _PATTERN_SIGNS.search(name):
            raise FleetError(f"--limit has the pattern {name}. {_HOW}")
        if name not in inventory:
            raise FleetError(f"--limit has {name}, which is not in the inventory.{did_you_mean(name, inventory)}")
    if unnamed := sorted(set(selected) - set(names)):
        raise FleetError(f"The play has {unnamed[0]}, which --limit does not name. {_HOW}")
    cluster = {name for group in CLUSTER_GROUPS for name in groups.get(group, ())}
    if set(names) >= (cluster or inventory):
        raise FleetError("--limit names every host of the cluster. Reimage a part at a time. Nothing was changed.")


def _split(limit: str, inventory: Collection[str]) -> list[str]:
    """Ansible takes commas, or else colons or spaces, which AWX's users often type."""
    if "," in limit or limit in inventory or _PATTERN_SIGNS.search(limit):
        return [name.strip() for name in limit.split(",") if name.strip()]
    return limit.replace(":", " ").split()


def _first_label(name: str) -> str:
    return name.split(".")[0].lower()


def why_not_eligible(host: HostVariables) -> str | None:
    names = {name.lower() for name in (host.name, host.text("ansible_host")) if name}
    maas_address = urlsplit(host.text("maas_url") or "").hostname or ""
    is_maas_by_name = "." in maas_address and _first_label(maas_address) == host.name.lower()
    if "maas" in host.groups or maas_address in names or is_maas_by_name:
        return "It is the MAAS server, which cannot reinstall itself."
    for variable in ("maas_delegate_to", "bmc_delegate_to"):
        if (host.text(variable) or "").lower() in names:
            return f"The reinstallation would be run from this very host. Set {variable} to another."
    # A head node that runs Ansible is often in its own inventory, and reached over SSH like the rest.
    has_our_name = _first_label(socket.gethostname()) in map(_first_label, names)
    if has_our_name or host.text("ansible_connection") in ("local", "ansible.builtin.local"):
        return "It is the machine that Ansible runs on."
    if not is_deployed_by_maas(host):
        return "MAAS does not install it. It needs maas_url and node_mac, and os_enabled must not be false."
    if not (has_bmc(host) and host.text("node_serial")):
        return "Its serial must be confirmed at its BMC before it is wiped. Set node_serial and bmc_address."
    return None
