"""Build the image. This module is run in namespaces of its own, so that an interruption leaves no mount."""

import lzma
import shutil
import sys
from pathlib import Path

from lab.commands import call
from lab.errors import LabError
from lab.image import debian
from lab.vm.image.cache import Image, current_image

_HERE = Path(__file__).parent
_XZ_MAGIC = b"\xfd7zXZ\x00"
_PACKAGES = (
    "dbus",
    "e2fsprogs",
    "ibverbs-providers",
    "iproute2",
    "kmod",
    # The smaller cloud kernel has no Soft-RoCE.
    "linux-image-amd64",
    "mdadm",
    "nfs-common",
    "nfs-kernel-server",
    "openssh-server",
    "perftest",
    "procps",
    "python3",
    "python3-apt",
    "systemd",
    "systemd-sysv",
    "tiny-initramfs",
    "udev",
)
# Or the kernel's package would make an initrd for this machine's own disks.
_PLAIN_INITRD = (
    """--setup-hook=mkdir -p "$1/etc/tiny-initramfs" """
    """&& printf 'AUTO_MODULES=no\\nMICROCODE=no\\n' >"$1/etc/tiny-initramfs/tiny-initramfs.conf" """
)


def _fill(directory: Path) -> None:
    image, scratch = Image(directory), directory / "scratch"
    root = scratch / "root"
    debian.bootstrap(root, debian.prepare_scratch(scratch), _PACKAGES, _HERE, _PLAIN_INITRD)
    _exchange_keys(image, root)
    image.kernel.write_bytes(_unpacked(next(root.glob("boot/vmlinuz-*")).read_bytes()))
    (root / "boot/initrd").rename(image.initrd)
    call("mke2fs", "-q", "-t", "ext4", "-d", root, image.disk, "2G", timeout=debian.BUILD_TIMEOUT)
    shutil.rmtree(scratch)


def _exchange_keys(image: Image, root: Path) -> None:
    call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", image.private_key)
    (root / "root/.ssh").mkdir(mode=0o700, exist_ok=True)
    shutil.move(f"{image.private_key}.pub", root / "root/.ssh/authorized_keys")
    shutil.copy(root / "etc/ssh/ssh_host_ed25519_key.pub", image.host_key)


def _unpacked(compressed_kernel: bytes) -> bytes:
    """QEMU boots this too, and then the emulated CPU does not have to undo xz at every boot."""
    return lzma.LZMADecompressor().decompress(compressed_kernel[compressed_kernel.index(_XZ_MAGIC + b"\x00") :])


if __name__ == "__main__":
    try:
        debian.build_once(current_image().directory, _fill)
    except LabError as error:
        sys.exit(str(error))
