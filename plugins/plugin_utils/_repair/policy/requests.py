"""The one action that a ticket asks for."""

from __future__ import annotations

from ....module_utils._core.findings import Action, Finding, Verdict
from ..._ledger.records import Case, Outcome, Work
from . import attempts, incidents
from .server import Server
from .wording import NOUNS

_POWER = "Restore the power to {host}: check its cords, and the outlets and breakers of its PDUs."
_COOLING = "Restore the cooling of {host}: check its fans, its airflow and the temperature at its inlet."
_SUPPLY = "Check the cord and the feed of the power supply ({part}) of {host}, and replace the supply if they are good."
_GPU_POWER = "Reseat the power cables of the GPUs in {host}."
_CABLE = "Clean and reseat both ends of the cable at {part} of {host}, and replace it if that was done before."
_HOT_CABLE = "Check the airflow at {part} of {host}, and replace the hot transceiver if that is good."
_SLOWED = "Check the power delivery and the cooling of {host}, and replace the GPU ({part}) if they are good."
_FILESYSTEM = "Check and repair the filesystem ({part}) of {host}, and replace its drive if that has errors."
_DIMM = "Replace the memory module that the error names ({part}) in {host}."
_DRIVE = "Replace the drive that the error names ({part}) in {host}."
_CARD = "Reseat the card ({part}) in {host} with its riser and cables, and replace it if that was done before."
_GPU = "Replace the GPU ({part}) in {host}."
_BASEBOARD = "Have the vendor test the GPU baseboard of {host} ({part}), and replace it if it fails."
_VENDOR = "Have the vendor diagnose {host} with the support bundle, starting at {part}."
_CONFIGURATION = "Correct the configuration of {host}, or its profile if that is what is wrong: {message}."

_BY_CHECK_AND_CODE = {
    ("disk_space", "read-only"): _FILESYSTEM,
    ("fabric_cables", "overheated"): _HOT_CABLE,
    ("fabric_ports", "missing"): _CARD,
    ("gpu_ecc_mode", "awaits reboot"): _CONFIGURATION,
    ("gpu_slowdown", "hardware"): _SLOWED,
}
"""Where the tables below would ask for the wrong thing."""
_BY_CODE = (
    (("no power input",), _POWER),
    (("no power", "power brake", "Xid 54"), _GPU_POWER),
    (("fan", "fan error"), "Replace the fan ({part}) of {host}."),
    (("overheating", "thermal", "throttled", "too hot", "temperature"), _COOLING),
    (("power", "supply missing"), _SUPPLY),
    (("dimm", "memory"), _DIMM),
    (("drive", "boot drive", "RAID"), _DRIVE),
    (("filesystem",), _FILESYSTEM),
    (("transceiver hot", "hot transceiver"), _HOT_CABLE),
    (("transceiver", "cable"), _CABLE),
    (("gpu missing",), _BASEBOARD),
    (("gpu fault",), _GPU),
    (("adapter missing", "fatal bus error"), _CARD),
)
"""By words in the code."""
_BY_CHECK = (
    (("power_supplies", "bmc_power_supplies"), _SUPPLY),
    (("memory_", "bmc_memory"), _DIMM),
    (("disk_log", "nvme", "drive_", "md_raid", "zfs", "bmc_drives"), _DRIVE),
    (("gpu_count", "gpu_topology", "nvswitch", "nvlink", "sxid", "fabric_manager"), _BASEBOARD),
    (("pcie_", "gpu_pcie", "adapter_log", "rdma_loopback"), _CARD),
    (("fabric_", "ethernet", "roce", "rdma_pair"), _CABLE),
    (("gpu_containers", "gpu_driver"), _VENDOR),
    (("gpu_", "xid"), _GPU),
)
_OF_AN_INCIDENT = {
    incidents.RACK: "Check the power, the cooling and the switches of rack {shared}, before any one server.",
    incidents.SWITCH: "Check the switch {shared}, with its power and its cables, before any one server.",
    incidents.CAUSE: (
        "Find what these servers share that causes `{shared}`, such as a profile, a recent change, a service, a "
        "network or a feed, before touching any one of them."
    ),
}


