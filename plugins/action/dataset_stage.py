# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from ..module_utils._core.errors import FleetError
from ..module_utils._core.schema import texts
from ..plugin_utils._fleet.service_hosts import read_hosts
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._fleet.warning import warn
from ..plugin_utils._mirrors import readers
from ..plugin_utils._mirrors.client import in_turn_for
from ..plugin_utils._mirrors.file_accounts import STAGING, OwnAccounts
from ..plugin_utils._mirrors.file_settings import DEFAULT_PORT
from ..plugin_utils._mirrors.long_action import LongAction


class ActionModule(LongAction):
    def perform(self) -> dict[str, Any]:
        node, options = self.task_vars["inventory_hostname"], plain_data(self._task.args)
        hosts = read_hosts(texts(options.get("mirrors"), "mirrors"), self.host)
        if not hosts:
            raise FleetError("mirrors names no host.")
        port = readers.port(self.host(hosts[0].name).get("file_mirror_port", DEFAULT_PORT), "file_mirror_port")
        own = OwnAccounts(self.state_dir, self.check_mode)
        access = [asdict(own.at(host.at(port), STAGING)) for host in in_turn_for(node, hosts)]
        result = self.follow("dataset_stage", {**options, "access": json.dumps(access)})
        if result.get("damaged"):
            warn(f"{node}: damaged in {options['path']}: {', '.join(result['damaged'])}.")
        for change in result.get("pending", []):
            warn(f"{node}: held back: {change}. Run again when it is idle.")
        return result
