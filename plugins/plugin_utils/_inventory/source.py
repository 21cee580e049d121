"""What the inventory plugins share: all hosts or none, and text from outside that stays text."""

from __future__ import annotations

import gc
import re
import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from ansible import template
from ansible.errors import AnsibleError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils import unsafe_proxy

from ...module_utils._core.errors import FleetError, did_you_mean, explain, redact

_HARMLESS = re.compile(r"(?!True$|False$)[\w .:/-]*")
# Since ansible-core 2.19, text is no template unless it is marked as trusted. Before, it was unless marked as unsafe.
_TRUST = getattr(template, "trust_as_template", None)


@dataclass(frozen=True)
class Host:
    name: str
    variables: Mapping[str, Any]
    groups: Iterable[str]
    context: dict[str, Any] = field(default_factory=dict)
    """What `compose`, `groups` and `keyed_groups` see beside the variables."""


class InventorySource(BaseInventoryPlugin, Constructable):
    NAME: ClassVar[str]

    @abstractmethod
    def read_hosts(self, path: Path, use_cache: bool) -> list[Host]:
        """All of them, or an error."""

    @property
    def _untyped(self) -> Any:
        """For the inherited methods that Ansible has not annotated."""
        return self

    def option(self, name: str) -> Any:
        return self._untyped.get_option(name)

    def verify_file(self, path: str) -> bool:
        kind = self.NAME.rpartition(".")[2]
        return path.endswith((f"{kind}.yml", f"{kind}.yaml")) and Path(path).is_file()

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        try:
            self._refuse_unknown_options(self._untyped._read_config_data(path))
            with _without_garbage_collection():
                for host in self.read_hosts(Path(path), cache):
                    self._add(host)
        except Exception as error:
            # Of an exception, Ansible by default makes a warning, and runs the playbook on whatever hosts are left.
            self.display.error(f"The inventory {path} is refused, so nothing was run.", wrap_text=False)
            self.display.display(str(error) if isinstance(error, AnsibleError) else explain(error), stderr=True)
            sys.exit(1)

    def _refuse_unknown_options(self, config: Mapping[str, Any]) -> None:
        known = list(self._untyped.get_options())
        for option in config:
            if option not in known:
                raise FleetError(f"{self.NAME} has no option {option}.{did_you_mean(str(option), known)}")

    def _add(self, host: Host) -> None:
        inventory: Any = self.inventory
        inventory.add_host(host.name)
        for group in host.groups:
            # add_child would take a host named head for the group.
            inventory.add_host(host.name, inventory.add_group(group))
        added = inventory.get_host(host.name)
        for name, value in host.variables.items():
            added.set_variable(name, _literal(value) if name.endswith("password") else as_data(value))
        if any(map(self.option, ("compose", "groups", "keyed_groups"))):
            self._construct(host, added.get_vars())

    def _construct(self, host: Host, variables: Mapping[str, Any]) -> None:
        known, strict = {**variables, **as_data(host.context)}, self.option("strict")
        try:
            self._untyped._set_composite_vars(self.option("compose"), known, host.name, strict)
            self._untyped._add_host_to_composed_groups(self.option("groups"), known, host.name, strict)
            self._untyped._add_host_to_keyed_groups(self.option("keyed_groups"), known, host.name, strict)
        except AnsibleError as error:
            password = host.variables.get("bmc_password", "")
            raise FleetError(redact(str(error), [password, repr(password)[1:-1]])) from None


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """With thousands of hosts, it would search again and again through objects that are all still needed."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def as_data(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_data(item) for item in value]
    return _as_text(value) if isinstance(value, str) else value


@lru_cache(maxsize=256)
def _as_text(text: str) -> Any:
    """Harmless text is left a template, because `ansible-inventory` shows all other text as unsafe."""
    if not _HARMLESS.fullmatch(text):
        return _literal(text)
    return _TRUST(text) if _TRUST else text


def _literal(text: str) -> Any:
    """The older cores would turn text that is merely unsafe, such as [1,2], into a list."""
    return text if _TRUST else unsafe_proxy.NativeJinjaUnsafeText(text)
