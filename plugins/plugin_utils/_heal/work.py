"""Put orders into the plain variables that tasks take, and their replies into results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core.findings import Finding
from ...module_utils._node.repair.services import units_for
from .._ledger.records import Outcome, Work
from .._repair.observations import LinkSighting
from .._repair.orders import Order, Result
from .._repair.settings import Settings
from .._report.document import LONGEST_TEXT
from .._report.text import printable
from .roles import role_for

_GUARD = "guard"
_BEFORE_ANY_REQUEST = ("unreachable", "password", "serial")
_NO_REPLY = "Its task gave no result. See the error earlier in that run."


def instructions(order: Order, settings: Settings) -> dict[str, Any]:
    """`on_node` is the work of `node_repair`. A power cycle or a role follows only if that is done."""
    role = role_for(order.faults) if order.work is Work.FIX_CONFIG else None
    only_asks = order.work is Work.POWER_CYCLE or (role is not None and not units_for(order.faults))
    return {
        "work": order.work.value,
        "on_node": _GUARD if only_asks else order.work.value,
        "role": role and role._asdict(),
        "boot_id": order.boot_id,
        "faults": [fault.to_dict() for fault in order.faults],
        "repaired_at": order.repaired_at,
        "probation": settings.link_probation,
        "timeout": int(settings.fix_timeout),
    }


def link_instructions(order: Order, link: LinkSighting) -> dict[str, Any]:
    return {
        "work": order.work.value,
        "state": "isolated" if order.work is Work.ISOLATE else "restored",
        "serial": order.serial,
        "name": order.name,
        "port": link.ends.split()[0],
        # A link that is in use only has its errors forgotten. A person may have disabled it since the sweep.
        "changes_port": order.work is Work.ISOLATE or link.is_isolated or not link.is_known,
        "reason": f"{order.faults[0].message} (heal.yml)",
    }


def link_reply(result: Mapping[str, Any], forgetting: Mapping[str, Any]) -> dict[str, Any]:
    """From what `fabric_isolation` gave for one order, and `fabric_health` for all the links that were restored."""
    has_failed = result.get("failed") or result.get("unreachable")
    if result["order"]["work"] == Work.RESTORE.value:
        failure = (
            result if has_failed else forgetting if forgetting.get("failed") or forgetting.get("unreachable") else {}
        )
        return _reply(Outcome.FAILED, failure.get("msg")) if failure else _reply(Outcome.DONE)
    if refused := result.get("refused"):
        return _reply(Outcome.REFUSED, refused[0]["why"])
    if not has_failed:
        return _reply(Outcome.DONE) if result.get("isolated") else _reply(Outcome.REFUSED, "It is out already.")
    # Without a summary the task broke off, perhaps after the port was disabled. A later sighting tells.
    return _reply(Outcome.FAILED if "summary" in result else Outcome.STARTED, result.get("msg"))


def _reply(outcome: Outcome, detail: str | None = None) -> dict[str, Any]:
    return {"outcome": outcome.value, "detail": detail}


def after_the_node(order: Order, reply: Mapping[str, Any], was_reachable: bool) -> Result | None:
    """None if the node lets the rest of the work go ahead."""
    result = result_of(order, reply)
    has_more = order.work is Work.POWER_CYCLE or (order.work is Work.FIX_CONFIG and role_for(order.faults))
    if not has_more:
        return result
    # A host that answered the sweep and not its guard may only have lost the network, with a job still running.
    is_dead = order.work is Work.POWER_CYCLE and reply.get("reachable") is False and not was_reachable
    if result.outcome is Outcome.DONE or is_dead:
        return None
    has_only_asked = order.work is Work.POWER_CYCLE or not units_for(order.faults)
    return Result(order, Outcome.REFUSED, result.detail) if has_only_asked else result


def result_of(order: Order, reply: Mapping[str, Any]) -> Result:
    if reply.get("outcome") not in [outcome.value for outcome in Outcome]:
        # A task that broke may have done its work all the same, and says nothing about the host.
        is_lost = order.work is Work.SAVE_EVIDENCE
        return Result(order, Outcome.FAILED if is_lost else Outcome.UNKNOWN, one_line(reply.get("msg") or _NO_REPLY))
    return Result(
        order,
        Outcome(reply["outcome"]),
        one_line(reply.get("detail") or ""),
        reply.get("bundle"),
        tuple(map(Finding.from_dict, reply.get("findings") or ())),
        dict(reply.get("details") or {}),
        dict(reply.get("parts") or {}),
        tuple(map(str, reply.get("passed_tests") or ())),
    )


def power_result(order: Order, reply: Mapping[str, Any]) -> Result:
    """`reply` is that of `bmc_power` for all its hosts."""
    if order.name in reply.get("hosts", {}):
        return Result(order, Outcome.DONE, "Its BMC has cut the power and turned it on again.")
    if order.name not in reply.get("failed_hosts", {}):
        return result_of(order, reply)
    has_begun = any(diff["before_header"] == order.name for diff in reply.get("diff", []))
    is_untouched = not has_begun and reply["failure_kinds"].get(order.name) in _BEFORE_ANY_REQUEST
    # Not refused, even so: a refusal is tried again for days, and no wait mends a BMC.
    why = reply["failed_hosts"][order.name]
    return Result(order, Outcome.FAILED, one_line(f"The power was not cut. {why}" if is_untouched else why))


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()), LONGEST_TEXT)
