"""What is in a server. MAAS learns of it only by commissioning."""

from dataclasses import dataclass, field

BOOT_DRIVE_MODEL = "Dell BOSS-N1"
DATA_DRIVE_MODEL = "Dell Ent NVMe CM6 RI 3.84TB"


@dataclass(frozen=True)
class Drive:
    name: str
    model: str
    serial: str
    size: int


def usual_drives() -> list[Drive]:
    """The boot drive comes last, so MAAS left to itself installs on a data drive."""
    data = [Drive(f"nvme{number}n1", DATA_DRIVE_MODEL, f"DATA{number}", 3_840_755_982_336) for number in range(2)]
    return [*data, Drive("nvme2n1", BOOT_DRIVE_MODEL, "BOOT0", 480_036_519_936)]


@dataclass
class Hardware:
    serial: str = "Unknown"
    drives: list[Drive] = field(default_factory=usual_drives)
    wiped: list[str] = field(default_factory=list)
    """The serial of each drive that was wiped or erased, in order."""
    os_drive: str | None = None
    """The serial of the drive that was last installed on."""


def next_port(mac: str) -> str:
    """The MAC address of the server's second port. It differs in the fourth byte, where lab servers do not."""
    octets = mac.split(":")
    octets[3] = f"{int(octets[3], 16) ^ 0x80:02x}"
    return ":".join(octets)
