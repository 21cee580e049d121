"""Read a server's current and pending BIOS settings, and the registry that describes them."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import FleetError
from .documents import Json, dig, last_segment, link
from .errors import RefusedError
from .server import Server


@dataclass(frozen=True)
class BiosState:
    resource: Json
    settings_object: Json

    @property
    def current(self) -> Json:
        return self.resource.get("Attributes") or {}

    @property
    def pending(self) -> Json:
        """What the next boot would change. Some vendors' settings objects hold every attribute."""
        staged = self.settings_object.get("Attributes") or {}
        return {name: value for name, value in staged.items() if value not in (None, self.current.get(name, value))}

    @property
    def pending_uri(self) -> str | None:
        return link(self.resource, "@Redfish.Settings", "SettingsObject")

    @property
    def takes_apply_time(self) -> bool:
        return "OnReset" in (dig(self.resource, "@Redfish.Settings", "SupportedApplyTimes") or [])

    @property
    def clear_pending_uri(self) -> str | None:
        actions = dig(self.settings_object, "Actions", "Oem") or {}
        return next((action["target"] for name, action in actions.items() if name.endswith(".ClearPending")), None)


def read_bios(server: Server) -> BiosState:
    resource = server.follow(server.system, "Bios")
    pending_uri = link(resource, "@Redfish.Settings", "SettingsObject")
    staged = server.client.get_staged(pending_uri) if pending_uri else None
    return BiosState(resource, staged.body if staged else {})


def read_registry(server: Server, bios: BiosState) -> Json:
    """Its entries. Empty if the BMC has none, which leaves judging the values to the BMC."""
    name = bios.resource.get("AttributeRegistry")
    registries = link(server.root, "Registries")
    if not name or not registries:
        return {}
    uris = {last_segment(entry["@odata.id"]): entry["@odata.id"] for entry in server.client.member_links(registries)}
    # The version in the name need not be the registry's.
    similar = (uri for id_, uri in uris.items() if id_.partition(".")[0] == name.partition(".")[0])
    uri = uris.get(name) or next(similar, None)
    if uri is None:
        return {}
    locations = [location for location in server.client.get(uri).get("Location") or [] if location.get("Uri")]
    if not locations:
        return {}
    english = max(locations, key=lambda location: str(location.get("Language")).startswith("en"))
    try:
        # HPE serves registries only compressed.
        return server.client.get(english["Uri"], compressed=True).get("RegistryEntries") or {}
    except RefusedError as error:
        raise FleetError(f"The BIOS attribute registry cannot be read, so nothing was changed. {error}") from None
