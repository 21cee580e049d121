# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._core.fanout import fan_out
from ..module_utils._core.steps import Step, Target
from ..plugin_utils._bringup.records import editing_record
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.passes import Pacing, Pass, Passes
from ..plugin_utils._fleet.results import fleet_result
from ..plugin_utils._ssh.arrival import Arrival, look_at_known_host, look_at_new_host
from ..plugin_utils._ssh.endpoint import configured_defaults, endpoint_of
from ..plugin_utils._ssh.known_hosts import replace_keys

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "new_key_hosts": {"type": "list", "elements": "str", "default": [], "no_log": False},
    "wait_timeout": {"type": "int", "default": 1800},
    "poll_interval": {"type": "float", "default": 10},
}
_WIDTH = 64


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        self._pacing = Pacing(options["wait_timeout"], options["poll_interval"])
        self._new = set(options["new_key_hosts"])
        defaults = configured_defaults()
        self._endpoints = {str(name): endpoint_of(self.host(name), defaults) for name in options["hosts"]}

        targets = {name: Target(name, fields={}) for name in self._endpoints}
        take_pass = self._predict if self.check_mode else self._look_at_all
        return fleet_result(Passes(targets, {}, take_pass, self.show, timeout_variable="os_boot_timeout").run())

    def _predict(self, targets: list[Target]) -> Pass:
        return Pass({target.name: _step(Arrival(), target.name in self._new) for target in targets}, {}, self._pacing)

    def _look_at_all(self, targets: list[Target]) -> Pass:
        outcomes = fan_out({target.name: target.name for target in targets}, self._look, _WIDTH)
        arrived = {name: arrival for name, arrival in outcomes.results.items() if not arrival.waiting_for}
        host_keys = [line for arrival in arrived.values() for line in arrival.host_keys]
        if host_keys:
            replace_keys(self.state_dir, host_keys)
        for name in arrived:
            with editing_record(self.state_dir, name) as record:
                record.has_arrived()
        steps = {name: _step(arrival, name in self._new) for name, arrival in outcomes.results.items()}
        return Pass(steps, outcomes.failures, self._pacing, finished_word="up")

    def _look(self, name: str) -> Arrival:
        look = look_at_new_host if name in self._new else look_at_known_host
        return look(self._endpoints[name])


def _step(arrival: Arrival, is_new: bool) -> Step:
    if arrival.waiting_for or not is_new:
        return Step(
            waiting_for=arrival.waiting_for, timeout_kind="no_ssh" if arrival.waiting_for == "SSH" else "timeout"
        )
    keys = [" ".join(line.split()[1:]) for line in arrival.host_keys]
    return Step({"host_keys": keys}, changed=True, before={"host_key": "unknown"}, after={"host_key": "recorded"})
