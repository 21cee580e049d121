"""MAAS's settings. Each value arrives as text, and is stored as the type of its default."""

from typing import Any

from .messages import Reply, Request, invalid, refusal
from .region import Region
from .site_records import Routes

_DEFAULTS: dict[str, Any] = {
    "commissioning_distro_series": "focal",
    "completed_intro": False,
    "default_distro_series": "focal",
    "disk_erase_with_quick_erase": False,
    "disk_erase_with_secure_erase": True,
    "enable_analytics": True,
    "enable_disk_erasing_on_release": False,
    "enable_http_proxy": True,
    "http_proxy": None,
    "kernel_opts": None,
    "maas_name": "maas",
    "ntp_servers": "ntp.ubuntu.com",
    "upstream_dns": None,
    "vcenter_password": "",
}
_RELEASE_SETTINGS = ("commissioning_distro_series", "default_distro_series")
_HOST_LISTS = ("ntp_servers", "upstream_dns")


class ConfigApi:
    def __init__(self, region: Region) -> None:
        self._region = region
        images = region.spec.images
        first_release = dict.fromkeys(_RELEASE_SETTINGS, images[0].removeprefix("ubuntu/")) if images else {}
        self._values = region.config = _DEFAULTS | first_release | region.spec.config

    def routes(self) -> Routes:
        return {"maas/": {("GET", "get_config"): self.get_config, ("POST", "set_config"): self.set_config}}

    def value(self, name: str) -> Any:
        if name == "node_timeout":
            return round(self._region.node_timeout_seconds / 60)
        if name not in self._values:
            raise invalid(**{name: f"{name} is not a valid config setting."})
        return self._values[name]

    def get_config(self, request: Request) -> Any:
        return self.value(request.query.get("name", [""])[0])

    def set_config(self, request: Request) -> Any:
        if "value" not in request.form:
            raise refusal(400, "No provided value!")
        name, text = request.value("name"), request.value("value").strip()
        old = self.value(name)
        if name in _RELEASE_SETTINGS and text not in self._region.releases:
            raise invalid(**{name: f"'{text}' is not a valid {name}.  It should be one of: {self._region.releases}."})
        if name == "node_timeout":
            if not text.isdigit():
                raise invalid(node_timeout="Enter a whole number.")
            self._region.node_timeout_seconds = int(text) * 60
        elif isinstance(old, bool):
            # Django's checkbox: whatever is not plainly false is true.
            self._values[name] = text.lower() not in ("", "false")
        else:
            self._values[name] = " ".join(text.replace(",", " ").split()) if name in _HOST_LISTS else text
        return Reply(200, "OK")
