"""The server models that ship with the collection. A site extends them in `gpufleet_profiles`."""

from __future__ import annotations

from typing import Any

BUILTIN_PROFILES: dict[str, dict[str, Any]] = {
    "dell_xe9680": {
        "gpus": {"count": 8},
        "fabric": {
            # The other four ConnectX ports of this layout are Ethernet.
            "adapters": ["mlx5_0", "mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11"],
            "rate_gbps": 400,
        },
        "bios": {
            "SysProfile": "PerfOptimized",
            "MmioAbove4Gb": "Enabled",
            # One NUMA node for each socket.
            "SubNumaCluster": "Disabled",
            "NodeInterleave": "Disabled",
            # With the IOMMU on, GPUDirect traffic detours through the CPU.
            "ProcVirtualization": "Disabled",
            # Nobody is there to press F1.
            "ErrPrompt": "Disabled",
        },
    },
}
