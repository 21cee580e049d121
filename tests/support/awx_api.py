"""As much of AWX's REST API as `awx import` uses. The fields are those that AWX 24 takes in a POST."""

import json
from collections import defaultdict
from contextlib import contextmanager

from werkzeug.wrappers import Request, Response

from tests.support.web_server import serving

_PROMPTS = [f"ask_{what}_on_launch" for what in ("limit", "tags", "job_type", "diff_mode", "job_slice_count")]
_LAUNCH = ["extra_data", "job_type", "limit", "diff_mode"]
FIELDS = {
    "organizations": ["name"],
    "execution_environments": ["name", "image", "pull"],
    "credential_types": ["name", "kind", "inputs", "injectors"],
    "credentials": ["name", "organization", "credential_type", "inputs"],
    "projects": ["name", "organization", "scm_type", "scm_url", "scm_branch"],
    "inventories": ["name", "organization"],
    "inventory_sources": [
        *("name", "inventory", "source", "source_project", "source_path", "execution_environment"),
        *("overwrite", "overwrite_vars"),
    ],
    "job_templates": [
        *("name", "description", "job_type", "inventory", "project", "playbook", "forks", "extra_vars", "timeout"),
        *("execution_environment", "survey_enabled", *_PROMPTS),
    ],
    "workflow_job_templates": ["name", "description", "organization", "survey_enabled", "ask_limit_on_launch"],
    "workflow_job_template_nodes": ["identifier", "workflow_job_template", "unified_job_template", *_LAUNCH],
    "schedules": ["name", "rrule", "unified_job_template", *_LAUNCH],
    **{name: [] for name in ("users", "teams", "notification_templates", "applications", "system_job_templates")},
}
_REFERENCES = {
    *("organization", "credential_type", "inventory", "project", "source_project", "execution_environment"),
    *("workflow_job_template", "unified_job_template"),
}
_ATTACHED = ("credentials", "success_nodes", "failure_nodes", "always_nodes")
_POSTED = ("survey_spec", "create_approval_template")
_ROOT = "/api/v2/"


class AwxApi:
    def __init__(self):
        self.objects = {}
        self.attached = defaultdict(list)
        """The ids or documents under an object, by its id and the relation."""
        self.create("organizations", {"name": "Default"})
        self.create("credential_types", {"name": "Machine", "kind": "ssh"})

    def of_kind(self, kind):
        return [each for each in self.objects.values() if each["url"].startswith(f"{_ROOT}{kind}/")]

    def create(self, kind, fields):
        number = len(self.objects) + 1
        singular = "inventory" if kind == "inventories" else kind[:-1]
        self.objects[number] = {
            "id": number,
            "type": singular,
            "url": f"{_ROOT}{kind}/{number}/",
            "status": "successful",
        }
        return self.update(number, fields)

    def update(self, number, fields):
        own = self.objects[number]
        own.update(fields)
        # These belong to the organization of what they use.
        if parent := {"job_template": own.get("project"), "inventory_source": own.get("inventory")}.get(own["type"]):
            own["organization"] = self.objects[parent]["organization"]
        own["related"] = {name: self.objects[own[name]]["url"] for name in _REFERENCES if own.get(name)}
        own["related"] |= {name: f"{own['url']}{name}/" for name in (*_ATTACHED, *_POSTED, "workflow_nodes")}
        return own

    def answer(self, method, path, query, body):
        kind, number, relation = [*path.removeprefix(_ROOT).strip("/").split("/"), "", ""][:3]
        if not kind:
            return 200, {"inventory" if name == "inventories" else name: f"{_ROOT}{name}/" for name in FIELDS}
        if [name for name, value in body.items() if name in _REFERENCES and value not in self.objects]:
            return 400, {"detail": f"An object that it names does not exist: {body}"}
        if relation == "workflow_nodes":
            owner = {"workflow_job_template": int(number)}
            return self._of_a_list("workflow_job_template_nodes", method, query, {**body, **owner})
        if relation:
            return self._of_a_relation(self.attached[int(number), relation], method, body)
        if number:
            return 200, self.update(int(number), body)
        return self._of_a_list(kind, method, query, body)

    def _of_a_list(self, kind, method, query, body):
        if method == "OPTIONS":
            fields = {name: {"type": "id" if name in _REFERENCES else "string"} for name in FIELDS[kind]}
            return 200, {"actions": {"POST": fields}}
        if method == "POST":
            return 201, self.create(kind, body)
        wanted = {name: value for name, value in query.items() if name in FIELDS[kind]}
        return 200, _page([each for each in self.of_kind(kind) if wanted.items() <= each.items()])

    def _of_a_relation(self, members, method, body):
        if method == "GET":
            return 200, _page([self.objects[number] for number in members])
        if "id" in body:
            members.append(body["id"])
            return 204, None
        members[:] = [body]
        return 200, {}


def _page(results):
    return {"count": len(results), "next": None, "previous": None, "results": results}


@contextmanager
def awx_api():
    """Give it, and its URL."""
    api = AwxApi()

    @Request.application
    def application(request):
        if request.path == "/api/":
            status, answer = 200, {"current_version": _ROOT, "available_versions": {"v2": _ROOT}}
        else:
            body = json.loads(request.data or "{}") or {}
            status, answer = api.answer(request.method, request.path, request.args, body)
        headers = {"Allow": "GET, POST, HEAD, OPTIONS", "Content-Type": "application/json"}
        return Response("" if answer is None else json.dumps(answer), status, headers)

    with serving(application) as url:
        yield api, url
