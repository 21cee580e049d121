"""The boot override: where the server boots from next, whatever its boot order says."""

from __future__ import annotations

import contextlib
from dataclasses import asdict, dataclass, replace

from .._core.errors import FleetError, did_you_mean
from .._core.steps import Step
from .documents import Json, dig, link, text
from .errors import UnansweredWriteError
from .server import Server
from .visit import Visit

_DEVICE = "BootSourceOverrideTarget"
_ENABLED = "BootSourceOverrideEnabled"
_MODE = "BootSourceOverrideMode"


@dataclass(frozen=True)
class Override:
    device: str = "None"
    persistent: bool = False

    @classmethod
    def read(cls, boot: Json) -> Override:
        device, enabled = text(boot, _DEVICE), text(boot, _ENABLED)
        if device in (None, "None") or enabled == "Disabled":
            return cls()
        return cls(str(device), enabled == "Continuous")

    def to_redfish(self) -> Json:
        if self.device == "None":
            return {_ENABLED: "Disabled"}
        return {_ENABLED: "Continuous" if self.persistent else "Once", _DEVICE: self.device}


def read_boot(server: Server) -> tuple[str, Json]:
    """The URI that takes the override, and the Boot object that holds it."""
    boot = server.system.get("Boot") or {}
    settings_uri = link(server.system, "@Redfish.Settings", "SettingsObject")
    if settings_uri:
        # iDRAC10 and the DGX take it only here. iDRAC9 and Lenovo have this object too, but without the override.
        settings = server.client.get_staged(settings_uri)
        staged = (settings.body.get("Boot") if settings else None) or {}
        if settings is None or _DEVICE in staged:
            return settings_uri, {**boot, **{key: value for key, value in staged.items() if value is not None}}
    return server.system["@odata.id"], boot


def boot_step(visit: Visit, device: str, persistent: bool) -> Step:
    wanted = Override(device, persistent and device != "None")
    uri, boot = read_boot(visit.server)
    current = Override.read(boot)
    mode = _mode(visit.server, boot) if device != "None" else {}
    would_boot_legacy = bool(mode) and boot.get(_MODE) == "Legacy"
    if current == wanted and not would_boot_legacy:
        return Step(result=asdict(current))
    if visit.memo.get("sent"):
        return _after_the_write(visit, wanted, current, would_boot_legacy)

    _check_offered(boot, wanted)
    step = Step(result=asdict(wanted), changed=True, before=asdict(current), after=asdict(wanted))
    if not visit.check_mode:
        with contextlib.suppress(UnansweredWriteError):
            visit.server.client.patch(uri, {"Boot": {**wanted.to_redfish(), **mode}})
            visit.memo["answered"] = True
        visit.memo.update(sent=True, before=asdict(current))
        step.waiting_for = "the BMC to show the boot override"
    return step


def _after_the_write(visit: Visit, wanted: Override, current: Override, would_boot_legacy: bool) -> Step:
    waiting = Step(waiting_for="the BMC to show the boot override")
    if would_boot_legacy:
        return waiting
    # Some Supermicros show a UEFI network boot under this name. Where it stood there before, it proves no write.
    is_renamed = visit.server.manufacturer == "supermicro" and (wanted.device, current.device) == (
        "Pxe",
        "UefiBootNext",
    )
    if is_renamed and (visit.memo.get("answered") or visit.memo["before"] != asdict(current)):
        current = replace(current, device=wanted.device)
        if current == wanted:
            return Step(result=asdict(current))
    if not wanted.persistent and current == Override(wanted.device, persistent=True):
        warning = f"The BMC made the one-time boot from {wanted.device} persistent. Set the device to None afterwards."
        return Step(result={**asdict(current), "warnings": [warning]})
    return waiting


def _mode(server: Server, boot: Json) -> Json:
    """Sent only where it is needed, since some BMCs reject it even when it does not change."""
    falls_back_to_legacy = server.manufacturer == "supermicro" and _MODE in boot
    is_unset_and_only_choice = boot.get(_MODE) is None and boot.get(f"{_MODE}@Redfish.AllowableValues") == ["UEFI"]
    return {_MODE: "UEFI"} if falls_back_to_legacy or is_unset_and_only_choice else {}


def _check_offered(boot: Json, wanted: Override) -> None:
    for key, value in wanted.to_redfish().items():
        offered = dig(boot, f"{key}@Redfish.AllowableValues")
        if offered and value not in offered:
            raise FleetError(
                f"This BMC does not offer the boot override {value}, only {', '.join(offered)}."
                f"{did_you_mean(value, offered)}"
            )
