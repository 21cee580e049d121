"""What happens to a machine after the API has answered: power, network boots, scripts and timeouts."""

import math
import secrets
import threading
from collections.abc import Callable

from . import scripts
from .hardware import next_port
from .machines import ADMIN, Link, Machine, ScriptStatus, Status
from .power import PowerDriver, PowerError, StayedOffError
from .region import Region
from .spec import BootedServer, Fault, Installation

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
        machine.scripts = {"commissioning": dict.fromkeys(scripts.NAMES["commissioning"], ScriptStatus.PENDING)}
        if run_tests:
            machine.scripts["testing"] = dict.fromkeys(scripts.NAMES["testing"], ScriptStatus.PENDING)
        self._begin(machine, Status.COMMISSIONING)

    def deploy(self, machine: Machine, installation: Installation) -> None:
        machine.owner = ADMIN
        machine.installation, machine.installation_id = installation, self._region.next_id()
        machine.distro_series = installation.distro_series
        machine.scripts["installation"] = dict.fromkeys(scripts.NAMES["installation"], ScriptStatus.PENDING)
        self._begin(machine, Status.DEPLOYING)

    def release(self, machine: Machine, erase: bool) -> None:
        machine.distro_series, machine.hwe_kernel = "", None
        machine.installation = machine.installation_id = None
        for link in machine.links:
            if link.mode == "auto":
                link.address = None
        if erase:
            # The script erases what the server has, whether MAAS has a record of it or not.
            self._region.hardware[machine.mac].wiped += [drive.serial for drive in self._region.drives(machine.mac)]
        self._region.move(machine, Status.DISK_ERASING if erase else Status.RELEASING)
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
        region, mac = self._region, mac.lower()
        if registered := region.by_mac(mac):
            registered.booted_in = registered.epoch
        if region.strikes(mac, Fault.NO_PXE, Fault.NO_PXE_ONCE):
            return
        port = next_port(mac) if region.has_fault(Fault.WRONG_CABLE, mac) else mac
        machine = region.by_mac(port)
        if machine is None:
            self._in_background(self._enlist, port, mac, server)
            return
        region.log(machine, "Performing PXE boot")
        if machine.status not in (Status.COMMISSIONING, Status.DEPLOYING):
            self._in_background(server.boot_from_disk if machine.status is Status.DEPLOYED else server.power_off)
            return
        region.log(machine, "Loading ephemeral")
        if not region.has_fault(Fault.WRONG_CLOCK, mac):
            machine.reported_in = machine.epoch
            work = self._commission if machine.status is Status.COMMISSIONING else self._install
            self._in_background(work, machine, machine.epoch, server)

    def _begin(self, machine: Machine, status: Status) -> None:
        machine.outputs = {}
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
            self._region.log(machine, "Marking node failed", reason, "ERROR")
            for run in machine.scripts.values():
                run.update({name: ScriptStatus.ABORTED for name in run if run[name] is ScriptStatus.PENDING})
            if machine.status in _FAILURES:
                self._region.move(machine, _FAILURES[machine.status])

    def _switch(self, machine: Machine, epoch: int, state: str) -> None:
        with self._region.lock:
            self._go_on(machine, epoch)
            self._region.log(machine, f"Powering {state}")
        try:
            self._drive_power(machine, epoch, state)
        except PowerError as error:
            reason = f"Power {state} for the node failed: {error}"
            with self._region.lock:
                self._fail(machine, epoch, reason)
                machine.power_state = "error"
                self._region.log(machine, f"Failed to power {state} node", reason, "ERROR")
            raise _OvertakenError from None
        if machine.epoch == epoch:
            machine.power_state = state

    def _drive_power(self, machine: Machine, epoch: int, state: str) -> None:
        if machine.power_type != "redfish":
            raise PowerError(f"Failed talking to node's BMC: no answer to {machine.power_type}.")
        is_dead = state == "on" and self._region.has_fault(Fault.NO_POWER, machine.mac)
        switch = self._power.power_on if state == "on" and not is_dead else self._power.power_off
        try:
            switch(dict(machine.power_parameters))
        except StayedOffError:
            # A simulated server can be through its whole boot, and off again, before the driver looks.
            is_dead = machine.booted_in != epoch
        if is_dead:
            raise PowerError(
                f"Failed talking to node's BMC: Failed to power {machine.system_id}. "
                "BMC never transitioned from off to on."
            )

    def _power_on_and_watch(self, machine: Machine, epoch: int) -> None:
        label, timeout = machine.status.label, self._region.node_timeout_seconds
        self._switch(machine, epoch, "on")
        self._go_on(machine, epoch, timeout)
        with self._region.lock:
            if machine.reported_in != epoch:
                minutes = math.ceil(timeout / 60)
                self._fail(machine, epoch, f"Node operation '{label}' timed out after {minutes} minutes.")

    def _enlist(self, port: str, server_mac: str, server: BootedServer) -> None:
        if self._stopped.wait(self._spec.enlist_seconds):
            return
        server.power_off()
        with self._region.lock:
            if self._region.by_mac(port) is None:
                # Enlisting gives the BMC an IPMI account of MAAS's own. The lab's BMCs speak only Redfish.
                machine = self._region.add(port)
                machine.power_type = "ipmi"
                machine.power_parameters = {"power_user": "maas", "power_pass": secrets.token_hex(6)}
                self._region.discover(machine, server_mac)

    def _commission(self, machine: Machine, epoch: int, server: BootedServer) -> None:
        self._run_scripts(machine, epoch, "commissioning", "Gathering information", self._spec.commission_seconds)
        with self._region.lock:
            self._go_on(machine, epoch)
            self._region.discover(machine, machine.mac)
            if not machine.skip_networking:
                machine.links = [Link(self._region.next_id(), "auto")]
            if "testing" in machine.scripts:
                self._region.move(machine, Status.TESTING)
            epoch = machine.epoch
        if "testing" in machine.scripts:
            self._run_scripts(machine, epoch, "testing", "Running test", self._spec.commission_seconds / 4)
        server.power_off()
        self._become_ready(machine, epoch)

    def _install(self, machine: Machine, epoch: int, server: BootedServer) -> None:
        installation = machine.installation
        if installation is None:
            return
        self._configure_storage(machine, epoch)
        self._run_scripts(machine, epoch, "installation", "Installing OS", self._spec.deploy_seconds)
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

    def _configure_storage(self, machine: Machine, epoch: int) -> None:
        """MAAS gives curtin every disk in its record, used or not, each with `wipe: superblock`."""
        with self._region.lock:
            self._go_on(machine, epoch)
            self._region.log(machine, "Configuring storage")
            hardware, present = self._region.hardware[machine.mac], self._region.drives(machine.mac)
            hardware.wiped += [disk.drive.serial for disk in machine.disks if disk.drive in present]
            for disk in machine.disks:
                if disk.drive not in present:
                    self._fail_script(machine, epoch, "installation", scripts.missing_disk(disk.drive.serial))
            hardware.os_drive = machine.root_disk.drive.serial if machine.root_disk else None

    def _run_scripts(self, machine: Machine, epoch: int, kind: str, event: str, seconds: float) -> None:
        with self._region.lock:
            self._go_on(machine, epoch)
            self._region.log(machine, event)
        self._go_on(machine, epoch, seconds)
        with self._region.lock:
            self._go_on(machine, epoch)
            machine.scripts[kind] = dict.fromkeys(scripts.NAMES[kind], ScriptStatus.PASSED)
            if self._region.strikes(machine.mac, *scripts.FAULTS[kind]):
                self._fail_script(machine, epoch, kind, scripts.FAILURES[kind])

    def _fail_script(self, machine: Machine, epoch: int, kind: str, failure: scripts.Failure) -> None:
        name = scripts.NAMES[kind][0]
        machine.scripts[kind][name], machine.outputs[name] = ScriptStatus.FAILED, failure.output
        self._region.log(machine, "Script", f"{name} failed")
        self._fail(machine, epoch, failure.reason)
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
