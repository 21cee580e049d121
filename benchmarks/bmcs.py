"""What reading every BMC costs the controller, against `community.general.redfish_info`."""

import json
import resource
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.costs import Cost, ansible_program, measure
from benchmarks.figures import Figure, Targets
from lab.bmc import BmcSpec, SimulatedBmc
from lab.paths import PROJECT

REQUEST_SECONDS = 0.3
REFERENCE = "ansible==12.3.0"
REFERENCE_ENVIRONMENT = PROJECT / ".venv-bench"
# By the name that bmc_info gives it, Redfish's own.
SUMMARY = {
    "serial": "SKU",
    "serial_number": "SerialNumber",
    "manufacturer": "Manufacturer",
    "model": "Model",
    "bios_version": "BiosVersion",
}

Json = dict[str, Any]


@dataclass(frozen=True)
class Side:
    program: str
    task: Json
    by_host: Callable[[Json], Json]
    """What was read from each BMC, given the task's results."""
    facts: Callable[[Json], Json]
    memory_interval: float


def run(count: int) -> list[Figure]:
    sides = _ours(), _theirs()
    with tempfile.TemporaryDirectory() as name, _simulated(count) as bmcs:
        directory = Path(name)
        (directory / "callback_plugins").symlink_to(Path(__file__).with_name("callback_plugins"))
        for side in sides:
            # Once for Python's bytecode cache.
            _read(side, dict([next(iter(bmcs.items()))]), directory)
        (ours, our_facts, our_requests), (theirs, their_facts, their_requests) = (
            _read(side, bmcs, directory) for side in sides
        )
    for host, bmc in bmcs.items():
        facts = our_facts[host]
        is_this_server = facts["serial"] == bmc.spec.service_tag and bmc.spec.mac in facts["macs"].values()
        if facts != their_facts[host] or not is_this_server or not facts["bios"]:
            raise RuntimeError(f"The two read different facts from {host}: {facts} and {their_facts[host]}")

    avoidable = their_requests * _seconds_to_load_authorities()
    return [
        Figure(
            f"Controller CPU of bmc_info over {count} BMCs",
            ours.of_cpu,
            "that of redfish_info",
            theirs.of_cpu,
            "s",
            Targets(most_ratio=1 / 40, most_megabytes=300),
            "User and system time in the whole process tree, with Ansible's start; "
            f"{ours.wall:.0f} s against {theirs.wall:.0f} s on the clock. Both read equal serials, "
            f"models, states, MAC addresses and BIOS settings, in {our_requests} and {their_requests} requests of "
            f"{REQUEST_SECONDS} s. Each is one task, on ansible-core {version('ansible-core')} with this project's "
            f"ansible.cfg, and verifies no certificate. redfish_info is that of {REFERENCE}, with its defaults. "
            f"About {avoidable:.0f} s of its time go on loading the system's authorities for each request. With a "
            f"small ca_path it is spared that, and the ratio would be 1/{(theirs.cpu - avoidable) / ours.cpu:.0f}.",
        )
    ]


def _seconds_to_load_authorities(rounds: int = 10) -> float:
    """Ansible's open_url does so even when it verifies nothing."""
    started = time.process_time()
    for _ in range(rounds):
        ssl.create_default_context()
    return (time.process_time() - started) / rounds


def _ours() -> Side:
    def facts(read: Json) -> Json:
        macs = {port["name"]: port["mac"] for port in read["network"]}
        summary = {name: read[name] for name in [*SUMMARY, "power_state", "health"]}
        return {**summary, "macs": macs, "bios": read["bios"]["attributes"]}

    def by_host(results: Json) -> Json:
        (only,) = results.values()
        return dict(only["hosts"])

    options = {"hosts": "{{ ansible_play_hosts }}", "gather": ["network", "bios"], "validate_certs": False}
    task = {"gpufleet.cluster.bmc_info": options, "run_once": True}
    return Side(ansible_program("ansible-playbook"), task, by_host, facts, memory_interval=0.05)


