"""The firmware of the adapters and of their transceivers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...._core.errors import FleetError
from ...._core.findings import Action, Verdict
from ...._core.names import natural_key
from ...adapters import without_own_virtual_functions
from ..check import UNREADABLE, Check, NotApplicableError, Problem, Symptom
from ..node import Node
from . import sources, tools
from .compute import choose
from .tool_failures import tool_failures

WRONG = Symptom("wrong version", Verdict.DEGRADED, Action.FIX_CONFIG, "The version is none of the profile's")
MIXED = Symptom("mixed", Verdict.DEGRADED, Action.FIX_CONFIG, "Where the profile is silent: equal cards differ")
PENDING = Symptom("pending", Verdict.DEGRADED, Action.FIX_CONFIG, "Another version is flashed, and waits for a reset")
UNLISTED = Symptom("unlisted", Verdict.HEALTHY, Action.NONE, "The profile lists PSIDs, but not a compute adapter's")
MIXED_MODULES = Symptom("mixed", Verdict.HEALTHY, Action.NONE, "Where the profile is silent: equal modules differ")


def _adapters(node: Node) -> Iterator[Problem]:
    pinned, everything = node.profile.versions.adapter_firmware, node.read(sources.listing).adapters
    compute = choose(everything, node.profile.fabric).adapters
    by_psid: dict[str, dict[str, str]] = defaultdict(dict)
    psids = {*pinned, *(port.psid for port in compute if port.psid)}
    alike = [port for port in without_own_virtual_functions(everything) if port.psid in psids]
    for port in [port for port in everything if port in compute or port in alike]:
        if port.psid and port.firmware:
            by_psid[port.psid][port.name] = port.firmware
        elif port.psid or (pinned and port.kind != "efa"):
            yield UNREADABLE.at(port.name, f"{port.name} has no readable PSID or firmware version")
    if not by_psid:
        raise NotApplicableError("no compute adapter has a PSID")
    node.seen["versions"] = {"adapter_firmware": {psid: _distinct(found) for psid, found in sorted(by_psid.items())}}
    node.parts.update({f"adapter {port.name}": port.guid for port in compute if port.guid})
    node.facts["adapter_firmware"] = ", ".join(_distinct({port.name: port.firmware or "" for port in compute}))

    for psid, versions in by_psid.items():
        if psid in pinned:
            yield from _against(versions, pinned[psid], WRONG, "firmware")
            continue
        yield from _against(versions, [_most_common(versions)], MIXED, "firmware", f" like the other {psid} cards")
        if pinned:
            yield UNLISTED.at(psid, f"the profile gives no firmware version for {psid}", versions)
    yield from _pending(node)


def _pending(node: Node) -> Iterator[Problem]:
    try:
        answers = node.read(tools.flash_contents)
    except NotApplicableError:
        return
    for name, found in answers.results.items():
        if not _is_same(found["flashed"], found["running"]):
            yield PENDING.at(
                name, f"{name} runs firmware {found['running']}, and {found['flashed']} waits for a reboot"
            )
    yield from tool_failures(answers.failures)


def _transceivers(node: Node) -> Iterator[Problem]:
    pinned = node.profile.versions.transceiver_firmware
    try:
        answers = node.read(tools.transceivers)
    except NotApplicableError as reason:
        if pinned:
            raise FleetError(f"The profile gives the transceivers' firmware, but {reason}.") from None
        raise
    versions = {name: found["running"] for name, found in answers.results.items() if "running" in found}
    refusals = {name: found["refusal"] for name, found in answers.results.items() if "refusal" in found}
    yield from tool_failures(answers.failures | (refusals if pinned else {}))
    if not versions:
        raise NotApplicableError("no cable or transceiver has firmware that flint can read")
    node.facts["transceiver_firmware"] = ", ".join(_distinct(versions))
    if not refusals:
        node.seen["versions"] = {"transceiver_firmware": _distinct(versions)}

    if pinned:
        yield from _against(versions, pinned, WRONG, "transceiver firmware")
        return
    # The first number stands for the product.
    for product in sorted({version.partition(".")[0] for version in versions.values()}):
        alike = {name: version for name, version in versions.items() if version.startswith(f"{product}.")}
        yield from _against(alike, [_most_common(alike)], MIXED_MODULES, "transceiver firmware", " like the others")


def _against(
    versions: Mapping[str, str], right: Sequence[str], symptom: Symptom, what: str, why: str = ""
) -> Iterator[Problem]:
    for name, version in versions.items():
        if not any(_is_same(version, wanted) for wanted in right):
            yield symptom.at(name, f"{name} has {what} {version}, expected {' or '.join(right)}{why}")


def _is_same(version: str, other: str) -> bool:
    """The tools and the vendor's pages pad with zeros differently: 47.171.0001, 47.171.1."""
    return _by_value(version) == _by_value(other)


def _most_common(versions: Mapping[str, str]) -> str:
    """Of two that are equally common, the newer."""
    counts = Counter(versions.values())
    return max(counts, key=lambda version: (counts[version], _by_value(version)))


def _by_value(version: str) -> list[str | int]:
    """Leading zeros make no difference."""
    parts, _ = natural_key(version)
    return parts


def _distinct(versions: Mapping[str, str]) -> list[str]:
    return sorted(set(filter(None, versions.values())))


ADAPTERS = Check(
    tools.ADAPTER_FIRMWARE.check,
    "Adapter firmware",
    _adapters,
    "`board_id` and `fw_ver` in `/sys/class/infiniband`, and `flint query` or `mstflint query` if it is installed",
    (WRONG, MIXED, PENDING, UNLISTED),
    tools.ADAPTER_FIRMWARE.threshold,
)
TRANSCEIVERS = Check(
    tools.TRANSCEIVER_FIRMWARE.check,
    "Transceiver firmware",
    _transceivers,
    "`flint --linkx query` or `mstflint`, which need root. It must be installed only if the profile gives a version",
    (WRONG, MIXED_MODULES),
    tools.TRANSCEIVER_FIRMWARE.threshold,
)
