"""Find the image in the cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from lab import paths, topology


@dataclass(frozen=True)
class Image:
    directory: Path

    @property
    def root(self) -> Path:
        """What every node's disk starts as."""
        return self.directory / "root"

    @property
    def pool(self) -> Path:
        """Debian's packages, for nodes to install."""
        return self.directory / "pool"

    @property
    def index(self) -> Path:
        return self.directory / "Packages"

    @property
    def tools(self) -> Path:
        """Unpacked packages that the hub uses."""
        return self.directory / "tools"


def current_image() -> Image:
    """The image that this checkout builds. Its directory exists only once it is complete."""
    digest = hashlib.sha256(topology.SUITE.encode())
    for source in sorted(Path(__file__).parent.glob("*.*")):
        digest.update(source.read_bytes())
    return Image(paths.CACHE / f"image-{digest.hexdigest()[:16]}")
