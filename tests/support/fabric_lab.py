"""A simulated fabric for a test: real OpenSM and real tools. `lab/fabric/lab.py` says what it can do."""

import contextlib
import json
import os
from unittest import mock

from lab.fabric import hosts
from lab.fabric.lab import running
from lab.fabric.wiring import Spec


@contextlib.contextmanager
def fabric_lab(directory, **spec):
    """While it is up, its tools are on this process's PATH. The options are those of `Spec`."""
    with running(directory, Spec(**spec)) as lab, mock.patch.dict(os.environ, lab.environment()):
        yield lab


def manager_inventory(lab):
    """An inventory with the host `manager`, on which the fabric's tools run."""
    manager = {
        "ansible_connection": "local",
        "ansible_become": False,
        "ansible_python_interpreter": str(hosts.python(lab.directory, "head01")),
    }
    path = lab.directory / "manager.json"
    path.write_text(json.dumps({"all": {"hosts": {"manager": manager}}}))
    return path
