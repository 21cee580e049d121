"""Build the image. `up` runs this module in namespaces of its own, so that an interruption leaves no mount."""

import fcntl
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import paths
from lab.commands import call
from lab.errors import LabError
from lab.image import packages, pool, sources
from lab.image.cache import Image, current_image
from lab.topology import SUITE

_HERE = Path(__file__).parent
_BUILD_TIMEOUT = 1800
# Smaller packages unpack quickly as they are.
_RECOMPRESS_FROM_BYTES = 300_000


def build(image: Image) -> None:
    paths.CACHE.mkdir(parents=True, exist_ok=True)
    with (paths.CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if image.directory.exists():
            return
        draft = Image(paths.CACHE / "unfinished-image")
        shutil.rmtree(draft.directory, ignore_errors=True)
        _fill(draft)
        draft.directory.rename(image.directory)


def _fill(image: Image) -> None:
    scratch = image.directory / "scratch"
    scratch.mkdir(parents=True)
    os.environ["TMPDIR"] = str(scratch)
    sources_list, options = scratch / "sources.list", scratch / "apt.conf"
    sources.write_sources(sources_list)
    options.write_text(sources.network_options())
    with ThreadPoolExecutor() as executor:
        root = executor.submit(_bootstrap, image.root, sources_list, options)
        _fill_pool(image, pool.download(sources_list, options, scratch / "apt"))
        root.result()
    shutil.rmtree(scratch)


def _bootstrap(root: Path, sources_list: Path, options: Path) -> None:
    call(
        "mmdebstrap",
        "--mode=root",
        "--variant=apt",
        f"--include={','.join(packages.IN_IMAGE)}",
        f"--keyring={sources.KEYRING}",
        f"--aptopt={options}",
        f"--dpkgopt={_HERE / 'dpkg.cfg'}",
        f"""--customize-hook=chroot "$1" sh <'{_HERE / "finish-root.sh"}'""",
        SUITE,
        root,
        sources_list,
        timeout=_BUILD_TIMEOUT,
    )


def _fill_pool(image: Image, downloads: list[Path]) -> None:
    image.pool.mkdir()
    for package in downloads:
        if package.name.partition("_")[0] in packages.FOR_THE_HUB:
            call("dpkg-deb", "--extract", package, image.tools)
        # apt writes the colon of an epoch as %3a, which a web server would decode.
        target = image.pool / package.name.replace("%3a", "-")
        if package.stat().st_size >= _RECOMPRESS_FROM_BYTES:
            pool.recompress(package, target)
        else:
            package.rename(target)
    only_sha256 = ("--no-md5", "--no-sha1", "--no-sha512")
    index = call("env", "-C", image.directory, "apt-ftparchive", *only_sha256, "packages", image.pool.name)
    image.index.write_text(index)


if __name__ == "__main__":
    try:
        build(current_image())
    except LabError as error:
        sys.exit(str(error))
