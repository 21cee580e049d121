"""The rehearsal as AWX jobs, and then the other templates that speak of a whole fleet.

With GPUFLEET_TEST_HOSTS=511 it measures each job's largest result at that size. Otherwise it scales them up.
"""

import os
import shlex
import time
from dataclasses import dataclass, field

import pytest

from lab.light.day_zero import STAGES
from rehearsal.bringup import accusations, plantings
from rehearsal.bringup.faults import TICKET
from rehearsal.bringup.playing import FORKS
from rehearsal.bringup.site import Site, delivered_site
from rehearsal.bringup.stages import Rehearsal
from tests.support.awx import LARGEST_RESULT, REFERENCE_SIZE, Awx, synced
from tests.support.postgres import ledger_in_postgres

pytestmark = pytest.mark.slow
HOSTS = int(os.environ.get("GPUFLEET_TEST_HOSTS", "20"))
BAD_SERVERS, BAD_LINKS = max(4, HOSTS // 10), max(8, HOSTS * 100 // REFERENCE_SIZE)
FROM_CREDENTIALS = ("bmc_password_secret", "maas_api_key", "ledger_url", "ufm_password")
# So that one which is too large is measured, and does not end hours of rehearsal.
KEEPING_EVERY_RESULT = {"MAX_EVENT_RES": str(10**9)}


@dataclass
class Operator:
    site: Site
    awx: Awx
    ledger_url: str
    sizes: list = field(default_factory=list)

    def launch(self, name, *arguments, **answers):
        """Only site.yml may trust a new certificate. Later jobs must find it pinned."""
        answers |= {"bmc_pin_new_certs": "true"} if name == "site" else {}
        options = [f"--forks {FORKS}", shlex.join(arguments)]
        began = time.monotonic()
        job = self.awx.launch(name, answers=answers, arguments=options, in_workflow=True, status=None)
        size, task = job.largest_result
        print(f"{name}: {size:,} characters in {task!r}, after {time.monotonic() - began:.0f} s", flush=True)
        self.sizes.append((name, task, size * REFERENCE_SIZE // HOSTS))
        return job


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    directory = tmp_path_factory.mktemp("awx")
    with ledger_in_postgres() as url, delivered_site(directory, HOSTS, BAD_SERVERS) as site:
        inventory = synced(directory, site.inventory, bmc_pin_new_certs=False)
        own = inventory["all"]["vars"]
        credentials = {
            "BMC": {"secret": own["bmc_password_secret"], "password": "factory-0001"},
            "MAAS": {"api_key": own["maas_api_key"]},
            "UFM": {"password": own["ufm_password"]},
            "ledger": {"url": url},
        }
        own.update({name: f"{{{{ vault_{name} }}}}" for name in FROM_CREDENTIALS})
        operator = Operator(site, Awx(directory, inventory, credentials, KEEPING_EVERY_RESULT), url)
        yield operator
    # Not a test of its own, which would see only the jobs that its worker has run.
    assert [(name, task, size) for name, task, size in operator.sizes if size > LARGEST_RESULT] == []


@pytest.fixture(scope="module")
def preview(operator):
    operator.launch("ledger")
    return operator.launch("site", "--check", "--diff", "--tags", STAGES)


@pytest.fixture(scope="module")
def comparisons(operator, preview):
    def play(name, *arguments):
        return operator.launch(name, *arguments).output

    planted = plantings.draw(operator.site.fabric.wiring, BAD_SERVERS, BAD_LINKS, seed=1)
    return list(Rehearsal(operator.site, planted, play, operator.ledger_url).run())


@pytest.fixture
def in_service(operator, comparisons):
    return operator


def test_the_workflows_preview_names_every_server_that_would_be_wiped(preview):
    assert preview.output.count("It would be installed.") == HOSTS, preview


def test_jobs_with_fresh_homes_find_every_planted_fault_and_nothing_else(comparisons):
    assert [surprise for each in comparisons for surprise in each.surprises] == []


def test_status_control_and_artifacts_run(in_service):
    names = in_service.site.cluster.names

    held = in_service.launch("control", control_reason="a test", control_hold=names[0])
    status = in_service.launch("status")
    in_service.launch("control", control_reason="a test", control_release=names[0])
    artifacts = in_service.launch("artifacts")

    assert (held.status, status.status, artifacts.status) == (0, 0, 0)


def test_an_upgrade_of_every_server_is_planned(in_service):
    job = in_service.launch("upgrade", "--check", "-e", "gpu_driver_version=580.105.08")

    assert job.status == 0, job
    assert "580.105.08" in job.output


def test_reimaging_all_servers_but_one_is_planned_except_where_a_technician_may_be_at_work(in_service):
    names = in_service.site.cluster.names[1:]
    cases = accusations.in_ledger(in_service.ledger_url, in_service.site.fabric.wiring)
    ticketed = sorted(each.subjects[0] for each in cases if each.cause == TICKET and each.subjects[0] in names)

    job = in_service.launch("reimage", "--check", "--tags", "reimage", "--limit", ",".join(names))

    assert job.artifacts["gpufleet_reimage"]["unfinished_hosts"] == ticketed, job


def test_a_job_is_placed_on_most_of_the_fleet(in_service, tmp_path):
    nodes = HOSTS - 2 * BAD_SERVERS
    job = {"train_name": "run", "train_directory": str(tmp_path), "train_command": "train.py", "train_nodes": nodes}

    placed = in_service.launch("train", "--check", "-e", "train_launch_host=localhost", **job)

    assert len(placed.artifacts["gpufleet_train"]["hosts"]) == nodes, placed


def test_the_whole_fleet_is_diagnosed(in_service):
    assert in_service.launch("diagnose").artifacts["gpufleet_diagnose"]


def test_a_host_whose_key_is_lost_is_not_trusted(in_service):
    (in_service.site.state / "known_hosts").write_text("")

    job = in_service.launch("health", "--limit", "gpu002", "-e", "health_bmc=false", "-e", "health_fabric=false")

    assert job.artifacts["gpufleet_health"]["unknown_hosts"] == ["gpu002"]
