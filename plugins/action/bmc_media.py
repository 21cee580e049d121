# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._bmc.image_url import parse_image_url
from ..module_utils._core.errors import FleetError
from ..module_utils._core.steps import Target
from ..plugin_utils._fleet.bmc_action import BmcAction
from ..plugin_utils._fleet.passes import Pass


class ActionModule(BmcAction):
    """The URL travels with the targets: as an option it would be either logged, or masked in the result."""

    secret_options = (*BmcAction.secret_options, "image")

    def perform(self) -> dict[str, Any]:
        image = self.text("image")
        if image:
            parse_image_url(image)
        elif self.text("state") in (None, "inserted"):
            raise FleetError("Give the URL of the medium as image.")
        return super().perform()

    def call_module(self, targets: list[Target]) -> Pass:
        for target in targets:
            target.fields["image"] = self.text("image")
        return super().call_module(targets)
