"""What is in awx/, through AWX's own importer and ansible-builder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.awx import JOB_TEMPLATES, SCHEDULES, SITE, TEMPLATES, questions_of
from tests.support.awx_api import FIELDS, awx_api
from tests.support.playbooks import PROJECT, run_ansible

TOOLS = Path(sys.executable).parent


@pytest.fixture(scope="module")
def imported():
    with awx_api() as (api, url):
        for name in ("site", "templates", "schedules", "templates"):
            done = subprocess.run(
                [TOOLS / "awx", "--conf.host", url, "--conf.token", "token", "import", "--conf.format", "yaml"],
                input=(PROJECT / "awx" / f"{name}.yml").read_text(),
                env={**os.environ, "NO_PROXY": "127.0.0.1"},
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, done.stdout + done.stderr
        yield api


def test_everything_is_imported_once_with_all_its_fields(imported):
    for kind, wanted in {**SITE, **TEMPLATES, **SCHEDULES}.items():
        kind = "inventories" if kind == "inventory" else kind
        if kind != "_shared":
            assert [each["name"] for each in imported.of_kind(kind) if each["name"] != "Machine"] == [
                each["name"] for each in wanted
            ]
            # The importer drops a field that it does not know, and says nothing.
            assert {name for each in wanted for name in each} - {"natural_key", "related"} <= set(FIELDS[kind])


def test_every_playbook_has_a_template_with_its_credentials_and_survey(imported):
    playbooks = {path.stem for path in (PROJECT / "playbooks").glob("*.yml")}

    assert set(JOB_TEMPLATES) == playbooks - {"heal_timer"}
    for template in imported.of_kind("job_templates"):
        wanted = JOB_TEMPLATES[template["playbook"].removesuffix(".yml")]
        attached = [imported.objects[number]["name"] for number in imported.attached[template["id"], "credentials"]]
        assert (PROJECT / template["playbook"]).exists()
        assert attached == [key["name"] for key in wanted["related"].get("credentials", [])]
        assert template["survey_enabled"] == bool(imported.attached[template["id"], "survey_spec"])


def test_a_survey_asks_only_for_variables_that_the_manual_has():
    manual = "".join(path.read_text() for path in (PROJECT / "docs").glob("*.md"))

    for question in (question for template in JOB_TEMPLATES.values() for question in questions_of(template)):
        assert re.search(rf"\b{question['variable']}\b", manual), question
        assert question.get("default") in (None, *question.get("choices", [question.get("default")])), question


def test_the_workflow_changes_no_server_before_its_approval(imported):
    nodes = {node["id"]: node for node in imported.of_kind("workflow_job_template_nodes")}

    def after(number, *relations):
        return [child for relation in relations for child in imported.attached[number, f"{relation}_nodes"]]

    (approval,) = [number for number in nodes if imported.attached[number, "create_approval_template"]]
    reached = list(set(nodes).difference(*(after(number, "success", "failure", "always") for number in nodes)))
    for number in reached:
        reached += after(number, "failure", "always", *([] if number == approval else ["success"]))
    unapproved = [nodes[number] for number in reached if number != approval]

    assert [
        (imported.objects[node["unified_job_template"]]["playbook"], node.get("job_type")) for node in unapproved
    ] == [
        ("ledger.yml", None),
        ("site.yml", "check"),
    ]
    assert len(nodes) == 7


@pytest.mark.slow
def test_ansible_builder_makes_a_context_with_the_collection_and_what_it_needs(tmp_path):
    shutil.copytree(PROJECT / "awx", tmp_path / "awx")
    built = run_ansible(tmp_path, "ansible-galaxy", "collection", "build", "--output-path", "build", PROJECT)
    assert built.returncode == 0, built.stdout

    argv = [TOOLS / "ansible-builder", "create", "--file", "awx/execution-environment.yml", "--context", "build/ee"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    context = tmp_path / "build/ee/_build"
    (collection,) = yaml.safe_load((context / "requirements.yml").read_text())["collections"]
    listed = subprocess.run(
        ["tar", "--list", "--file", context / collection["name"]], capture_output=True, text=True, check=True
    )
    assert {"requirements.txt", "plugins/plugin_utils/_monitoring/rules.yml"} <= set(listed.stdout.split())
    assert "psycopg" in (context / "requirements.txt").read_text()
