import json
import time

import pytest

from tests.support.playbooks import run_tasks


@pytest.mark.parametrize(("seconds_left", "login"), [(3600, "refused"), (-3600, None)])
def test_a_probe_that_dies_fails_the_host_unless_we_are_rebooting_it(tmp_path, seconds_left, login):
    record = tmp_path / "state" / "hosts" / "localhost.json"
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps({"version": 1, "booting_until": time.time() + seconds_left}))
    dying = {"ansible_python_interpreter": "/bin/false"}
    task = {"gpufleet.cluster.node_info": {}, "vars": dying, "ignore_errors": True, "register": "node"}

    run = run_tasks(tmp_path, [task])

    assert (run.results["node"].get("login"), run.results["node"]["failed"]) == (login, login is None), run.output
