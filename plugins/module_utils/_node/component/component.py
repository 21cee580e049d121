"""One concern of a host, such as Docker: its repositories, packages, files and services, changed as a whole."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .config_files import ConfigFile
from .repositories import Repository


@dataclass(frozen=True)
class Component:
    """The fields are the options of the `host_component` module."""

    name: str
    repositories: list[Repository] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    replaces: list[str] = field(default_factory=list)
    unless_program: str | None = None
    unless_installed: list[str] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)
    refuse_secure_boot: bool = False
    files: list[ConfigFile] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    boot_services: list[str] = field(default_factory=list)
    reboot_to_restart: bool = False
    reboot_if_exists: str | None = None
    disruptive: bool = False

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Component:
        values = {name: options[name] for name in cls.__dataclass_fields__ if options.get(name) is not None}
        values["repositories"] = [Repository(**entry) for entry in values.get("repositories", [])]
        values["files"] = [ConfigFile(**entry) for entry in values.get("files", [])]
        return cls(**values)
