"""The ledger, read again just before a host is disturbed. Its turn or its packages may have taken many minutes."""

from __future__ import annotations

import math

from .._bringup.holds import hands_off
from .._fleet.controller_action import ControllerAction
from .._fleet.variables import HostVariables
from .._ledger.errors import LedgerError, NoLedgerError
from .._ledger.of_site import names_a_ledger, open_site_ledger
from .._ledger.records import Books, Stage
from .._repair.policy import rules


def read_objection(action: ControllerAction, host: HostVariables, needs_a_case: bool = False) -> str | None:
    """Why not now, in a sentence. A task of the user's own needs neither a case nor a ledger."""
    try:
        with open_site_ledger(action) as ledger:
            books = ledger.read(since=math.inf)
    except LedgerError as error:
        is_needed = needs_a_case or names_a_ledger(action)
        return str(error) if is_needed or not isinstance(error, NoLedgerError) else None
    return objection(books, host.name, host.text("node_serial"), needs_a_case)


def objection(books: Books, name: str, serial: str | None, needs_a_case: bool) -> str | None:
    if rules.is_paused(books.controls):
        return "Everything is paused."
    restriction = hands_off(books, {name: serial}).get(name)
    if restriction and restriction.forbids_reboot:
        return f"It is {restriction.why.rstrip('.')}."
    stages = [case.stage for key, case in books.cases.items() if books.subjects[key].name == name]
    if needs_a_case and Stage.FIXING not in stages:
        return "A person has resumed it, released it or given up its upgrade."
    return None
