"""What a GET returns, in the shapes of iDRAC9 7.x."""

from collections.abc import Iterable

from .attributes import registry_entries
from .https import Json
from .machine import RESET_TYPES, Machine

ROOT = "/redfish/v1"
SESSIONS = f"{ROOT}/SessionService/Sessions"
SYSTEM = f"{ROOT}/Systems/System.Embedded.1"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
BIOS = f"{SYSTEM}/Bios"
PENDING = f"{BIOS}/Settings"
CLEAR_PENDING = f"{PENDING}/Actions/Oem/DellManager.ClearPending"
CHASSIS = f"{ROOT}/Chassis/System.Embedded.1"
MANAGER = f"{ROOT}/Managers/iDRAC.Embedded.1"
JOBS = f"{MANAGER}/Oem/Dell/Jobs"
LC_SERVICE = f"{MANAGER}/Oem/Dell/DellLCService"
LC_STATUS = f"{LC_SERVICE}/Actions/DellLCService.GetRemoteServicesAPIStatus"

BOOT_TARGETS = ["None", "Pxe", "Floppy", "Cd", "Hdd", "BiosSetup", "Utilities", "UefiTarget", "SDCard", "UefiHttp"]
BIOS_VERSION = "2.1.5"
FIRMWARE_VERSION = "7.10.30.00"


def resources(machine: Machine, session_ids: Iterable[str]) -> dict[str, Json]:
    """Every resource, by URI."""
    return {
        ROOT: _root(machine),
        **collection(SESSIONS, {id_: {"UserName": machine.spec.username} for id_ in session_ids}),
        **collection(f"{ROOT}/Systems", {"System.Embedded.1": _system(machine)}),
        # It has the boot order, but not the override.
        f"{SYSTEM}/Settings": {"Boot": {"BootOrder": [], "BootSourceOverrideMode": None}},
        **_bios(machine),
        **_manager(machine),
    }


def link(uri: str) -> Json:
    return {"@odata.id": uri}


def collection(uri: str, members: dict[str, Json]) -> dict[str, Json]:
    by_uri = {f"{uri}/{id_}": {"Id": id_, "Name": id_, **member} for id_, member in members.items()}
    return {uri: {"Members": [link(member) for member in by_uri], "Members@odata.count": len(by_uri)}, **by_uri}


def health(state: str | None = "OK") -> Json:
    return {"Health": state, "State": "Enabled"}


def _root(machine: Machine) -> Json:
    return {
        **{name: link(f"{ROOT}/{name}") for name in ["Chassis", "Managers", "Registries", "Systems", "UpdateService"]},
        "Links": {"Sessions": link(SESSIONS)},
        "Oem": {"Dell": {"ServiceTag": machine.spec.service_tag, "ManagerMACAddress": machine.spec.bmc_mac}},
        "Product": "Integrated Dell Remote Access Controller",
        "ProtocolFeaturesSupported": {"ExpandQuery": {"Levels": True, "MaxLevels": 1, "NoLinks": True}},
        "RedfishVersion": "1.18.0",
        "Vendor": "Dell",
    }


def _system(machine: Machine) -> Json:
    progress = "MemoryInitializationStarted" if machine.in_post else "OSRunning"
    return {
        "@Redfish.Settings": {"SettingsObject": link(f"{SYSTEM}/Settings"), "SupportedApplyTimes": ["OnReset"]},
        "Actions": {"#ComputerSystem.Reset": {"target": RESET, "ResetType@Redfish.AllowableValues": RESET_TYPES}},
        "Bios": link(BIOS),
        "BiosVersion": BIOS_VERSION,
        "Boot": {
            "BootSourceOverrideEnabled": machine.override_enabled,
            "BootSourceOverrideMode": "UEFI",
            "BootSourceOverrideTarget": machine.override_target,
            "BootSourceOverrideTarget@Redfish.AllowableValues": BOOT_TARGETS,
        },
        "BootProgress": {"LastState": progress if machine.powered else "None"},
        "Links": {"Chassis": [link(CHASSIS)], "ManagedBy": [link(MANAGER)]},
        "Manufacturer": "Dell Inc.",
        "Model": "PowerEdge XE9680",
        "PowerState": "On" if machine.powered else "Off",
        "SKU": machine.spec.service_tag,
        "SerialNumber": f"CNLAB00{machine.spec.service_tag[::-1]}",
    }


def _bios(machine: Machine) -> dict[str, Json]:
    bios = machine.bios
    location = {"Location": [{"Language": "en", "Uri": f"{BIOS}/BiosRegistry"}]}
    return {
        BIOS: {
            "@Redfish.Settings": {"SettingsObject": link(PENDING), "SupportedApplyTimes": ["OnReset"]},
            # On a real iDRAC, too, this version is not the one in the registry's name.
            "AttributeRegistry": "BiosAttributeRegistry.v1_0_3",
            "Attributes": {**bios.settings, "SetupPassword": None},
        },
        PENDING: {
            "Actions": {"Oem": {"DellManager.v1_0_0#DellManager.ClearPending": {"target": CLEAR_PENDING}}},
            "Attributes": dict(bios.pending),
            "Oem": {"Dell": {"Jobs": link(JOBS)}},
        },
        f"{BIOS}/BiosRegistry": {"RegistryEntries": registry_entries(bios.settings, "lockdown" in machine.faults)},
        **collection(f"{ROOT}/Registries", {"BaseMessages": {}, "BiosAttributeRegistry.v1_0_0": location}),
    }


def _manager(machine: Machine) -> dict[str, Json]:
    manager = {
        "FirmwareVersion": FIRMWARE_VERSION,
        "Links": {"Oem": {"Dell": {"Jobs": link(JOBS), "DellLCService": link(LC_SERVICE)}}},
        "ManagerType": "BMC",
        "Model": "16G Monolithic",
    }
    jobs: dict[str, Json] = {
        job.id: {
            "JobState": job.state,
            "JobType": "BIOSConfiguration",
            "MessageId": job.message[0],
            "Message": job.message[1],
            "Name": "Configure: BIOS.Setup.1-1",
        }
        for job in machine.bios.jobs.values()
    }
    return {
        **collection(f"{ROOT}/Managers", {"iDRAC.Embedded.1": manager}),
        **collection(JOBS, jobs),
        LC_SERVICE: {"Actions": {"#DellLCService.GetRemoteServicesAPIStatus": {"target": LC_STATUS}}},
    }
