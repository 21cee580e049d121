"""Choose the next step for one server: the BMC's image, then the others, then one restart."""

from __future__ import annotations

import time

from ..._core.steps import Step
from ..dell import takes_jobs
from ..errors import RefusedError, UnansweredWriteError
from ..power import restart
from .checksums import Checksums
from .following import follow
from .images import BMC, Image
from .journal import SCHEDULED, SENT, Update
from .request import BATCH_IS_FULL
from .sending import UpdateService
from .situation import Situation, UpdateFailedError
from .tasks import State
from .versions import runs

_BUSY = {"RED023", "LC060", "RAC052", "RAC0679", "SUP0108", "ResourceInUse"}
_LOCKDOWN = "SYS406"
_BAD_IMAGE_STATUSES = (400, 413, 415, 422)


def firmware_step(now: Situation, checksums: Checksums) -> Step:
    if now.request.hold_reason is not None:
        return _hold(now)
    if now.visit.check_mode:
        return _predict(now, checksums)
    if "about_to_send" in now.memo:
        return _send(now, checksums)

    waits = [follow(now, update) for update in list(now.journal.updates)]
    if waiting := next(filter(None, waits), None):
        return waiting
    if not now.journal.updates:
        _forget_restart(now)
        if not now.unsent:
            return now.report()

    _check(now, checksums)
    if not now.request.has_place:
        step = now.report(held_for=BATCH_IS_FULL)
        step.waiting_for, step.wants_place = "a place in the batch", True
        return step
    if now.is_working:
        return Step(waiting_for="another task of the BMC to end")
    can_stage_more = not now.journal.was_off and not any(update.adopted for update in now.journal.updates)
    return _announce(now, now.unsent[0]) if now.unsent and can_stage_more else _restart(now)


def _hold(now: Situation) -> Step:
    """What it has come to run meanwhile gives up its place. What is still staged keeps it."""
    now.journal.updates = [update for update in now.journal.updates if not runs(now.installed, update.versions)]
    return now.report(held_for=now.request.hold_reason)


def _predict(now: Situation, checksums: Checksums) -> Step:
    _check(now, checksums)
    needs_boot = any(each.image and each.component != BMC for each in now.differences)
    step = now.report(reboot_required=needs_boot and not now.request.reboot)
    return now.with_diff(step) if now.unsent or (needs_boot and now.request.reboot) else step


def _check(now: Situation, checksums: Checksums) -> None:
    """All the server's images, before the first is sent."""
    now.memo["needs"] = now.checksums
    for checksum in now.checksums:
        if checksum in now.request.stopped:
            staged = " and ".join(update.title for update in now.journal.updates)
            warning = f" This server's next boot applies {staged}, unless you delete the BMC's job." if staged else ""
            raise UpdateFailedError(now.request.stopped[checksum] + warning)
    offered = {image.checksum for image in now.request.images}
    for update in now.journal.updates:
        if update.stage == SCHEDULED and update.checksum not in offered:
            raise UpdateFailedError(
                f"This server's next boot applies {update.title}, whose image is no longer listed, so it was not "
                f"restarted. Delete the BMC's job {update.task}, or list the image again."
            )
    unchecked = [image for image in now.unsent if image.checksum not in now.memo.get("checked", [])]
    if unchecked:
        service = UpdateService(now.server)
        is_running = now.server.power_state != "off" and not now.request.reboot
        for image in unchecked:
            checksums.verify(image)
            service.check(image, must_stage=is_running and BMC not in now.brought_by(image))
        now.memo["checked"] = now.checksums


def _announce(now: Situation, image: Image) -> Step:
    update = Update(image.checksum, now.brought_by(image), time.time(), older_tasks=[task.id for task in now.tasks])
    ours = {each.task for each in now.journal.updates}
    staged = [task for task in now.tasks if task.is_update and task.state is State.SCHEDULED and task.id not in ours]
    if staged and not update.is_for_bmc:
        # It may be this very image, from a run whose journal is lost. The next boot applies it in any case.
        update.stage, update.task, update.adopted = SCHEDULED, staged[0].id, True
    elif ("was_busy" in now.memo and not now.has_waited("busy")) or not takes_jobs(now.server):
        return Step(waiting_for="the BMC to be ready for an update")
    else:
        now.memo["about_to_send"] = image.checksum
    now.journal.updates.append(update)
    return Step(waiting_for="the upload")


def _send(now: Situation, checksums: Checksums) -> Step:
    # It stays out of the journal unless the BMC may have got it.
    checksum, update = now.memo.pop("about_to_send"), now.journal.updates.pop()
    _check(now, checksums)
    image = next((each for each in now.unsent if each.checksum == checksum), None)
    if image is None:
        return Step(waiting_for="the BMC to show the update")
    if image.src:
        checksums.verify(image)
    try:
        update.task = UpdateService(now.server).send(image, update.is_for_bmc, now.limits.transfer)
        update.stage = SENT
    except UnansweredWriteError as error:
        now.memo["unanswered_upload"] = str(error)
    except RefusedError as error:
        return _refused(now, update, error)
    now.journal.updates.append(update)
    return now.with_diff(Step(waiting_for="the firmware to be written"))


def _refused(now: Situation, update: Update, error: RefusedError) -> Step:
    if error.status == 503 or error.message_ids & _BUSY:
        now.memo["was_busy"] = True
        now.stop_waiting("busy")
        return Step(waiting_for="the BMC to be ready for an update")
    is_bad_image = error.status in _BAD_IMAGE_STATUSES and _LOCKDOWN not in error.message_ids
    advice = "that the image is whole and is for this model" if is_bad_image else "the BMC's settings and the account"
    raise UpdateFailedError(
        f"The update to {update.title} did not start. {error} Check {advice}.", [update] if is_bad_image else []
    )


def _restart(now: Situation) -> Step:
    if not now.request.reboot:
        return now.report(reboot_required=True)
    if now.in_post:
        # This may be the very POST that flashes them.
        return Step(waiting_for="POST to end")
    if "On" in now.memo.get("resets", {}) and now.has_waited("power"):
        raise UpdateFailedError(
            f"The server is still off {now.limits.settle:g} s after it was switched on, so its firmware stays staged. "
            "Check its power supplies and their cables.",
            [update for update in now.journal.updates if update.stage != SCHEDULED],
        )
    now.memo["was_off"] = now.journal.was_off
    step = restart(now.visit, now.limits.shutdown) or Step(waiting_for="POST to end")
    now.journal.was_off = now.memo["was_off"]
    if "On" in now.memo.get("resets", {}):
        now.memo["rebooted"] = True
    return now.with_diff(step) if step.changed else step


def _forget_restart(now: Situation) -> None:
    now.journal.was_off = False
    now.memo.pop("resets", None)
    for what in ("power", "boot"):
        now.stop_waiting(what)
