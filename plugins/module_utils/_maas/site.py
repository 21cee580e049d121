"""What a deployment needs of MAAS itself: an image, a subnet and a way to log in."""

from __future__ import annotations

import threading
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any, TypeVar, cast

from .._core.errors import FleetError
from .api import MaasApi
from .machine import Machine
from .route import Move
from .wanted import Wanted

Value = TypeVar("Value")


class Site:
    """Reads each list when a machine first needs it, and once for all the threads of a pass."""

    def __init__(self, api: MaasApi) -> None:
        self._api = api
        self._lock = threading.RLock()
        self._lists: dict[Callable[[], Any], Any] = {}

    def check(self, machine: Machine | None, wanted: Wanted, moves: list[Move]) -> None:
        """Find out now, and not after twenty minutes of commissioning."""
        if Move.RELEASE in moves:
            self.check_release(wanted)
        if Move.DEPLOY not in moves:
            return
        images = self._once(self._api.image_names)
        if wanted.release not in {image.rpartition("/")[2] for image in images}:
            systems = sorted(image for image in images if image.startswith("ubuntu/"))
            raise FleetError(
                f"MAAS has no image of {wanted.distro_series}; it has {', '.join(systems) or 'none of Ubuntu'}. "
                "Import it under Images, or set os_distro_series (distro_series)."
            )
        if wanted.ip_address and Move.SET_ADDRESS in moves:
            self.subnet_of(wanted.ip_address, machine)
        if not (wanted.ssh_authorized_keys or wanted.user_data or self._once(self._api.ssh_keys)):
            raise FleetError(
                "Nobody could log in to the deployed machine, as the API key's user has no SSH key in MAAS. "
                "Add one there, or set ssh_authorized_keys."
            )

    def check_release(self, wanted: Wanted) -> None:
        if wanted.keep_other_disks and self._once(self._api.erases_disks_on_release):
            raise FleetError(
                "MAAS is set to erase every disk of a machine that it releases, so the data drives cannot be kept. "
                "Run `maas PROFILE maas set-config name=enable_disk_erasing_on_release value=false` first."
            )

    def subnet_of(self, address: str, machine: Machine | None) -> int:
        subnets = self._once(self._api.subnets)
        holding = [subnet for subnet in subnets if ip_address(address) in subnet.network]
        if not holding:
            known = ", ".join(str(subnet.network) for subnet in subnets)
            raise FleetError(
                f"{address} is in none of MAAS's subnets ({known}). Correct the address, or add its subnet to MAAS."
            )
        subnet = max(holding, key=lambda subnet: subnet.network.prefixlen)
        # MAAS would move the interface to that VLAN on paper, and the deployment would time out.
        if machine and machine.boot_vlan_id not in (None, subnet.vlan_id):
            raise FleetError(
                f"{address} is in {subnet.network}, which MAAS has on another VLAN than the machine's boot interface. "
                "Correct the address, or that interface's VLAN in MAAS."
            )
        return subnet.id

    def add_ssh_keys(self, keys: tuple[str, ...]) -> None:
        with self._lock:
            for key in keys:
                # The third field is a comment.
                if key.split()[:2] not in [known.split()[:2] for known in self._once(self._api.ssh_keys)]:
                    # Forgotten first, so that the list is read again even if the reply is lost.
                    del self._lists[self._api.ssh_keys]
                    self._api.add_ssh_key(key)

    def _once(self, read: Callable[[], Value]) -> Value:
        with self._lock:
            if read not in self._lists:
                self._lists[read] = read()
            return cast(Value, self._lists[read])
