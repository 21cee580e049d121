"""Take this host to a running MAAS with an administrator, from wherever an earlier run stopped."""

from __future__ import annotations

import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ..._core import commands
from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.http import HttpClient
from ..client import MaasClient, UnavailableError
from . import snap
from .database import Database

OLDEST_POSTGRESQL = {"3.4": 14, "3.5": 14, "3.6": 14, "3.7": 16}
_TIME_DAEMONS = ("systemd-timesyncd", "chrony", "ntp", "ntpsec", "openntpd")


@dataclass
class Setup:
    steps: dict[str, Callable[[], None]] = field(default_factory=dict)
    """What is left to do, in order, by the words that the diff shows."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Region:
    version: str
    internal_url: str
    database: Database
    admin_username: str = "admin"
    admin_email: str = "admin@maas.invalid"
    admin_password: str | None = None
    snap_proxy: str | None = None
    snap_files: list[str] = field(default_factory=list)
    wait_timeout: float = 600
    poll_interval: float = 5

    def converge(self, check_mode: bool = False) -> Setup:
        with socket.socket(socket.AF_UNIX) as lock:
            try:
                # A name without a file, which the kernel frees when this process ends, however it ends.
                lock.bind(f"\0gpufleet-maas-region-{self.database.port}")
            except OSError:
                raise FleetError("An earlier run is still setting MAAS up here. Let it end, then run again.") from None
            setup = self._plan(check_mode)
            if not check_mode:
                for step in setup.steps.values():
                    step()
            return setup

    def _plan(self, check_mode: bool) -> Setup:
        self._check_options()
        installed = snap.installed_version()
        if installed is None and commands.find_program("maas-region"):
            raise FleetError("This host has MAAS from Debian packages. Set maas_install to false to keep it.")
        settings = snap.configuration() if installed else {"mode": "none"}
        if settings["mode"] == "rack":
            raise FleetError("This host is a rack controller of another MAAS. Put that one in the group maas.")
        is_new = settings["mode"] == "none"
        # In check mode, the task before this one has not installed PostgreSQL.
        can_ask = not check_mode or commands.find_program("psql") is not None
        unfinished = can_ask and self.database.is_unfinished()
        if is_new and can_ask:
            self._check_database(unfinished)
        lacks_key = is_new or unfinished or not snap.api_keys(self.admin_username)
        if is_new:
            self._password()

        wanted: tuple[tuple[bool, str, Callable[[], None]], ...] = (
            (not installed, f"install the snap of MAAS {self.version}", self._install),
            (is_new, f"make the database {self.database.name} and initialise MAAS", self._initialise),
            (unfinished, "finish the migrations of the run that was interrupted", snap.finish_initialising),
            (lacks_key, f"give the administrator {self.admin_username} an account and a key", self._create_admin),
            (is_new or unfinished, "wait for the API", self._wait_for_api),
            *(
                (_is_enabled(daemon), f"disable {daemon}, as MAAS keeps the time itself", partial(_disable, daemon))
                for daemon in _TIME_DAEMONS
            ),
        )
        return Setup({words: step for is_due, words, step in wanted if is_due}, self._left_alone(installed, settings))

    def _check_options(self) -> None:
        HttpClient(self.internal_url)
        if "@" in (self.snap_proxy or ""):
            raise FleetError(
                "snap_proxy must not hold a password, since snap takes it on its command line. Set such a proxy "
                "yourself, with `snap set system proxy.http=... proxy.https=...`."
            )

    def _check_database(self, unfinished: bool) -> None:
        found, needed = self.database.major_version(), OLDEST_POSTGRESQL[self.version]
        if found < needed:
            raise FleetError(
                f"MAAS {self.version} needs PostgreSQL {needed} or newer, and this host has {found}. Choose an older "
                "maas_version, or Ubuntu 24.04."
            )
        if not unfinished and self.database.has_tables():
            raise FleetError(
                f"The database {self.database.name} has tables, but MAAS on this host is not initialised. To use them, "
                "run `maas init region+rack` yourself. To start afresh, choose another database name and user."
            )

    def _left_alone(self, installed: str | None, settings: dict[str, str]) -> list[str]:
        warnings = []
        if installed and not installed.startswith(f"{self.version}."):
            warnings.append(
                f"MAAS {installed} stays, although {self.version} is asked for: an upgrade cannot be undone. Back the "
                f"database up, then run `snap refresh maas --channel={self.version}/stable`."
            )
        if (url := settings.get("maas_url", self.internal_url)).rstrip("/") != self.internal_url.rstrip("/"):
            warnings.append(
                f"Machines go on reaching MAAS at {url}. Set maas_internal_url to that, or move them with "
                f"`maas config --maas-url {self.internal_url}`."
            )
        return warnings

    def _password(self) -> str:
        if not self.admin_password or self.admin_password.splitlines() != [self.admin_password]:
            raise FleetError(
                f"MAAS has no user {self.admin_username} yet. Set maas_admin_password, from your vault, to one line "
                "of text. It is for the web UI."
            )
        return self.admin_password

    def _install(self) -> None:
        snap.install(self.version, self.snap_proxy, self.snap_files)

    def _initialise(self) -> None:
        password = self.database.prepare()
        snap.initialise(self.internal_url, self.database.uri(password), password)
        if snap.configuration()["mode"] == "none":
            raise FleetError("`maas init` ended, but MAAS is not initialised. See `snap logs maas`, then run again.")

    def _create_admin(self) -> None:
        if snap.api_keys(self.admin_username) is None:
            snap.create_admin(self.admin_username, self.admin_email, self._password())
        if not snap.api_keys(self.admin_username):
            snap.generate_api_key(self.admin_username)

    def _wait_for_api(self) -> None:
        """The image source is among the last things that a new MAAS makes."""
        url = snap.configuration()["maas_url"]
        client = MaasClient(url, next(iter(snap.api_keys(self.admin_username) or ()), ""))
        deadline = Deadline(self.wait_timeout)
        while problem := _why_not_ready(client):
            if deadline.expired:
                raise FleetError(f"MAAS did not start within {deadline.seconds:g} s. {problem} See `snap logs maas`.")
            deadline.pause(self.poll_interval)
        self.database.mark_finished()


def _why_not_ready(client: MaasClient) -> str | None:
    try:
        return None if client.read("boot-sources/") else "It has no image source yet."
    except UnavailableError as error:
        return str(error)


def _is_enabled(unit: str) -> bool:
    return commands.run(["systemctl", "is-enabled", unit], 60).stdout.strip() == "enabled"


def _disable(unit: str) -> None:
    commands.run(["systemctl", "disable", "--now", unit], 120).checked()
