"""Burn the cards one after another, so that a failure spares the rest, and prove what they run."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ..._core.commands import Completed
from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..change import Change, Diff
from ..reboot_reasons import require_reboot
from ..system import System
from .cards import POWER_CYCLE, read_cards
from .flint import Flint
from .images import Image, choose_images
from .survey import Burn, Wanted, describe, read_transceivers, take_survey
from .tools import complaint_of
from .trials import Trials
from .versions import TRANSCEIVER, Version

_REBOOT_REASON = "adapter firmware"
# Two cards can share one twin-port module, which only the first may update.
_SHARES_ITS_MODULE = "not supported by secondary"
_POLL_SECONDS = 2


class FirmwareUpdate:
    def __init__(self, system: System, wanted: Wanted, burn_seconds: float, link_seconds: float) -> None:
        self._system = system
        self._wanted = wanted
        self._link_seconds = link_seconds
        self._flint = Flint(system, burn_seconds)
        self._flint.wait_for_other_burns()
        self.trials = Trials(system)
        self._cards = read_cards(system)
        self.trials.refuse_lost_cards(self._cards)
        self.survey = take_survey(self._flint, self._cards, wanted)
        self._shared_modules: list[Burn] = []
        self._refuse_ignored_reboot()

    @property
    def needs_reboot(self) -> bool:
        return bool(self.survey.awaiting_reset)

    def changes(self, images: Sequence[Image], directory: Path) -> Iterator[Change]:
        """One for each burn, since a job may start at any time. Each is named for all that is left."""
        burns = self.survey.burns
        files = choose_images(self._system, self._flint, images, [burn.firmware for burn in burns], directory)
        for index, burn in enumerate(burns):
            subject = f"{burn.card} {burn.firmware.target}"
            apply = self._burn_transceivers if burn.firmware.target == TRANSCEIVER else self._burn_flash
            diff = Diff(subject, f"{burn.found}\n", f"{burn.firmware.version}\n")
            yield Change(describe(burns[index:]), [diff], partial(apply, burn, files[burn.firmware]), disruptive=True)

    def finish(self) -> None:
        """Read everything back. Someone else may have burnt what waits for a reset."""
        for burn in self._shared_modules:
            self._await_transceivers(burn)
        if self.survey.burns:
            self.survey = take_survey(self._flint, self._cards, self._wanted)
        if self.needs_reboot:
            require_reboot(self._system, _REBOOT_REASON)
        elif not self.survey.burns:
            self.trials.conclude(self._link_seconds)

    def _refuse_ignored_reboot(self) -> None:
        for burn in self.survey.awaiting_reset:
            if self.trials.has_rebooted(burn.card):
                raise FleetError(
                    f"{burn.card} has {burn.firmware.version} in its flash, and still runs {burn.found} after a "
                    f"reboot. {POWER_CYCLE}"
                )

    def _burn_flash(self, burn: Burn, file: str) -> None:
        address, version = burn.card.address, burn.firmware.version

        def attempt() -> Completed | None:
            # A card with two PCI links has been burnt through the other.
            flash = self._flint.query(address)
            return None if flash.burnt == version else self._flint.burn(address, file, flash, version)

        self._attempt(burn, attempt)
        flash = self._flint.query(address)
        if (flash.psid, flash.burnt) != (burn.firmware.target, version):
            raise FleetError(
                f"flint burnt {burn.firmware} on {burn.card}, but its flash holds {flash.psid} {flash}. "
                "No further card was burnt. Run again, and have the card replaced if this stays."
            )
        require_reboot(self._system, _REBOOT_REASON)

    def _burn_transceivers(self, burn: Burn, file: str) -> None:
        def attempt() -> Completed | None:
            if all(version == burn.firmware.version for version in self._modules(burn)):
                return None
            answer = self._flint.burn_transceivers(burn.card.address, file)
            if _SHARES_ITS_MODULE not in answer.stdout + answer.stderr:
                return answer
            self._shared_modules.append(burn)
            return None

        self._attempt(burn, attempt)
        if burn not in self._shared_modules:
            self._await_transceivers(burn)

    def _attempt(self, burn: Burn, attempt: Callable[[], Completed | None]) -> None:
        was_interrupted = self.trials.was_interrupted(burn.card)
        self.trials.begin(burn.card, burn.firmware)
        answer = attempt()
        if answer and answer.status != 0 and was_interrupted:
            # A burn that was killed leaves the card's update locked. flint frees it, and then gives up.
            answer = attempt()
        self.trials.end(burn.card)
        if answer and answer.status != 0:
            raise FleetError(
                f"flint did not burn {burn.firmware} on {burn.card}: {complaint_of(answer)}. No further card was "
                "burnt. Reboot and run again if the card is locked, and otherwise check the image."
            )

    def _modules(self, burn: Burn) -> list[Version]:
        versions = read_transceivers(self._flint, burn.card).values()
        return [version for version in versions if version.product == burn.firmware.version.product]

    def _await_transceivers(self, burn: Burn) -> None:
        """A module restarts after flint has ended, and does not answer meanwhile."""
        deadline, seen = Deadline(self._link_seconds), "does not answer"
        while True:
            with contextlib.suppress(FleetError):
                versions = set(self._modules(burn))
                if versions == {burn.firmware.version}:
                    return
                seen = f"runs {' and '.join(map(str, sorted(versions)))}" if versions else "does not answer"
            if deadline.expired:
                raise FleetError(
                    f"The transceiver of {burn.card} {seen} {self._link_seconds:g} s after it was given "
                    f"{burn.firmware.version}. Check the image's transceiver_version, or reseat the module."
                )
            deadline.pause(_POLL_SECONDS)
