"""Stories told to `promtool test rules`. In each, exactly the alerts that it names fire, and no other."""

import json
import re
from dataclasses import dataclass, field

import pytest
import yaml

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import FAMILIES
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health import catalog as out_of_band
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fabric.health import symptoms as of_the_fabric
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring.server import RULES
from tests.support.monitoring import run_tool

ALERTS = {rule["alert"]: rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"] if "alert" in rule}
RACKS = {"gpu1": "r1", "gpu2": "r1", "gpu3": "r2", "gpu4": "r2"}
MINUTES = 300
NOW = f"0+60x{MINUTES}"
ON, OFF = f"1x{MINUTES}", f"0x{MINUTES}"


def series(metric, **labels):
    return metric + "{" + ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items()) + "}"


def of(host, metric, **labels):
    return series(metric, instance=host, rack=RACKS.get(host, ""), **labels)


def up(host, job="node"):
    return of(host, "up", job=job, agent=str(host in RACKS).lower())


def finding(host, check, code, verdict="faulty", metric="gpufleet_findings"):
    return of(host, metric, check=check, code=code, verdict=verdict)


def of_a_bmc(host, check, code, verdict="faulty"):
    return finding(host, check, code, verdict, "gpufleet_bmc_findings")


def of_a_switch(code, rack="n1"):
    return series("gpufleet_fabric_findings", check="fabric_switches", code=code, component="leaf1", rack=rack)


def out(host, by="gpufleet", stage="fixing", ticket="", purpose="repair"):
    return of(host, "gpufleet_repair_out", out_by=by, purpose=purpose, stage=stage, ticket=ticket)


def job(metric, instance="gpu1"):
    return series(f"gpufleet_job_{metric}", instance=instance, run="llama", user="ann")


def spares(count):
    return {
        series("gpufleet_repair_hosts", state="fit"): f"511x{MINUTES}",
        "gpufleet_repair_spares": f"{count}x{MINUTES}",
    }


def unit(name, kind):
    return of("head", "node_systemd_unit_state", name=name, type=kind, state="active")


def disk(host, free):
    labels = {"agent": str(host in RACKS).lower(), "fstype": "ext4", "mountpoint": "/"}
    return {
        of(host, "node_filesystem_avail_bytes", **labels): f"{free}x{MINUTES}",
        of(host, "node_filesystem_size_bytes", **labels): f"100x{MINUTES}",
    }


SAFE_UNTIL = series("gpufleet_write_back_safe_until_timestamp_seconds", bucket="runs")
A_SOUND_FLEET = {
    **{up(host): ON for host in (*RACKS, "head")},
    **{of(host, "gpufleet_expiry_timestamp_seconds"): f"180+60x{MINUTES}" for host in RACKS},
    **spares(15),
    "gpufleet_sweep_timestamp_seconds": NOW,
    "gpufleet_repair_breaker_tripped": OFF,
    "gpufleet_repair_timestamp_seconds": NOW,
    series("gpufleet_write_back_wanted", bucket="runs"): ON,
    SAFE_UNTIL: NOW,
    job("running"): ON,
    job("failed"): OFF,
    job("started_timestamp_seconds"): OFF,
    job("updated_timestamp_seconds"): NOW,
    job("last_step_timestamp_seconds"): NOW,
    job("step_seconds"): f"10x{MINUTES}",
}
PORTS_DOWN = {finding(host, "fabric_ports", "link down"): ON for host in RACKS}
CUT_OFF = {series("gpufleet_fabric_cut_off", instance=host): f"_x5 {ON}" for host in RACKS}
STOPS_STEPPING = {job("last_step_timestamp_seconds"): f"0+60x10 600x{MINUTES}"}
RACK_OFF = {up(host): OFF for host in ("gpu1", "gpu2")}
NO_SWEEP = "The whole fleet has not been swept for three hours, so BMCs and switches go unwatched."


@dataclass
class Story:
    changes: dict
    firing: list = field(default_factory=list)
    """Each alert's name, and its summary."""
    minute: int = 40


