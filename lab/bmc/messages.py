"""The messages with which an iDRAC refuses a request. The ids are Dell's."""

from collections.abc import Mapping

from .https import Json, Reply

Messages = Mapping[str, tuple[int, str]]
"""The HTTP status and the text, by id."""

_MESSAGES = {
    "AccessDenied": (401, "The credentials are missing or not valid."),
    "JCP031": (400, "The job is being committed and cannot be deleted."),
    "MalformedJSON": (400, "The request body is not a JSON object."),
    "PreconditionFailed": (412, "The ETag does not match the resource's."),
    "PropertyUnknown": (400, "The resource has no property {0}."),
    "PSU501": (409, "The server is already powered on."),
    "PSU502": (409, "The server is already powered off."),
    "RAC0218": (503, "No more user sessions can be opened."),
    "RED023": (503, "The Lifecycle Controller is in use."),
    "SUP0108": (409, "Another update is in progress."),
    "SYS011": (400, "Pending values are already committed to a job, so no more can be set."),
    "SYS402": (405, "The resource does not allow this method."),
    "SYS403": (404, "The resource {0} is not found."),
    "SYS406": (400, "The configuration cannot be changed in System Lockdown mode."),
    "SYS410": (400, "The attribute {0} is read-only, or depends on another attribute."),
    "SYS426": (400, "The value {1} is not among those that the property {0} accepts."),
    "SYS518": (503, "The iDRAC's data sources are unavailable at the moment."),
}


class RefusedError(Exception):
    def __init__(self, message_id: str, *arguments: object, among: Messages = _MESSAGES) -> None:
        status, text = among[message_id]
        registry = "IDRAC.2.9" if message_id.isupper() else "Base.1.12"
        info: Json = {
            "MessageId": f"{registry}.{message_id}",
            "Message": text.format(*arguments),
            "MessageArgs": [str(argument) for argument in arguments],
            "Severity": "Warning",
        }
        error = {"code": "Base.1.12.GeneralError", "message": "See ExtendedInfo.", "@Message.ExtendedInfo": [info]}
        self.reply = Reply(status, {"error": error})


def success(headers: dict[str, str] | None = None, status: int = 200) -> Reply:
    info = {"MessageId": "IDRAC.2.9.SYS413", "Message": "The operation is complete.", "Severity": "Informational"}
    return Reply(status, {"@Message.ExtendedInfo": [info]}, headers or {})
