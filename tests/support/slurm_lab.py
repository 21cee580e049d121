"""For the Molecule scenario `repair`: the lab's Slurm, its jobs, and the playbooks that look after it."""

import functools
import uuid
from dataclasses import replace

from tests.support.cluster import Site, lab_status, node, state_dir, wait_for_boot
from tests.support.playbooks import PROJECT
from tests.support.waiting import wait_until

WORKERS = ("gpu001", "gpu002", "gpu003")
site = Site(inventories=(PROJECT / "molecule/repair/inventory", PROJECT / "inventories/lab_slurm.yml"))
_MOST_PASSES = 10


@functools.cache
def head():
    return node("head01")


def shared():
    return state_dir().parent / "shared"


def play(playbook, *arguments, status=0, **variables):
    run = replace(site, playbook=playbook).run(*arguments, **variables)
    assert run.status == status, run
    return run


def heal_until(condition, *arguments, **variables):
    for _ in range(_MOST_PASSES):
        run = play("heal.yml", *arguments, **variables)
        if condition():
            return run
        wait_for_boots()
    raise AssertionError(f"{_MOST_PASSES} passes were not enough. The last:\n{run}")


def wait_for_boots():
    for name in WORKERS:
        wait_for_boot(name)


def boots():
    return {name: server["boots"] for name, server in lab_status().items()}


def state(name):
    return head().check_output("sinfo --noheader --nodes=%s --format=%%T", name)


def reason(name):
    return head().check_output("sinfo --noheader --nodes=%s --format=%%E", name)


def is_in_service(name):
    return state(name).rstrip("*") in ("idle", "mixed", "allocated")


def wait_for_our_drain(name):
    wait_until(lambda: reason(name).startswith("gpufleet: "), f"{name} to be drained", interval=0.5)


class Job:
    """It holds a node's GPUs until it is told to end, and notes each node on which it starts."""

    def __init__(self, *options):
        self._name = uuid.uuid4().hex
        place = f"/shared/{self._name}"
        script = f"hostname >>{place}; until [ -e {place}.end ]; do sleep 1; done </dev/nvidia0"
        submit = f"sbatch --parsable --gres=gpu:8 --chdir=/shared {' '.join(options)} --wrap %s"
        self.number = head().check_output(submit, script)

    @property
    def starts(self):
        file = shared() / self._name
        return file.read_text().split() if file.exists() else []

    @property
    def state(self):
        return head().check_output("squeue --noheader --states=all --jobs=%s --format=%%T", self.number)

    def wait_for_start(self, number=1):
        """Return the node."""
        return wait_until(lambda: self.starts[number - 1 :], "the job to start", timeout=120)[0]

    def finish(self):
        (shared() / f"{self._name}.end").touch()
        wait_until(lambda: self.state == "COMPLETED", "the job to end well", interval=0.5)
