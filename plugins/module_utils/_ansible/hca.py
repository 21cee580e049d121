"""The options of `hca_firmware`, which its action and its module both read."""

from __future__ import annotations

from typing import Any

from .changes import DISRUPTION_OPTIONS

FIRMWARE_OPTIONS: dict[str, Any] = {
    "images": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "src": {"type": "str"},
            "url": {"type": "str"},
            "checksum": {"type": "str", "required": True},
            "transceiver_version": {"type": "str"},
        },
    },
    "adapter_versions": {"type": "dict", "default": {}},
    "transceiver_versions": {"type": "list", "elements": "str", "default": []},
    "batch_size": {"type": "int", "default": 32},
    "plan_only": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 1800},
    "link_timeout": {"type": "int", "default": 300},
    **DISRUPTION_OPTIONS,
}
