"""What happens to a machine after the API has answered: power, network boots, scripts and timeouts."""

import secrets
import threading
from collections.abc import Callable

from .machines import ADMIN, Link, Machine, ScriptStatus, Status
from .power import PowerDriver, PowerError
from .region import Region
from .spec import BootedServer, Fault, Installation

_COMMISSIONING_SCRIPTS = ("20-maas-01-install-lldpd", "30-maas-01-bmc-config", "50-maas-01-commissioning", "maas-lshw")
_TESTING_SCRIPTS = ("smartctl-validate",)
_INSTALLATION_SCRIPTS = ("/tmp/install.log",)
_FAILURES = {
    Status.COMMISSIONING: Status.FAILED_COMMISSIONING,
    Status.TESTING: Status.FAILED_TESTING,
    Status.DEPLOYING: Status.FAILED_DEPLOYMENT,
    Status.RELEASING: Status.RELEASING_FAILED,
}


class _OvertakenError(Exception):
    """The machine's status changed, or MAAS stopped, while background work was under way."""


class Lifecycle:
    """The public methods return at once, and are called with the region's lock held."""

    def __init__(self, region: Region, power: PowerDriver) -> None:
        self._region = region
        self._spec = region.spec
        self._power = power
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def commission(self, machine: Machine, run_tests: bool) -> None:
        machine.owner = ADMIN
        machine.scripts = {"commissioning": dict.fromkeys(_COMMISSIONING_SCRIPTS, ScriptStatus.PENDING)}
        if run_tests:
            machine.scripts["testing"] = dict.fromkeys(_TESTING_SCRIPTS, ScriptStatus.PENDING)
        self._begin(machine, Status.COMMISSIONING)

    def deploy(self, machine: Machine, installation: Installation) -> None:
        machine.owner = ADMIN
        machine.installation, machine.installation_id = installation, self._region.next_id()
        machine.distro_series = installation.distro_series
        machine.scripts["installation"] = dict.fromkeys(_INSTALLATION_SCRIPTS, ScriptStatus.PENDING)
        self._begin(machine, Status.DEPLOYING)

    def release(self, machine: Machine) -> None:
        machine.distro_series, machine.hwe_kernel = "", None
        machine.installation = machine.installation_id = None
        for link in machine.links:
            if link.mode == "auto":
                link.address = None
        self._region.move(machine, Status.RELEASING)
        self._in_background(self._release, machine, machine.epoch)

    def abort(self, machine: Machine) -> None:
        if machine.status is Status.DEPLOYING:
            self._region.move(machine, Status.ALLOCATED)
        else:
            machine.owner = None
            self._region.move(machine, machine.previous_status)
        self.power_off(machine)

    def power_off(self, machine: Machine) -> None:
        self._in_background(self._switch, machine, machine.epoch, "off")

    def network_boot(self, mac: str, server: BootedServer) -> None:
        machine = self._region.by_mac(mac)
        if machine is None:
            self._in_background(self._enlist, mac.lower(), server)
            return
        self._region.log(machine, "Performing PXE boot")
        if machine.status is Status.COMMISSIONING:
            self._in_background(self._commission, machine, machine.epoch, server)
        elif machine.status is Status.DEPLOYING:
            self._in_background(self._install, machine, machine.epoch, server)
        else:
            self._in_background(server.boot_from_disk if machine.status is Status.DEPLOYED else server.power_off)

    def _begin(self, machine: Machine, status: Status) -> None:
        self._region.move(machine, status)
        self._in_background(self._power_on_and_watch, machine, machine.epoch)

    def _in_background(self, work: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            try:
                work(*arguments)
            except _OvertakenError:
                return

        threading.Thread(target=run, daemon=True).start()

    def _go_on(self, machine: Machine, epoch: int, after_seconds: float = 0) -> None:
        if self._stopped.wait(after_seconds) or machine.epoch != epoch:
            raise _OvertakenError

    def _fail(self, machine: Machine, epoch: int, reason: str) -> None:
        with self._region.lock:
            self._go_on(machine, epoch)
            if machine.status in _FAILURES:
                self._region.move(machine, _FAILURES[machine.status])
            self._region.log(machine, "Marking node failed", reason, "ERROR")

    def _switch(self, machine: Machine, epoch: int, state: str) -> None:
        with self._region.lock:
            self._go_on(machine, epoch)
            self._region.log(machine, f"Powering {state}")
            parameters = dict(machine.power_parameters)
        try:
            if machine.power_type != "redfish":
                raise PowerError(f"Failed talking to node's BMC: no answer to {machine.power_type}.")
            (self._power.power_on if state == "on" else self._power.power_off)(parameters)
        except PowerError as error:
            machine.power_state = "error"
            self._fail(machine, epoch, f"Power {state} for the node failed: {error}")
            raise _OvertakenError from None
        if machine.epoch == epoch:
            machine.power_state = state

    def _power_on_and_watch(self, machine: Machine, epoch: int) -> None:
        label, timeout = machine.status.label, self._region.node_timeout_seconds
        self._switch(machine, epoch, "on")
        self._go_on(machine, epoch, timeout)
        self._fail(machine, epoch, f"Node operation '{label}' timed out after {timeout / 60:g} minutes.")

    def _enlist(self, mac: str, server: BootedServer) -> None:
        if self._stopped.wait(self._spec.enlist_seconds):
            return
        server.power_off()
        with self._region.lock:
            if self._region.by_mac(mac) is None:
                # Enlisting gives the BMC an IPMI account of MAAS's own. The lab's BMCs speak only Redfish.
                machine = self._region.add(mac)
                machine.power_type = "ipmi"
                machine.power_parameters = {"power_user": "maas", "power_pass": secrets.token_hex(6)}

    def _commission(self, machine: Machine, epoch: int, server: BootedServer) -> None:
        self._run_scripts(machine, epoch, "commissioning", Fault.COMMISSIONING_FAILS, self._spec.commission_seconds)
        with self._region.lock:
            self._go_on(machine, epoch)
            machine.links = [Link(self._region.next_id(), "auto")]
            if "testing" in machine.scripts:
                self._region.move(machine, Status.TESTING)
            epoch = machine.epoch
        if "testing" in machine.scripts:
            self._run_scripts(machine, epoch, "testing", Fault.TESTING_FAILS, self._spec.commission_seconds / 4)
        server.power_off()
        self._become_ready(machine, epoch)

    def _install(self, machine: Machine, epoch: int, server: BootedServer) -> None:
        installation = machine.installation
        if installation is None:
            return
        self._run_scripts(machine, epoch, "installation", Fault.DEPLOYMENT_FAILS, self._spec.deploy_seconds)
        try:
            server.install(installation)
            self._go_on(machine, epoch)
            server.boot_from_disk()
        except Exception as error:
            self._fail(machine, epoch, f"Installation failed: {error}")
        with self._region.lock:
            self._go_on(machine, epoch)
            machine.power_state = "on"
            self._region.move(machine, Status.DEPLOYED)

    def _run_scripts(self, machine: Machine, epoch: int, kind: str, fault: Fault, seconds: float) -> None:
        self._go_on(machine, epoch, seconds)
        with self._region.lock:
            self._go_on(machine, epoch)
            scripts = machine.scripts[kind] = dict.fromkeys(machine.scripts.get(kind, ()), ScriptStatus.PASSED)
            if self._region.has_fault(fault, machine.mac):
                first = next(iter(scripts))
                scripts[first] = ScriptStatus.FAILED
                self._region.log(machine, "Script failed", first, "ERROR")
                self._fail(machine, epoch, f"{kind.capitalize()} failed (refer to the {kind} log for more information)")
                raise _OvertakenError

    def _release(self, machine: Machine, epoch: int) -> None:
        self._switch(machine, epoch, "off")
        self._go_on(machine, epoch, self._spec.release_seconds)
        self._become_ready(machine, epoch)

    def _become_ready(self, machine: Machine, epoch: int) -> None:
        with self._region.lock:
            self._go_on(machine, epoch)
            machine.owner, machine.power_state = None, "off"
            self._region.move(machine, Status.READY)
