# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from typing import Any

from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._ledger.ledger import NoLedgerError
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._tickets.api import Timer
from ..plugin_utils._tickets.digest.delivery import Delivery, channels_for, send_digests, would_send
from ..plugin_utils._tickets.settings import DigestSettings, read_settings

ARGUMENT_SPEC: dict[str, Any] = {}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        self.options(ARGUMENT_SPEC)
        delivery = self._deliver(read_settings(DigestSettings, "digest", self.task_vars, self._templar))
        if delivery.sent:
            self.show(f"{'would be sent' if self.check_mode else 'sent'} by {', '.join(delivery.sent)}")
        for problem in delivery.problems:
            self.show(problem)
        return {"changed": bool(delivery.sent), "sent": delivery.sent, "problems": delivery.problems}

    def _deliver(self, settings: DigestSettings) -> Delivery:
        channels = channels_for(settings, Timer())
        if not channels:
            return Delivery()
        try:
            ledger = open_site_ledger(self)
        except NoLedgerError as error:
            return Delivery(problems=[f"No digest is sent, since only the ledger knows what is news. {error}"])
        with ledger:
            return (would_send if self.check_mode else send_digests)(ledger, channels, settings.title, time.time)