STORIES = {
    "a sound fleet": Story({}, minute=240),
    "an Xid": Story(
        {finding("gpu1", "xid", "Xid 79"): ON, of_a_bmc("gpu1", "bmc_fans", "failed"): ON},
        [("NodeFaulty", "gpu1 must not run jobs: [bmc_fans: failed] [xid: Xid 79]")],
        minute=1,
    ),
    "a fault that heal.yml works on": Story({finding("gpu1", "xid", "Xid 79"): ON, out("gpu1"): ON}),
    "a node that has drained itself, and that no pass has seen": Story(
        {finding("gpu1", "xid", "Xid 79"): ON, out("gpu1", stage=""): ON},
        [("NodeFaulty", "gpu1 must not run jobs: [xid: Xid 79]")],
    ),
    "a finding that only degrades": Story({finding("gpu1", "disk_space", "low", "degraded"): ON}),
    "a dead node that Slurm has marked down": Story(
        {up("gpu1"): OFF, up("gpu1", "dcgm"): OFF, out("gpu1", by="scheduler", stage=""): ON},
        [("NodeDown", "gpu1 does not answer.")],
    ),
    "a reboot": Story({up("gpu1"): "1x30 0x8 1x30"}, minute=39),
    "a node that a person has switched off": Story({up("gpu1"): OFF, out("gpu1", by="person", stage=""): ON}),
    "a dead rack, with its switch and its supplies": Story(
        {
            **{up(host, job): OFF for host in ("gpu1", "gpu2") for job in ("node", "dcgm")},
            **{of_a_bmc(host, "bmc_power_supplies", "no power input"): ON for host in ("gpu1", "gpu2")},
            of_a_bmc("gpu1", "bmc_events", "power lost"): ON,
            of_a_switch("down", rack="r1"): ON,
        },
        [("RackDown", "None of the 2 hosts in rack r1 answers.")],
    ),
    "a dead switch, with the ports behind it": Story(
        {
            **PORTS_DOWN,
            **CUT_OFF,
            finding("gpu1", "fabric_flaps", "flapping"): f"_x5 {ON}",
            of_a_switch("down"): f"_x5 {ON}",
        },
        [("SwitchDown", "The switch leaf1 is no longer in the fabric.")],
    ),
    "ports down, before a sweep has found the switch": Story(PORTS_DOWN, minute=15),
    "one port down": Story(
        {finding("gpu1", "fabric_ports", "link down"): ON},
        [("NodePortDown", "gpu1 has a fabric port that is down or not active.")],
    ),
    "a missing adapter": Story(
        {finding("gpu1", "fabric_ports", "missing"): ON},
        [("NodeFaulty", "gpu1 must not run jobs: [fabric_ports: missing]")],
    ),
    "a dead exporter": Story(
        {up("gpu1", "dcgm"): OFF}, [("ExporterDown", "The dcgm exporter of gpu1 does not answer.")]
    ),
    "a verdict that has expired, and one that never came": Story(
        {
            of("gpu1", "gpufleet_expiry_timestamp_seconds"): f"180x{MINUTES}",
            of("gpu3", "gpufleet_expiry_timestamp_seconds"): "_",
        },
        [("AgentSilent", f"{host} is up, but has stopped checking itself.") for host in ("gpu1", "gpu3")],
    ),
    "a check that cannot run": Story(
        {of("gpu1", "gpufleet_verdict", verdict="unknown"): ON},
        [("NodeUnknown", "A check cannot run on gpu1, so nobody knows whether it is sound.")],
    ),
    "a GPU that throttles, and one that did for a moment": Story(
        {finding("gpu1", "gpu_slowdown", "thermal"): ON, finding("gpu3", "gpu_slowdown", "brief", "degraded"): ON},
        [("GpuThrottled", "A GPU of gpu1 runs below its clocks, and slows any job that it is in.")],
    ),
    "a supply that both the host and its BMC miss": Story(
        {
            finding("gpu1", "power_supplies", "supply lost", "degraded"): ON,
            of_a_bmc("gpu1", "bmc_power_supplies", "supply warning", "degraded"): ON,
            of_a_bmc("gpu3", "bmc_power_supplies", "could not run", "degraded"): ON,
        },
        [("PowerSupplyLost", "A power supply of gpu1 has failed, warns, or has no input.")],
    ),
    "a full head node": Story({**disk("head", 3), **disk("gpu1", 3)}, [("DiskAlmostFull", "/ on head has 3% free.")]),
    "a hot switch": Story(
        {of_a_switch("hot"): ON, of_a_switch("fan"): ON},
        [
            ("SwitchHot", "The switch leaf1 is hot, and will shut itself down if it gets hotter."),
            ("SwitchPartFailed", "A fan of the switch leaf1 has failed."),
        ],
    ),
    "links that flap": Story(
        {
            series("gpufleet_fabric_findings", check="fabric_links", code="flapping", component="leaf1:5"): ON,
            finding("gpu3", "fabric_flaps", "flapping"): ON,
        },
        [("LinkFlapping", "The link leaf1:5 keeps going down."), ("LinkFlapping", "A link of gpu3 keeps going down.")],
    ),
    "no subnet manager": Story(
        {series("gpufleet_fabric_findings", check="fabric_subnet", code="no manager"): ON},
        [("FabricUnseen", "The fabric cannot be judged: no manager.")],
    ),
    "a timer that has stopped": Story(
        {"gpufleet_sweep_timestamp_seconds": OFF},
        [("SweepStale", NO_SWEEP)],
        minute=240,
    ),
    "a fleet that was never swept": Story({"gpufleet_sweep_timestamp_seconds": "_"}, [("SweepStale", NO_SWEEP)], 240),
    "repair that has stopped, and hides nothing any more": Story(
        {"gpufleet_repair_timestamp_seconds": OFF, out("gpu1"): ON, up("gpu1"): OFF},
        [("RepairStale", "No pass of repair has ended for 2h 0m 0s."), ("NodeDown", "gpu1 does not answer.")],
        minute=120,
    ),
    "a rack that reboots for an upgrade": Story(
        {**RACK_OFF, **{out(host, purpose="upgrade"): f"_x5 {ON}" for host in ("gpu1", "gpu2")}}
    ),
    "a dead rack that heal.yml has taken out": Story(
        {**RACK_OFF, out("gpu1"): ON, out("gpu2"): ON}, [("RackDown", "None of the 2 hosts in rack r1 answers.")]
    ),
    "a bucket that is no longer written back": Story(
        {SAFE_UNTIL: "0+60x10", series("gpufleet_write_back_wanted", bucket="runs"): "1x10"}, minute=120
    ),
    "a tripped breaker": Story(
        {"gpufleet_repair_breaker_tripped": ON},
        [("BreakerTripped", "Too many hosts have failed at once, so heal.yml has stopped taking hosts out.")],
    ),
    "few spares": Story(spares(5), [("SparesLow", "The number of spare hosts is down to 5.")]),
    "a host that waits without a ticket, and one with": Story(
        {out("gpu1", stage="waiting"): ON, out("gpu3", stage="waiting", ticket="OPS-1"): ON},
        [("NodeNeedsHands", "gpu1 waits for a person, and no ticket has been filed for it.")],
    ),
    "a hung job": Story(STOPS_STEPPING, [("JobHung", "The job llama of ann has made no step for 30m 0s.")]),
    "a job that restarts and never steps again": Story(
        {job("last_step_timestamp_seconds"): "0+60x10", job("step_seconds"): "10x10"},
        [("JobHung", "The job llama of ann has made no step for 30m 0s.")],
    ),
    "a job that has finished": Story({**STOPS_STEPPING, job("running"): f"1x10 {OFF}"}),
    "a job that was requeued on another host": Story(
        {**STOPS_STEPPING, job("running", "gpu3"): ON, job("last_step_timestamp_seconds", "gpu3"): NOW}
    ),
    "a job that starts again after a while in the queue": Story(
        {**STOPS_STEPPING, job("started_timestamp_seconds"): f"0x35 2100x{MINUTES}"}
    ),
    "a supervisor that was killed long ago": Story(
        {**STOPS_STEPPING, job("updated_timestamp_seconds"): f"0+60x10 600x{MINUTES}"}, minute=120
    ),
    "a slow job": Story(
        {job("step_seconds"): f"10x200 15x{MINUTES}"},
        [("JobSlow", "A step of the job llama of ann takes 1.5 times as long as usual.")],
        minute=240,
    ),
    "a job that was given up": Story(
        {job("running"): OFF, job("failed"): ON}, [("JobFailed", "The supervisor has given up the job llama of ann.")]
    ),
    "a mirror's service, and a timer's that is idle": Story(
        {unit("gpufleet-files-filer.service", "simple"): OFF, unit("gpufleet-registry-trim.service", "oneshot"): OFF},
        [("MirrorServiceDown", "gpufleet-files-filer.service does not run on the mirror head.")],
    ),
    "a write-back whose host has died": Story(
        {SAFE_UNTIL: "0+60x10"},
        [
            (
                "CheckpointsNotUpstream",
                "What was written to the bucket runs more than an hour ago is not known to be upstream.",
            )
        ],
        minute=240,
    ),
    "a write-back that could not look for a few minutes": Story({SAFE_UNTIL: "0+60x80 0x20"}, minute=95),
}


