"""Read another host's inventory variables from inside an action."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import normalize_mac
from ...module_utils._core.profiles import Profile, resolve_profile
from .._access.discovered import Discovered, Found
from .state_dir import state_dir

_JINJA_MARKS = ("{{", "{%", "{#", "#jinja2:")
_SECRET_ENDINGS = ("password", "_pass", "_key", "_secret")


class HostVariables:
    """One host's inventory and extra variables. Role defaults and play variables are not among them."""

    def __init__(
        self, name: str, task_vars: Mapping[str, Any], templar: Any, discovered: Callable[[], Discovered] | None = None
    ) -> None:
        hostvars = task_vars["hostvars"]
        if name not in hostvars:
            raise FleetError(f"{name} is not in the inventory.")
        self.name = name
        # On ansible-core 2.16, hostvars[name][key] hands out "{{ undefined }}" as if it were the value. Sent as a
        # password, that would count towards a lockout.
        self._raw = hostvars.raw_get(name)
        self._hostvars = hostvars
        self._task_vars = task_vars
        self._tasks_templar = templar
        self._discovered = discovered or (lambda: Discovered(self.state_dir))

    @cached_property
    def _templar(self) -> Any:
        return self._tasks_templar.copy_with_new_env(available_variables={"hostvars": self._hostvars, **self._raw})

    def among(self, defaults: Mapping[str, Any], overriding: Mapping[str, Any] | None = None) -> HostVariables:
        """As a role would see them."""
        wider = copy.copy(self)
        wider._raw = {**defaults, **self._raw, **(overriding or {})}
        vars(wider).pop("_templar", None)
        return wider

    def __contains__(self, key: str) -> bool:
        return key in self._raw

    def get(self, key: str, default: Any = None) -> Any:
        """The inventory's value, or else what `bmc_discovery` has found."""
        value = self.own(key)
        if value is None and self._may_be_found(key):
            value = getattr(self.found, key, None)
        return default if value is None else value

    def _may_be_found(self, key: str) -> bool:
        # Having a node_mac makes a host one to install, so that takes the inventory's word.
        return key in ("bmc_address", "node_serial") or (key == "node_mac" and self.flag("node_mac_from_bmc", False))

    @cached_property
    def found(self) -> Found | None:
        serial = self.own("node_serial")
        if serial is not None:
            return self._discovered().of(str(serial), None)
        mac = self.mac("bmc_mac")
        return self._discovered().of(None, mac) if mac else None

    def own(self, key: str) -> Any:
        """Return the templated value as plain data. Null and the empty string count as not set."""
        if key not in self._raw:
            return None
        raw = self._raw[key]
        try:
            # Most values are plain, and over thousands of hosts Jinja would take seconds to find that out.
            value = plain_data(raw if _is_literal(raw) else self._templar.template(raw))
        except AnsibleError as error:
            # Ansible's message may quote the value.
            if key.endswith(_SECRET_ENDINGS):
                raise FleetError(
                    f"{key} cannot be evaluated: it uses a variable that is undefined or cannot be decrypted, or it "
                    "contains braces and needs the tag !unsafe."
                ) from None
            raise FleetError(f"{key} cannot be evaluated: {error.message}") from None
        return None if value == "" else value

    def unevaluated(self, prefixes: tuple[str, ...]) -> dict[str, Any]:
        """To compare hosts by, where evaluating for each would take too long."""
        return {key: value for key, value in self._raw.items() if key.startswith(prefixes)}

    def text(self, key: str) -> str | None:
        value = self.get(key)
        return None if value is None else str(value)

    def first_text(self, *keys: str) -> str | None:
        """For a setting that goes by several names."""
        return next(filter(None, map(self.text, keys)), None)

    def required_text(self, key: str) -> str:
        value = self.text(key)
        if value is None:
            raise FleetError(f"{key} is not set for this host in the inventory.")
        return value

    def mac(self, key: str) -> str | None:
        value = self.own(key)
        try:
            return None if value is None else normalize_mac(value)
        except FleetError as error:
            raise FleetError(f"{key} {error}") from None

    def flag(self, key: str, default: bool) -> bool:
        try:
            return bool(boolean(self.get(key, default)))
        except TypeError:
            raise FleetError(f"{key} must be true or false.") from None

    @property
    def state_dir(self) -> Path:
        return state_dir(self._task_vars, self._tasks_templar)

    @property
    def groups(self) -> list[str]:
        return list(self._raw.get("group_names", []))

    @property
    def profile(self) -> Profile:
        return resolve_profile(self.text("node_profile"), self.get("gpufleet_profiles"))

    @property
    def bios_settings(self) -> dict[str, Any]:
        """The profile's, with the host's own laid over them."""
        inherited, own = self.profile.bios, self.get("bios_settings", {})
        if not isinstance(own, Mapping):
            raise FleetError("bios_settings must be a mapping of attributes to values.")
        return {**inherited, **own}


def _is_literal(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, str) and not any(mark in value for mark in _JINJA_MARKS))


def plain_data(value: Any) -> Any:
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain_data(item) for item in value]
    return str(value)