def for_fault(server: Server) -> str:
    case = server.case
    if case.incident:
        kind, shared = incidents.bond_of(case.incident)
        return _OF_AN_INCIDENT[kind].format(shared=shared)
    known = [fault for fault in server.standing if fault.verdict is not Verdict.UNKNOWN]
    is_lost = not server.sighting.is_reachable and not any(fault.action is Action.TICKET for fault in known)
    if not known or is_lost or server.severity is Verdict.UNKNOWN:
        return for_silence(server)
    fault = next((fault for fault in known if fault.code == "no power input"), known[0])
    return _wording(fault).format(host=server.sighting.name, part=fault.component, message=fault.message.rstrip("."))


def for_silence(server: Server) -> str:
    sighting = server.sighting
    if any(fault.code == "no power input" for fault in server.faults):
        return _POWER.format(host=sighting.name)
    if sighting.power == "off":
        return f"Power {sighting.name} on, unless somebody is working on it."
    if not sighting.is_reachable:
        return f"Look at the console of {sighting.name}, and bring it back onto the network."
    retests = attempts.of(server.case, [Work.RETEST])
    unclear = [retest.detail for retest in retests[-1:] if retest.outcome is not Outcome.DONE and retest.detail]
    why = next(iter([finding.message for finding in server.showing(Verdict.UNKNOWN)] + unclear), None)
    if why is None:
        return f"Run `gpufleet check` on {sighting.name}, and mend what it reports."
    return f"Mend what keeps {sighting.name} from being checked: {why.rstrip('.')}."


def for_jobs(server: Server) -> str:
    return f"End or move what still runs on {server.sighting.name}, and then reboot it."


def for_jobs_before_a_retest(server: Server) -> str:
    return f"End or move what still runs on {server.sighting.name}, so that it can be retested."


def for_scheduler(server: Server) -> str:
    return f"Find out why {server.sighting.name} cannot be drained or resumed in the scheduler."


def for_link(server: Server, link: Case) -> str:
    name = server.draft.subjects[link.serial].name
    return f"See to the link {name}, which waits for {link.waiting_for.rstrip('.') or 'a pass that reads the fabric'}."


def for_return(server: Server) -> str:
    return f"Check {server.sighting.name} and resume it, which the fleet may not do while heal_drain is off."


def by_hand(server: Server, fix: Work) -> str:
    return f"Give {server.sighting.name} a {NOUNS[fix]}, which the fleet is not allowed to do by itself."


def still_there(server: Server, seen: str) -> str:
    name = server.sighting.name
    text = f"{name} is not well yet. {seen}"
    if any(finding.check == "bmc_events" for finding in server.sighting.findings):
        text += f" An old event of its BMC counts until health.yml --limit {name} -e health_bmc_acknowledge=true."
    if server.failed_findings and server.case.removed_at is None:
        text += (
            f" A host in service is not retested, so a failed test counts until accept.yml --limit {name} passes it."
        )
    return text


def _wording(fault: Finding) -> str:
    if (fault.check, fault.code) in _BY_CHECK_AND_CODE:
        return _BY_CHECK_AND_CODE[fault.check, fault.code]
    if fault.action is Action.FIX_CONFIG or fault.check in ("mounts", "lustre", "disk_space"):
        return _CONFIGURATION
    # A GPU's memory is no DIMM.
    is_gpu_memory = fault.check.startswith("gpu_") and "memory" in fault.code
    by_code = [text for words, text in _BY_CODE if not is_gpu_memory and _has_word(fault.code, words)]
    by_check = [text for starts, text in _BY_CHECK if fault.check.startswith(starts)]
    return next(iter(by_code + by_check), _VENDOR)


def _has_word(code: str, words: tuple[str, ...]) -> bool:
    return any(f" {word} " in f" {code} " for word in words)
