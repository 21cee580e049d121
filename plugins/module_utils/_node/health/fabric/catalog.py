"""The checks of PCIe links and of the network adapters."""

from __future__ import annotations

from ..check import Check
from ..saved import SavedKind
from . import (
    cables,
    counters,
    device_nodes,
    efa,
    efa_settings,
    ethernet,
    firmware,
    gpudirect,
    pcie_devices,
    pcie_errors,
    pcie_links,
    ports,
    roce_settings,
    saved,
)

CHECKS: tuple[Check, ...] = (
    pcie_devices.DEVICES,
    pcie_links.LINKS,
    pcie_errors.ERRORS,
    gpudirect.ACS,
    ports.PORTS,
    counters.FLAPS,
    counters.ERRORS,
    cables.CABLES,
    device_nodes.DEVICE_NODES,
    gpudirect.GPUDIRECT,
    ethernet.ROCE,
    roce_settings.ROCE_SETTINGS,
    efa.EFA,
    efa_settings.EFA_SETTINGS,
    firmware.ADAPTERS,
    firmware.TRANSCEIVERS,
    ethernet.ETHERNET,
)
SAVED_KINDS: tuple[SavedKind, ...] = saved.SAVED_KINDS
