"""The server holds what its profile says, and what it held before."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils._bmc.health.readings import KINDS, Part
from ...module_utils._core.errors import FleetError
from ...module_utils._core.findings import Action, Verdict
from ...module_utils._core.profiles import Profile
from ...module_utils._node.health.check import Problem, Symptom
from .check import BmcCheck, Case, listed, named
from .history import KnownPart
from .known_parts import can_be_counted


def _missing(part: str, meaning: str, verdict: Verdict = Verdict.FAULTY) -> Symptom:
    return Symptom(f"{part} missing", verdict, Action.TICKET, meaning)


GPU = _missing("gpu", "There are fewer than `gpus.count`, or than before")
ADAPTER = _missing("adapter", "The cards have fewer ports than the profile has fabric adapters, or one is gone")
DIMM = _missing("dimm", "There are fewer than `host.dimms` or than before, or less than `host.memory_gib`")
UNEVEN = _missing("dimm", "With no such values: the CPUs cannot all have equally many", Verdict.DEGRADED)
DRIVE = _missing("drive", "There are fewer than `host.nvme_drives`, or than before")
MIRROR = _missing("drive", "A boot drive is gone, and another is left", Verdict.DEGRADED)
BOOT_DRIVE = _missing("boot drive", "The boot card has no drive, or all boot drives are gone")
SUPPLY = _missing("supply", "There are fewer than `host.power_supplies`, or than before", Verdict.DEGRADED)
SURPLUS = Symptom("unexpected", Verdict.DEGRADED, Action.FIX_CONFIG, "There are more GPUs or DIMMs than in the profile")
REPLACED = Symptom("part replaced", Verdict.HEALTHY, Action.NONE, "A slot has got another serial in the last week")

_GIB = 2**30
_WEEK_SECONDS = 7 * 86400
_ACKNOWLEDGE = "If that is meant, run health.yml for this host with -e health_bmc_acknowledge=true"


@dataclass(frozen=True)
class _Kind:
    plural: str
    symptom: Symptom
    is_exact: bool
    """Otherwise the profile counts what the OS sees, and the BMC may rightly list more."""


_KINDS = {
    "gpus": _Kind("GPUs", GPU, is_exact=True),
    "adapters": _Kind("adapter ports", ADAPTER, is_exact=False),
    "dimms": _Kind("DIMMs", DIMM, is_exact=True),
    "drives": _Kind("drives", DRIVE, is_exact=False),
    "power_supplies": _Kind("power supplies", SUPPLY, is_exact=True),
}


def _census(case: Case) -> Iterator[Problem]:
    failures = []
    for kind in KINDS:
        try:
            yield from _count(case, kind)
        except FleetError as error:
            failures.append(error)
    for change in case.history.replaced:
        if case.now - change.at < _WEEK_SECONDS:
            yield REPLACED.at(change.name, f"{change.name} had the serial {change.old}, and now has {change.new}")
    if failures:
        raise failures[0]
    case.require_running()
    case.history.require_whole()


def _count(case: Case, name: str) -> Iterator[Problem]:
    kind, parts, expected = _KINDS[name], case.parts(name), _expected(case.settings.profile, name)
    gone, is_countable = case.history.gone(name), can_be_counted(case.readings, name)
    if name == "drives" and (is_countable or case.readings.is_running) and (boot := _boot_drives(case, parts, gone)):
        yield boot
        gone = [part for part in gone if not part.is_boot_device]
        # The OS sees a boot card's mirror as one drive.
        expected = expected and expected - 1
    if not is_countable or not (parts or gone):
        case.require_running()
        if expected or case.history.parts.get(name):
            raise FleetError(f"The BMC lists no {kind.plural}, though there should be some. Run again, or restart it.")
        return

    found = sum(part.fabric_ports for part in parts) if name == "adapters" else len(parts)
    yield from _compare(case, name, found, expected, gone)


def _compare(case: Case, name: str, found: int, expected: int | None, gone: list[KnownPart]) -> Iterator[Problem]:
    kind, parts = _KINDS[name], case.parts(name)
    component = gone[0].name if len(gone) == 1 else kind.plural
    if expected is not None and found < expected:
        message = f"expected {expected} {kind.plural}, found {found}"
        evidence = [f"Found: {', '.join(part.name for part in parts) or 'none'}"]
        yield kind.symptom.at(component, f"{message}: {_are_gone(gone)}" if gone else message, evidence)
    elif expected is not None and kind.is_exact:
        if found > expected and name != "power_supplies":
            yield SURPLUS.at(kind.plural, f"expected {expected} {kind.plural}, found {found}")
    elif gone:
        yield kind.symptom.at(component, _are_gone(gone), [_ACKNOWLEDGE])
    elif name == "dimms":
        yield from _memory(case, parts)


def _expected(profile: Profile, kind: str) -> int | None:
    fabric, host = profile.fabric, profile.host
    return {
        "gpus": profile.gpus.count,
        "adapters": len(fabric.adapters) or fabric.count,
        "dimms": host.dimms,
        "drives": host.nvme_drives,
        "power_supplies": host.power_supplies,
    }[kind]


def _boot_drives(case: Case, drives: list[Part], gone: list[KnownPart]) -> Problem | None:
    cards = [controller.name for controller in case.parts("drive_controllers") if controller.is_boot_device]
    lost = [part for part in gone if part.is_boot_device]
    if any(drive.is_boot_device for drive in drives):
        return MIRROR.at(lost[0].name, _are_gone(lost), [_ACKNOWLEDGE]) if lost else None
    if lost:
        return BOOT_DRIVE.at("boot drive", f"there is no boot drive: {_are_gone(lost)}")
    return BOOT_DRIVE.at("boot drive", f"the boot card {cards[0]} has no drive") if cards else None


def _memory(case: Case, dimms: list[Part]) -> Iterator[Problem]:
    """The OS sees less than is fitted, so a profile that was written from a node is a lower bound."""
    expected, sizes = case.settings.profile.host.memory_gib, [dimm.size_bytes for dimm in dimms]
    found, cpus = sum(filter(None, sizes)) / _GIB, len(case.readings.parts.get("cpus", []))
    if expected and dimms and all(sizes):
        if found < expected:
            yield DIMM.at("DIMMs", f"expected {expected} GiB of memory, found {found:g} in {len(dimms)} DIMMs")
    elif len(dimms) > cpus > 0 and len(dimms) % cpus:
        yield UNEVEN.at("DIMMs", f"found {len(dimms)} DIMMs, which {cpus} CPUs cannot share evenly")


def _are_gone(parts: list[KnownPart]) -> str:
    return f"{listed([named(part.name, part.serial) for part in parts])} {'is' if len(parts) == 1 else 'are'} gone"


CENSUS = BmcCheck(
    "bmc_census",
    "Parts",
    _census,
    reads="`Processors`, `NetworkAdapters`, the lists of the other checks, and the parts that earlier runs saw",
    finds=(GPU, ADAPTER, DIMM, UNEVEN, DRIVE, MIRROR, BOOT_DRIVE, SUPPLY, SURPLUS, REPLACED),
)
