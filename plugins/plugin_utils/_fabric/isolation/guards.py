"""Reasons to leave one link in. Each guard gives its reason, with the numbers, or None."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from ....module_utils._core.wording import counted
from ....module_utils._fabric.model import Cable, Node
from .network import Network, Share
from .paths import Reach
from .situation import Limits, Situation, setting


@dataclass(frozen=True)
class Trial:
    """One link, after those of the batch that have passed."""

    ends: Cable
    situation: Situation
    limits: Limits
    already_out: int
    network: Network
    """Without this link too, for `NETWORK_GUARDS`."""
    reach_before: list[Reach]

    @property
    def nodes(self) -> list[Node]:
        """The lower first."""
        nodes = (self.situation.wiring.nodes[end.guid] for end in self.ends)
        return sorted(nodes, key=lambda node: self.network.tier(node.guid))


def _no_link(trial: Trial) -> str | None:
    link = trial.situation.now.link_at.get(trial.ends[0])
    if link and link.ends == trial.ends:
        return None
    return "It is down at the moment, so nothing is routed over it. If it flaps, run again while it is up."


def _no_cable(trial: Trial) -> str | None:
    now = trial.situation.now
    if not any(node.is_switch for node in trial.nodes):
        return "Neither end is on a switch, and an adapter's port cannot be enabled again from afar."
    return None if now.is_cable(now.link_at[trial.ends[0]]) else "It runs inside a switch, and is no cable."


def _manager_link(trial: Trial) -> str | None:
    if any(manager.end in trial.ends for manager in trial.situation.now.managers):
        return "A subnet manager runs over it. Move the manager first."
    return None


def _own_link(trial: Trial) -> str | None:
    if trial.situation.now.origin in trial.ends:
        return "The tools send through it, and could not put it back. Run this on another host."
    return None


def _outside_the_limit(trial: Trial) -> str | None:
    return trial.limits.why_outside(trial.situation.wiring.hosts_on(trial.ends), is_named=True)


def _host_in_use(trial: Trial) -> str | None:
    for node in trial.nodes:
        if not node.is_switch and not node.host:
            return f"The host of the adapter {node.name} is not known, so it cannot be known to be drained."
        if not node.is_switch and node.host not in trial.limits.drained_hosts:
            return f"{node.host} may be running a job. Drain it, and name it in {setting('drained_hosts')}."
    return None


def _cap(trial: Trial) -> str | None:
    if trial.already_out < trial.limits.max_isolated:
        return None
    return (
        f"That would make {counted(trial.already_out + 1, 'link')} out, and max_isolated is "
        f"{trial.limits.max_isolated}. Repair and restore some first."
    )


def _unclear_tier(trial: Trial) -> str | None:
    """A cable is misplaced, or a higher switch with hosts on it passes for a leaf and its paths go unseen."""
    for node in trial.nodes:
        if others := trial.network.beside(node.guid):
            doubt = "seems to be of the same tier"
        elif others := trial.network.leaves_like_cores(node.guid):
            doubt = "may be a leaf or a core"
        else:
            continue
        return (
            f"{node.name} is cabled to {trial.situation.wiring.nodes[others[0]].name}, which {doubt}, "
            "so what depends on this link cannot be told. Check the cabling."
        )
    return None


def _switch_cut_off(trial: Trial) -> str | None:
    """Neither the manager nor the tools could reach what lies beyond, wherever they are."""
    lower, upper = trial.nodes
    if trial.network.are_connected(lower.guid, upper.guid):
        return None
    return f"It is the last way between {lower.name} and {upper.name}, and the fabric would fall in two."


def _leaf_pairs(trial: Trial) -> str | None:
    if trial.network.is_kept_around(trial.reach_before, trial.ends):
        return None
    pairs = trial.network.pairs_lost_since(trial.reach_before)
    if not pairs:
        return None
    one, other = (trial.situation.wiring.nodes[guid].name for guid in pairs[0])
    return f"{counted(len(pairs), 'leaf pair')} would lose the last shortest path, such as {one} and {other}."


def _uplinks(trial: Trial) -> str | None:
    lower, _ = trial.nodes
    return _too_few(lower, trial.network.uplinks(lower.guid), "uplinks", trial.limits.min_uplink_share)


def _downlinks(trial: Trial) -> str | None:
    _, upper = trial.nodes
    return _too_few(upper, trial.network.downlinks(upper.guid), "downlinks", trial.limits.min_downlink_share)


def _parallel_cables(trial: Trial) -> str | None:
    """Routing sends a switch its full share of traffic for a leaf, however few cables are left to carry it down."""
    lower, upper = trial.nodes
    share = trial.network.between(upper.guid, lower.guid)
    if share.should_have == 1:
        return None
    return _too_few(upper, share, f"cables to {lower.name}", trial.limits.min_downlink_share)


def _too_few(switch: Node, share: Share, what: str, least: float) -> str | None:
    # 0.55 * 20 is a little more than 11.
    needed = ceil(round(least * share.should_have, 6))
    if share.has >= needed:
        return None
    return f"{switch.name} would keep {share.has} of {share.should_have} {what}, and needs {needed}."


Guards = dict[str, Callable[[Trial], str | None]]
LINK_GUARDS: Guards = {
    "no link": _no_link,
    "no cable": _no_cable,
    "manager link": _manager_link,
    "own link": _own_link,
    "limit": _outside_the_limit,
    "host in use": _host_in_use,
}
NETWORK_GUARDS: Guards = {
    "unclear tier": _unclear_tier,
    "switch cut off": _switch_cut_off,
    "uplinks": _uplinks,
    "downlinks": _downlinks,
    "parallel cables": _parallel_cables,
    "leaf pairs": _leaf_pairs,
}
"""For a link between switches that carries traffic."""
BATCH_GUARDS: Guards = {"cap": _cap}
"""Last, so that nobody raises a limit for a link that could not go anyway."""
