"""Take an approved batch out, check the fabric, and put the batch back if the fabric has suffered."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._core.errors import FleetError
from ....module_utils._core.wording import counted
from ....module_utils._fabric.connection import DIAGS
from ....module_utils._fabric.port_orders import Order, Receipt
from .addressing import Addresses
from .network import Network
from .obstacles import missing_switch, partial_discovery
from .planner import Plan
from .record import ISOLATED, ISOLATING, NOT_APPLIED, ROLLED_BACK, Isolation
from .settling import is_pending
from .site import Outcome, Site
from .situation import Situation, setting
from .wiring import labelled


def isolate(site: Site, situation: Situation, plan: Plan) -> Outcome:
    if site.check_mode or not plan.approved:
        return Outcome(situation, isolated=plan.approved, refused=plan.refused)

    batch = [candidate.ends for candidate in plan.approved]
    addresses = Addresses(situation.now, closed=batch, doubtful=[refusal.candidate.ends for refusal in plan.refused])
    entries = [
        Isolation(
            cable=ends,
            port=addresses.nearer_end(ends),
            name=situation.name(ends),
            reason=reason,
            means=situation.now.source,
            stage=ISOLATING,
            isolated_at=time.time(),
            hosts=situation.now.hosts_on(ends),
        )
        for ends, reason in plan.approved
    ]
    if situation.now.source == DIAGS and not all(addresses.can_reach(entry.port) for entry in entries):
        raise FleetError("The tools would have no way to a switch of this batch. Nothing was changed.")

    site.record.note(entries)
    timeout = site.reroute_timeout if site.limits.routing_engines else None
    try:
        receipt = site.send(Order([addresses.port(entry.port) for entry in entries], True, timeout))
        harm = _fault_in(receipt, situation, timeout) or _harm_seen(site, situation, entries)
    except FleetError as error:
        harm = str(error)
    if harm:
        return replace(_roll_back(site, situation, entries, addresses, harm), refused=plan.refused)
    site.advance(entries, ISOLATED)
    return Outcome(situation, isolated=plan.approved, refused=plan.refused, has_touched_ports=True)


def withdraw_pending(site: Site, situation: Situation) -> Situation:
    """UFM may yet carry out what a killed run asked of it, and that link would be in no plan and in no record."""
    pending = [entry for entry in _interrupted(site, situation) if is_pending(entry, situation.now)]
    if not pending:
        return situation
    addresses = Addresses(situation.now)
    receipt = site.send(Order([addresses.port(entry.port) for entry in pending], False, None))
    if receipt.failed:
        raise FleetError(f"What an interrupted run asked of UFM could not be withdrawn. {receipt.failed[0][1]}")
    site.advance(pending, NOT_APPLIED)
    return replace(situation, ours=set(situation.ours) - {entry.cable for entry in pending})


def finish_interrupted(site: Site, situation: Situation) -> Outcome | None:
    """A run that was killed after its change has not checked the routing. None if there is nothing to put back."""
    now, engines = situation.now, site.limits.routing_engines
    unchecked = _interrupted(site, situation)
    if not unchecked or not engines or now.routing in (None, *engines):
        return None
    harm = f"An earlier run was interrupted after its change, and routing is {now.routing} now."
    return _roll_back(site, situation, unchecked, Addresses(now), harm)


def _interrupted(site: Site, situation: Situation) -> list[Isolation]:
    return [
        entry
        for entry in (site.record.out[ends] for ends in sorted(situation.ours))
        if entry.stage == ISOLATING
        and entry.means == situation.now.source
        and not site.limits.why_outside(entry.hosts, is_named=True)
    ]


def _fault_in(receipt: Receipt, situation: Situation, timeout: float | None) -> str | None:
    if receipt.failed:
        return receipt.failed[0][1]
    if timeout is None or not receipt.changed:
        return None
    if receipt.engine is None:
        return (
            f"The subnet manager's log showed no new routes within {timeout:g} s. Check that the manager runs, with "
            f"force_log_flush TRUE and use_ucast_cache FALSE, or raise {setting('reroute_timeout')}."
        )
    return _fallback(situation.now.routing, receipt.engine)


def _fallback(before: str | None, after: str | None) -> str | None:
    if after in (None, before):
        return None
    return f"Routing fell back from {before} to {after}. Give the subnet manager a root file (root_guid_file)."


def _harm_seen(site: Site, before: Situation, entries: Sequence[Isolation]) -> str | None:
    """Something else may have failed since the plan was made."""
    after = Situation(
        labelled(site.discover(), site.stored),
        before.now,
        before.wiring,
        {*before.ours, *(entry.cable for entry in entries)},
    )
    if doubt := partial_discovery(after, site.limits) or missing_switch(after, site.limits):
        return f"The fabric is not as expected after the change. {doubt}"
    reach = Network(before.wiring, before.working).reach()
    if lost := Network(before.wiring, after.working).pairs_lost_since(reach):
        return f"Another link failed meanwhile, and {counted(len(lost), 'leaf pair')} lost the last shortest path."
    return _fallback(before.now.routing, after.now.routing) if site.limits.routing_engines else None


def _roll_back(
    site: Site, situation: Situation, entries: Sequence[Isolation], addresses: Addresses, harm: str
) -> Outcome:
    """The entries stay `isolating` meanwhile, so that the next run finishes this if it is killed."""
    timeout = site.reroute_timeout if site.limits.routing_engines else None
    try:
        receipt = site.send(Order([addresses.port(entry.port) for entry in entries], False, timeout))
    except FleetError as error:
        receipt = Receipt(failed=[(entry.port, str(error)) for entry in entries])
    failed = dict(receipt.failed)
    stuck = [entry for entry in entries if entry.port in failed]
    undone = [entry for entry in entries if entry.port in receipt.changed]
    site.advance(undone, ROLLED_BACK)
    site.advance([entry for entry in entries if entry not in stuck + undone], NOT_APPLIED)

    words = [harm]
    if undone:
        words.append(f"Put back: {'; '.join(entry.name for entry in undone)}.")
    if undone and receipt.engine:
        words.append(f"Routing is {receipt.engine} now.")
    if stuck:
        words.append(f"Perhaps still out: {'; '.join(entry.name for entry in stuck)}. {failed[stuck[0].port]}")
        words.append("Name these links in fabric_restore, or with `state: restored`.")
    if not undone and not stuck:
        words.append("No link was taken out.")
    return Outcome(situation, mishap=" ".join(words), has_touched_ports=bool(undone or stuck))
