"""Find a BMC's virtual drives, and the boot override that reaches them."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import FleetError
from .documents import Json, dig, last_segment, link, text
from .image_url import without_secrets
from .server import Server

MEDIA_TYPES = {"cd": {"CD", "DVD"}, "usb_stick": {"USBStick"}, "floppy": {"Floppy"}}
# Lenovo's slots for images in the BMC's own memory, and for its remote console. Neither takes a URL.
_NOT_FOR_URLS = ("RDOC", "Remote")


@dataclass(frozen=True)
class Slot:
    document: Json

    @property
    def uri(self) -> str:
        return str(self.document["@odata.id"])

    @property
    def name(self) -> str:
        return last_segment(self.uri)

    @property
    def inserted(self) -> bool:
        """Supermicro keeps showing the image after it is ejected."""
        return self.document.get("Inserted") is True

    @property
    def image(self) -> str | None:
        """Fit to be shown."""
        return without_secrets(text(self.document, "Image") or "unnamed") if self.inserted else None

    def action(self, name: str) -> str | None:
        return text(self.document, "Actions", f"#VirtualMedia.{name}", "target")


def find_slots(server: Server, media_type: str) -> list[Slot]:
    """Where a BMC lists its drives under both, they are the same drives, and the manager's list is the older."""
    owner = server.system if link(server.system, "VirtualMedia") else server.manager
    slots = [Slot(document) for document in server.members(owner, "VirtualMedia")]
    if not slots:
        raise FleetError(
            "This BMC shows no virtual drive. Switch virtual (or remote) media on in its settings, "
            "and check that its licence covers them."
        )
    fitting = [
        slot
        for slot in slots
        if MEDIA_TYPES[media_type].intersection(slot.document.get("MediaTypes") or [])
        and not slot.name.startswith(_NOT_FOR_URLS)
    ]
    if not fitting:
        raise FleetError(f"None of this BMC's virtual drives takes a {media_type}. Choose another media_type.")
    return fitting


def cd_boot_device(server: Server) -> str | None:
    """The override that boots from the virtual CD. On some servers, Cd means a built-in drive."""
    offered = dig(server.system, "Boot", "BootSourceOverrideTarget@Redfish.AllowableValues") or []
    if server.manufacturer == "supermicro" and "UsbCd" in offered:
        return "UsbCd"
    # An iDRAC before 6.00, which is also when its drives came to the system.
    if server.manufacturer == "dell" and not link(server.system, "VirtualMedia"):
        return None
    return "Cd"
