# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._core.steps import Target
from ..plugin_utils._fleet.bmc_action import BmcAction
from ..plugin_utils._fleet.variables import HostVariables


class ActionModule(BmcAction):
    def fleet_target(self, host: HostVariables) -> Target:
        target = super().fleet_target(host)
        target.fields["bios"] = host.bios_settings
        return target
