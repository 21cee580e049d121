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
_BIOS_VERSION = "2.1.5"
_FIRMWARE_VERSION = "7.10.30.00"
_SUPPLIES = 6
_GPUS = 8


def resources(machine: Machine, session_ids: Iterable[str]) -> dict[str, Json]:
    """Every resource, by URI."""
    return {
        ROOT: _root(machine),
        **_collection(SESSIONS, {id_: {"UserName": machine.spec.username} for id_ in session_ids}),
        **_collection(f"{ROOT}/Systems", {"System.Embedded.1": _system(machine)}),
        # It has the boot order, but not the override.
        f"{SYSTEM}/Settings": {"Boot": {"BootOrder": [], "BootSourceOverrideMode": None}},
        **_bios(machine),
        **_manager(machine),
        **_parts(machine),
        **_chassis(machine),
        **_firmware(),
    }


def _link(uri: str) -> Json:
    return {"@odata.id": uri}


def _collection(uri: str, members: dict[str, Json]) -> dict[str, Json]:
    by_uri = {f"{uri}/{id_}": {"Id": id_, "Name": id_, **member} for id_, member in members.items()}
    return {uri: {"Members": [_link(member) for member in by_uri], "Members@odata.count": len(by_uri)}, **by_uri}


def _status(healthy: bool = True) -> Json:
    return {"Health": "OK" if healthy else "Critical", "State": "Enabled"}


def _root(machine: Machine) -> Json:
    return {
        **{name: _link(f"{ROOT}/{name}") for name in ["Chassis", "Managers", "Registries", "Systems", "UpdateService"]},
        "Links": {"Sessions": _link(SESSIONS)},
        "Oem": {"Dell": {"ServiceTag": machine.spec.service_tag}},
        "Product": "Integrated Dell Remote Access Controller",
        "ProtocolFeaturesSupported": {"ExpandQuery": {"Levels": True, "MaxLevels": 1, "NoLinks": True}},
        "RedfishVersion": "1.18.0",
        "Vendor": "Dell",
    }


def _system(machine: Machine) -> Json:
    status = _status("failed_supply" not in machine.faults)
    progress = "MemoryInitializationStarted" if machine.in_post else "OSRunning"
    return {
        "@Redfish.Settings": {"SettingsObject": _link(f"{SYSTEM}/Settings"), "SupportedApplyTimes": ["OnReset"]},
        "Actions": {"#ComputerSystem.Reset": {"target": RESET, "ResetType@Redfish.AllowableValues": RESET_TYPES}},
        **{name: _link(f"{SYSTEM}/{name}") for name in ["Bios", "EthernetInterfaces", "Processors"]},
        "BiosVersion": _BIOS_VERSION,
        "Boot": {
            "BootSourceOverrideEnabled": machine.override_enabled,
            "BootSourceOverrideMode": "UEFI",
            "BootSourceOverrideTarget": machine.override_target,
            "BootSourceOverrideTarget@Redfish.AllowableValues": BOOT_TARGETS,
        },
        "BootProgress": {"LastState": progress if machine.powered else "None"},
        "Links": {"Chassis": [_link(CHASSIS)], "ManagedBy": [_link(MANAGER)]},
        "Manufacturer": "Dell Inc.",
        "Model": "PowerEdge XE9680",
        "PowerState": "On" if machine.powered else "Off",
        "SKU": machine.spec.service_tag,
        "SerialNumber": f"CNLAB00{machine.spec.service_tag[::-1]}",
        "Status": {**status, "HealthRollup": status["Health"]},
    }


