"""Bring the driver and Fabric Manager to one version, and keep them there."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from functools import partial

from ..._core.errors import FleetError
from ..._core.files import write_atomically
from .. import apt
from ..change import Change, Diff
from ..reboot_reasons import reboot_reasons, require_reboot
from ..secure_boot import refuse_secure_boot
from ..system import System
from . import catalog
from .catalog import FAMILY, Driver
from .state import PIN_PATH, DriverState, distribution, kernel_releases, read_driver_state

_BUILD_SECONDS = 1800


@dataclass(frozen=True)
class DriverInstall:
    system: System
    driver: Driver
    fabric_manager: bool
    key_is_enrolled: bool = False

    def plan(self) -> Change | None:
        state = read_driver_state(self.system)
        version = self.driver.version
        missing = self._missing_packages(state)
        if missing or state.built_version != version:
            if self._replaces_module(state):
                self._refuse_secure_boot()
            summary = f"driver {version}"
            if state.loaded_version and state.loaded_version != version:
                summary = f"driver {state.loaded_version} to {version}"
            diffs = [self._package_diff(state, name) for name in missing]
            diffs = diffs or [Diff("kernel module", f"{state.built_version or 'not built'}\n", f"{version}\n")]
            download, install = partial(self._download, state), partial(self._install, state)
            return Change(summary, diffs, prepare=download, apply=install, disruptive=True)

        diffs = [Diff(name, "free\n", "held\n") for name in state.not_held(version)]
        if state.pin != catalog.apt_pin(self.driver).strip():
            diffs.append(Diff(PIN_PATH, f"{state.pin}\n" if state.pin else "", catalog.apt_pin(self.driver)))
        if state.loaded_version != version and self._reboot_reason not in reboot_reasons(self.system):
            diffs.append(Diff("loaded driver", f"{state.loaded_version or 'none'}\n", f"{version}\n"))
        return Change(f"driver {version}", diffs, self._pin_and_load) if diffs else None

    @property
    def _reboot_reason(self) -> str:
        return f"driver {self.driver.version}"

    def _wanted_packages(self) -> list[str]:
        system_name = distribution(self.system)
        fabric_manager = catalog.fabric_manager_packages(self.driver, system_name) if self.fabric_manager else []
        return [*catalog.driver_packages(self.driver, system_name), *fabric_manager]

    def _missing_packages(self, state: DriverState) -> list[str]:
        present = state.packages_at(self.driver.version)
        return [name for name in self._wanted_packages() if name not in present]

    def _replaces_module(self, state: DriverState) -> bool:
        wanted = catalog.driver_packages(self.driver, distribution(self.system))
        return state.built_version != self.driver.version or bool(set(wanted) & set(self._missing_packages(state)))

    def _package_diff(self, state: DriverState, name: str) -> Diff:
        current = apt.upstream_version(state.packages[name].version) if name in state.packages else "not installed"
        return Diff(name, f"{current}\n", f"{self.driver.version}\n")

    def _refuse_secure_boot(self) -> None:
        if not self.key_is_enrolled:
            refuse_secure_boot(self.system)

    def _download(self, state: DriverState) -> None:
        """Leave the pin and the holds as they are, so that a refusal changes nothing."""
        system = self.system
        if system.has_program("nvidia-uninstall"):
            raise FleetError("The present driver came from NVIDIA's .run file. Remove it with nvidia-uninstall first.")
        apt.finish_interrupted_install(system)
        requests = self._requests(state, complaints=apt.refresh(system))
        with tempfile.NamedTemporaryFile("w", buffering=1) as pin:
            pin.write(catalog.apt_pin(self.driver))
            as_if_released = [
                f"--option=Dir::Etc::Preferences={pin.name}",
                "--ignore-hold",
                "--allow-change-held-packages",
            ]
            apt.download(system, requests, may_remove=FAMILY.search, options=as_if_released)

    def _install(self, state: DriverState) -> None:
        system = self.system
        requests = self._requests(state)
        # Replacing Fabric Manager alone restarts it, and after that NVLS fails until the next boot.
        had_fabric_manager = any(name.startswith("nvidia-fabricmanager") for name in state.packages)
        if state.loaded_version and (self._replaces_module(state) or had_fabric_manager):
            require_reboot(system, self._reboot_reason)
        self._write_pin()
        apt.set_held(system, [name for name in state.driver_packages() if state.packages[name].held], held=False)
        apt.install(system, requests)
        if read_driver_state(system).built_version != self.driver.version:
            system.run(["dkms", "autoinstall"], timeout=_BUILD_SECONDS)
        self._read_back()
        self._pin_and_load()

    def _requests(self, state: DriverState, complaints: str = "") -> list[str]:
        """Find the exact version of every package, before anything is changed."""
        needed, missing = self._wanted_packages(), self._missing_packages(state)
        followers = state.driver_packages()
        headers = [f"linux-headers-{release}" for release in kernel_releases(self.system)]
        offered = apt.available_versions(self.system, [*needed, *followers, *headers])

        requests = []
        for name in dict.fromkeys([*needed, *followers]):
            exact = [version for version in offered[name] if apt.upstream_version(version) == self.driver.version]
            if exact:
                requests.append(f"{name}={exact[0]}")
            elif name in missing:
                others = ", ".join(dict.fromkeys(map(apt.upstream_version, offered[name]))) or "none"
                raise FleetError(
                    f"No repository has {name} {self.driver.version} (on offer: {others}), so nothing was changed. "
                    f"Choose another gpu_driver_version. {complaints}".strip()
                )
            elif catalog.names_another_branch(name, self.driver):
                requests.append(f"{name}-")
        for name in headers:
            if name not in state.packages and not offered[name]:
                raise FleetError(
                    f"No repository has {name}, which the driver is built against. Upgrade the kernel first."
                )
        return [*requests, *(name for name in headers if name not in state.packages)]

    def _write_pin(self) -> None:
        write_atomically(self.system.path(PIN_PATH), catalog.apt_pin(self.driver).encode())

    def _read_back(self) -> None:
        state = read_driver_state(self.system)
        missing = self._missing_packages(state)
        if missing:
            raise FleetError(f"apt reported success, but {', '.join(missing)} is not at {self.driver.version}.")
        if state.built_version != self.driver.version:
            raise FleetError(
                f"DKMS did not build driver {self.driver.version} for the running kernel. "
                "See `dkms status` and make.log under /var/lib/dkms."
            )

    def _pin_and_load(self) -> None:
        state = read_driver_state(self.system)
        self._write_pin()
        apt.set_held(self.system, state.not_held(self.driver.version), held=True)
        if state.loaded_version == self.driver.version:
            return
        if state.loaded_version or state.nouveau_loaded:
            require_reboot(self.system, self._reboot_reason)
            return
        self._refuse_secure_boot()
        loading = self.system.run(["modprobe", "nvidia"], timeout=300)
        if loading.status != 0:
            raise FleetError(
                f"The driver does not load: {loading.complaint} See `dmesg`, and whether `lspci` has the GPUs."
            )
