"""Ask the tools that talk to the adapters. They are slow and occupy the firmware, so their answers are reused."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...._core.errors import FleetError
from ...._core.fanout import Outcomes, fan_out
from ... import platform
from ...adapters import Adapter
from ..check import NotApplicableError, Threshold
from ..node import Probe
from . import sources, tool_answers
from .tool_answers import Fields

# A distribution's own libfabric may be built without EFA.
FI_INFO = "/opt/amazon/efa/bin/fi_info"
_FLINT, _MLXLINK = ("flint", "mstflint"), ("mlxlink", "mstlink")


@dataclass(frozen=True)
class Reuse:
    check: str
    default_minutes: float

    @property
    def threshold(self) -> dict[str, Threshold]:
        return {"reuse_minutes": Threshold(self.default_minutes, "For how long the tool's last answer is reused")}

    def seconds(self, probe: Probe) -> float:
        if not probe.memory.reuses_answers:
            return 0
        return 60 * probe.settings.threshold(self.check, "reuse_minutes", self.default_minutes)


ADAPTER_FIRMWARE = Reuse("adapter_firmware", 60)
TRANSCEIVER_FIRMWARE = Reuse("transceiver_firmware", 60)
CABLES = Reuse("fabric_cables", 10)
EFA = Reuse("efa", 10)


def flash_contents(probe: Probe) -> Outcomes[Fields]:
    adapters, flint = _within_reach(probe), _find(probe, _FLINT)

    def ask(adapter: Adapter) -> Fields:
        return tool_answers.parse_flint(probe.run(flint, "-d", str(adapter.pci_address), "query").checked().stdout)

    return _ask_each(probe, ADAPTER_FIRMWARE, adapters, ask)


def transceivers(probe: Probe) -> Outcomes[Fields]:
    adapters, flint = _within_reach(probe), _find(probe, _FLINT)

    def ask(adapter: Adapter) -> Fields:
        answer = probe.run(flint, "-d", str(adapter.pci_address), "--linkx", "--downstream_device_ids", "1", "query")
        return tool_answers.parse_linkx(answer)

    return _ask_each(probe, TRANSCEIVER_FIRMWARE, adapters, ask)


def cables(probe: Probe) -> Outcomes[Fields]:
    adapters, mlxlink = _within_reach(probe), _find(probe, _MLXLINK)

    def ask(adapter: Adapter) -> Fields:
        answer = probe.run(mlxlink, "-d", str(adapter.pci_address), "-m", "-c", "--json")
        # Newer versions put their complaint into the JSON.
        is_json = answer.stdout.lstrip().startswith("{")
        fields = tool_answers.parse_mlxlink(answer.stdout if is_json else answer.checked().stdout)
        if fields["State"] == "Active" and "Raw Physical BER" not in fields:
            raise FleetError("mlxlink's answer gives no bit error rate.")
        return fields

    # What a port said while it was down must not outlast that.
    return _ask_each(probe, CABLES, adapters, ask, is_lasting=lambda fields: fields["State"] == "Active")


def efa_domains(probe: Probe) -> Outcomes[Fields]:
    """Under `libfabric`: the adapters that it can use."""
    if not probe.system.path(FI_INFO).exists():
        raise NotApplicableError(f"{FI_INFO} is not installed")
    names = {port.name for port in probe.read(sources.listing).adapters if port.kind == "efa"}

    def ask(_: str) -> Fields:
        return tool_answers.parse_fi_info(probe.run(FI_INFO, "-p", "efa"))

    return _reusing(probe, EFA, {"libfabric": " ".join(sorted(names))}, ask, lambda found: names <= found.keys())


def _within_reach(probe: Probe) -> dict[str, Adapter]:
    compute = sources.compute_of(probe)
    adapters = {port.name: port for port in compute.adapters if port.is_whole_connectx and port.has_link}
    if not adapters:
        raise NotApplicableError("no compute adapter with a link is a ConnectX card of this host's own")
    if not compute.is_certain:
        raise NotApplicableError("the compute adapters are not known: name them in fabric.adapters")
    if platform.is_container(probe.system) or platform.is_locked_down(probe.system):
        raise NotApplicableError("no tool can reach the adapters from a container, or under Secure Boot")
    return adapters


def _find(probe: Probe, names: tuple[str, ...]) -> str:
    for name in names:
        if probe.system.has_program(name):
            return name
    raise NotApplicableError(f"neither {' nor '.join(names)} is installed")


def _ask_each(
    probe: Probe,
    reuse: Reuse,
    adapters: Mapping[str, Adapter],
    ask: Callable[[Adapter], Fields],
    is_lasting: Callable[[Fields], bool] = lambda _: True,
) -> Outcomes[Fields]:
    states = {name: f"{port.pci_address} {port.firmware} {port.rate_gbps}" for name, port in adapters.items()}
    return _reusing(probe, reuse, states, lambda name: ask(adapters[name]), is_lasting)


def _reusing(
    probe: Probe,
    reuse: Reuse,
    states: Mapping[str, str],
    ask: Callable[[str], Fields],
    is_lasting: Callable[[Fields], bool],
) -> Outcomes[Fields]:
    """An answer is dropped early when its subject's state changes, or when a pass leaves it out for having no link."""
    now = probe.memory.now
    kept = {
        name: entry
        for name, entry in probe.memory.notes.get(reuse.check, {}).items()
        if entry["state"] == states.get(name) and 0 <= now - entry["at"] < reuse.seconds(probe)
    }
    fresh = fan_out({name: name for name in states if name not in kept}, ask, width=len(states))
    answers = {name: entry["answer"] for name, entry in kept.items()} | fresh.results
    for name, answer in fresh.results.items():
        if is_lasting(answer):
            kept[name] = {"state": states[name], "at": now, "answer": answer}
    probe.memory.note(reuse.check, kept)
    return Outcomes({name: answers[name] for name in states if name in answers}, fresh.failures)
