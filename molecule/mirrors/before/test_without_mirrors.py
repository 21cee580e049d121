"""These run in order, before `converge`."""

import json

from tests.support.cluster import node, state_dir
from tests.support.mirrors.in_the_lab import SECRETS, STAGES, UPSTREAM, site, with_seaweedfs
from tests.support.waiting import wait_until


def test_check_mode_shows_the_files_but_no_secret_and_makes_nothing():
    run = site.run("--check", "--diff", STAGES, "--limit", "gpu001,gpu003")

    assert run.status == 0, run
    assert "+        proxy_cache_lock on;" in run.output, run
    assert not [secret for secret in SECRETS if secret in run.output]
    assert not (state_dir() / "mirrors").exists()
    assert not node("gpu003").file("/etc/gpufleet/registry-mirror").exists


@with_seaweedfs
def test_the_upstream_s3_service_takes_a_bucket():
    host = node("gpu002")
    login = {"accessKey": "upstream", "secretKey": "upstream-secret"}
    users = {
        "identities": [{"name": "upstream", "credentials": [login], "actions": ["Admin", "Read", "List", "Write"]}]
    }
    host.check_output("mkdir /opt/upstream && echo %s >/opt/upstream/users.json", json.dumps(users))
    host.check_output("curl --silent http://10.77.0.1:8080/seaweedfs.tar | tar -x -C /opt/upstream")
    host.check_output("apt-get update && apt-get install --yes rclone")
    host.check_output(
        "systemd-run --unit=upstream --working-directory=/opt/upstream /opt/upstream/weed server -ip=10.77.0.12 -dir=. "
        "-master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=64 -s3 -s3.port=9000 -s3.config=users.json"
    )

    wait_until(lambda: host.run(f"{UPSTREAM} mkdir :s3:lake").succeeded, "the upstream", timeout=180, interval=1)
    assert host.check_output(f"{UPSTREAM} lsf :s3:") == "lake/"
