"""The adapters' tools, as a node gets them, and images that are newer than what its cards start with."""

from pathlib import Path

from lab import files
from lab.nvidia.mft.images import make_image
from lab.nvidia.mft.programs import PROGRAMS

IMAGES = {
    "connectx7.bin": make_image("MT_0000000838", "28.43.1014"),
    "connectx7-other-psid.bin": make_image("MT_0000000970", "28.43.1014"),
    "transceiver.bin": make_image(None, "47.181.0002"),
}

_SOURCE = Path(__file__).with_name("mft")
_LAUNCHER = """\
#!/bin/sh
PYTHONPATH="$(dirname "$0")/../../lib/lab" exec {python} -B -S -m mft {program} "$@"
"""


def install_tools(root: Path, python: str = "python3") -> None:
    for source in _SOURCE.glob("*.py"):
        files.copy_file(source, root / "usr/lib/lab/mft" / source.name, {})
    for program in PROGRAMS:
        files.write(root / "usr/local/bin" / program, _LAUNCHER.format(python=python, program=program), 0o755)


def write_images(directory: Path) -> None:
    for name, content in IMAGES.items():
        files.write(directory / name, content)
