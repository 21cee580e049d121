"""Follow an image from the upload until its version shows, or until it is clear that it never will."""

from __future__ import annotations

import contextlib

from ..._core.errors import redact
from ..._core.steps import Step
from ..dell import read_jobs
from ..documents import dig
from ..errors import UnansweredWriteError
from .journal import ANNOUNCED, SCHEDULED, SENT, WRITTEN, Update
from .situation import Situation, UpdateFailedError
from .tasks import State, Task
from .versions import runs, summary

_STAGES = {State.WORKING: SENT, State.SCHEDULED: SCHEDULED, State.ENDED: WRITTEN}


def follow(now: Situation, update: Update) -> Step | None:
    """None if there is nothing to wait for: it has left the journal, or it needs the server to restart."""
    task = now.task_of(update)
    if task and task.state is State.FAILED:
        _give_up(now, update, _task_failure(now, task))
        return None
    # An iDRAC runs a scheduled job only during POST.
    has_left_queue = update.stage == SCHEDULED and task is not None and task.state is not State.SCHEDULED
    has_run_in_post = has_left_queue and read_jobs(now.server) is not None
    _note_stage(now, update, task)
    update.was_booted = update.was_booted or has_run_in_post or (now.has_restarted and not now.in_post)
    if task and task.state is State.WORKING:
        return Step(waiting_for="the firmware to be written")
    if update.stage != SCHEDULED and runs(now.installed, update.versions):
        return _confirm(now, update)
    if update.stage == ANNOUNCED:
        return _look_for_task(now, update)
    if update.is_for_bmc:
        return _await_bmc(now, update, task)
    if update.stage == SENT:
        # A task may be listed late, or be gone as soon as it has ended.
        if not now.has_waited(f"task of {update.checksum}"):
            return Step(waiting_for="the BMC to show the update")
        update.stage = WRITTEN
    return _await_boot(now, update) if now.has_restarted else None


def _note_stage(now: Situation, update: Update, task: Task | None) -> None:
    if task is None:
        if update.stage == SCHEDULED:
            update.stage = WRITTEN
            if runs(now.installed, update.versions):
                now.journal.was_off = True
            elif not now.journal.was_off:
                # Somebody deleted it before any boot, so it is sent afresh.
                update.stage, update.task = ANNOUNCED, None
        return
    if update.stage == SCHEDULED and task.state is not State.SCHEDULED:
        now.journal.was_off = True
    update.task, update.stage = task.id, _STAGES[task.state]


def _confirm(now: Situation, update: Update) -> Step | None:
    # Some BMCs show the version as soon as it is flashed, and the server may yet hang on it.
    if not update.is_for_bmc:
        if now.in_post:
            return Step(waiting_for="POST to end")
        if not update.was_booted:
            update.stage = WRITTEN
            return None
    now.journal.updates.remove(update)
    now.memo["proved"] = [*now.memo.get("proved", []), update.checksum]
    return None


def _look_for_task(now: Situation, update: Update) -> Step | None:
    if not now.has_waited(f"task of {update.checksum}"):
        return Step(waiting_for="the BMC to show whether it got the image")
    now.stop_waiting(f"task of {update.checksum}")
    now.journal.updates.remove(update)
    if unanswered := now.memo.get("unanswered_upload"):
        raise UpdateFailedError(f"The BMC did not take {update.title}. {unanswered} Run again to send it again.")
    return None


def _await_bmc(now: Situation, update: Update, task: Task | None) -> Step | None:
    waiting = Step(waiting_for="the BMC to restart with its new firmware")
    if not now.has_waited("bmc"):
        return waiting
    # An iDRAC restarts by itself. Others, such as a DGX's, end their task and go on running the old image.
    uri = dig(now.server.manager, "Actions", "#Manager.Reset", "target")
    if task and uri and "reset_bmc" not in now.memo and read_jobs(now.server) is None:
        if now.is_working or now.in_post:
            return waiting
        if update.checksum in now.request.stopped:
            raise UpdateFailedError(now.request.stopped[update.checksum])
        with contextlib.suppress(UnansweredWriteError):
            now.server.client.post(uri, {"ResetType": _bmc_reset_type(now)})
        now.memo["reset_bmc"] = True
        now.stop_waiting("bmc")
        return now.with_diff(waiting)
    _give_up(now, update, _old_version(now, update))
    return None


def _bmc_reset_type(now: Situation) -> str:
    action = now.server.manager["Actions"]["#Manager.Reset"]
    offered = now.server.allowed_values(action, "ResetType")
    return "GracefulRestart" if "GracefulRestart" in offered else "ForceRestart"


def _await_boot(now: Situation, update: Update) -> Step | None:
    if now.in_post or now.is_working:
        now.stop_waiting("boot")
        return Step(waiting_for="POST to end")
    if not now.has_waited("boot"):
        return Step(waiting_for="the new version to show")
    if update.stage == SCHEDULED:
        now.journal.was_off = False
        raise UpdateFailedError(
            f"The server has restarted, but {update.task}, which holds {update.title}, did not run. "
            "Check the BMC's job queue. Run again to restart the server once more."
        )
    _give_up(now, update, _old_version(now, update))
    return None


def _task_failure(now: Situation, task: Task) -> str:
    outcome = redact(task.outcome, [now.visit.target.fields["password"]]).rstrip(".")
    return f"The BMC's task {task.id} ended as {outcome}. Check that the image is whole and is for this model."


def _old_version(now: Situation, update: Update) -> str:
    seen = " and ".join(f"{component} {summary(now.installed[component])}" for component in update.versions)
    return (
        f"The BMC reported no error, but still shows {seen}. Check that the image holds that version, spelt as the "
        "BMC spells it, and whether the part needs its power cords pulled."
    )


def _give_up(now: Situation, update: Update, cause: str) -> None:
    now.journal.updates.remove(update)
    if not update.adopted:
        raise UpdateFailedError(f"The update to {update.title} failed. {cause}", blamed=[update])
