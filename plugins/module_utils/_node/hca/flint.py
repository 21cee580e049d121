"""flint. No flag that overrides one of its checks is ever passed."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._core.commands import Completed
from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..health.fabric.tool_answers import parse_flint, parse_linkx
from ..system import System
from .tools import complaint_of, find_tool
from .versions import Version

_NAMES = ("flint", "mstflint")
_QUERY_SECONDS = 120
_POLL_SECONDS = 2


@dataclass(frozen=True)
class Flash:
    psid: str
    burnt: Version
    running: Version

    def __str__(self) -> str:
        return str(self.burnt) if self.burnt == self.running else f"{self.burnt} (running {self.running})"


def parse_flash(text: str) -> Flash:
    versions, psid = parse_flint(text), re.search(r"^PSID:[ \t]*(\S+)[ \t]*\n", text, re.MULTILINE)
    if psid is None:
        raise FleetError("flint's answer has no PSID.")
    return Flash(psid[1], Version.parse(versions["flashed"]), Version.parse(versions["running"]))


class Flint:
    def __init__(self, system: System, burn_seconds: float) -> None:
        self._system = system
        self._burn_seconds = burn_seconds
        self._program = find_tool(system, *_NAMES)

    def query(self, address: str) -> Flash:
        return parse_flash(self._ask("-d", address, "query").checked().stdout)

    def query_image(self, path: str) -> Flash:
        answer = self._ask("-i", path, "query")
        if answer.status != 0:
            raise FleetError(complaint_of(answer))
        return parse_flash(answer.stdout)

    def query_transceiver(self, address: str) -> Version | None:
        """None for an empty port, or a cable without firmware."""
        running = parse_linkx(self._ask("-d", address, "--linkx", "--downstream_device_ids", "1", "query"))
        return Version.parse(running["running"]) if "running" in running else None

    def burn(self, address: str, path: str, flash: Flash, version: Version) -> Completed:
        # Going back is the one thing that it is right to ask about. Any other question means that something is amiss.
        answer = "--yes" if version <= max(flash.burnt, flash.running) else "--no"
        # A card takes no second image before a reset, unless the one that it runs is made the active one again.
        reactivate = ["--ir"] if flash.burnt != flash.running else []
        return self._burn("-d", address, "-i", path, answer, *reactivate)

    def burn_transceivers(self, address: str, path: str) -> Completed:
        """The card hands the image to those of its modules that it is made for."""
        return self._burn(
            *("-d", address, "-i", path, "--no", "--linkx", "--linkx_auto_update", "--download_transfer", "--activate")
        )

    def wait_for_other_burns(self) -> None:
        """One may have outlived a run that was killed. A second flint would take the card away from it."""
        deadline = Deadline(self._burn_seconds)
        while process := self._other_burn():
            if deadline.expired:
                raise FleetError(f"flint (process {process}) is still burning an adapter. Let it end, and run again.")
            deadline.pause(_POLL_SECONDS)

    def _other_burn(self) -> str | None:
        for process in self._system.path("/proc").glob("[0-9]*"):
            program, *words = (self._system.read(f"/proc/{process.name}/cmdline") or "").split("\0")
            # MFT's flint is a script that starts flint_ext.
            if program.rpartition("/")[2] in (*_NAMES, "flint_ext") and {"burn", "b"} & set(words):
                return process.name
        return None

    def _ask(self, *arguments: str) -> Completed:
        return self._system.run([self._program, *arguments], timeout=_QUERY_SECONDS)

    def _burn(self, *arguments: str) -> Completed:
        # Not with --silent, which also hides why a card cannot be opened.
        return self._system.run([self._program, *arguments, "burn"], timeout=self._burn_seconds)
