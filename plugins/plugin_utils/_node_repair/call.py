"""Have one host do a piece of work. As in a sweep, the program is sent along and runs from memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core.commands import CommandTimeoutError
from ...module_utils._core.errors import FleetError
from ...module_utils._node.system import System, boot_id
from .._fleet.controller_action import ControllerAction
from .._fleet.variables import HostVariables
from .._ssh.endpoint import configured_defaults
from .._sweep import problems, questions
from .._sweep.answers import read_checked, read_published
from .._sweep.history import Histories
from .._sweep.own_connection import Connection
from .._sweep.privileges import pythons, run_defaults
from .._sweep.problems import NoVerdictError
from .._sweep.settings import host_settings
from .._sweep.visit import Sweep, Visit
from .replies import Reply

_BEFORE_THE_START = ("no sudo", "no python")


class LostError(FleetError):
    """The work was sent, and no answer came. It may have been done."""


class Call:
    """Any other `FleetError` means that nothing was done."""

    def __init__(self, action: ControllerAction, host: HostVariables) -> None:
        self._host = host
        self._sweep = Sweep(configured_defaults(), run_defaults(), Histories(action.state_dir, action.check_mode))
        self._visit = Visit(host, self._sweep)
        self._run = Connection(action, self._visit).run
        self._is_installed = False

    def connect(self) -> None:
        """A step of its own, so that a host which is down is known not to have been touched."""
        try:
            done = self._run(questions.FETCH, self._visit.fetch_seconds, b"")
        except CommandTimeoutError:
            raise problems.no_answer(self._visit.fetch_seconds) from None
        self._is_installed = read_published(done, self._visit.own_names) is not None

    def send(self, order: Mapping[str, Any], seconds: float) -> Reply:
        script = questions.check_script(pythons(self._host, self._sweep.run), None, seconds)
        request = {**order, **self._surroundings(), "seconds": seconds}
        try:
            answer = read_checked(self._run(script, seconds, questions.check_input(request)), self._visit.own_names)
            reply = Reply.from_dict(answer["document"])
        except CommandTimeoutError:
            raise LostError(f"It did not finish within {seconds:g} s. Look at its console.") from None
        except NoVerdictError as error:
            if error.code in _BEFORE_THE_START:
                raise FleetError(str(error)) from None
            raise LostError(f"The work was sent, and no answer came. {error}") from None
        try:
            self._sweep.histories.write(self._host.name, answer.get("kept"))
        except FleetError as error:
            raise LostError(f"{reply.detail} But on the controller, {error}") from None
        return reply

    def _surroundings(self) -> dict[str, Any]:
        try:
            kept, unreadable = self._sweep.histories.read(self._host.name), None
        except FleetError as error:
            kept, unreadable = {}, f"On the controller, {error}"
        return {
            "is_installed": self._is_installed,
            "settings": {} if self._is_installed else host_settings(self._host).to_dict(),
            "kept": kept,
            "unreadable": unreadable,
            # A host's name proves nothing. A container also shares this with the machine that it runs on.
            "controller_boot_id": boot_id(System()) or "unknown",
        }
