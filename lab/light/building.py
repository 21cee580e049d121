"""Put a light node together from its parts."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from lab import files
from lab.light.node import Fault, LightNode
from lab.light.parts import fabric, fabric_settings, gpus, host, kernel, load, storage
from lab.load.network import LIGHT_ADDRESS

# The others hang their devices on the fabric's PCI bus.
_PARTS = (fabric, fabric_settings, gpus, kernel, storage, host)
FAULTS: dict[str, Fault] = {fault.name: fault for part in _PARTS for fault in part.FAULTS}
"""Those that a health check finds."""

_STAND_INS = Path(__file__).with_name("programs")
_REAL_PROGRAMS = (
    "awk basename cat chmod cp cut date dd df dirname echo env false find grep head id ls mkdir mktemp mv printf "
    "readlink rm sed setsid sh sleep sort stat tail tee test timeout touch tr true uname wc"
)
_DIRECTORIES = ("dev", "etc", "proc", "root", "run", "sys", "tmp", "usr/bin", "usr/local/bin", "var/lib", "var/log")


def build_node(root: Path, **options: Any) -> LightNode:
    node = LightNode(root, **options)
    for directory in _DIRECTORIES:
        node.path(directory).mkdir(parents=True, exist_ok=True)
    node.path("/bin").symlink_to("usr/bin")
    _add_programs(node)
    give_identity(node)
    node.write("/etc/passwd", f"root:x:{os.getuid()}:{os.getgid()}::/root:/bin/sh\n")
    node.write("/etc/group", f"root:x:{os.getgid()}:\n")
    for part in (*_PARTS, load):
        part.build(node)
    return node


def give_identity(node: LightNode) -> None:
    node.write("/proc/sys/kernel/hostname", f"{node.name}\n")
    node.write("/proc/sys/kernel/random/boot_id", f"{uuid.uuid4()}\n")
    node.write(LIGHT_ADDRESS, f"{node.address}\n")
    node.write("/sys/class/dmi/id/product_serial", f"LAB{node.number:04}\n")


def _add_programs(node: LightNode) -> None:
    for stand_in in _STAND_INS.iterdir():
        if stand_in.is_file():
            files.copy_file(stand_in, node.path("/usr/bin") / stand_in.stem, {})
    node.path("/usr/bin/python3").symlink_to(node.python)
    # A server has the standard library, and none of this machine's packages.
    node.write("/usr/pyvenv.cfg", "include-system-site-packages = false\n")
    for name in _REAL_PROGRAMS.split():
        program = shutil.which(name, path=os.defpath)
        if program is not None and not node.path(f"/usr/bin/{name}").exists():
            node.path(f"/usr/bin/{name}").symlink_to(Path(program).resolve())
