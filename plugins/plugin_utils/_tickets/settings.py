"""The variables `tickets_*` and `digest_*`. No message repeats a value that may be a secret."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._core.errors import FleetError, did_you_mean
from ...module_utils._core.schema import (
    Reader,
    anything,
    by_name,
    number,
    one_of,
    one_or_several_texts,
    optional,
    record,
    several,
    text,
    up_to,
)
from .._fleet.variables import plain_data

_Settings = TypeVar("_Settings")


def _matching(pattern: str, wanted: str) -> Reader[str]:
    def read(value: Any, place: str) -> str:
        if not isinstance(value, str) or not re.fullmatch(pattern, value.strip(), re.ASCII):
            raise FleetError(f"{place} must be {wanted}.")
        return value.strip()

    return read


def switch(value: Any, place: str) -> bool:
    """`-e name=true` arrives as text."""
    try:
        return bool(boolean(value))
    except TypeError:
        raise FleetError(f"{place} must be true or false.") from None


def _seconds(value: Any, place: str) -> float:
    if number(value, place) == 0:
        raise FleetError(f"{place} must be more than 0.")
    return number(value, place)


# Messages show the host, so a mistake must not leave a secret path in it.
_HOST = r"([\w-]{1,63}(\.[\w-]{1,63})*\.?|\[[0-9A-Fa-f]{0,4}(:[0-9A-Fa-f]{0,4}){2,7}\])(:\d+)?"
_URL = _matching(rf"https?://{_HOST}([/?][!-~]*)?", "a URL that starts with https:// or http://, without a user name")
_TOKEN = _matching(r"[!-~]+", "text in quotes, without spaces")
_PASSWORD = _matching(r"[ -~]+", "ASCII text in quotes")
_LABEL = _matching(r"\S{1,50}", "one word")


@dataclass(frozen=True, repr=False)
class TicketSettings:
    tracker: str = optional(one_of("markdown", "jira_cloud", "jira_data_center", "github"), "markdown")
    dir: str | None = optional(text)
    url: str | None = optional(_URL)
    project: str | None = optional(_matching(r"[\w.-]+(/[\w.-]+)?", "a Jira project's key, or OWNER/REPOSITORY"))
    username: str | None = optional(text)
    token: str | None = optional(_TOKEN)
    contact: str | None = optional(text)
    labels: list[str] = several(_LABEL)
    issue_type: str = optional(text, "Task")
    fields: dict[str, Any] = by_name(anything)
    close_transition: str | None = optional(text)
    reopen_transition: str | None = optional(text)
    resolution: str | None = optional(text)
    validate_certs: bool = optional(switch, True)
    ca_path: str | None = optional(text)
    timeout: float = optional(_seconds, 60)
    search_lag: float = optional(number, 600)

    def __post_init__(self) -> None:
        if "labels" in self.fields:
            raise FleetError("fields cannot set labels. Use tickets_labels.")
        if ours := sorted(self.fields.keys() & {"summary", "description"}):
            raise FleetError(f"fields cannot set {' or '.join(ours)}, which would hide what the ticket is about.")


@dataclass(frozen=True, repr=False)
class DigestSettings:
    title: str = optional(text, "GPU fleet")
    slack_url: str | None = optional(_URL)
    webhook_url: str | None = optional(_URL)
    webhook_token: str | None = optional(_TOKEN)
    email_to: list[str] = one_or_several_texts()
    email_from: str | None = optional(text)
    smtp_host: str | None = optional(_matching(r"[\w.:-]+", "a host's name or address"))
    smtp_port: int = optional(up_to(65535), 587)
    smtp_starttls: bool = optional(switch, True)
    smtp_username: str | None = optional(_PASSWORD)
    smtp_password: str | None = optional(_PASSWORD)
    validate_certs: bool = optional(switch, True)
    ca_path: str | None = optional(text)
    timeout: float = optional(_seconds, 30)


def read_settings(kind: type[_Settings], prefix: str, task_vars: Mapping[str, Any], templar: Any) -> _Settings:
    known = [f"{prefix}_{field.name}" for field in fields(kind)]  # type: ignore[arg-type]
    given = {}
    for name in (name for name in task_vars if name.startswith(f"{prefix}_")):
        if name not in known:
            raise FleetError(f"{name} is not a setting.{did_you_mean(name, known)}")
        try:
            value = plain_data(templar.template(task_vars[name]))
        except AnsibleError:
            raise FleetError(
                f"{name} cannot be evaluated: it uses a variable that is undefined or cannot be decrypted, or it "
                "contains braces and needs the tag !unsafe."
            ) from None
        given[name.removeprefix(f"{prefix}_")] = None if value == "" else value
    try:
        return record(kind)(given, "")
    except FleetError as error:
        raise FleetError(f"{prefix}_{error}") from None
