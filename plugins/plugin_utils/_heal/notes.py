"""Carry a pass from task to task. What must outlive the pass is in the ledger, never here."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._core.scheduling import NodeState
from .._repair.orders import Order
from .._repair.settings import Settings
from .observing import Swept


@dataclass
class Notes:
    settings: Settings
    has_ledger: bool
    is_acting: bool
    """Not so in check mode, or without a ledger."""
    after_event: int
    """The number of the last event before this pass."""
    serials: dict[str, str]
    nodes: dict[str, NodeState]
    """As the scheduler last showed them."""
    swept: Swept | None = None
    pending: dict[str, Order] = field(default_factory=dict)
    """Handed out and not yet reported on: by a server's name, or by a cable's serial."""
    has_news: bool = True
    """Whether there is a sweep or a result that the policy has not seen."""
    withheld: set[str] | None = None
    """The hosts that were out when this pass last wrote the lists."""
    lists_problem: str = ""
