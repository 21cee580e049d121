"""What the rest of the lab tells the MAAS stand-in, and what it gets back."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol


@dataclass
class MaasSpec:
    api_key: str
    """consumer_key:token_key:token_secret of the administrator `admin`."""
    subnet: str = "10.77.0.0/24"
    dynamic_range: tuple[str, str] | None = None
    images: list[str] = field(default_factory=lambda: ["focal", "jammy"])
    """Releases, as `jammy` or `ubuntu/jammy`. The first is the default."""
    ssh_keys: list[str] = field(default_factory=list)
    enlist_seconds: float = 0.2
    commission_seconds: float = 1
    deploy_seconds: float = 2
    release_seconds: float = 0.2
    node_timeout_seconds: float = 30 * 60
    """How long a server may take from power-on to its first script."""
    clock_offset_seconds: float = 0
    config: dict[str, object] = field(default_factory=dict)
    """Settings that differ from MAAS's defaults, such as `enable_disk_erasing_on_release`."""
    fresh: bool = False
    """As just after `maas init`: it has found its own subnet, and has no image, range or DHCP."""
    import_seconds: float = 0.2


@dataclass
class Installation:
    hostname: str
    address: str
    distro_series: str
    authorized_keys: list[str]
    user_data: str
    """Decoded cloud-init text."""


class BootedServer(Protocol):
    """A server that has just network-booted. No lock is held during these calls."""

    def install(self, installation: Installation) -> None:
        """Wipe the disk and write the OS. An exception fails the deployment."""

    def boot_from_disk(self) -> None: ...

    def power_off(self) -> None: ...


class Fault(StrEnum):
    """The last three are planted on MAAS as a whole, the others on a MAC address."""

    NO_POWER = "no_power"
    """The server stays off. A BMC that accepts the request and does nothing has the same effect."""
    NO_PXE = "no_pxe"
    """The server is on, and MAAS never hears from it."""
    NO_PXE_ONCE = "no_pxe_once"
    WRONG_CABLE = "wrong_cable"
    """It boots from its second port, and enlists as a stranger."""
    WRONG_CLOCK = "wrong_clock"
    """It loads MAAS's system, whose signed requests are then refused. MAAS logs no event for that."""
    NO_BOOT_DRIVE = "no_boot_drive"
    NO_STORAGE = "no_storage"
    COMMISSIONING_FAILS = "commissioning_fails"
    TESTING_FAILS = "testing_fails"
    DEPLOYMENT_FAILS = "deployment_fails"
    DEPLOYMENT_FAILS_ONCE = "deployment_fails_once"
    RACK_DISCONNECTED = "rack_disconnected"
    """Whatever needs a BMC gets 503 with Retry-After."""
    DATABASE_CONFLICT = "database_conflict"
    """Every write gets 409 with Retry-After."""
    LOST_REPLIES = "lost_replies"
    """Every write is carried out, and the connection closes without a reply."""
