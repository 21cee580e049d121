"""One pass over many machines: list them in batches, then describe or advance each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .._core.errors import FleetError
from .._core.fanout import Outcomes, fan_out
from .._core.identifiers import normalize_mac
from .._core.steps import Step, Target
from .api import WIDTH, MaasApi
from .client import UnavailableError
from .dossier import describe_hardware, enlisted_as, read_history
from .journey import WAITING_FOR_MAAS, Journey, Shared
from .machine import Machine, describe
from .route import is_awaited
from .site import Site
from .wanted import Wanted, read_wanted


def describe_machines(
    connect: Callable[[], MaasApi], targets: Mapping[str, Target], gather: Collection[str] = ()
) -> Outcomes[Step]:
    macs = fan_out(targets, lambda target: normalize_mac(target.fields["mac"]), width=1)
    try:
        api = connect()
        machines = api.machines_by_mac(macs.results.values())
        has_serials = any(target.fields.get("serial") for target in targets.values())
        strangers = api.new_machines() if "history" in gather and has_serials else []
    except FleetError as error:
        return Outcomes({}, {**dict.fromkeys(macs.results, str(error)), **macs.failures})

    def look_up(name: str) -> Step:
        mac = macs.results[name]
        result = describe(machines.get(mac), mac)
        if "hardware" in gather:
            result.update(describe_hardware(machines.get(mac)))
        if "history" in gather:
            result.update(read_history(api, machines.get(mac)))
            result["enlisted_as"] = enlisted_as(strangers, mac, targets[name].fields.get("serial"))
        return Step(result)

    outcomes = fan_out({name: name for name in macs.results}, look_up, WIDTH)
    outcomes.failures.update(macs.failures)
    return outcomes


def advance_machines(
    connect: Callable[[], MaasApi], targets: Mapping[str, Target], options: Mapping[str, Any], check_mode: bool
) -> Outcomes[Step]:
    """A target's fields override the options."""
    wishes = fan_out(targets, lambda target: read_wanted({**options, **target.fields}), width=1)
    try:
        outcomes = _advance(connect(), targets, wishes.results, check_mode)
    except FleetError as error:
        outcomes = Outcomes()
        for name in wishes.results:
            # An outage in the middle of a long wait is sat out, as MAAS carries on with the machines afterwards.
            if isinstance(error, UnavailableError) and targets[name].memo:
                outcomes.results[name] = Step(waiting_for=WAITING_FOR_MAAS, memo=targets[name].memo)
            else:
                outcomes.failures[name] = str(error)
    outcomes.failures.update(wishes.failures)
    return outcomes


def _advance(
    api: MaasApi, targets: Mapping[str, Target], wishes: Mapping[str, Wanted], check_mode: bool
) -> Outcomes[Step]:
    shared = Shared(api, Site(api), api.username(), check_mode)
    by_mac = api.machines_by_mac(wanted.mac for wanted in wishes.values())
    machines = {name: by_mac[wanted.mac] for name, wanted in wishes.items() if wanted.mac in by_mac}
    power = api.power_parameters(
        machine.system_id
        for name, machine in machines.items()
        if wishes[name].power and not is_awaited(machine, wishes[name].state)
    )
    clashes = _clashes(wishes, machines)
    journeys = {}
    for name, wanted in wishes.items():
        if name not in clashes:
            machine = machines.get(name)
            parameters = power.get(machine.system_id, {}) if machine else {}
            journeys[name] = Journey(shared, targets[name], wanted, machine, parameters)
    outcomes = fan_out(journeys, Journey.advance, WIDTH)
    outcomes.failures.update(clashes)
    return outcomes


def _clashes(wishes: Mapping[str, Wanted], machines: Mapping[str, Machine]) -> dict[str, str]:
    """Two hosts that are one machine would take turns at renaming it."""
    claimants = defaultdict(list)
    for name, wanted in wishes.items():
        claimants[machines[name].system_id if name in machines else wanted.mac].append(name)
    return {
        name: f"The MAC addresses of {' and '.join(names)} belong to one machine. Correct node_mac."
        for names in claimants.values()
        if len(names) > 1
        for name in names
    }
