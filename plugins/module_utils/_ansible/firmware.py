"""The options of bmc_firmware, which its action reads too."""

from __future__ import annotations

from typing import Any

from .bmc import BMC_OPTIONS, SHUTDOWN_OPTIONS
from .fleet import STAGGER_OPTIONS, wait_options

FIRMWARE_OPTIONS: dict[str, Any] = {
    **BMC_OPTIONS,
    **SHUTDOWN_OPTIONS,
    **STAGGER_OPTIONS,
    **wait_options(timeout=7200, poll_interval=5),
    "images": {"type": "list", "elements": "dict"},
    "skip_without_images": {"type": "bool", "default": False},
    "batch_size": {"type": "int", "default": 16},
    "canary_count": {"type": "int", "default": 1},
    "max_failures": {"type": "int", "default": 2},
    "forget_failures": {"type": "bool", "default": False},
    "reboot": {"type": "bool", "default": False},
    "reboot_hosts": {"type": "list", "elements": "str", "default": []},
    "held_hosts": {"type": "raw"},
    "rebooted_hosts": {"type": "list", "elements": "str", "default": []},
    "lost_hosts": {"type": "list", "elements": "str", "default": []},
    "repin_after_update": {"type": "bool", "default": False},
    "transfer_timeout": {"type": "float", "default": 1800},
    "settle_timeout": {"type": "float", "default": 600},
}
