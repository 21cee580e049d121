"""The files through which a driver offers ECN and the DSCP of its congestion notifications, if it does."""

from __future__ import annotations

from ..adapters import NETWORK
from ..platform import is_locked_down
from ..system import System
from .ports import Port


def ecn_files(system: System, wire: str, priority: int) -> list[str]:
    """For sending notifications, and for heeding them. The kernel's own driver leaves both to the firmware."""
    if not system.path(f"{NETWORK}/{wire}/ecn").exists():
        return []
    return [f"{NETWORK}/{wire}/ecn/{side}/enable/{priority}" for side in ("roce_np", "roce_rp")]


def cnp_dscp_file(system: System, port: Port, wire: str) -> str | None:
    if system.path(f"{NETWORK}/{wire}/ecn").exists():
        return f"{NETWORK}/{wire}/ecn/roce_np/cnp_dscp"
    path = f"/sys/kernel/debug/mlx5/{port.adapter.pci_address}/cc_params/np_cnp_dscp"
    try:
        system.path(path).stat()
    except FileNotFoundError:
        return None
    except PermissionError:
        # Only root can tell. For anyone else the value is unknown, not absent.
        pass
    return None if is_locked_down(system) else path
