"""Launch a job template of awx/ under the real ansible-runner, prepared as AWX prepares a job."""

import copy
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.support.playbooks import ANSIBLE_BIN, PROJECT, ansible_environment

LARGEST_RESULT = 700_000
REFERENCE_SIZE = 511
SITE, TEMPLATES, SCHEDULES = (
    yaml.safe_load((PROJECT / "awx" / f"{name}.yml").read_text()) for name in ("site", "templates", "schedules")
)
JOB_TEMPLATES = {each["playbook"].removesuffix(".yml"): each for each in TEMPLATES["job_templates"]}
_JOB_IDS = itertools.count(1)


@dataclass
class Job:
    status: int
    output: str
    events: list
    files: str
    """All that ansible-runner has kept of it."""

    @property
    def artifacts(self):
        ended = [event for event in self.events if event["event"] == "playbook_on_stats"]
        return ended[0]["event_data"].get("artifact_data", {}) if ended else {}

    @property
    def largest_result(self):
        """Its size as ansible-runner measures it, and its task."""
        data = [event.get("event_data", {}) for event in self.events]
        return max((len(json.dumps(each["res"])), each.get("task")) for each in data if "res" in each)

    def __repr__(self):
        return self.output[-6000:]


@dataclass
class Awx:
    directory: Path
    inventory: dict
    """As `synced` gives it."""
    credentials: dict = field(default_factory=dict)
    """The inputs of each, by its name without `gpufleet`."""
    environment: dict = field(default_factory=dict)

    def launch(self, name, *, status=0, **options):
        job = self.start(name, **options)()
        assert status in (None, job.status), job
        return job

    def start(self, name, answers=(), arguments=(), part=None, in_workflow=False):
        """Return a function that waits for the job. `part` is a slice's number, from 1, and the number of slices."""
        template, private = JOB_TEMPLATES[name], Path(tempfile.mkdtemp(prefix=name, dir=self.directory))
        variables = {**json.loads(template["extra_vars"]), **_answered(template, dict(answers))}
        variables |= {"awx_job_id": next(_JOB_IDS), "awx_user_name": "ann"}
        variables |= {"awx_workflow_job_id": 1} if part or in_workflow else {}
        _write_unsafe(private / "env" / "extravars", variables)
        _write_unsafe(private / "env" / "credentials", self._injected(template))
        _write_script(private / "inventory" / "hosts", _sliced(self.inventory, *part) if part else self.inventory)
        (private / "home").mkdir()
        # AWX's own setting. A job's container shares no connection with the last one's.
        environment = {"HOME": str(private / "home"), "ANSIBLE_HOST_KEY_CHECKING": "False", **self.environment}
        sockets = tempfile.mkdtemp(prefix="cp")
        environment |= {"ANSIBLE_SSH_CONTROL_PATH_DIR": sockets, "PATH": f"{ANSIBLE_BIN}:{os.environ['PATH']}"}
        options = " ".join([f"-e @{private}/env/credentials", f"--forks {template['forks']}", *arguments])
        runner = [sys.executable, "-m", "ansible_runner", "run", private, "--ident", "job", f"--cmdline={options}"]
        with (private / "output").open("w") as output:
            process = subprocess.Popen(
                [*runner, "--project-dir", PROJECT, "--playbook", template["playbook"]],
                env=ansible_environment(private, **environment),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        return lambda: self._ended(process, private, sockets)

    def _ended(self, process, private, sockets):
        status = process.wait(timeout=3 * 3600)
        shutil.rmtree(sockets, ignore_errors=True)
        kept = private / "artifacts" / "job"
        events = [json.loads(path.read_text()) for path in kept.glob("job_events/*.json")]
        files = "".join(path.read_text(errors="replace") for path in kept.rglob("*") if path.is_file())
        job = Job(status, (private / "output").read_text(), events, files)

        secrets = [value for inputs in self.credentials.values() for value in inputs.values() if value]
        passwords = [found[1] for secret in secrets if (found := re.match(r"postgresql://\w+:(.+)@", secret))]
        assert [secret for secret in (*secrets, *passwords) if secret in job.files] == []
        assert "Traceback" not in job.output, job
        # ansible-runner leaves this of a result that is too large.
        assert [event for event in events if event.get("event_data", {}).get("res") == {}] == []
        assert len(json.dumps(job.artifacts)) < 50_000
        return job

    def _injected(self, template):
        """A field that was left empty is injected as empty text."""
        kinds = {kind["name"]: kind for kind in SITE["credential_types"]}
        variables = {}
        for key in template["related"].get("credentials", []) if template["related"] else []:
            inputs = self.credentials.get(key["name"].removeprefix("gpufleet "), {})
            for name, text in kinds.get(key["name"], {}).get("injectors", {}).get("extra_vars", {}).items():
                variables[name] = inputs.get(re.fullmatch(r"{{ (\w+) }}", text)[1], "")
        return variables


def synced(directory, *sources, has_roster=True, **variables):
    """The inventory as AWX stores it after a sync. `variables` replace those of the group all."""
    roster = [PROJECT / "awx" / "zz.roster.yml"] if has_roster else []
    argv = [ANSIBLE_BIN / "ansible-inventory", "--list", "--export", *(f"-i{each}" for each in (*sources, *roster))]
    listed = subprocess.run(
        argv, env=ansible_environment(directory), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    assert listed.returncode == 0, listed.stderr
    inventory = json.loads(listed.stdout)
    inventory["_meta"] = {"hostvars": inventory["_meta"]["hostvars"]}
    inventory["all"].setdefault("vars", {}).update(variables)
    return inventory


def at_reference_size(inventory):
    """With further GPU nodes that do not exist, for a job with a limit. Their addresses are on the lab's network."""
    padded = copy.deepcopy(inventory)
    for number in range(REFERENCE_SIZE - len(padded["gpu_nodes"]["hosts"])):
        name, address = f"absent{number:03}", f"10.77.{2 + number // 250}.{1 + number % 250}"
        padded["gpu_nodes"]["hosts"].append(name)
        padded["_meta"]["hostvars"][name] = {"ansible_host": address, "node_rack": f"x{number // 4}"}
    return padded


def questions_of(template):
    return (template["related"] or {}).get("survey_spec", {}).get("spec", [])


def _answered(template, answers):
    questions = {question["variable"]: question for question in questions_of(template)}
    given = {**{name: each["default"] for name, each in questions.items() if "default" in each}, **answers}
    assert set(answers) <= set(questions)
    assert [name for name, each in questions.items() if each["required"] and name not in given] == []
    return given


def _sliced(inventory, number, count):
    """Every so-many-th host by name. The groups stay, with their variables."""
    groups = {name: group for name, group in inventory.items() if name != "_meta"}
    own = set(sorted({host for group in groups.values() for host in group.get("hosts", [])})[number - 1 :: count])
    sliced = {name: {**each, "hosts": [n for n in each.get("hosts", []) if n in own]} for name, each in groups.items()}
    hostvars = {name: variables for name, variables in inventory["_meta"]["hostvars"].items() if name in own}
    return {**sliced, "_meta": {"hostvars": hostvars}}


def _write_unsafe(path, variables):
    path.parent.mkdir(exist_ok=True)
    tags = {name: "!unsafe " if isinstance(value, str) else "" for name, value in variables.items()}
    path.write_text("".join(f"{name}: {tags[name]}{json.dumps(value)}\n" for name, value in variables.items()) or "{}")


def _write_script(path, inventory):
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable}\nprint({json.dumps(inventory)!r})\n")
    path.chmod(0o700)
