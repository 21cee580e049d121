# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._core.steps import Target
from ..plugin_utils._fleet.bmc_action import BmcAction
from ..plugin_utils._fleet.results import needing_reboot
from ..plugin_utils._fleet.variables import HostVariables


class ActionModule(BmcAction):
    timeout_variable = "bios_timeout"

    def perform(self) -> dict[str, Any]:
        result = super().perform()
        if "hosts" in result:
            result["reboot_required_hosts"] = needing_reboot(result)
        return result

    def fleet_target(self, host: HostVariables) -> Target:
        target = super().fleet_target(host)
        target.fields["bios"] = host.bios_settings
        return target
