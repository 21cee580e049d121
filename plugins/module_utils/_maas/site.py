"""What a deployment needs of MAAS itself: an image, a subnet and a way to log in."""

from __future__ import annotations

import threading
from collections.abc import Callable
from ipaddress import ip_address, ip_network
from typing import Any, TypeVar, cast

from .._core.errors import FleetError
from .api import MaasApi
from .route import Move
from .wanted import Wanted

Value = TypeVar("Value")


class Site:
    """Reads each list when a machine first needs it, and once for all the threads of a pass."""

    def __init__(self, api: MaasApi) -> None:
        self._api = api
        self._lock = threading.RLock()
        self._lists: dict[Callable[[], Any], Any] = {}

    def check(self, wanted: Wanted, moves: list[Move]) -> None:
        """Find out now, and not after twenty minutes of commissioning."""
        if Move.DEPLOY not in moves:
            return
        images = self._once(self._api.image_names)
        if wanted.release not in {image.rpartition("/")[2] for image in images}:
            systems = sorted(image for image in images if image.startswith("ubuntu/"))
            raise FleetError(
                f"MAAS has no image of {wanted.distro_series}; it has {', '.join(systems) or 'none of Ubuntu'}. "
                "Import it under Images, or set distro_series."
            )
        if wanted.ip_address and Move.SET_ADDRESS in moves:
            self.subnet_of(wanted.ip_address)
        if not (wanted.ssh_authorized_keys or wanted.user_data or self._once(self._api.ssh_keys)):
            raise FleetError(
                "Nobody could log in to the deployed machine, as the API key's user has no SSH key in MAAS. "
                "Add one there, or set ssh_authorized_keys."
            )

    def subnet_of(self, address: str) -> int:
        subnets = {ip_network(cidr): subnet_id for cidr, subnet_id in self._once(self._api.subnet_ids).items()}
        holding = [network for network in subnets if ip_address(address) in network]
        if not holding:
            raise FleetError(
                f"{address} is in none of MAAS's subnets ({', '.join(map(str, subnets))}). "
                "Correct the address, or add its subnet to MAAS."
            )
        return subnets[max(holding, key=lambda network: network.prefixlen)]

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