def _theirs() -> Side:
    def facts(read: Json) -> Json:
        system, ports, bios = (read[part]["entries"][0][1] for part in ("system", "nic", "bios_attribute"))
        summary = {name: system[theirs] for name, theirs in SUMMARY.items()}
        state = {"power_state": system["PowerState"].lower(), "health": system["Status"]["Health"].lower()}
        bios = {name: None if "Password" in name else value for name, value in bios.items()}  # As bmc_info hides them.
        return {**summary, **state, "macs": {port["Id"]: port["MACAddress"].lower() for port in ports}, "bios": bios}

    def by_host(results: Json) -> Json:
        return {host: result["redfish_facts"] for host, result in results.items()}

    options = {
        "baseuri": "{{ bmc_address }}",
        "username": "{{ bmc_username }}",
        "password": "{{ bmc_password }}",
        "category": "Systems",
        "command": ["GetSystemInventory", "GetNicInventory", "GetBiosAttributes"],
    }
    # Sampling its many processes more often would slow them.
    return Side(_install_reference(), {"community.general.redfish_info": options}, by_host, facts, memory_interval=2)


def _install_reference() -> str:
    """In an environment of its own, so that the product never finds community.general."""
    requirements = [REFERENCE, f"ansible-core=={version('ansible-core')}"]
    stamp = REFERENCE_ENVIRONMENT / "installed"
    if not stamp.exists() or stamp.read_text().split() != requirements:
        subprocess.run([sys.executable, "-m", "venv", "--clear", REFERENCE_ENVIRONMENT], check=True)
        pip = [str(REFERENCE_ENVIRONMENT / "bin/pip"), "install", "-qq", "--disable-pip-version-check", "--no-compile"]
        subprocess.run([*pip, *requirements], check=True)
        stamp.write_text("\n".join(requirements))
    return str(REFERENCE_ENVIRONMENT / "bin/ansible-playbook")


@contextmanager
def _simulated(count: int) -> Iterator[dict[str, SimulatedBmc]]:
    """They are threads of this process, whose time and memory are not measured."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4 * count + 1024), most_files))
    with ExitStack() as stack:
        bmcs = {}
        for number in range(1, count + 1):
            mac = f"02:00:00:00:{number // 256:02x}:{number % 256:02x}"
            bmc = SimulatedBmc(BmcSpec(f"LAB{number:04}", mac=mac, powered_on=True, request_seconds=REQUEST_SECONDS))
            bmc.start()
            stack.callback(bmc.stop)
            bmcs[f"gpu{number:03}"] = bmc
        yield bmcs


def _read(side: Side, bmcs: Mapping[str, SimulatedBmc], directory: Path) -> tuple[Cost, Json, int]:
    """Return the cost, each host's facts and the number of requests."""
    inventory, playbook, saved = (directory / name for name in ("hosts.json", "read.yml", "results.json"))
    hosts = {
        name: {"bmc_address": f"127.0.0.1:{bmc.port}", "bmc_username": "root", "bmc_password": bmc.spec.password}
        for name, bmc in bmcs.items()
    }
    inventory.write_text(json.dumps({"gpu_nodes": {"hosts": hosts, "vars": {"gpufleet_state_dir": str(directory)}}}))
    task = {**side.task, "delegate_to": "localhost", "register": "read"}
    playbook.write_text(json.dumps([{"hosts": "gpu_nodes", "tasks": [task]}]))
    for bmc in bmcs.values():
        bmc.requests.clear()

    argv = [side.program, "-i", str(inventory), str(playbook)]
    cost = measure(argv, directory, memory_interval=side.memory_interval)
    results = side.by_host(json.loads(saved.read_text()))
    if missing := bmcs.keys() - results.keys():
        raise RuntimeError(f"{side.program} did not read {len(missing)} BMCs: {cost.output[-4000:]}")
    facts = {host: side.facts(result) for host, result in results.items()}
    return cost, facts, sum(len(bmc.requests) for bmc in bmcs.values())
