"""Download the packages that nodes install."""

import shutil
from pathlib import Path

from lab.commands import call
from lab.image import packages
from lab.image.sources import KEYRING

_DOWNLOAD_TIMEOUT = 1800


def download(sources_list: Path, options: Path, apt_root: Path) -> list[Path]:
    """Return every package that a node could need, with an apt that shares no state with the host's."""
    archives = apt_root / "var/cache/apt/archives"
    for directory in ("etc/apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
        (apt_root / directory).mkdir(parents=True)
    shutil.copy(sources_list, apt_root / "etc/apt/sources.list")
    config = apt_root / "apt.conf"
    config.write_text(
        f'Dir "{apt_root}";\n'
        f'Dir::Etc::Trusted "{KEYRING}";\n'
        'Dir::State::status "/dev/null";\n'
        'Acquire::Languages "none";\n'
        'APT::Sandbox::User "root";\n'
        'APT::Install-Recommends "false";\n' + options.read_text()
    )
    env = {"APT_CONFIG": str(config)}
    call("apt-get", "update", "--error-on=any", env=env, timeout=_DOWNLOAD_TIMEOUT)
    # Naming the image's packages makes apt choose between alternatives as it will on a node.
    wanted = (*packages.IN_IMAGE, *packages.IN_REPOSITORY)
    call("apt-get", "install", "--yes", "--download-only", *wanted, env=env, timeout=_DOWNLOAD_TIMEOUT)
    return sorted(archives.glob("*.deb"))


def recompress(package: Path, target: Path) -> None:
    """Swap xz for zstd, so that xz is undone once and not on every node. The contents stay Debian's."""
    control, data = package.with_suffix(".control"), package.with_suffix(".data")
    call(
        "sh",
        "-c",
        'dpkg-deb --ctrl-tarfile "$1" >"$2" && dpkg-deb --fsys-tarfile "$1" >"$3"',
        "-",
        package,
        control,
        data,
    )
    call("zstd", "-1", "--quiet", "--rm", data, "-o", f"{data}.zst")
    members = {
        "debian-binary": b"2.0\n",
        "control.tar": control.read_bytes(),
        "data.tar.zst": Path(f"{data}.zst").read_bytes(),
    }
    with target.open("wb") as archive:
        archive.write(b"!<arch>\n")
        for name, content in members.items():
            header = f"{name:<16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(content):<10}`\n"
            archive.write(header.encode() + content + b"\n" * (len(content) % 2))
