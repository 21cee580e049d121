"""The calls about MAAS itself. Users and their keys are here; the other subjects each have a file."""

from typing import Any

from .config_api import ConfigApi
from .images_api import ImagesApi
from .machines import ADMIN
from .messages import API_ROOT, Reply, Request, invalid
from .network_api import NetworkApi
from .region import Region
from .repositories_api import RepositoriesApi
from .site_records import Routes, Table
from .subnets_api import SubnetsApi


class SiteApi:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._keys = Table("SSHKey")
        for key in region.ssh_keys:
            self._keys.add(key=key, keysource=None)

    def routes(self) -> Routes:
        network = NetworkApi(self._region)
        return {
            "version/": {("GET", None): self.version},
            "users/": {("GET", "whoami"): self.whoami},
            "account/prefs/sshkeys/": {("GET", None): self.ssh_keys, ("POST", None): self.add_ssh_key},
            r"account/prefs/sshkeys/(\d+)/": {("DELETE", None): self.delete_ssh_key},
            **ConfigApi(self._region).routes(),
            **ImagesApi(self._region).routes(),
            **network.routes(),
            **SubnetsApi(self._region, network).routes(),
            **RepositoriesApi().routes(),
        }

    def version(self, request: Request) -> Any:
        return {"version": "3.4.10", "subversion": "", "capabilities": ["static-ipaddresses", "authenticate-api"]}

    def whoami(self, request: Request) -> Any:
        return {"username": ADMIN, "is_superuser": True, "is_local": True, "resource_uri": f"{API_ROOT}users/{ADMIN}/"}

    def ssh_keys(self, request: Request) -> Any:
        return self._keys.rows

    def add_ssh_key(self, request: Request) -> Any:
        key = request.value("key")
        if len(key.split()) < 2:
            raise invalid(key="Invalid SSH public key: Key should contain 2 or more space separated parts")
        if key in self._region.ssh_keys:
            raise invalid(__all__="This key has already been added for this user.")
        self._region.ssh_keys.append(key)
        return Reply.of(self._keys.add(key=key, keysource=None), 201)

    def delete_ssh_key(self, request: Request, key_id: str) -> Any:
        row = self._keys.get(id=key_id)
        self._region.ssh_keys.remove(row["key"])
        return self._keys.delete(row)
