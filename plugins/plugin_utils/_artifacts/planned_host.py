"""A host as the roles would see it. It need not exist yet."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._core import schema
from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables
from .artifact import PACKAGE, Artifact

RUNNING_KERNEL = "KERNEL"
_ROLES = Path(__file__).resolve().parents[3] / "roles"
_RELEASES = {
    "jammy": ("Ubuntu", "22.04"),
    "noble": ("Ubuntu", "24.04"),
    "bookworm": ("Debian", "12"),
    "trixie": ("Debian", "13"),
}
_OF_THE_FIRST_SERVER = "noble"


class RoleVariables:
    """Those of all roles. Each has its role's name in front, so none hides another."""

    def __init__(self, loader: Any) -> None:
        self.defaults, self.private = (_load(loader, f"*/{folder}/main.yml") for folder in ("defaults", "vars"))


class PlannedHost:
    def __init__(self, inventory: HostVariables, roles: RoleVariables) -> None:
        self.groups = set(inventory.groups)
        release = _release_of(inventory.among(roles.defaults))
        architecture = schema.one_of("x86_64", "aarch64")(
            inventory.get("artifacts_architecture", "x86_64"), "artifacts_architecture"
        )
        self.distribution, self.version = _RELEASES[release]
        self.system = f"{self.distribution} {self.version} {architecture}"
        facts = {
            "distribution": self.distribution,
            "distribution_version": self.version,
            "distribution_major_version": self.version.partition(".")[0],
            "architecture": architecture,
            "kernel": RUNNING_KERNEL,
        }
        self.is_set = inventory.__contains__
        self._variables = inventory.among(roles.defaults, {**roles.private, "ansible_facts": facts})
        self.get, self.flag = self._variables.get, self._variables.flag

    def has_entries(self, variable: str) -> bool:
        """Without evaluating them, which may take the vault's password."""
        written = self._variables.unevaluated((variable,))[variable]
        return bool(written if isinstance(written, list) else self.get(variable))

    def names(self, variable: str) -> list[str]:
        """A list, as a module's option would take it: text is split at its commas."""
        return [str(name).strip() for name in check_type_list(self.get(variable, []))]

    def packages(self, names: Iterable[str]) -> Iterator[Artifact]:
        return (Artifact(PACKAGE, name, system=self.system) for name in names)

    def with_registered(self, results: Mapping[str, Any]) -> HostVariables:
        return self._variables.among({}, results)


def _release_of(host: HostVariables) -> str:
    usual = _OF_THE_FIRST_SERVER if "maas" in host.groups else str(host.get("os_distro_series")).removeprefix("ubuntu/")
    release = str(host.get("artifacts_release", usual))
    if release not in _RELEASES:
        raise FleetError(f"The system {release} is not known. Set artifacts_release to one of {', '.join(_RELEASES)}.")
    return release


def _load(loader: Any, pattern: str) -> dict[str, Any]:
    # From ansible-core 2.19 on, only text that is marked so is a template.
    is_marked = "trusted_as_template" in inspect.signature(loader.load_from_file).parameters
    options = {"trusted_as_template": True} if is_marked else {}
    files = (loader.load_from_file(str(path), **options) for path in sorted(_ROLES.glob(pattern)))
    return {name: value for variables in files for name, value in variables.items()}
