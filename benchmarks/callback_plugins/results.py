"""Save each host's result in results.json beside the playbook. A task that did so would cost seconds."""

import json
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook: Any) -> None:
        self._file = Path(playbook._file_name).with_name("results.json")
        self._results: dict[str, Any] = {}

    def v2_runner_on_ok(self, result: Any) -> None:
        self._results[result.host.name] = result.result

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._file.write_text(json.dumps(self._results, default=str))
