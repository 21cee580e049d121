"""Jira Cloud and Jira Data Center, which differ in their search, its paging and their markup."""

from __future__ import annotations

import json
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .api import Api
from .markup.document import Document, fitted
from .markup.jira import render_adf, render_wiki
from .settings import TicketSettings
from .trackers import LABEL, Filed, OutageError, RefusedError

_LONGEST_TEXT = 32_000
_PAGE = 100
_LARGEST_UPLOAD = 64 * 2**20
"""More would hardly arrive within one run."""
_USUAL_RESOLUTIONS = ("Done", "Fixed")
# Cancelled and Declined are in the category `done`, too.
_USUAL_LAST_STATUSES = ("done", "resolved", "completed", "closed")
_GATEWAY = "/ex/jira/"


class Jira(ABC):
    takes_attachments = True
    _root: str

    def __init__(self, api: Api, settings: TicketSettings) -> None:
        self.name = f"{api.origin}{api.base}/projects/{settings.project}"
        self.lag = api.longest_call + settings.search_lag
        self._api = api
        self._settings = settings
        self._has_access = False

    def find(self, marker: str, closed_since: float | None) -> list[Filed]:
        found = self._search_project(f'(labels = "{marker}" OR description ~ "{marker}")')
        # The search's index may be behind on a ticket's state, or still list a deleted one.
        tickets = filter(None, map(self.look, found))
        return [ticket for ticket in tickets if ticket.is_open or closed_since is not None]

    def create(self, marker: str, title: str, body: Document) -> Filed:
        fields = {
            "project": {"key": self._settings.project},
            "issuetype": {"name": self._settings.issue_type},
            "summary": title,
            "description": self._text(body),
            **self._settings.fields,
        }
        labels = [LABEL, marker, *self._settings.labels]
        with self._api.understood():
            try:
                created = self._call("POST", "/issue", {"fields": {**fields, "labels": labels}})
            except RefusedError as error:
                # A project may have no labels on its screen.
                if "labels: " not in str(error):
                    raise
                created = self._call("POST", "/issue", {"fields": fields})
            return self._filed(created["key"], is_open=True)

    def open_references(self) -> set[str]:
        return set(self._search_project(f'labels = "{LABEL}" AND statusCategory != Done'))

    def look(self, reference: str) -> Filed | None:
        response = self._api.send("GET", f"{self._root}{_issue(reference)}?fields=status", also=[404])
        if response.status == 404:
            self._make_sure_of_access()
            return None
        with self._api.understood():
            issue = json.loads(response.text)
            return self._filed(issue["key"], _category(issue["fields"]["status"]) != "done")

    def set_open(self, reference: str, is_open: bool) -> None:
        path = f"{_issue(reference)}/transitions"
        named = self._settings.reopen_transition if is_open else self._settings.close_transition
        with self._api.understood():
            offered = self._call("GET", f"{path}?expand=transitions.fields")["transitions"]
            fitting = [each for each in offered if (_category(each["to"]) != "done") == is_open]
            fitting.sort(key=lambda each: not _is_usual(each["to"], is_open))
            chosen = [each for each in fitting if named is None or each["name"].casefold() == named.casefold()]
            if not chosen:
                verb = "reopen" if is_open else "close"
                raise RefusedError(
                    f"The workflow has no transition {named or 'for us'} to {verb} {reference}. "
                    f"{verb.capitalize()} it yourself, and check tickets_{verb}_transition."
                )
            resolution = None if is_open else self._settings.resolution or _usual_resolution(chosen[0])
            fields = {"fields": {"resolution": {"name": resolution}}} if resolution else {}
            try:
                self._call("POST", path, {"transition": {"id": chosen[0]["id"]}, **fields})
            except RefusedError as error:
                if is_open or "resolution" not in str(error).lower():
                    raise
                raise RefusedError(f"{error} Check tickets_resolution.") from None

    def comments(self, reference: str) -> str:
        comments: list[Any] = []
        with self._api.understood():
            while True:
                page = self._call("GET", f"{_issue(reference)}/comment?startAt={len(comments)}&maxResults={_PAGE}")
                comments += page["comments"]
                if not page["comments"] or len(comments) >= page["total"]:
                    return json.dumps(comments)

    def comment(self, reference: str, body: Document) -> None:
        self._api.send("POST", f"{self._root}{_issue(reference)}/comment", {"body": self._text(body)})

    def attach(self, reference: str, path: Path) -> None:
        name = re.sub(r"[^\w.-]", "_", path.name, flags=re.ASCII)
        with self._api.understood():
            attached = self._call("GET", f"{_issue(reference)}?fields=attachment")["fields"].get("attachment") or []
            if any(each["filename"] == name for each in attached):
                return
        try:
            # Jira may hang up on what is too large, which would look like an outage.
            if path.stat().st_size > self._upload_limit:
                raise RefusedError(f"The limit is {self._upload_limit / 2**20:.3g} MiB.")
            content = path.read_bytes()
        except OSError as error:
            raise RefusedError(f"It cannot be read: {error.strerror}.") from None
        boundary = uuid.uuid4().hex
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        )
        form = head.encode() + content + f"\r\n--{boundary}--\r\n".encode()
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "X-Atlassian-Token": "no-check"}
        self._api.send("POST", f"{self._root}{_issue(reference)}/attachments", form, headers)

    @abstractmethod
    def _text(self, body: Document) -> Any: ...

    @abstractmethod
    def _search(self, query: dict[str, Any]) -> Iterator[dict[str, Any]]: ...

    def _search_project(self, condition: str) -> list[str]:
        jql = f'project = "{self._settings.project}" AND {condition} ORDER BY created ASC'
        self._make_sure_of_access()
        try:
            with self._api.understood():
                return [issue["key"] for issue in self._search({"jql": jql, "fields": ["status"], "maxResults": _PAGE})]
        except RefusedError as error:
            raise OutageError(f"{error} Check tickets_tracker and tickets_project.") from None

    def _make_sure_of_access(self) -> None:
        """With an expired token we are a visitor, whose searches are empty and to whom every ticket looks deleted."""
        if self._has_access:
            return
        try:
            self._api.send("GET", f"{self._root}/project/{self._settings.project}")
        except RefusedError as error:
            raise OutageError(str(error)) from None
        self._has_access = True

    @cached_property
    def _upload_limit(self) -> int:
        with self._api.understood():
            allowed = self._call("GET", "/attachment/meta")
            return min(int(allowed["uploadLimit"]), _LARGEST_UPLOAD) if allowed["enabled"] else 0

    @cached_property
    def _site(self) -> str:
        """A token with scopes works only at Atlassian's gateway, which has no pages for people."""
        if self._api.base.startswith(_GATEWAY):
            # A ticket that has just been filed must not be lost for the sake of its link.
            with suppress(OutageError, RefusedError), self._api.understood():
                return str(self._call("GET", "/serverInfo")["baseUrl"].rstrip("/"))
        return f"{self._api.origin}{self._api.base}"

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        return self._api.call(method, self._root + path, body)

    def _filed(self, key: str, is_open: bool) -> Filed:
        return Filed(key, f"{self._site}/browse/{key}", is_open)


