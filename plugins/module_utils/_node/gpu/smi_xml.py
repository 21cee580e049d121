"""Read `nvidia-smi -q -x`. Names vary with the GPU as well as the driver, so each value has a list of places."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from ..._core.errors import FleetError
from .report import (
    ClockPair,
    Clocks,
    Ecc,
    EccCounters,
    Fabric,
    Gpu,
    Memory,
    Mig,
    PcieLink,
    Power,
    Process,
    RemappedRows,
    Report,
    Temperature,
)

_LOST = "GPU is lost"
_NO_VALUE = re.compile(
    rf"\[?(|N/A|Not Supported|Not Found|Unknown Error|Insufficient Permissions|GPU requires reset|{_LOST}"
    r"|.*has been deprecated)\]?"
)
_NUMBER_AND_UNIT = re.compile(r"(-?\d{1,20}(?:\.\d+)?) ?(?:x|C|W|MHz|MiB)?")
_PCI_ADDRESS = re.compile(r"([0-9a-f]{4,8}):([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])")
_FLAGS = {"Enabled": True, "Disabled": False, "Yes": True, "No": False}


def parse_report(text: str) -> Report:
    log = _document(text)
    driver_version = _text(log, "driver_version")
    if driver_version is None:
        raise FleetError("nvidia-smi's XML has no driver version.")
    gpus = [_gpu(index, element) for index, element in enumerate(log.findall("gpu"))]
    return Report(driver_version, _text(log, "cuda_version"), gpus)


def sysfs_address(bus_id: str) -> str | None:
    """Turn nvidia-smi's 00000000:3B:00.0 into the kernel's 0000:3b:00.0."""
    match = _PCI_ADDRESS.fullmatch(bus_id.lower())
    return f"{int(match[1], 16):04x}:{match[2]}" if match else None


def _document(text: str) -> Element:
    # Warnings come before or after the document, on the same stream.
    start, end = text.find("<nvidia_smi_log>"), text.rfind("</nvidia_smi_log>")
    if not text.strip():
        raise FleetError("nvidia-smi printed nothing.")
    if start < 0:
        raise FleetError(f"nvidia-smi did not print its XML report, but: {' '.join(text.split())[:200]}")
    if end < start:
        raise FleetError(f"nvidia-smi's XML is cut off after {len(text)} characters.")
    document = text[start:end] + "</nvidia_smi_log>"
    # A job chooses its own name, and must not be able to spoil the report with characters that XML forbids.
    document = re.sub(r"(?<=<process_name>).*(?=</process_name>)", _harmless, document)
    try:
        return fromstring(document)
    except (ParseError, ValueError) as error:
        raise FleetError(f"nvidia-smi's XML is damaged ({error}).") from None


def _harmless(name: re.Match[str]) -> str:
    return re.sub(r"[\x00-\x1f<>]|&(?!(?:amp|lt|gt|quot|apos);)", "?", name[0])


def _gpu(index: int, gpu: Element) -> Gpu:
    address = sysfs_address(gpu.get("id", ""))
    if address is None:
        raise FleetError(f"nvidia-smi's XML has no PCI address for GPU {index}.")
    return Gpu(
        index=index,
        pci_address=address,
        module_id=_integer(gpu, "platformInfo/module_id", "module_id", "gpu_module_id"),
        uuid=_text(gpu, "uuid"),
        serial=_text(gpu, "serial"),
        name=_text(gpu, "product_name"),
        vbios_version=_text(gpu, "vbios_version"),
        lost=any((element.text or "").strip() == _LOST for element in gpu.iter() if element.tag != "process_name"),
        persistence_mode=_flag(gpu, "persistence_mode"),
        memory=Memory(_integer(gpu, "fb_memory_usage/total"), _integer(gpu, "fb_memory_usage/used")),
        ecc=Ecc(
            current=_flag(gpu, "ecc_mode/current_ecc"),
            pending=_flag(gpu, "ecc_mode/pending_ecc"),
            volatile=_ecc_counters(gpu, "ecc_errors/volatile"),
            aggregate=_ecc_counters(gpu, "ecc_errors/aggregate"),
            sram_threshold_exceeded=_flag(gpu, "ecc_errors/aggregate/sram_threshold_exceeded"),
        ),
        remapped_rows=RemappedRows(
            correctable=_integer(gpu, "remapped_rows/remapped_row_corr"),
            uncorrectable=_integer(gpu, "remapped_rows/remapped_row_unc"),
            pending=_flag(gpu, "remapped_rows/remapped_row_pending"),
            failure=_flag(gpu, "remapped_rows/remapped_row_failure"),
        ),
        mig=Mig(_flag(gpu, "mig_mode/current_mig"), _flag(gpu, "mig_mode/pending_mig")),
        power=_power(gpu),
        clocks=_clocks(gpu),
        throttle_reasons=_throttle_reasons(gpu),
        temperature=Temperature(
            gpu_celsius=_integer(gpu, "temperature/gpu_temp"),
            memory_celsius=_integer(gpu, "temperature/memory_temp"),
            margin_celsius=_integer(gpu, "temperature/gpu_temp_tlimit"),
        ),
        pcie=PcieLink(
            generation=_integer(gpu, "pci/pci_gpu_link_info/pcie_gen/current_link_gen"),
            max_generation=_integer(gpu, "pci/pci_gpu_link_info/pcie_gen/max_link_gen"),
            width=_integer(gpu, "pci/pci_gpu_link_info/link_widths/current_link_width"),
            max_width=_integer(gpu, "pci/pci_gpu_link_info/link_widths/max_link_width"),
            replays=_integer(gpu, "pci/replay_counter"),
        ),
        fabric=Fabric(_text(gpu, "fabric/state"), _text(gpu, "fabric/status"), _text(gpu, "fabric/health/summary")),
        processes=_processes(gpu),
    )


def _ecc_counters(gpu: Element, place: str) -> EccCounters:
    parity = _integer(gpu, f"{place}/sram_uncorrectable_parity")
    secded = _integer(gpu, f"{place}/sram_uncorrectable_secded")
    has_both_kinds = parity is not None and secded is not None
    # With one kind unknown, errors of the other still count, but its zero proves nothing.
    by_kind = (parity or 0) + (secded or 0) if has_both_kinds or parity or secded else None
    return EccCounters(
        sram_correctable=_integer(gpu, f"{place}/sram_correctable"),
        sram_uncorrectable=_integer(gpu, f"{place}/sram_uncorrectable") if by_kind is None else by_kind,
        dram_correctable=_integer(gpu, f"{place}/dram_correctable"),
        dram_uncorrectable=_integer(gpu, f"{place}/dram_uncorrectable"),
    )


def _power(gpu: Element) -> Power:
    def watts(*names: str) -> float | None:
        places = [f"{section}/{name}" for section in ("gpu_power_readings", "power_readings") for name in names]
        return _number(_text(gpu, *places))

    return Power(
        draw_watts=watts("power_draw", "average_power_draw", "instant_power_draw"),
        limit_watts=watts("requested_power_limit", "power_limit"),
        enforced_limit_watts=watts("current_power_limit", "enforced_power_limit"),
        default_limit_watts=watts("default_power_limit"),
        min_limit_watts=watts("min_power_limit"),
        max_limit_watts=watts("max_power_limit"),
    )


def _clocks(gpu: Element) -> Clocks:
    def pair(place: str) -> ClockPair | None:
        memory, graphics = _integer(gpu, f"{place}/mem_clock"), _integer(gpu, f"{place}/graphics_clock")
        return None if memory is None or graphics is None else ClockPair(memory, graphics)

    supported: list[ClockPair] = []
    for group in gpu.findall("supported_clocks/supported_mem_clock"):
        memory = _integer(group, "value")
        speeds = [_integer(element, ".") for element in group.findall("supported_graphics_clock")]
        supported.extend(ClockPair(memory, graphics) for graphics in speeds if memory and graphics)
    return Clocks(
        current=pair("clocks"),
        application=pair("applications_clocks"),
        default_application=pair("default_applications_clocks"),
        max=pair("max_clocks"),
        supported=supported,
    )


def _throttle_reasons(gpu: Element) -> list[str] | None:
    elements = [*gpu.findall("clocks_event_reasons/*"), *gpu.findall("clocks_throttle_reasons/*")]
    states = {element.tag.partition("_reason_")[2]: _text(element, ".") for element in elements}
    if not {"Active", "Not Active"} & set(states.values()):
        return None
    return [reason for reason, state in states.items() if state == "Active"]


def _processes(gpu: Element) -> list[Process] | None:
    listing = gpu.find("processes")
    if listing is None or (listing.text or "").strip() not in ("", "None"):
        return None
    return [
        Process(
            _integer(entry, "pid"), _text(entry, "process_name"), _text(entry, "type"), _integer(entry, "used_memory")
        )
        for entry in listing.findall("process_info")
    ]


def _text(parent: Element, *places: str) -> str | None:
    values = ((parent.findtext(place) or "").strip() for place in places)
    return next((value for value in values if not _NO_VALUE.fullmatch(value)), None)


def _number(text: str | None) -> float | None:
    match = _NUMBER_AND_UNIT.fullmatch(text or "")
    return float(match[1]) if match else None


def _integer(parent: Element, *places: str) -> int | None:
    number = _number(_text(parent, *places))
    return None if number is None else int(number)


def _flag(parent: Element, place: str) -> bool | None:
    return _FLAGS.get(_text(parent, place) or "")
