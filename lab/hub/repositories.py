"""The signed apt repositories. They are made at every start, which takes a second, around the cached Debian pool."""

import email.utils
import functools
import hashlib
import http.server
import os
import threading
from collections.abc import Iterable
from pathlib import Path

from lab import paths
from lab.hub import debs, signing
from lab.image.cache import Image
from lab.nvidia.catalog import REPOSITORIES
from lab.topology import HUB_ADDRESS, REPOSITORY_PORT

DEBIAN_URL = f"http://{HUB_ADDRESS}:{REPOSITORY_PORT}/debian"

_WEB_ROOT = paths.RUN / "www"


def publish(image: Image, debian_key_file: Path) -> None:
    debian = _WEB_ROOT / "debian"
    debian.mkdir(parents=True)
    (debian / image.pool.name).symlink_to(image.pool)
    headers = debs.Package(f"linux-headers-{os.uname().release}".lower(), "1.0-1")
    with signing.keyring(paths.RUN / "gnupg") as home:
        key = signing.new_key(home, "debian")
        key.export(debian_key_file)
        _publish(debian, "Debian", [headers], key, image.index.read_text())
        for repository in REPOSITORIES:
            key = signing.new_key(home, repository.name)
            key.export(_WEB_ROOT / repository.key_path)
            _publish(_WEB_ROOT / repository.path, "NVIDIA", repository.packages, key)


def _publish(directory: Path, origin: str, packages: Iterable[debs.Package], key: signing.Key, index: str = "") -> None:
    directory.mkdir(parents=True, exist_ok=True)
    content = (index + "".join(debs.build(package, directory) for package in packages)).encode()
    (directory / "Packages").write_bytes(content)
    release = (
        f"Origin: {origin}\n"
        f"Date: {email.utils.formatdate(usegmt=True)}\n"
        f"SHA256:\n {hashlib.sha256(content).hexdigest()} {len(content)} Packages\n"
    )
    (directory / "InRelease").write_text(key.clearsign(release))


def serve() -> None:
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(_WEB_ROOT))
    server = http.server.ThreadingHTTPServer((HUB_ADDRESS, REPOSITORY_PORT), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
