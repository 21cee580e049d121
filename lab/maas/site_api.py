"""The calls about MAAS itself: users, subnets, images and settings."""

from collections.abc import Callable
from typing import Any

from . import documents
from .config_api import ConfigApi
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
            **ConfigApi(self._region).routes(),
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
