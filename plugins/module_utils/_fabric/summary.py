"""A fabric in a few figures."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .labels import port_name
from .model import ACTIVE, Fabric
from .tiers import LEAF, find_islands, find_tiers


def summarize(fabric: Fabric) -> dict[str, Any]:
    switches = {node.guid for node in fabric.switches}
    host_adapters = [node for node in fabric.nodes.values() if node.is_host_adapter]
    in_tier = Counter(find_tiers(fabric).values())
    rates = Counter(link.rate for link in fabric.links)
    return {
        "switches": len(switches),
        "adapters": len(fabric.nodes) - len(switches),
        "aggregation_nodes": len(fabric.nodes) - len(switches) - len(host_adapters),
        "hosts": len({node.host for node in host_adapters if node.host}),
        "unnamed_adapters": sum(node.host is None for node in host_adapters),
        "links": len(fabric.links),
        "switch_links": sum(all(end.guid in switches for end in link.ends) for link in fabric.links),
        "inactive_links": sum(link.state != ACTIVE for link in fabric.links),
        "rates": dict(rates.most_common()),
        "tiers": len(in_tier),
        "switches_by_tier": [in_tier[tier] for tier in sorted(in_tier)],
        "islands": len(find_islands(fabric)),
        "manager": next((port_name(fabric, manager.end) for manager in fabric.managers if manager.is_master), None),
        "routing": fabric.routing,
        "complete": not fabric.gaps,
        "gaps": fabric.gaps,
    }


def find_roots(fabric: Fabric) -> list[str]:
    """The top tier, from which fat-tree routing starts. A fabric of leaves alone has none."""
    tiers = find_tiers(fabric)
    top = max(tiers.values(), default=LEAF)
    return sorted(guid for guid, tier in tiers.items() if tier == top > LEAF)