def _bios(machine: Machine) -> dict[str, Json]:
    bios = machine.bios
    location = {"Location": [{"Language": "en", "Uri": f"{BIOS}/BiosRegistry"}]}
    return {
        BIOS: {
            "@Redfish.Settings": {"SettingsObject": _link(PENDING), "SupportedApplyTimes": ["OnReset"]},
            # On a real iDRAC, too, this version is not the one in the registry's name.
            "AttributeRegistry": "BiosAttributeRegistry.v1_0_3",
            "Attributes": {**bios.settings, "SetupPassword": None},
        },
        PENDING: {
            "Actions": {"Oem": {"DellManager.v1_0_0#DellManager.ClearPending": {"target": CLEAR_PENDING}}},
            "Attributes": dict(bios.pending),
            "Oem": {"Dell": {"Jobs": _link(JOBS)}},
        },
        f"{BIOS}/BiosRegistry": {"RegistryEntries": registry_entries(bios.settings, "lockdown" in machine.faults)},
        **_collection(f"{ROOT}/Registries", {"BaseMessages": {}, "BiosAttributeRegistry.v1_0_0": location}),
    }


def _manager(machine: Machine) -> dict[str, Json]:
    manager = {
        "FirmwareVersion": _FIRMWARE_VERSION,
        "Links": {"Oem": {"Dell": {"Jobs": _link(JOBS), "DellLCService": _link(LC_SERVICE)}}},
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
        **_collection(f"{ROOT}/Managers", {"iDRAC.Embedded.1": manager}),
        **_collection(JOBS, jobs),
        LC_SERVICE: {"Actions": {"#DellLCService.GetRemoteServicesAPIStatus": {"target": LC_STATUS}}},
    }


def _parts(machine: Machine) -> dict[str, Json]:
    cpus = {f"CPU.Socket.{socket}": {"ProcessorType": "CPU", "Status": _status()} for socket in (1, 2)}
    gpus = {
        f"Video.Slot.{21 + index}-1": {
            "FirmwareVersion": "96.00.74.00.01",
            "Model": "NVIDIA H100 80GB HBM3",
            "ProcessorType": "GPU",
            "SerialNumber": f"{machine.spec.service_tag}-GPU{index}",
            "Status": _status(),
        }
        for index in range(_GPUS)
    }
    port = {"MACAddress": machine.spec.mac.upper(), "LinkStatus": "LinkUp", "Status": _status()}
    return {
        **_collection(f"{SYSTEM}/Processors", {**cpus, **gpus}),
        **_collection(f"{SYSTEM}/EthernetInterfaces", {"NIC.Embedded.1-1-1": port}),
    }


def _chassis(machine: Machine) -> dict[str, Json]:
    supplies = [
        {"Name": f"PS{slot} Status", "Status": _status(slot > 1 or "failed_supply" not in machine.faults)}
        for slot in range(1, _SUPPLIES + 1)
    ]
    fans = [
        {"Name": f"System Board Fan{slot}A", "Reading": 8400, "ReadingUnits": "RPM", "Status": _status()}
        for slot in range(1, 7)
    ]
    inlet = {"Name": "System Board Inlet Temp", "ReadingCelsius": 22, "Status": _status()}
    chassis = {name: _link(f"{CHASSIS}/{name}") for name in ["Power", "Thermal"]}
    return {
        **_collection(f"{ROOT}/Chassis", {"System.Embedded.1": chassis}),
        f"{CHASSIS}/Power": {"PowerSupplies": supplies},
        f"{CHASSIS}/Thermal": {"Fans": fans, "Temperatures": [inlet]},
    }


def _firmware() -> dict[str, Json]:
    inventory = f"{ROOT}/UpdateService/FirmwareInventory"
    images = [
        ("Current-159", _BIOS_VERSION, "BIOS.Setup.1-1"),
        ("Installed-159", _BIOS_VERSION, "BIOS.Setup.1-1"),
        ("Previous-159", "1.3.6", "BIOS.Setup.1-1"),
        ("Installed-25227", _FIRMWARE_VERSION, "iDRAC.Embedded.1-1"),
    ]
    members = {f"{role}-{version}__{device}": {"Version": version} for role, version, device in images}
    return {f"{ROOT}/UpdateService": {"FirmwareInventory": _link(inventory)}, **_collection(inventory, members)}
