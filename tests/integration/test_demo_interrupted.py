"""Ctrl-C in `make demo`."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.playbooks import PROJECT
from tests.support.waiting import wait_until

CTL = PROJECT / "lab" / "ctl"
CANNOT_RUN = 3


@pytest.mark.slow
def test_ctrl_c_while_nodes_are_running_leaves_nothing_behind(tmp_path):
    if subprocess.run([CTL, "probe"], capture_output=True, check=False).returncode == CANNOT_RUN:
        pytest.skip("this machine cannot run the lab")
    log = tmp_path / "demo.log"
    # The lab's sockets need a shorter path than pytest's.
    with tempfile.TemporaryDirectory() as short, log.open("w") as output:
        env = {**os.environ, "GPUFLEET_LAB_DIR": str(Path(short) / "lab")}

        def leftovers():
            return subprocess.run([CTL, "leftovers"], env=env, capture_output=True, text=True, check=False)

        demo = subprocess.Popen(
            ["make", "demo"], cwd=PROJECT, env=env, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
        )
        try:
            wait_until(lambda: "Configure and check" in log.read_text() or demo.poll(), "the nodes to run", timeout=600)
            assert demo.poll() is None, log.read_text()
            assert leftovers().returncode != 0

            os.killpg(demo.pid, signal.SIGINT)

            assert demo.wait(timeout=60) != 0
            assert leftovers().returncode == 0, leftovers().stdout
        finally:
            subprocess.run([CTL, "down"], env=env, capture_output=True, check=False)
