"""Light nodes as they are delivered: off and empty, each behind a BMC, with MAAS and the vendor's sheet.

The BMCs and MAAS are threads of the process that starts them.
"""

import contextlib
import csv
import json
import resource
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lab import files
from lab.bmc import BmcSpec, SimulatedBmc
from lab.light.cluster import Cluster
from lab.maas import Installation, MaasSpec, SimulatedMaas, Status
from lab.maas.hardware import BOOT_DRIVE_MODEL

_API_KEY = "labconsumer:labtoken:lab-maas-secret"
_RELEASE = "jammy"
_NODE_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class FirstBootFault:
    """One defect, as each of those that can see it does."""

    description: str
    bmc: str | None = None
    maas: str | None = None
    node: str | None = None


FAULTS = {
    "dead-bmc": FirstBootFault("the BMC does not answer", bmc="dead"),
    "no-power": FirstBootFault("no supply has input", bmc="no_power"),
    "stuck-post": FirstBootFault("the self-test never ends", bmc="stuck_post"),
    "no-link": FirstBootFault("the boot port has no link", bmc="link_down", maas="no_pxe"),
    "wrong-cable": FirstBootFault("the boot cable is in the next port", bmc="link_down", maas="wrong_cable"),
    "no-pxe-offer": FirstBootFault("the switch port is on the wrong VLAN", maas="no_pxe"),
    "missing-boot-drive": FirstBootFault("the boot card is empty", bmc="missing_boot_drive", maas="no_boot_drive"),
    "wrong-clock": FirstBootFault("the clock's battery is dead", bmc="wrong_clock", maas="wrong_clock"),
    "missing-gpu": FirstBootFault("a GPU is not found", bmc="missing_gpu", node="gpu-missing"),
    "failing-drive": FirstBootFault("a drive fails its self-test", maas="testing_fails"),
    "missed-offer": FirstBootFault("one PXE offer is lost, which a retry gets over", maas="no_pxe_once"),
    "lost-download": FirstBootFault("one installation fails, which a retry gets over", maas="deployment_fails_once"),
}


class Server:
    """What the BMC and MAAS do to a light node."""

    def __init__(self, name: str, cluster: Cluster, maas: SimulatedMaas) -> None:
        self.name = name
        self.installs = 0
        self._has_booted = False
        number = cluster.numbers[name]
        ending = f"{number // 256:02x}:{number % 256:02x}"
        spec = BmcSpec(
            service_tag=f"LAB{number:04}",
            password=f"factory-{number:04}",
            mac=f"02:77:00:00:{ending}",
            bmc_mac=f"02:78:00:00:{ending}",
        )
        self.bmc = SimulatedBmc(spec, self)
        self.bmc_host = cluster.address(name).replace("127.77.", "127.78.")
        self._cluster = cluster
        self._maas = maas
        maas.hardware(spec.mac).serial = spec.service_tag
        self.cut_power()

    def boot(self, target: str) -> None:
        if target == "Hdd" and self.installs:
            self.boot_from_disk()
        else:
            self._maas.network_boot(self.bmc.spec.mac, self)

    def cut_power(self) -> None:
        files.write(self._cluster.powered_off / self.name, "")

    def request_shutdown(self) -> None:
        self.power_off()

    def install(self, installation: Installation) -> None:
        self.installs += 1

    def boot_from_disk(self) -> None:
        if self._has_booted:
            self._cluster.power_cycle(self.name)
        self._has_booted = True
        (self._cluster.powered_off / self.name).unlink(missing_ok=True)

    def power_off(self) -> None:
        self.cut_power()
        self.bmc.os_powered_off()

    def set_fault(self, name: str, *, is_present: bool) -> None:
        fault = FAULTS[name]
        if fault.bmc:
            (self.bmc.plant if is_present else self.bmc.clear)(fault.bmc)
        if fault.maas:
            (self._maas.plant if is_present else self._maas.clear)(fault.maas, self.bmc.spec.mac)
        if fault.node and is_present:
            self._cluster.plant(fault.node, self.name, lasting=True)
        elif fault.node:
            self._cluster.clear(fault.node, self.name)

    def mend(self, fault: str) -> None:
        """As the technician's list says. A failed test is repeated by a person, and here taken to have passed."""
        self.set_fault(fault, is_present=False)
        machine = self._maas.machine(self.bmc.spec.mac)
        if machine and machine.status is Status.FAILED_TESTING:
            self._maas.set_status(machine.mac, Status.READY)


@dataclass(frozen=True)
class Delivery:
    cluster: Cluster
    maas: SimulatedMaas
    servers: dict[str, Server]

    @property
    def inventory(self) -> Path:
        return self.cluster.directory / "delivery"

    def write_inventory(self, **more: object) -> None:
        self._write_sheet()
        plugin = {"plugin": "gpufleet.cluster.handover", "path": "../servers.csv"}
        files.write(self.inventory / "lab.handover.yml", json.dumps(plugin, indent=2))
        variables = {
            **self.cluster.variables,
            "ansible_ssh_common_args": "-o UserKnownHostsFile={{ gpufleet_state_dir }}/known_hosts",
            # A node that is off is given up on soon. One that shares a busy machine has time for sudo.
            "ansible_ssh_args": "-o ConnectTimeout=5 -o ControlMaster=auto -o ControlPersist=300s",
            "ansible_ssh_timeout": 60,
            "bmc_username": "root",
            "bmc_password_secret": "lab-bmc-secret-from-which-passwords-are-derived",
            "bmc_pin_new_certs": True,
            "bmc_clock_timeout": 5,
            "maas_url": f"http://127.0.0.1:{self.maas.port}/MAAS",
            "maas_api_key": _API_KEY,
            "os_distro_series": _RELEASE,
            "os_root_disk": {"model": BOOT_DRIVE_MODEL},
            "docker_enabled": False,
            # Loading a hundred nodes would take longer than all else.
            "accept_new_hosts": False,
            "bios_timeout": 20,
            "gpufleet_poll_interval": 1,
            "gpufleet_stagger_interval": 0,
            **more,
        }
        files.write(self.inventory / "group_vars" / "all.json", json.dumps(variables, indent=2))

    def _write_sheet(self) -> None:
        """It has no MAC addresses, so those come from the BMCs."""
        with (self.cluster.directory / "servers.csv").open("w", newline="") as sheet:
            rows = csv.writer(sheet)
            rows.writerow(["Service Tag", "Hostname", "Rack", "U", "Host IP", "iDRAC IP", "iDRAC Password"])
            for name, server in self.servers.items():
                spec, bmc_address = server.bmc.spec, f"{server.bmc_host}:{server.bmc.port}"
                position, address = self.cluster.position(name), self.cluster.address(name)
                rows.writerow([spec.service_tag, name, *position, address, bmc_address, spec.password])


@contextlib.contextmanager
def delivered(cluster: Cluster) -> Iterator[Delivery]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    spec = MaasSpec(
        api_key=_API_KEY,
        subnet="127.77.0.0/16",
        images=[_RELEASE],
        ssh_keys=[cluster.key.with_suffix(".pub").read_text().strip()],
        node_timeout_seconds=_NODE_TIMEOUT_SECONDS,
    )
    with contextlib.ExitStack() as running:
        maas = SimulatedMaas(spec)
        maas.start()
        running.callback(maas.stop)
        servers = {name: Server(name, cluster, maas) for name in cluster.names}
        for server in servers.values():
            server.bmc.start(server.bmc_host)
            running.callback(server.bmc.stop)
        delivery = Delivery(cluster, maas, servers)
        delivery.write_inventory()
        yield delivery
