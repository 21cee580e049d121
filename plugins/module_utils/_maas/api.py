"""The MAAS calls that we make."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .client import MaasClient, RefusedError, UnavailableError
from .disks import Disk
from .machine import Machine, Status, Subnet, failed_scripts, read_machine, read_subnet
from .wanted import Wanted

# Fifty machines make a URL of 2 kB and cost MAAS about three seconds.
BATCH_SIZE = 50
# MAAS has few API workers, and the machines that are booting need them too.
WIDTH = 4


class MaasApi:
    """For one pass."""

    def __init__(self, client: MaasClient) -> None:
        self._client = client
        self._outage: str | None = None

    def username(self) -> str:
        return str(self._read("users/", op="whoami")["username"])

    def machines_by_mac(self, macs: Iterable[str]) -> dict[str, Machine]:
        listings = self._read_in_batches("mac_address", macs)
        machines = [read_machine(document) for listing in listings for document in listing]
        return {mac: machine for machine in machines for mac in machine.macs}

    def power_parameters(self, system_ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        """By system id. They hold the BMCs' passwords in clear."""
        batches = self._read_in_batches("id", system_ids, op="power_parameters")
        return {system_id: parameters for batch in batches for system_id, parameters in batch.items()}

    def machine(self, system_id: str) -> Machine:
        return read_machine(self._read(f"machines/{system_id}/"))

    def image_names(self) -> set[str]:
        return {image["name"] for image in self._read("boot-resources/")}

    def subnets(self) -> list[Subnet]:
        return [read_subnet(document) for document in self._read("subnets/")]

    def ssh_keys(self) -> list[str]:
        return [entry["key"] for entry in self._read("account/prefs/sshkeys/")]

    def new_machines(self) -> list[Machine]:
        return [read_machine(document) for document in self._read("machines/", status="new")]

    def erases_disks_on_release(self) -> bool:
        return self._read("maas/", op="get_config", name="enable_disk_erasing_on_release") is not False

    def events(self, machine: Machine, count: int) -> list[dict[str, Any]]:
        """Newest first."""
        events = self._read("events/", op="query", id=machine.system_id, limit=count)["events"]
        return sorted(events, key=lambda event: -event["id"])

    def failed_scripts(self, machine: Machine, kind: str, with_output: bool = False) -> list[Mapping[str, Any]]:
        path = f"nodes/{machine.system_id}/results/current-{kind}/"
        try:
            failed = failed_scripts(self._read(path))
        except RefusedError:
            # No run of this kind exists.
            return []
        if not (failed and with_output):
            return failed
        # The output of the scripts that passed runs to megabytes.
        names = ",".join(sorted({script["name"] for script in failed}))
        return failed_scripts(self._read(path, include_output=1, filters=names))

    def add_ssh_key(self, key: str) -> None:
        self._client.write("POST", "account/prefs/sshkeys/", {"key": key})

    def enlist(self, wanted: Wanted) -> Machine:
        # Without commission=false, MAAS restarts the server at once.
        form = {"mac_addresses": wanted.mac, "architecture": wanted.architecture, "commission": "false"}
        return self._write_settings("POST", "machines/", form, wanted)

    def update(self, machine: Machine, wanted: Wanted) -> Machine:
        return self._write_settings("PUT", f"machines/{machine.system_id}/", {}, wanted)

    def set_bmc_password(self, machine: Machine, password: str) -> Machine:
        form = {"power_parameters_power_pass": password}
        return read_machine(self._client.write("PUT", f"machines/{machine.system_id}/", form, [password]))

    def commission(self, machine: Machine) -> Machine:
        # Otherwise MAAS makes a BMC account of its own, and replaces our power parameters.
        form = {"skip_bmc_config": "1"}
        # One that is Ready may have been given bonds or VLANs since it was last commissioned.
        if machine.status is Status.READY:
            form["skip_networking"] = "1"
        return self._operate(machine, "commission", form)

    def set_root_disk(self, machine: Machine, disk: Disk, layout: str) -> None:
        """A layout replaces all others, and goes onto the boot disk."""
        self._client.submit("POST", f"nodes/{machine.system_id}/blockdevices/{disk.id}/?op=set_boot_disk", {})
        self._operate(machine, "set_storage_layout", {"storage_layout": layout})

    def forget_disk(self, machine: Machine, disk: Disk) -> None:
        """Until the machine is next commissioned."""
        self._client.submit("DELETE", f"nodes/{machine.system_id}/blockdevices/{disk.id}/", {})

    def allocate(self, machine: Machine) -> Machine:
        return read_machine(self._client.write("POST", "machines/?op=allocate", {"system_id": machine.system_id}))

    def set_static_address(self, machine: Machine, address: str, subnet_id: int) -> None:
        # `force` replaces the automatic address that commissioning set up, in the same transaction.
        form = {"mode": "STATIC", "subnet": subnet_id, "ip_address": address, "force": "true"}
        path = f"nodes/{machine.system_id}/interfaces/{machine.boot_interface_id}/?op=link_subnet"
        self._client.write("POST", path, form)

    def deploy(self, machine: Machine, wanted: Wanted) -> Machine:
        form = {"distro_series": wanted.distro_series}
        if wanted.hwe_kernel:
            form["hwe_kernel"] = wanted.hwe_kernel
        if wanted.user_data:
            form["user_data"] = base64.b64encode(wanted.user_data.encode()).decode()
        return self._operate(machine, "deploy", form)

    def release(self, machine: Machine) -> Machine:
        return self._operate(machine, "release", {})

    def _operate(self, machine: Machine, operation: str, form: dict[str, str]) -> Machine:
        return read_machine(self._client.write("POST", f"machines/{machine.system_id}/?op={operation}", form))

    def _write_settings(self, method: str, path: str, form: dict[str, str], wanted: Wanted) -> Machine:
        settings = {f"power_parameters_{name}": value for name, value in wanted.power.items()}
        if wanted.power:
            settings["power_type"] = "redfish"
        if wanted.hostname:
            settings["hostname"] = wanted.hostname
        secrets = [wanted.power.get("power_pass", "")]
        return read_machine(self._client.write(method, path, {**form, **settings}, secrets))

    def _read(self, path: str, **query: Any) -> Any:
        """After one read has found MAAS unavailable, the rest fail at once and do not cost a timeout each."""
        if self._outage is None:
            try:
                return self._client.read(path, **query)
            except UnavailableError as error:
                self._outage = str(error)
        raise UnavailableError(self._outage, outcome_unknown=False)

    def _read_in_batches(self, filter_name: str, values: Iterable[str], **query: str) -> list[Any]:
        """No values means no request, since MAAS would answer an empty filter with every machine."""
        unique = sorted(set(values))
        batches = [unique[start : start + BATCH_SIZE] for start in range(0, len(unique), BATCH_SIZE)]
        with ThreadPoolExecutor(WIDTH) as pool:
            return list(pool.map(lambda batch: self._read("machines/", **query, **{filter_name: batch}), batches))
