"""Ask the BMC, through the kernel's IPMI device."""

from __future__ import annotations

from ....._core.commands import CommandNotFoundError, CommandTimeoutError, Completed
from ....._core.errors import FleetError
from ...check import NotApplicableError, Threshold
from ...node import Probe
from ...sources import in_container
from ..parsers.sel import Summary, parse_summary

PATIENCE = Threshold(10, "for which the last answer stands while the BMC is busy or restarts")
IPMI_DEVICES = ("/dev/ipmi0", "/dev/ipmi/0", "/dev/ipmidev/0")


class NoBmcError(NotApplicableError):
    pass


class SilentBmcError(FleetError):
    """It is busy, or restarts."""


def need_a_bmc(probe: Probe) -> None:
    # A container sees its host's /sys.
    signs = IPMI_DEVICES if probe.read(in_container) else (*IPMI_DEVICES, "/sys/class/ipmi/ipmi0")
    if not any(probe.system.path(sign).exists() for sign in signs):
        raise NoBmcError("the kernel shows no IPMI device")


def ipmitool(probe: Probe, *arguments: str) -> Completed:
    """A table that broke off halfway is returned, since it may show a fault."""
    need_a_bmc(probe)
    try:
        # Times must not move with the caller's zone, or with summer time.
        answer = probe.system.run(["ipmitool", *arguments], probe.settings.timeout, {"TZ": "UTC"})
    except CommandNotFoundError:
        raise FleetError("This host has a BMC, but ipmitool is not installed. Install it.") from None
    except CommandTimeoutError as error:
        advice = "save the BMC's log and clear it" if arguments == ("sel", "elist") else "restart the BMC"
        raise SilentBmcError(f"{error} If that lasts, {advice}, or allow a longer `timeout`.") from None
    if answer.status != 0 and "Could not open device" in answer.complaint:
        raise FleetError("ipmitool cannot open /dev/ipmi0. Run this as root, with the module ipmi_devintf loaded.")
    if answer.status != 0 and "|" not in answer.stdout:
        raise SilentBmcError(answer.failure)
    return answer


def log_summary(probe: Probe) -> Summary:
    return parse_summary(ipmitool(probe, "sel", "info").checked().stdout)


def patience_seconds(probe: Probe, check: str) -> float:
    return 60 * probe.settings.threshold(check, "patience_minutes", PATIENCE.default)
