"""The base of actions that work out a component on the controller, and have `host_component` set it up."""

from __future__ import annotations

from typing import Any

from .controller_action import ControllerAction


class ComponentAction(ControllerAction):
    @property
    def host_name(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def has_old_nginx(self) -> bool:
        """Ubuntu 22.04 has 1.18, whose caches know no min_free."""
        release = self.task_vars.get("ansible_facts", {}).get("distribution_release")
        if release is None:
            wanted = {"gather_subset": ["!all", "!min", "distribution"]}
            gathered = self._execute_module("ansible.builtin.setup", wanted, task_vars=self.task_vars)
            release = gathered.get("ansible_facts", {}).get("ansible_distribution_release")
        return bool(release == "jammy")

    def set_up(self, component: dict[str, Any], allow_disruption: bool = False) -> dict[str, Any]:
        options = {**component, "allow_disruption": allow_disruption}
        return dict(self._execute_module("gpufleet.cluster.host_component", options, task_vars=self.task_vars))

    def set_up_in_order(self, components: list[dict[str, Any]], allow_disruption: bool) -> dict[str, Any]:
        """Each builds on those before it, so one that fails or is held back ends the list."""
        results: list[dict[str, Any]] = []
        for component in components:
            results.append(self.set_up(component, allow_disruption))
            if results[-1].get("failed") or results[-1]["pending"]:
                break
        return _joined(results)

    def set_up_each(self, components: list[dict[str, Any]], allow_disruption: bool) -> dict[str, Any]:
        """One that fails or is held back does not stop the others."""
        return _joined([self.set_up(component, allow_disruption) for component in components])


def _joined(results: list[dict[str, Any]]) -> dict[str, Any]:
    deciding = next((result for result in results if result.get("failed")), results[-1] if results else {})
    lists = {key: [item for result in results for item in result.get(key, [])] for key in ("pending", "diff")}
    return {**deciding, **lists, "changed": any(result.get("changed") for result in results)}
