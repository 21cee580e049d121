"""Run bmc_firmware's rollout without Ansible."""

import hashlib
import json
from dataclasses import asdict, replace
from types import SimpleNamespace

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.firmware.images import parse_images
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.firmware.request import FirmwareRequest, Limits
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.firmware.visit import update_firmware
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.power import Shutdown
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.steps import Step, Target
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._firmware.book import BookFile
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._firmware.policy import Policy
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._firmware.rollout import Rollout
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.passes import Pacing, Pass
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.results import fleet_result
from lab.bmc.images import firmware_image
from tests.support.bmc import target

NEW_BMC, NEW_BIOS = "7.20.10.05", "2.2.8"


def image_entry(directory, component, version, content=None):
    """Write an image, and return its entry for `firmware_images`."""
    content = content or firmware_image(component.rstrip("*"), version)
    path = directory / f"{component.rstrip('*')}_{version}.EXE"
    path.write_bytes(content)
    checksum = f"sha256:{hashlib.sha256(content).hexdigest()}"
    return {"component": component, "version": version, "src": str(path), "checksum": checksum}


def running(bmc):
    installed = bmc.firmware.flashing.installed
    return installed["iDRAC.Embedded.1-1"], installed["BIOS.Setup.1-1"]


class Site:
    """A state directory and some images. Each call of `update` is one task."""

    def __init__(self, directory):
        self.directory = directory
        self.images = []
        self.after_pass = lambda steps: None
        self.give_up_on = None
        """Time runs out as soon as the run waits for this."""

    def offer(self, component, version, content=None, **more):
        self.images.append({**image_entry(self.directory, component, version, content), **more})
        return self.images[-1]

    def update(self, *bmcs, check=False, settle=30, policy=(16, 1, 2), forget=False, on_progress=len, **asked):
        """The BMCs are gpu1, gpu2 and so on. The rest is the request, in which `reboot` is true by default."""
        lost, fields = asked.pop("lost", ()), asked.pop("fields", {})
        offered = {image["component"]: [image["version"]] for image in self.images}
        asked = {"versions": offered, "images": parse_images(self.images, "images"), "reboot": True, **asked}
        request = asdict(FirmwareRequest(**asked))
        names = {f"gpu{number}": bmc for number, bmc in enumerate(bmcs, 1) if bmc}
        targets = {name: replace(target(bmc, firmware=request, **fields), name=name) for name, bmc in names.items()}
        limits = Limits(request=30, transfer=30, settle=settle, shutdown=Shutdown(0, force=True))

        pacing = SimpleNamespace(**asdict(Pacing(wait_timeout=120, poll_interval=0.01)))

        def show(line):
            pacing.wait_timeout = 0 if self.give_up_on and self.give_up_on in line else 120
            on_progress(line)

        def call_module(due):
            sent = {each.name: Target(**json.loads(json.dumps(asdict(each)))) for each in due}
            outcomes = update_firmware(sent, limits, check)
            steps = {name: Step(**json.loads(json.dumps(asdict(step)))) for name, step in outcomes.results.items()}
            self.after_pass(steps)
            return Pass(steps, outcomes.failures, pacing)

        rollout = Rollout(BookFile(self.directory / "state", check), Policy(*policy), call_module)
        result = fleet_result(rollout.run(targets, {}, show, forget, lost))
        return {**result, "queued_hosts": rollout.queued, "powered_on_hosts": sorted(rollout.powered_on)}
