"""What Jira accepts as an issue, and how it describes one."""

import json
from datetime import UTC, datetime
from typing import Any

from . import adf
from .issues import Comment, Issue
from .messages import Json, RefusalError, Reply

FIRST_ID = 10000
_LONGEST_SUMMARY = _LONGEST_LABEL = 255
_LONGEST_TEXT = 32767
_ISSUE_TYPES = ("Task", "Bug", "Incident")
_ON_SCREEN = {"project", "issuetype", "summary", "description", "labels", "priority", "components", "assignee"}


def refusal(status: int, *messages: str, **errors: str) -> RefusalError:
    return RefusalError(Reply.of({"errorMessages": list(messages), "errors": errors}, status))


def read_text(name: str, value: Any, is_adf: bool) -> str:
    """A description or comment, as plain text. The limit counts a document's JSON, not its words."""
    if is_adf and not adf.is_document(value):
        raise refusal(
            400, **{name: "Operation value must be an Atlassian Document (see the Atlassian Document Format)"}
        )
    if not is_adf and not isinstance(value, str):
        raise refusal(400, **{name: "Operation value must be a string"})
    if is_adf and len(json.dumps(value, separators=(",", ":"), ensure_ascii=False)) > _LONGEST_TEXT:
        raise refusal(400, "CONTENT_LIMIT_EXCEEDED")
    if not is_adf and len(value) > _LONGEST_TEXT:
        raise refusal(400, **{name: "The entered text is too long. It exceeds the allowed limit of 32,767 characters."})
    return adf.plain_text(value) if is_adf else str(value)


def check_new_issue(fields: Json, project: str, required: tuple[str, ...]) -> None:
    errors = {
        name: f"Field '{name}' cannot be set. It is not on the appropriate screen, or unknown."
        for name in fields.keys() - _ON_SCREEN - set(required)
    }
    errors.update({name: f"{name} is required." for name in required if name not in fields})
    if fields.get("project") != {"key": project}:
        errors["project"] = "valid project is required"
    if fields.get("issuetype") not in [{"name": name} for name in _ISSUE_TYPES]:
        errors["issuetype"] = "Specify a valid issue type"
    summary = fields.get("summary")
    if not isinstance(summary, str) or not summary.strip():
        errors["summary"] = "You must specify a summary of the issue."
    elif len(summary) > _LONGEST_SUMMARY:
        errors["summary"] = "Summary must be less than 255 characters."
    elif "\n" in summary or "\r" in summary:
        errors["summary"] = "The summary is invalid because it contains newline characters."
    for label in fields.get("labels", []):
        if " " in label:
            errors["labels"] = f"The label '{label}' contains spaces which is invalid."
        elif len(label) > _LONGEST_LABEL:
            errors["labels"] = f"The label '{label}' exceeds the maximum length for a single label of 255 characters."
    if errors:
        raise refusal(400, **errors)


def status(is_open: bool) -> Json:
    name, category = ("To Do", {"id": 2, "key": "new"}) if is_open else ("Done", {"id": 3, "key": "done"})
    return {"name": name, "statusCategory": {**category, "name": name}}


def transitions(issue: Issue) -> list[Json]:
    """The ids and names are a site's own choice, so a client has to go by where they lead."""
    if not issue.is_open:
        return [{"id": "61", "name": "Back to the queue", "to": status(True)}]
    in_progress = {"name": "In Progress", "statusCategory": {"id": 4, "key": "indeterminate", "name": "In Progress"}}
    return [
        {"id": "21", "name": "Start work", "to": in_progress},
        {"id": "31", "name": "Cancel", "to": {**status(False), "name": "Canceled"}},
        {"id": "41", "name": "Finish", "to": status(False)},
    ]


def screen(resolutions: tuple[str, ...]) -> Json:
    """The fields that a transition asks for."""
    allowed = [{"id": str(FIRST_ID + number), "name": name} for number, name in enumerate(resolutions)]
    return {"resolution": {"required": True, "name": "Resolution", "allowedValues": allowed}} if allowed else {}


def check_resolution(given: Json | None, resolutions: tuple[str, ...]) -> None:
    if given and not resolutions:
        raise refusal(400, resolution="Field 'resolution' cannot be set. It is not on the appropriate screen.")
    if resolutions and (given or {}).get("name") not in resolutions:
        raise refusal(400, "Field Resolution is required.")


def describe_comment(number: int, comment: Comment, is_adf: bool) -> Json:
    body = _body(comment.body, comment.text, is_adf)
    return {"id": str(FIRST_ID + number), "body": body, "created": _stamp(comment.created_at)}


def describe_attachments(files: list[tuple[str, bytes]]) -> list[Json]:
    return [{"filename": name, "size": len(content)} for name, content in files]


def describe(issue: Issue, wanted: list[str], is_adf: bool) -> Json:
    identity = {"id": str(FIRST_ID + issue.number)}
    if wanted == ["id"]:
        return identity
    comments = [describe_comment(number, comment, is_adf) for number, comment in enumerate(issue.comments)]
    fields = {
        "summary": issue.title,
        "description": _body(issue.body, issue.text, is_adf),
        "labels": issue.labels,
        "status": status(issue.is_open),
        "resolution": None if issue.is_open else {"name": "Done"},
        "resolutiondate": issue.closed_at and _stamp(issue.closed_at),
        "created": _stamp(issue.created_at),
        "updated": _stamp(issue.updated_at),
        "attachment": describe_attachments(issue.attachments),
        "comment": {"comments": comments, "startAt": 0, "maxResults": len(comments), "total": len(comments)},
    }
    if not {"*all", "*navigable"} & set(wanted):
        fields = {name: value for name, value in fields.items() if name in wanted}
    return {**identity, "key": issue.reference, "fields": fields}


def _body(body: Any, text: str, is_adf: bool) -> Any:
    if not is_adf:
        return text
    return body if isinstance(body, dict) else adf.document_of(text)


def _stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.000+0000")
