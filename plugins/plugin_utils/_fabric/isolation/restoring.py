"""Put links back. No guard stands in the way of that, nor does a partial discovery."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ....module_utils._core.errors import FleetError
from ....module_utils._fabric.connection import DIAGS, FILE, UFM
from ....module_utils._fabric.labels import port_name
from ....module_utils._fabric.model import ISOLATED, End
from ....module_utils._fabric.port_orders import Order, Receipt
from .addressing import Addresses
from .port_names import PortFinder
from .record import RESTORED, RESTORING, Isolation
from .site import Outcome, Site, Target
from .situation import Limits, Situation


def restore(site: Site, situation: Situation, links: Sequence[str] | None) -> Outcome:
    """Without `links`, all of ours. Somebody else's is restored only by name."""
    if situation.now.source == FILE and (links or situation.ours):
        raise FleetError("A link cannot be restored in a saved file. Use the source ufm or diags.")
    ours = {ends: site.record.out[ends] for ends in sorted(situation.ours)}
    if links is None:
        targets = [
            _our_target(each) for each in ours.values() if not site.limits.why_outside(each.hosts, is_named=False)
        ]
    else:
        targets = _named(links, situation, ours.values())

    addresses = Addresses(situation.now)
    problems = {
        target.name: why
        for target in targets
        if (
            why := _hindrance(target, ours.get(target.ends) if target.ends else None, situation, addresses, site.limits)
        )
    }
    targets = [target for target in targets if target.name not in problems]
    outcome = Outcome(situation, restored=targets)
    if targets and not site.check_mode:
        site.advance((ours[target.ends] for target in targets if target.ends in ours), RESTORING)
        timeout = site.reroute_timeout if situation.now.routing else None
        receipt = site.send(Order([addresses.port(end) for target in targets for end in target.ports], False, timeout))
        failed = dict(receipt.failed)
        problems |= {target.name: failed[end] for target in targets for end in target.ports if end in failed}
        done = [target for target in targets if target.name not in problems]
        site.advance((ours[target.ends] for target in done if target.ends in ours), RESTORED)
        outcome = Outcome(situation, restored=done, still_down=_still_down(site, done, receipt, timeout))
    outcome.mishap = " ".join(f"{name} was not restored. {why}" for name, why in problems.items()) or None
    return outcome


def _our_target(entry: Isolation) -> Target:
    return Target(entry.name, [entry.port], entry.cable)


def _named(links: Iterable[str], situation: Situation, ours: Iterable[Isolation]) -> list[Target]:
    """One that is in service already is left out."""
    recorded = {end: entry for entry in ours for end in entry.cable}
    finder = PortFinder(situation.wiring, recorded.values())
    targets = (
        _our_target(recorded[end]) if end in recorded else _their_target(end, situation)
        for end in map(finder.find, links)
    )
    return list({target.name: target for target in targets if target.ports}.values())


def _their_target(end: End, situation: Situation) -> Target:
    now, link = situation.now, situation.wiring.link_at.get(end)
    if link is None:
        return Target(port_name(situation.wiring, end), [end] if end in now.disabled_ports else [], None)
    ports = [each for each in link.ends if each in now.disabled_ports]
    if end in now.link_at and now.link_at[end].state == ISOLATED:
        ports = [Addresses(now).nearer_end(link.ends)]
    return Target(situation.name(link.ends), ports, link.ends)


def _hindrance(
    target: Target, entry: Isolation | None, situation: Situation, addresses: Addresses, limits: Limits
) -> str | None:
    now = situation.now
    if why := limits.why_outside(entry.hosts if entry else situation.wiring.hosts_on(target.ends or ()), is_named=True):
        return why
    if entry and entry.means != now.source:
        return f"It was taken out through {entry.means}, so it needs `source: {entry.means}`."
    if not entry and now.source == UFM and any(end in now.disabled_ports for end in target.ports):
        return "Its port is disabled, not isolated. Enable it in UFM, or use `source: diags`."
    if now.source == DIAGS and not all(map(addresses.can_reach, target.ports)):
        return "The tools find no way to its switch. Check that the switch is on."
    return None


def _still_down(site: Site, targets: Sequence[Target], receipt: Receipt, timeout: float | None) -> list[Target]:
    """Without the wait for the manager, a sound link may simply not have trained yet."""
    if timeout is not None or not receipt.changed:
        with suppress(FleetError):
            after = site.discover()
            up = {end for end, link in after.link_at.items() if link.state != ISOLATED}
            return [] if after.gaps else [target for target in targets if target.ports[0] not in up]
    return []
