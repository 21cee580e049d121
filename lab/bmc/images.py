"""Update packages for the simulated BMC: a header, filling, and a digest that stands for the vendor's signature."""

import hashlib
import json
from dataclasses import asdict, dataclass

MODEL = "PowerEdge XE9680"
_DIGEST_BYTES = 32


@dataclass(frozen=True)
class Package:
    component: str
    """bmc, bios, or the start of the names of devices in the inventory."""
    version: str
    model: str


def firmware_image(component: str, version: str, model: str = MODEL, size: int = 4096) -> bytes:
    """The same arguments give the same bytes. Change any of them and the BMC finds the signature wrong."""
    signed = (json.dumps(asdict(Package(component, version, model))) + "\n").encode().ljust(size - _DIGEST_BYTES, b"\0")
    return signed + hashlib.sha256(signed).digest()


def open_package(content: bytes) -> Package | None:
    """None if it is corrupt."""
    signed, signature = content[:-_DIGEST_BYTES], content[-_DIGEST_BYTES:]
    if not signed or hashlib.sha256(signed).digest() != signature:
        return None
    return Package(**json.loads(signed.partition(b"\n")[0]))
