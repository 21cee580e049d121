"""The calls about MAAS itself: users, subnets, images and settings."""

from collections.abc import Callable
from typing import Any

from . import documents
from .machines import ADMIN
from .messages import API_ROOT, Reply, Request, invalid
from .region import Region


class SiteApi:
    def __init__(self, region: Region) -> None:
        self._region = region

    def routes(self) -> dict[str, dict[tuple[str, str | None], Callable[..., Any]]]:
        return {
            "version/": {("GET", None): self.version},
            "users/": {("GET", "whoami"): self.whoami},
            "subnets/": {("GET", None): self.subnets},
            "boot-resources/": {("GET", None): self.images},
            "account/prefs/sshkeys/": {("GET", None): self.ssh_keys, ("POST", None): self.add_ssh_key},
            "maas/": {("GET", "get_config"): self.get_config, ("POST", "set_config"): self.set_config},
        }

    def version(self, request: Request) -> Any:
        return {"version": "3.4.10", "subversion": "", "capabilities": ["static-ipaddresses", "authenticate-api"]}

    def whoami(self, request: Request) -> Any:
        return {"username": ADMIN, "is_superuser": True, "is_local": True, "resource_uri": f"{API_ROOT}users/{ADMIN}/"}

    def subnets(self, request: Request) -> Any:
        return [documents.subnet(self._region)]

    def images(self, request: Request) -> Any:
        return [
            {"id": number, "type": "Synced", "name": f"ubuntu/{release}", "architecture": documents.ARCHITECTURE}
            for number, release in enumerate(self._region.releases, start=1)
        ]

    def ssh_keys(self, request: Request) -> Any:
        return [{"id": number, "key": key, "keysource": None} for number, key in enumerate(self._region.ssh_keys, 1)]

    def add_ssh_key(self, request: Request) -> Any:
        key = request.value("key")
        if len(key.split()) < 2:
            raise invalid(key="Invalid SSH public key: Key should contain 2 or more space separated parts")
        if key in self._region.ssh_keys:
            raise invalid(__all__="This key has already been added for this user.")
        self._region.ssh_keys.append(key)
        return Reply.of({"id": len(self._region.ssh_keys), "key": key, "keysource": None}, 201)

    def get_config(self, request: Request) -> Any:
        _only_node_timeout(request.query.get("name", [""])[0])
        return round(self._region.node_timeout_seconds / 60)

    def set_config(self, request: Request) -> Any:
        _only_node_timeout(request.value("name"))
        self._region.node_timeout_seconds = int(request.value("value")) * 60
        return Reply(200, "OK")


def _only_node_timeout(name: str) -> None:
    if name != "node_timeout":
        raise invalid(name=f"{name} is not a valid config setting.")
