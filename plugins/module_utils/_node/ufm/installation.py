"""Install UFM Enterprise as a standalone container, once, and keep its subnet manager's options."""

from __future__ import annotations

import stat
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.files import write_atomically
from ..._core.image_pulling import try_the_mirrors
from .. import systemd
from ..change import Change, Diff
from ..system import System
from .prerequisites import interface_of, missing_to_install, missing_to_start
from .settings import values_in, with_values

UNIT = "ufm-enterprise"
_FILES = "/opt/ufm/files/"
_OPTIONS = f"{_FILES}conf/opensm/opensm.conf"
_UNIT_DIRECTORIES = ("/etc/systemd/system/", "/lib/systemd/system/", "/usr/lib/systemd/system/")
_UNFINISHED_INSTALLATION = "/var/lib/gpufleet/unfinished/ufm-installation"
_UNFINISHED_RESTART = "/var/lib/gpufleet/unfinished/ufm-options"
# NVIDIA's instructions know the image by no other name.
_USUAL_IMAGE = "mellanox/ufm-enterprise:latest"
_INSTALL_SECONDS = 3600


@dataclass(frozen=True)
class Ufm:
    """The fields are the options of the `subnet_manager_ufm` module."""

    image: str
    adapter: str
    settings: Mapping[str, str]
    master: str | None = None
    license: str | None = field(default=None, repr=False)
    license_name: str = "mlnx-ufm.lic"


def plan_ufm(system: System, ufm: Ufm) -> Change | None:
    is_running = systemd.read_units(system, [UNIT])[UNIT].running
    is_due = not is_running and _needs_installing(system)
    if not is_running:
        missing = missing_to_install(system, ufm.license) if is_due else []
        if missing := missing + missing_to_start(system, ufm.adapter, ufm.master):
            raise FleetError(" ".join([f"UFM cannot be {'installed' if is_due else 'started'}.", *missing]))
    if is_due:
        return Change("UFM", [Diff("UFM", "not installed\n", f"{ufm.image}\n")], partial(_install, system, ufm))

    present = values_in(_read_options(system), ufm.settings)
    if present == ufm.settings and not system.path(_UNFINISHED_RESTART).exists():
        return None
    # The file also holds the fabric's keys, which a diff must not show.
    diff = Diff(_OPTIONS, with_values("", present), with_values("", ufm.settings))
    apply = partial(_set_options, system, ufm, restart=is_running)
    return Change("UFM's routing, which takes a restart", [diff], apply, disruptive=is_running)


def _needs_installing(system: System) -> bool:
    if system.path(_UNFINISHED_INSTALLATION).exists():
        return True
    if not _has_unit(system) and system.path(_OPTIONS).exists():
        raise FleetError(f"{_FILES} holds a UFM that has no service. Restore {UNIT}.service, or move the files away.")
    return not _has_unit(system)


def _has_unit(system: System) -> bool:
    return any(system.path(f"{directory}{UNIT}.service").exists() for directory in _UNIT_DIRECTORIES)


def _install(system: System, ufm: Ufm) -> None:
    is_present = system.run(["docker", "image", "inspect", ufm.image]).status == 0
    if not is_present and not try_the_mirrors(system.root, system.run, ufm.image, Deadline(_INSTALL_SECONDS)):
        system.run(["docker", "pull", "--quiet", ufm.image], timeout=_INSTALL_SECONDS).checked()
    system.run(["docker", "tag", ufm.image, _USUAL_IMAGE]).checked()
    write_atomically(system.path(_UNFINISHED_INSTALLATION), b"")
    system.path(_FILES).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=system.path("/var/lib/gpufleet")) as licences:
        write_atomically(Path(licences, Path(ufm.license_name).name), str(ufm.license).encode())
        mounts = {
            "/var/run/docker.sock": "/var/run/docker.sock",
            _UNIT_DIRECTORIES[0]: "/etc/systemd_files/",
            _FILES: "/installation/ufm_files/",
            f"{licences}/": "/installation/ufm_licenses/",
        }
        volumes = [f"--volume={source}:{target}" for source, target in mounts.items()]
        arguments = ["--install", "--fabric-interface", str(interface_of(system, ufm.adapter))]
        # The name keeps a second installer from starting beside one that a killed run has left.
        command = ["docker", "run", "--name=ufm_installer", "--rm", *volumes, ufm.image, *arguments]
        answer = system.run(command, timeout=_INSTALL_SECONDS)
    if answer.status != 0 or not _has_unit(system):
        raise FleetError(f"UFM's installer has not installed {UNIT}.service. It said: {answer.complaint}")
    systemd.reload(system)
    _set_options(system, ufm, restart=False)
    system.path(_UNFINISHED_INSTALLATION).unlink()


def _set_options(system: System, ufm: Ufm, *, restart: bool) -> None:
    text, status = with_values(_read_options(system), ufm.settings), system.path(_OPTIONS).stat()
    write_atomically(system.path(_UNFINISHED_RESTART), b"")
    write_atomically(system.path(_OPTIONS), text.encode(), stat.S_IMODE(status.st_mode), (status.st_uid, status.st_gid))
    if restart:
        systemd.restart(system, UNIT)
    system.path(_UNFINISHED_RESTART).unlink()


def _read_options(system: System) -> str:
    try:
        return system.path(_OPTIONS).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise FleetError(
            f"UFM is installed, but {_OPTIONS} is missing. "
            "If this is one of a high-availability pair, set infiniband_manager_enabled to false."
        ) from None
