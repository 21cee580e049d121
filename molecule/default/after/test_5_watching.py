"""The dashboards' queries, and the journals of a host that floods and of one that dies."""

import json
import re
import shutil

import pytest

from lab.fabric import faults
from tests.support import pretend_training
from tests.support.cluster import (
    Site,
    dashboard,
    lab,
    lab_status,
    node,
    series_of,
    ssh_that_stays_on_the_node,
    state_dir,
)
from tests.support.fabric_lab import fabric_lab, manager_inventory
from tests.support.monitoring import OF_THE_FILE_MIRROR, queries_of
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
JOURNALS = "/var/log/gpufleet-journals"
MEGABYTE = 1 << 20


@pytest.fixture
def job():
    work = state_dir().parent / "shared" / "watched"
    work.mkdir()
    work.chmod(0o777)
    (work / "plan.json").write_text(json.dumps([{"pace": 1, "linger": True}]))
    shutil.copy(pretend_training.__file__, work / "train.py")
    options = f"--ssh {ssh_that_stays_on_the_node()} --no-test --checkpoint-dir ckpt --hang-timeout 900"
    supervise = f"gpufleet supervise --name llama --hosts gpu001 {options}"
    start = "systemd-run --collect --unit=llama --uid=ubuntu --working-directory=/shared/watched"
    node("gpu001").check_output(f"{start} {supervise} -- python3 train.py")
    yield {"run": "llama", "user": "ubuntu"}
    node("gpu001").run("systemctl stop llama")
    shutil.rmtree(work)


@pytest.fixture
def bad_day(tmp_path):
    """A port is down, a BMC is dead, a link has errors, heal.yml has taken a host out, and another has an Xid."""
    repair = {"ledger_url": f"sqlite:///{tmp_path}/ledger.sqlite", "heal_drain": True, "status_hosts_needed": 2}
    lab("plant", "fabric-port-down", "gpu004")
    lab("plant", "dead-bmc", "gpu002")
    node("gpu004").check_output("systemctl start gpufleet-check")
    with fabric_lab(tmp_path) as fabric:
        faults.plant(fabric, "rising-errors")
        for playbook in ("ledger.yml", "health.yml", "heal.yml"):
            run = Site(playbook=playbook).run(f"-i{manager_inventory(fabric)}", fabric_delegate_to="manager", **repair)
            assert run.status == 0, run
    node("gpu003").check_output(
        "echo 'NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.' >>/run/lab/kernel.log"
    )
    yield
    node("gpu003").check_output("gpufleet ack --code 'Xid 79'")
    lab("clear", "dead-bmc", "gpu002")


def test_every_panel_has_data_on_a_bad_day(job, bad_day):
    boards = [dashboard(name) for name in ("fleet", "node", "fabric", "job")]
    queries = [pair for board in boards for pair in queries_of(board, host="gpu004", **job)]
    choices = [each["query"] for board in boards for each in board["templating"]["list"] if each["type"] == "query"]
    for choice in choices:
        selector = re.fullmatch(r"label_values\((.*), \w+\)", choice)[1]
        queries.append((choice, selector.replace("$run", job["run"])))
    empty = [pair for pair in queries if pair[0] != OF_THE_FILE_MIRROR]

    def have_all_answered():
        empty[:] = [(title, query) for title, query in empty if not series_of(query)]
        return not empty

    assert len(queries) > 50
    try:
        wait_until(have_all_answered, "data", timeout=120, interval=5)
    finally:
        assert not empty, "\n".join(map(str, empty))


def test_a_user_cannot_speak_for_the_node():
    forged = 'gpufleet_verdict{verdict="forged"} 1\ngpufleet_job_x{run="forged",instance="gpu002",other="x"} 1\n'
    node("gpu001").check_output("sudo --user nobody sh -c %s", f"printf '{forged}' >/run/gpufleet-jobs/forged.prom")

    (kept,) = wait_until(lambda: series_of("gpufleet_job_x"), "the job's series", interval=1)

    assert (kept["metric"]["instance"], "other" in kept["metric"]) == ("gpu001", False)
    assert series_of('gpufleet_verdict{verdict="forged"}') == []


def journal_of(name):
    return node("head01").run("gpufleet-journal %s --lines 300 --output cat", name).stdout


def test_a_host_that_floods_stays_within_its_limit_and_a_dead_ones_last_words_stay():
    head, dying, flooding = node("head01"), node("gpu003"), node("gpu002")
    dying.check_output("logger the last words")
    wait_until(lambda: "the last words" in journal_of("gpu003"), "the last words", interval=1)
    dying.run("systemctl poweroff --force --force")
    wait_until(lambda: lab_status()["gpu003"]["power"] == "off", "gpu003 to die")

    flooding.check_output("{ head -c 90M /dev/urandom | base64 --wrap 40000; echo the flood is over; } | systemd-cat")
    wait_until(lambda: "the flood is over" in journal_of("gpu002"), "the flood to arrive", timeout=120, interval=2)
    head.check_output("systemctl start gpufleet-journals-trim")

    sizes = [int(size) for size in head.check_output(f"find {JOURNALS} -name '*10.77.0.12*' -printf '%s '").split()]
    assert len(sizes) == 4
    assert 15 * MEGABYTE < max(sizes) <= 16 * MEGABYTE
    assert "the last words" in journal_of("gpu003")
    assert Site().run("--limit", "gpu003", "--tags", "os").status == 0


def test_a_host_catches_up_after_an_outage_of_the_head_node():
    node("head01").check_output("systemctl stop gpufleet-journals")
    node("gpu001").check_output("logger said during the outage")
    wait_until(lambda: node("gpu001").run("pgrep --full systemd-journal-uploa[d]").failed, "the upload to fail")

    node("head01").check_output("systemctl start gpufleet-journals")

    wait_until(lambda: "said during the outage" in journal_of("gpu001"), "the line to arrive", interval=1)