class JiraCloud(Jira):
    _root = "/rest/api/3"

    def _text(self, body: Document) -> Any:
        return json.loads(fitted(body, render_adf, _LONGEST_TEXT))

    def _search(self, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        while True:
            page = self._call("POST", "/search/jql", query)
            yield from page["issues"]
            if not page.get("nextPageToken"):
                return
            query = {**query, "nextPageToken": page["nextPageToken"]}


class JiraDataCenter(Jira):
    _root = "/rest/api/2"

    def _text(self, body: Document) -> Any:
        return fitted(body, render_wiki, _LONGEST_TEXT)

    def _search(self, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        seen = 0
        while True:
            page = self._call("POST", "/search", {**query, "startAt": seen})
            yield from page["issues"]
            seen += len(page["issues"])
            if not page["issues"] or seen >= page["total"]:
                return


def _issue(reference: str) -> str:
    return f"/issue/{quote(reference, safe='')}"


def _usual_resolution(transition: dict[str, Any]) -> str | None:
    """A transition whose screen has the field may demand it, and one whose screen lacks it may refuse it."""
    field = transition.get("fields", {}).get("resolution", {})
    allowed = [each["name"] for each in field.get("allowedValues", [])]
    return next((name for name in _USUAL_RESOLUTIONS if name in allowed), None)


def _is_usual(status: dict[str, Any], is_open: bool) -> bool:
    """For an issue that is reopened, or closed because its work is done."""
    return _category(status) == "new" if is_open else str(status.get("name")).casefold() in _USUAL_LAST_STATUSES


def _category(status: dict[str, Any]) -> str:
    """A site names its statuses as it likes, but each is `new`, `indeterminate` or `done`."""
    return str(status["statusCategory"]["key"])
