# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..plugin_utils._fleet.bmc_action import BmcAction


class ActionModule(BmcAction):
    timeout_variable = "bmc_clock_timeout"
