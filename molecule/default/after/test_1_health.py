"""The health role and health.yml, under real systemd and Prometheus."""

import json

from tests.support.cluster import Site, ask_prometheus, node, started_at, state_dir
from tests.support.monitoring import alert_receiver
from tests.support.waiting import wait_until

XID_79 = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."


def published(host):
    return json.loads(host.run("gpufleet status --json").stdout)


def verdicts_in_prometheus():
    series = ask_prometheus("query?query=gpufleet_verdict==1")["result"]
    return {each["metric"]["instance"]: each["metric"]["verdict"] for each in series}


def test_a_logged_fault_reaches_the_verdict_a_receiver_of_alerts_and_the_sweep_until_it_is_acknowledged():
    host = node("gpu003")
    wait_until(lambda: published(host)["verdict"] == "healthy", "the timer's first pass", interval=1)
    # With the timer stopped, only the follower can have seen it.
    host.check_output("systemctl stop gpufleet-check.timer gpufleet-check.service")

    with alert_receiver("10.77.0.1", 9095) as alerts:
        host.check_output("sh -c %s", f"echo '{XID_79}' >>/run/lab/kernel.log")

        wait_until(lambda: published(host)["verdict"] == "faulty", "the follower to publish the fault")
        wait_until(lambda: verdicts_in_prometheus().get("gpu003") == "faulty", "Prometheus to see it", interval=1)
        alert = wait_until(lambda: next((each for each in alerts if "Xid 79" in str(each)), None), "the alert", 120)
    assert alert["labels"] == {"alertname": "NodeFaulty", "instance": "gpu003", "rack": "r02", "severity": "warning"}
    assert alert["annotations"]["summary"] == "gpu003 must not run jobs: [xid: Xid 79]"
    sweep = Site(playbook="health.yml").run()
    hosts = json.loads((state_dir() / "reports" / "health.json").read_text())["hosts"]
    assert sweep.status == 0, sweep
    assert "SETTINGS" not in sweep.output
    assert {name: (entry["verdict"], entry["source"]) for name, entry in hosts.items()} == {
        name: ("faulty" if name == "gpu003" else "healthy", "published")
        for name in ("gpu001", "gpu002", "gpu003", "gpu004")
    }

    host.check_output("gpufleet ack --code 'Xid 79'")
    host.check_output("systemctl start gpufleet-check.service gpufleet-check.timer")
    assert published(host)["verdict"] == "healthy"


def test_a_new_program_restarts_the_follower():
    host = node("gpu004")
    before = started_at(host, "gpufleet-follow")
    host.check_output("truncate --size=1 /etc/gpufleet/program.sha256")

    run = Site().run("--limit", "gpu004", "--tags", "health")

    assert run.status == 0, run
    assert started_at(host, "gpufleet-follow") != before
    assert host.run("sha256sum --check /etc/gpufleet/program.sha256").succeeded
