"""Jira Cloud and Jira Data Center, with one project."""

import time
from base64 import b64encode
from collections import defaultdict
from dataclasses import replace

from . import jira_documents as documents
from .issues import Issue, Tracker
from .jira_documents import FIRST_ID, read_text, refusal
from .jira_search import fields, search_cloud, search_data_center
from .limits import Limit, admit
from .messages import Json, RefusalError, Reply, Request
from .service import Clock, Routes, route

_NO_SUCH_ISSUE = "Issue does not exist or you do not have permission to see it."
GATEWAY = "/ex/jira/0b5c7e52-41f3-4c1a-9d0e-6a2f8c3d7b14"
"""Cloud has it on another host, api.atlassian.com."""


class SimulatedJira(Tracker):
    CREATE = r"^POST .*/issue/?$"

    def __init__(self, is_cloud: bool = True, clock: Clock = time.time) -> None:
        self.project, self.user, self.token = "OPS", "fleet@example.com", "jira-token-7Qw2"
        super().__init__(f"{self.project}-", "MOVED-", clock, search_lag=10 if is_cloud else 0)
        self.is_cloud = is_cloud
        self.required_fields: tuple[str, ...] = ()
        self.resolutions: tuple[str, ...] = ()
        """If there are any, closing an issue demands one of them."""
        self.has_scoped_token = False
        """Such a token counts only under `GATEWAY`."""
        self.largest_attachment = 10 * 2**20
        self.request_limit = Limit(100, 1)
        self._write_limits: dict[str, list[Limit]] = defaultdict(lambda: [Limit(20, 2), Limit(100, 30)])

    def too_many_requests(self, wait: int = 1, reason: str = "jira-burst-based") -> Reply:
        headers = {"Retry-After": str(wait), "X-RateLimit-Remaining": "0"}
        if self.is_cloud:
            headers["RateLimit-Reason"] = reason
        return Reply.of({"errorMessages": ["Rate limit exceeded."], "errors": {}}, 429, headers)

    def serve(self, request: Request) -> Reply:
        if wait := admit(self.clock(), self.request_limit):
            return self.too_many_requests(wait)
        if self.is_cloud and request.path.startswith(f"{GATEWAY}/rest/"):
            request = replace(request, target=request.target.removeprefix(GATEWAY))
        elif self.has_scoped_token:
            request = replace(request, headers={**request.headers, "authorization": ""})
        try:
            reply = route(request, self._routes(), Reply(404, "<html>Oops, a dead link.</html>", "text/html"))
        except RefusalError as refused:
            reply = refused.reply
        if self._is_known(request) or "authorization" not in request.headers:
            return reply
        return replace(reply, headers={**reply.headers, "X-Seraph-LoginReason": "AUTHENTICATED_FAILED"})

    def _routes(self) -> Routes:
        api = "/rest/api/[23]" if self.is_cloud else "/rest/api/2"
        issue = rf"{api}/issue/([\w-]+)"
        routes: Routes = {
            f"GET {api}/serverInfo": self._server_info,
            f"GET {api}/myself": self._myself,
            rf"GET {api}/project/(\w+)": self._project,
            f"GET {api}/attachment/meta": self._attachment_settings,
            f"(?:GET|POST) {api}/search": self._old_search,
            f"POST {api}/issue/?": self._create,
            f"GET {issue}": self._get,
            f"DELETE {issue}": self._delete,
            f"GET {issue}/comment": self._comments,
            f"POST {issue}/comment": self._comment,
            f"POST {issue}/attachments": self._attach,
            f"GET {issue}/transitions": self._transitions,
            f"POST {issue}/transitions": self._transition,
        }
        return {**routes, f"(?:GET|POST) {api}/search/jql": self._search} if self.is_cloud else routes

    def _is_known(self, request: Request) -> bool:
        basic = "Basic " + b64encode(f"{self.user}:{self.token}".encode()).decode()
        return request.headers.get("authorization") == (basic if self.is_cloud else f"Bearer {self.token}")

    def _require_login(self, request: Request) -> None:
        if not self._is_known(request):
            raise RefusalError(Reply(401, "Client must be authenticated to access this resource."))

    def _issue(self, request: Request, key: str) -> Issue:
        """To a stranger, Cloud says that an issue does not exist."""
        if not self.is_cloud:
            self._require_login(request)
        key = f"{self.project}-{int(key) - FIRST_ID}" if key.isdigit() else key
        issue = self.records.get(self.moved.get(key, key))
        if issue is None or not self._is_known(request):
            raise refusal(404, _NO_SUCH_ISSUE)
        is_limited = self.is_cloud and request.method != "GET"
        if is_limited and (wait := admit(self.clock(), *self._write_limits[issue.reference])):
            raise RefusalError(self.too_many_requests(wait, "jira-per-issue-on-write"))
        return issue

    def _server_info(self, request: Request) -> Reply:
        kind, version = ("Cloud", "1001.0.0-SNAPSHOT") if self.is_cloud else ("Server", "10.3.6")
        return Reply.of({"baseUrl": self.url, "deploymentType": kind, "version": version})

    def _myself(self, request: Request) -> Reply:
        self._require_login(request)
        return Reply.of({"emailAddress": self.user, "active": True})

    def _project(self, request: Request, key: str) -> Reply:
        if key != self.project or not self._is_known(request):
            raise refusal(404, f"No project could be found with key '{key}'.")
        return Reply.of({"id": str(FIRST_ID), "key": key, "name": "Operations"})

    def _attachment_settings(self, request: Request) -> Reply:
        return Reply.of({"enabled": True, "uploadLimit": self.largest_attachment})

    def _old_search(self, request: Request) -> Reply:
        if self.is_cloud:
            raise refusal(410, "The requested API has been removed. Please migrate to the /rest/api/3/search/jql API.")
        self._require_login(request)
        return Reply.of(search_data_center(self, _options(request)))

    def _search(self, request: Request) -> Reply:
        return Reply.of(search_cloud(self, _options(request), _is_adf(request), not self._is_known(request)))

    def _create(self, request: Request) -> Reply:
        self._require_login(request)
        given = _options(request).get("fields", {})
        documents.check_new_issue(given, self.project, self.required_fields)
        body = given.get("description")
        text = "" if body is None else read_text("description", body, _is_adf(request))
        issue = self.add(given["summary"], text, self.user, body=body, labels=given.get("labels", []))
        number = str(FIRST_ID + issue.number)
        return Reply.of({"id": number, "key": issue.reference, "self": f"{self.url}{request.path}/{number}"}, 201)

    def _get(self, request: Request, key: str) -> Reply:
        return Reply.of(documents.describe(self._issue(request, key), fields(request.query, "*all"), _is_adf(request)))

    def _delete(self, request: Request, key: str) -> Reply:
        self.delete(self._issue(request, key).reference)
        return Reply(204)

    def _comments(self, request: Request, key: str) -> Reply:
        comments = list(enumerate(self._issue(request, key).comments))
        if request.query.get("orderBy") == "-created":
            comments.reverse()
        start, size = (
            int(request.query.get("startAt", 0)),
            min(int(request.query.get("maxResults", 50)), self.page_size),
        )
        page = [documents.describe_comment(*each, _is_adf(request)) for each in comments[start : start + size]]
        return Reply.of({"startAt": start, "maxResults": size, "total": len(comments), "comments": page})

    def _comment(self, request: Request, key: str) -> Reply:
        issue, body = self._issue(request, key), _options(request).get("body")
        text = read_text("comment", body, _is_adf(request))
        if not text.strip():
            raise refusal(400, comment="Comment body can not be empty!")
        self.comment(issue.reference, text, body)
        return Reply.of(documents.describe_comment(len(issue.comments) - 1, issue.comments[-1], _is_adf(request)), 201)

    def _attach(self, request: Request, key: str) -> Reply:
        issue = self._issue(request, key)
        if request.headers.get("x-atlassian-token") != "no-check":
            return Reply(403, "XSRF check failed")
        if request.content_type != "multipart/form-data":
            return Reply(415)
        files = request.files("file")
        if any(len(content) > self.largest_attachment for _, content in files):
            raise refusal(413, "The attachment exceeds the maximum size.")
        self.edit(issue.reference, attachments=issue.attachments + files)
        return Reply.of(documents.describe_attachments(files))

    def _transitions(self, request: Request, key: str) -> Reply:
        offered = documents.transitions(self._issue(request, key))
        if request.query.get("expand") == "transitions.fields":
            offered = [{**each, "fields": documents.screen(self._resolutions_of(each))} for each in offered]
        return Reply.of({"transitions": offered})

    def _resolutions_of(self, transition: Json) -> tuple[str, ...]:
        return self.resolutions if transition["to"]["statusCategory"]["key"] == "done" else ()

    def _transition(self, request: Request, key: str) -> Reply:
        issue, wanted = self._issue(request, key), str(_options(request).get("transition", {}).get("id"))
        chosen = next((each for each in documents.transitions(issue) if each["id"] == wanted), None)
        if chosen is None:
            raise refusal(400, f"Transition id '{wanted}' is not valid for this issue.")
        documents.check_resolution(_options(request).get("fields", {}).get("resolution"), self._resolutions_of(chosen))
        if chosen["to"]["statusCategory"]["key"] == "done":
            self.close(issue.reference)
        else:
            self.reopen(issue.reference)
        return Reply(204)


def _is_adf(request: Request) -> bool:
    return request.path.startswith("/rest/api/3/")


def _options(request: Request) -> Json:
    if request.method == "GET":
        return request.query
    if request.content_type != "application/json":
        raise RefusalError(Reply(415))
    return request.document(otherwise=refusal(400, "There was an error parsing JSON.").reply)
