"""The support bundle, made in memory: a sick node may have no disk to write to, and nothing is left on it."""

from __future__ import annotations

import base64
import io
from dataclasses import replace

from ..._core.errors import FleetError
from ..._node.health.settings import Settings
from ..bundle.archive import Bundle
from .errand import DONE, Errand, Reply

# The rest of the time is for sending it.
_SHARE_FOR_THE_TOOLS = 0.2
_SHARE_FOR_THE_BUG_REPORT = 0.5


def save_evidence(errand: Errand) -> Reply:
    if errand.is_dry_run:
        return Reply(DONE, "Would save a support bundle.")
    try:
        settings = errand.settings
    except FleetError:
        settings = Settings()
    settings = replace(settings, timeout=max(1, min(settings.timeout, int(errand.seconds * _SHARE_FOR_THE_TOOLS))))
    bundle, file = Bundle(errand.system), io.BytesIO()
    health, collected = bundle.gather(settings, errand.seconds * _SHARE_FOR_THE_BUG_REPORT)
    bundle.write(file, health, collected)
    whole = sum(each.flaw is None for each in collected)
    detail = f"It has {file.tell() // 1024 + 1} KiB, with {whole} of {len(collected)} files whole."
    return Reply(DONE, detail, health, base64.b64encode(file.getvalue()).decode())
