"""The controller's side of bmc_firmware: versions and images from the inventory, and the rollout."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from ...module_utils._ansible.firmware import FIRMWARE_OPTIONS
from ...module_utils._bmc.address import parse_address
from ...module_utils._bmc.firmware.images import BIOS, BMC, Image, parse_images
from ...module_utils._bmc.firmware.journal import Journal
from ...module_utils._bmc.firmware.request import FirmwareRequest
from ...module_utils._core.errors import FleetError
from ...module_utils._core.names import some_of
from ...module_utils._core.steps import Target
from .._fleet.bmc_action import BmcAction
from .._fleet.passes import FleetRun, Pass
from .._fleet.results import needing_reboot
from .._fleet.variables import HostVariables, plain_data
from .book import BookFile
from .policy import Policy
from .rollout import Rollout

_LISTS_OF_HOSTS = ("reboot_hosts", "held_hosts", "rebooted_hosts", "lost_hosts")
_POSITIVE = ("batch_size", "max_failures", "timeout", "transfer_timeout", "settle_timeout")


class FirmwareAction(BmcAction):
    # A URL may be signed. The lists would make every pass as large as the fleet.
    secret_options = ("password", "images", *_LISTS_OF_HOSTS)

    def perform(self) -> dict[str, Any]:
        self._options = options = self._checked_options()
        self._images = None if options["images"] is None else parse_images(plain_data(options["images"]), "images")
        policy = Policy(options["batch_size"], max(0, options["canary_count"]), options["max_failures"])
        self._book_file = BookFile(self.state_dir, self.check_mode)
        self._rollout = Rollout(self._book_file, policy, self.call_module)
        result = super().perform()
        if options["hosts"] is None:
            return result

        to_reboot = needing_reboot(result)
        queued = self._rollout.queued
        if to_reboot:
            # Their turn comes once the caller has rebooted those, so they are not left over yet.
            for name in queued:
                del result["pending_hosts"][name]
        lists = {"reboot_required_hosts": to_reboot, "queued_hosts": queued}
        return {**result, **lists, "powered_on_hosts": sorted(self._rollout.powered_on)}

    def names(self, option: str) -> list[str]:
        names = super().names(option)
        if option == "hosts" and self._options["skip_without_images"]:
            # Taking an image off the list does not stop its flash, which the next task might cut short.
            under_way = self._book_file.read().under_way
            return [name for name in names if name in under_way or self._has_images(name)]
        return names

    def single_target(self) -> Target:
        if not self._images:
            raise FleetError("Give images for one BMC. Their versions are the ones that it is brought to.")
        versions: dict[str, list[str]] = {}
        for image in self._images:
            versions.setdefault(image.component, []).append(image.version)
        return self._with_request(super().single_target(), versions, self._images)

    def fleet_target(self, host: HostVariables) -> Target:
        profile = host.profile.versions
        versions = {BMC: profile.bmc, BIOS: profile.bios, **profile.devices}
        images = self._images
        if images is None:
            images = parse_images(host.get("firmware_images", []), "firmware_images")
        wanted = {component: right for component, right in versions.items() if right}
        return self._with_request(super().fleet_target(host), wanted, images)

    def run_passes(self, targets: dict[str, Target], racks: dict[str, str | None]) -> FleetRun:
        if unwanted := _unwanted_images(targets):
            self.show(f"No profile's versions ask for {some_of(unwanted)}, so that is not installed")
        return self._rollout.run(
            targets, racks, self.show, self._options["forget_failures"], self._listed["lost_hosts"]
        )

    def call_module(self, targets: list[Target]) -> Pass:
        return super().call_module([self._open_to_new_certificate(target) for target in targets])

    def _checked_options(self) -> dict[str, Any]:
        options = self.options(FIRMWARE_OPTIONS)
        for option in _POSITIVE:
            if options[option] <= 0:
                raise FleetError(f"{option} must be more than 0.")
        for option in _LISTS_OF_HOSTS:
            if options[option] and options["hosts"] is None:
                raise FleetError(f"{option} needs hosts. For one BMC, use reboot or check mode.")
        return options

    def _has_images(self, name: str) -> bool:
        try:
            return bool(self.host(name).get("firmware_images") if self._images is None else self._images)
        except FleetError:
            return True  # It fails later, with the reason.

    @cached_property
    def _listed(self) -> dict[str, set[str]]:
        return {option: set(self.names(option)) for option in _LISTS_OF_HOSTS}

    def _with_request(self, target: Target, versions: dict[str, list[str]], images: list[Image]) -> Target:
        name, held = target.name, self._options["held_hosts"]
        reason = str((held.get(name) if isinstance(held, Mapping) else None) or "held back")
        request = FirmwareRequest(
            versions,
            images,
            reboot=self._options["reboot"] or name in self._listed["reboot_hosts"],
            hold_reason=reason if name in self._listed["held_hosts"] else None,
            was_rebooted=name in self._listed["rebooted_hosts"],
        )
        target.fields["firmware"] = asdict(request)
        return target

    def _open_to_new_certificate(self, target: Target) -> Target:
        """Only after the upload, which goes to the old certificate, and only for as long as an update may take."""
        if not self._options["repin_after_update"] or "about_to_send" in target.memo:
            return target
        oldest = time.time() - self._options["wait_timeout"]
        updates = Journal.from_dict(target.fields["journal"]).updates
        endpoint = parse_address(target.fields["address"]).endpoint
        if endpoint not in self._pins or not any(each.is_for_bmc and each.announced_at > oldest for each in updates):
            return target
        memo = {**target.memo, "pin": None} if target.memo else {}
        return replace(target, fields={**target.fields, "pin": None, "must_pin": True}, memo=memo)


def _unwanted_images(targets: Mapping[str, Target]) -> set[str]:
    offered, wanted = set(), set()
    for target in targets.values():
        request = target.fields["firmware"]
        offered |= {f"{image['component']} {image['version']}" for image in request["images"]}
        wanted |= {f"{component} {each}" for component, right in request["versions"].items() for each in right}
    return offered - wanted
