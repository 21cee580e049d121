# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The action of the bmc_* modules that need nothing from the inventory but the BMC."""

from __future__ import annotations

from ..plugin_utils._fleet.bmc_action import BmcAction as ActionModule

__all__ = ["ActionModule"]