def alerts_in(story, directory):
    """promtool can only compare, so it is told to expect none, and its complaint is read."""
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": of} for name, of in {**A_SOUND_FLEET, **story.changes}.items()],
        "alert_rule_test": [{"eval_time": f"{story.minute}m", "alertname": name, "exp_alerts": []} for name in ALERTS],
    }
    (directory / "story.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [test]}))
    done = run_tool("promtool", "test", "rules", directory / "story.yml")
    said = done.stdout + done.stderr
    found = re.findall(r'alertname="(\w+)".*?action="(.*?)", summary="(.*?)"\}', said, re.DOTALL)
    assert (done.returncode == 0) == (not found), said
    return found


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_exactly_these_alerts_fire(tmp_path, story):
    found = alerts_in(story, tmp_path)

    assert sorted((name, summary) for name, _, summary in found) == sorted(story.firing)
    assert [action for _, action, _ in found if re.search("<no value>|error|{{", action)] == []


def test_every_alert_fires_in_a_story_and_says_what_to_do():
    assert {name for story in STORIES.values() for name, _ in story.firing} == set(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["labels"]["severity"] in ("critical", "warning"), name
        assert rule["annotations"]["action"], name


def test_the_rules_name_only_checks_and_codes_that_exist():
    checks = [*(check for family in FAMILIES.values() for check in family), *out_of_band.CHECKS]
    codes = {check.name: {"could not run", *(symptom.code for symptom in check.finds)} for check in checks}
    for symptom in of_the_fabric.BY_CODE.values():
        codes.setdefault(symptom.check, set()).add(symptom.code)
    named = re.findall(r'check[=!~]+"([^"]+)"(?:, code[=!~]+"([^"]+)")?', RULES.read_text())

    assert len(named) > 10
    for names, own in named:
        for name in names.split("|"):
            assert set(filter(None, own.split("|"))) <= codes[name], name
