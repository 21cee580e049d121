"""Insert and eject virtual media. Each request is sent once, and proved by reading the drives back."""

from __future__ import annotations

import contextlib

from .._core.errors import FleetError, redact
from .._core.steps import Step
from .documents import Json
from .errors import RefusedError, UnansweredWriteError
from .image_url import ImageUrl, parse_image_url
from .media_slots import Slot, cd_boot_device, find_slots
from .visit import Visit

_MISSING_PARAMETER = {"ActionParameterMissing", "PropertyMissing"}


def media_step(visit: Visit, state: str, media_type: str) -> Step:
    url = visit.target.fields["image"]
    image = parse_image_url(url) if url else None
    wanted = image if state == "inserted" else None
    slots = find_slots(visit.server, media_type)
    loaded = [slot for slot in slots if slot.inserted]
    if wanted:
        # With a second medium in, the firmware would choose which to boot from.
        holder = next((slot for slot in loaded if _holds(visit, slot, wanted)), None)
        kept = [holder] if holder else []
    else:
        holder, kept = None, [slot for slot in loaded if image and slot.image != image.shown]
    in_the_way = [slot for slot in loaded if slot not in kept]
    empty_slot = slots[0] if wanted and not holder else None
    chosen = holder or empty_slot

    step = Step(
        result={
            "slot": chosen.name if chosen else None,
            "image": wanted.shown if wanted else None,
            "boot_device": cd_boot_device(visit.server) if media_type == "cd" else None,
        },
        before={slot.name: slot.image for slot in loaded},
        after={slot.name: wanted.shown if wanted else slot.image for slot in ([chosen] if chosen else kept)},
    )
    if visit.check_mode:
        step.changed = bool(in_the_way or empty_slot)
    elif in_the_way:
        step.changed, step.waiting_for = _eject(visit, in_the_way[0]), "the BMC to eject a medium"
    elif wanted and empty_slot:
        step.changed, step.waiting_for = _insert(visit, empty_slot, wanted), "the BMC to show the medium as inserted"
    return step


def _holds(visit: Visit, slot: Slot, image: ImageUrl) -> bool:
    """A BMC may respell the URL, so the drive that we have just filled counts whatever it shows."""
    return slot.image == image.shown or visit.memo.get("inserted") == slot.uri


def _eject(visit: Visit, slot: Slot) -> bool:
    """Whether a request was sent."""
    if slot.uri in visit.memo.get("ejected", []):
        return False
    _send(visit, slot, "EjectMedia", {}, as_patch={"Image": None, "Inserted": False})
    visit.memo["ejected"] = [*visit.memo.get("ejected", []), slot.uri]
    return True


def _insert(visit: Visit, slot: Slot, image: ImageUrl) -> bool:
    """Whether a request was sent."""
    if visit.memo.get("inserted"):
        return False
    try:
        _offer(visit, slot, image)
    except RefusedError as error:
        raise FleetError(
            f"{redact(str(error), image.secrets)} Check that the BMC's network reaches {image.shown}, "
            "and that the server there answers Range requests."
        ) from None
    visit.memo["inserted"] = slot.uri
    return True


def _offer(visit: Visit, slot: Slot, image: ImageUrl) -> None:
    # The action gets no more than it needs: Supermicro rejects Inserted and WriteProtected, which default to true.
    given = {"Image": image.location, "UserName": image.username, "Password": image.password}
    body = {name: value for name, value in given.items() if value}
    as_patch = {**body, "Inserted": True, "WriteProtected": True}
    try:
        _send(visit, slot, "InsertMedia", body, as_patch)
    except RefusedError as error:
        if not error.message_ids & _MISSING_PARAMETER:
            raise
        protocol = {"TransferProtocolType": image.protocol, "TransferMethod": "Stream"}
        _send(visit, slot, "InsertMedia", {**body, **protocol}, {**as_patch, **protocol})


def _send(visit: Visit, slot: Slot, action: str, body: Json, as_patch: Json) -> None:
    client, uri = visit.server.client, slot.action(action)
    with contextlib.suppress(UnansweredWriteError):
        if uri:
            client.post(uri, body)
        else:
            client.patch(slot.uri, as_patch)
