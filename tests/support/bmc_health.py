"""Run the out-of-band checks on one BMC, run after run, without Ansible."""

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.health.readings import Readings
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.health.survey import survey_step
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health.examiner import Examiner
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health.result import host_result
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health.rules import Rulebook
from tests.support.bmc import run
from tests.support.passes import briefly


def read(bmc, log_entries=50, timeout=30):
    result = run(bmc, lambda visit: survey_step(visit, timeout), timeout=timeout, log_entries=log_entries)
    assert "failed" not in result, result["msg"]
    return Readings.from_json(result["readings"])


class Examinations:
    """Calling it judges a BMC or its readings, and gives each finding as `verdict action code`."""

    def __init__(self, state_dir):
        self.state_dir = state_dir
        self.health = self.result = None

    def __call__(self, bmc, profile=None, acknowledge=False, check=False, **rules):
        examiner = Examiner(self.state_dir, check, acknowledge)
        readings = bmc if isinstance(bmc, Readings) else read(bmc)
        name, own = ("own", {"own": profile}) if isinstance(profile, dict) else (profile, None)
        self.health = examiner.examine("gpu001", readings, Rulebook().settings(name, own, rules))
        self.result = host_result(self.health, readings)
        return briefly(self.health.findings)

    @property
    def said(self):
        return "\n".join(text for each in self.health.findings for text in (each.message, *each.evidence))
