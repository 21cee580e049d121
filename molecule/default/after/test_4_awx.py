"""The job templates under ansible-runner, with their surveys' defaults. Two have their tests elsewhere."""

from dataclasses import replace

import pytest
import yaml

from tests.support.awx import JOB_TEMPLATES, LARGEST_RESULT, Awx, at_reference_size, synced
from tests.support.cluster import LAB_INVENTORY, ssh_that_stays_on_the_node
from tests.support.fabric_lab import fabric_lab
from tests.support.postgres import ledger_in_postgres
from tests.support.ufm import ufm_on

pytestmark = pytest.mark.slow
FROM_CREDENTIALS = ("bmc_password_secret", "maas_api_key", "ledger_url", "ufm_token")
JOB = {"train_name": "run", "train_directory": "/shared"}
LAUNCHES = {
    "ledger": {},
    "maas": {},
    "site": {"arguments": ["--limit gpu001,head01"]},
    "fabric": {},
    "accept": {"arguments": ["--limit gpu001"]},
    "health": {},
    "heal": {},
    "status": {},
    "control": {"answers": {"control_reason": "a {{ test }}", "control_pause": "false"}},
    "upgrade": {"arguments": ["--limit gpu001"]},
    "warm": {"answers": {"warm_images": "busybox"}},
    "train": {"answers": {**JOB, "train_command": "/bin/sleep 5"}},
    "diagnose": {},
    "artifacts": {"answers": {"artifacts_release": "bookworm"}},
    "reimage": {"arguments": ["--limit gpu003"]},
}


@pytest.fixture(scope="module")
def awx(tmp_path_factory):
    directory = tmp_path_factory.mktemp("awx")
    options = [f"--ssh={ssh_that_stays_on_the_node()}", "--no-test"]
    training = {"train_launcher": "none", "train_launch_host": "gpu001", "train_options": options}
    with ledger_in_postgres() as url, fabric_lab(directory) as fabric, ufm_on(fabric) as ufm:
        inventory = synced(directory, LAB_INVENTORY, **ufm.variables, **training)
        own = inventory["all"]["vars"]
        credentials = {
            "BMC": {"secret": own["bmc_password_secret"]},
            "MAAS": {"api_key": own["maas_api_key"]},
            "UFM": {"password": own["ufm_password"]},
            "ledger": {"url": url},
        }
        own.update({name: f"{{{{ vault_{name} }}}}" for name in (*FROM_CREDENTIALS, "ufm_password")})
        yield Awx(directory, inventory, credentials)


@pytest.mark.parametrize("name", LAUNCHES)
def test_the_template_runs_shows_no_secret_and_hands_on_a_summary(awx, name):
    job = awx.launch(name, **LAUNCHES[name])

    assert f"gpufleet_{name}" in job.artifacts
    assert "...ignoring" not in job.output, job


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("site", "--check --diff --limit gpu001,head01"),
        ("warm", "--limit gpu001,head01 -e warm_nodes=true"),
        ("maas", ""),
    ],
)
def test_what_a_host_is_told_of_511_others_fits_in_a_result(awx, name, arguments):
    """The light lab measures the tasks for the whole fleet, and cannot run these."""
    inventory = at_reference_size(awx.inventory)
    inventory["all"]["vars"] |= yaml.safe_load(LAB_INVENTORY.with_name("lab_slurm.yml").read_text())["all"]["vars"]
    inventory["gpu_nodes"]["vars"]["infiniband_ipoib_subnets"] = ["10.100.0.0/16"]

    job = replace(awx, inventory=inventory).launch(name, **{**LAUNCHES[name], "arguments": [arguments]})

    print(f"{name}: {job.largest_result}")
    assert job.largest_result[0] < LARGEST_RESULT


def test_no_template_is_left_out():
    assert {*LAUNCHES, "first_server", "stage_data"} == set(JOB_TEMPLATES)
