"""One look at a server, beside what has been done to it."""

from __future__ import annotations

import time
from collections.abc import Iterable
from functools import cached_property

from ..._core.errors import FleetError
from ..._core.steps import Step
from ..dell import is_in_post
from ..visit import Visit
from .images import Image
from .journal import ANNOUNCED, SENT, WRITTEN, Journal, Update
from .request import FirmwareRequest, Limits
from .tasks import State, Task, read_tasks
from .versions import differences, read_installed, summary


class UpdateFailedError(FleetError):
    """The cause is known, and with it the images that are to blame. There may be none."""

    def __init__(self, text: str, blamed: Iterable[Update] = ()) -> None:
        super().__init__(text)
        self.checksums = [update.checksum for update in blamed]


class Situation:
    def __init__(self, visit: Visit, request: FirmwareRequest, limits: Limits, journal: Journal) -> None:
        self.visit, self.request, self.limits, self.journal = visit, request, limits, journal
        self.server, self.memo = visit.server, visit.memo
        # The tasks first: one that ends between the two reads must not look like one that changed nothing.
        self._tasks = read_tasks(self.server) if journal.updates else None
        components = {*request.versions, *(component for update in journal.updates for component in update.versions)}
        self.installed = read_installed(self.server, components)
        self.differences = differences(self.installed, request.versions, request.images)

    @property
    def tasks(self) -> list[Task]:
        if self._tasks is None:
            self._tasks = read_tasks(self.server)
        return self._tasks

    @cached_property
    def in_post(self) -> bool:
        return self.server.in_post or is_in_post(self.server)

    @property
    def has_restarted(self) -> bool:
        """Since its images were staged."""
        return self.journal.was_off and self.server.power_state == "on"

    @property
    def is_working(self) -> bool:
        return any(task.state is State.WORKING for task in self.tasks)

    @property
    def unsent(self) -> list[Image]:
        """The images that are still to be sent, in order."""
        covered = {component for update in self.journal.updates for component in update.versions}
        images = [each.image for each in self.differences if each.image and each.component not in covered]
        return list({image.checksum: image for image in images}.values())

    @property
    def checksums(self) -> list[str]:
        """Of every image that is under way or still to be sent."""
        return [*(update.checksum for update in self.journal.updates), *(image.checksum for image in self.unsent)]

    def brought_by(self, image: Image) -> dict[str, str]:
        differing = (each for each in self.differences if each.image and each.image.checksum == image.checksum)
        return {each.component: each.wanted for each in differing}

    def task_of(self, update: Update) -> Task | None:
        """Without its id, it is the update that was not there before."""
        named = next((task for task in self.tasks if task.id == update.task), None)
        if named and update.stage == WRITTEN and not named.is_update and named.state is not State.ENDED:
            return None  # The BMC has restarted, and has given the id to something else.
        if named or update.stage not in (ANNOUNCED, SENT):
            return named
        return next((task for task in self.tasks if task.is_update and task.id not in update.older_tasks), None)

    def has_waited(self, what: str) -> bool:
        """Whether the time to settle has passed since this was first asked."""
        since: float = self.memo.setdefault("since", {}).setdefault(what, time.time())
        return time.time() - since >= self.limits.settle

    def stop_waiting(self, what: str) -> None:
        self.memo.get("since", {}).pop(what, None)

    def report(self, reboot_required: bool = False, held_for: str | None = None) -> Step:
        versions = {component: summary(self.installed[component]) for component in self.request.versions}
        result = {"versions": versions, "reboot_required": reboot_required, "rebooted": "rebooted" in self.memo}
        remaining = [each for each in self.differences if each.obstacle or held_for is not None]
        return Step(result=result, pending=[each.describe(held_for or "") for each in remaining])

    def with_diff(self, step: Step) -> Step:
        step.changed = True
        step.before = {each.component: each.current for each in self.differences if each.image}
        step.after = {each.component: each.wanted for each in self.differences if each.image}
        return step
