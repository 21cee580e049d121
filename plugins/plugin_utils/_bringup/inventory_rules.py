"""Find everything that is wrong with an inventory, before anything is changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...module_utils._bmc.address import parse_address
from ...module_utils._bmc.search import parse_subnets
from ...module_utils._core.errors import FleetError
from ...module_utils._core.names import some_of
from ...module_utils._node import nccl
from ...module_utils._node.driver.catalog import Driver
from ...module_utils._node.shared.wishes import read_shared_mounts
from .._access.passwords import passwords_of
from .._access.rows import has_bmc, lacks_address, texts, wants_node_mac
from .._fleet.roster import SERVICE_GROUPS
from .._fleet.variables import HostVariables
from .._ssh.endpoint import ARGUMENT_VARIABLES
from .._ssh.known_hosts import known_hosts_path
from .._sweep.settings import host_settings
from .ipoib import ipoib_addresses
from .manager_rules import check_manager, rival_managers

CLUSTER_GROUPS = ("gpu_nodes", *SERVICE_GROUPS)
"""The groups that site.yml sets up."""
_NAMED_HOSTS = 5
# A task that serves the whole fleet reads these from whichever host comes first.
_SITE_VARIABLES = (
    *("gpufleet_state_dir", "gpufleet_poll_interval", "gpufleet_stagger_interval"),
    *("bmc_pin_new_certs", "bmc_repin", "bmc_timeout", "bmc_delegate_to", "bios_discard_pending", "bios_timeout"),
    *("bmc_discovery_port", "bmc_allow_unconfirmed", "bmc_ntp_servers", "bmc_clock_enabled", "bmc_clock_timeout"),
    *("firmware_batch_size", "firmware_canary_count", "firmware_max_failures", "firmware_forget_failures"),
    *("firmware_repin_after_update", "firmware_timeout", "firmware_settle_timeout"),
    *("maas_url", "maas_api_key", "maas_ca_path", "maas_validate_certs", "maas_delegate_to"),
    *("os_confirmed_empty", "os_hwe_kernel", "os_user_data", "os_deploy_timeout", "os_boot_timeout"),
    "os_deploy_retries",
)
Claim = tuple[str, str]
"""Something that only one host can have: what it is, and its value."""


def is_deployed_by_maas(host: HostVariables) -> bool:
    if host.get("maas_url") is None or "maas" in host.groups:
        return False
    will_have_mac = host.own("node_mac") is not None or (wants_node_mac(host) and has_bmc(host))
    return will_have_mac and host.flag("os_enabled", True)


def find_problems(hosts: list[HostVariables], state_dir: Path) -> list[str]:
    """Hosts that share a problem share a line."""
    rules: list[Callable[[HostVariables], Iterable[Claim] | None]] = [
        _mac,
        _serial,
        _ssh_address,
        _bmc_address,
        _bmc_credentials,
        _bmc_search,
        _rack_position,
        _profile,
        _health_settings,
        _driver_version,
        _ipoib,
        _gpudirect,
        _nccl,
        _shared_storage,
        check_manager,
        _maas_key,
        lambda host: _host_key_file(host, state_dir),
    ]
    faults: dict[str, list[str]] = defaultdict(list)
    claimants: dict[Claim, list[str]] = defaultdict(list)
    for host in hosts:
        for rule in rules:
            try:
                for claim in rule(host) or ():
                    claimants[claim].append(host.name)
            except FleetError as error:
                faults[str(error)].append(host.name)

    return [
        *(f"{some_of(names, _NAMED_HOSTS)}: {fault}" for fault, names in faults.items()),
        *(
            f"{', '.join(names)}: the {what} {value} is used {len(names)} times."
            for (what, value), names in claimants.items()
            if len(names) > 1
        ),
        *rival_managers(hosts),
        *filter(None, (_disagreement(hosts, variable) for variable in _SITE_VARIABLES)),
    ]


def _disagreement(hosts: list[HostVariables], variable: str) -> str | None:
    by_value: dict[str, list[str]] = defaultdict(list)
    for host in hosts:
        try:
            by_value[repr(host.get(variable))].append(host.name)
        except FleetError as error:
            return f"{host.name}: {error}"
    if len(by_value) < 2:
        return None
    odd_ones = min(by_value.values(), key=len)
    named = some_of(odd_ones, _NAMED_HOSTS)
    return f"{named}: {variable} is not as on the other hosts. Set it once, for the group `all`."


def _mac(host: HostVariables) -> Iterator[Claim]:
    for key in ("node_mac", "bmc_mac"):
        if mac := host.mac(key):
            yield "MAC address", mac


def _serial(host: HostVariables) -> Iterator[Claim]:
    value = host.own("node_serial")
    if isinstance(value, (bool, float)):
        raise FleetError(f"YAML has turned node_serial into {value}. Put it in quotes.")
    if value is not None:
        yield "serial", str(value).strip().upper()


def _ssh_address(host: HostVariables) -> Iterator[Claim]:
    if host.get("ansible_connection", "ssh") not in ("ssh", "ansible.builtin.ssh"):
        return
    address = host.get("ansible_host", host.name)
    if not isinstance(address, str):
        raise FleetError(f"ansible_host is {address}, which is not an address.")
    port = str(host.get("ansible_port", 22))
    yield "address", address.strip().lower() + ("" if port == "22" else f":{port}")


def _bmc_address(host: HostVariables) -> Iterator[Claim]:
    # One that was found may be out of date, and is checked by the next step.
    text = host.own("bmc_address")
    if text is not None:
        address = parse_address(str(text))
        yield "address", address.host + ("" if address.port in (80, 443) else f":{address.port}")


def _bmc_credentials(host: HostVariables) -> None:
    if not has_bmc(host):
        return
    cause = next((key for key in ("bmc_address", "bmc_mac") if host.own(key) is not None), "bmc_discovery_subnets")
    needed = {
        "bmc_username": host.get("bmc_username"),
        "bmc_password": passwords_of(host) or None,
        # A BMC that is found by its MAC address tells the serial.
        "node_serial": host.own("node_serial") if cause == "bmc_address" else "",
    }
    missing = [name for name, value in needed.items() if value is None]
    if missing:
        raise FleetError(f"{cause} is set, so {' and '.join(missing)} must be too.")


def _bmc_search(host: HostVariables) -> None:
    if not lacks_address(host):
        return
    subnets = parse_subnets(texts(host, "bmc_discovery_subnets"))
    if not (texts(host, "bmc_lease_files") or subnets or host.get("bmc_address")):
        raise FleetError("bmc_mac is set and bmc_address is not, so bmc_lease_files or bmc_discovery_subnets must be.")


def _rack_position(host: HostVariables) -> Iterator[Claim]:
    rack, unit = host.text("node_rack"), host.text("node_unit")
    if rack is not None and unit is not None:
        yield "position", f"rack {rack}, unit {unit}"


def _profile(host: HostVariables) -> None:
    _ = host.bios_settings


def _health_settings(host: HostVariables) -> None:
    if "gpu_nodes" in host.groups:
        host_settings(host)


def _driver_version(host: HostVariables) -> None:
    version = host.get("gpu_driver_version")
    if version is None:
        return
    if not isinstance(version, str):
        raise FleetError(f"gpu_driver_version is the number {version}. Give it in full and in quotes, as '580.95.05'.")
    Driver(version)


def _ipoib(host: HostVariables) -> Iterator[Claim]:
    subnets = host.get("infiniband_ipoib_subnets")
    if not subnets or not {"gpu_nodes", "ufm"} & set(host.groups) or host.profile.fabric.kind in ("roce", "efa"):
        return
    addresses = ipoib_addresses(subnets, host.get("infiniband_ipoib_host_number", host.get("ansible_host", host.name)))
    adapters = host.get("infiniband_adapters", host.profile.fabric.adapters)
    if "gpu_nodes" not in host.groups:
        # UFM has one port.
        addresses = addresses[:1]
    elif len(addresses) > len(adapters):
        raise FleetError(f"infiniband_ipoib_subnets has {len(addresses)} subnets for {len(adapters)} adapters.")
    for address in addresses:
        yield "address", address.split("/")[0]


def _gpudirect(host: HostVariables) -> None:
    if host.get("infiniband_gpudirect") == "peermem" and host.get("infiniband_stack") != "doca":
        raise FleetError("nvidia-peermem loads only with OFED. Set infiniband_stack to doca, or use dmabuf.")


def _nccl(host: HostVariables) -> None:
    if "gpu_nodes" in host.groups and host.profile.fabric.kind in ("roce", "efa"):
        sets_roce = host.profile.fabric.kind == "roce" and host.flag("infiniband_roce_enabled", True)
        nccl.defaults(host.profile.fabric, host.get("infiniband_nccl_settings", {}), sets_roce)


def _shared_storage(host: HostVariables) -> None:
    read_shared_mounts(host.get("shared_storage_mounts", []), "shared_storage_mounts")


def _maas_key(host: HostVariables) -> None:
    if is_deployed_by_maas(host) and str(host.get("maas_api_key", "")).count(":") != 2:
        raise FleetError("maas_url is set, so maas_api_key must be too: three parts, joined by colons.")


def _host_key_file(host: HostVariables, state_dir: Path) -> None:
    if not is_deployed_by_maas(host) or not host.flag("ansible_host_key_checking", True):
        return
    arguments = " ".join(host.text(variable) or "" for variable in ARGUMENT_VARIABLES)
    if str(known_hosts_path(state_dir)) not in arguments.replace("~/", f"{Path.home()}/"):
        raise FleetError(
            "SSH would not find the host key that is recorded after the installation. Add "
            f"`-o UserKnownHostsFile={known_hosts_path(state_dir)}` to ansible_ssh_common_args."
        )
