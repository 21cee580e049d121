"""Find the server behind a BMC, and make sure that it is the one that was meant."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from .._core.errors import FleetError
from .client import Client
from .documents import Json, dig, link, text
from .errors import WrongSerialError

RESET_ACTION = "#ComputerSystem.Reset"

# SystemHardwareInitializationComplete is not among them: Supermicro stays there while the OS runs.
_POST_STAGES = {
    "PrimaryProcessorInitializationStarted",
    "BusInitializationStarted",
    "MemoryInitializationStarted",
    "SecondaryProcessorInitializationStarted",
    "PCIResourceConfigStarted",
}


@dataclass
class Server:
    """The server as it was at the start of this pass."""

    client: Client
    root: Json
    system: Json
    all_systems: list[Json]
    """A GPU baseboard can be a system of its own."""

    @property
    def power_state(self) -> str:
        """on, off, powering_on, powering_off, paused or unknown."""
        return re.sub("(?<=[a-z])(?=[A-Z])", "_", text(self.system, "PowerState") or "unknown").lower()

    @property
    def manufacturer(self) -> str:
        """Its first word in lower case, such as dell, supermicro or nvidia."""
        return (text(self.system, "Manufacturer") or "").lower().partition(" ")[0]

    @property
    def in_post(self) -> bool:
        return self.power_state == "on" and text(self.system, "BootProgress", "LastState") in _POST_STAGES

    @property
    def can_expand(self) -> bool:
        return bool(dig(self.root, "ProtocolFeaturesSupported", "ExpandQuery", "NoLinks"))

    @property
    def own_systems(self) -> list[Json]:
        """The server and its GPU baseboard, which has no BIOS. A further system that has one is another server."""
        return [system for system in self.all_systems if system is self.system or "Bios" not in system]

    @cached_property
    def manager(self) -> Json:
        return self.follow(self.system, "Links", "ManagedBy")

    @cached_property
    def chassis(self) -> Json:
        return self.follow(self.system, "Links", "Chassis")

    def follow(self, document: Json, *keys: str) -> Json:
        """The resource that a link names. Empty if there is no such link."""
        uri = link(document, *keys)
        return self.client.get(uri) if uri else {}

    def members(self, document: Json, *keys: str) -> list[Json]:
        """The members of the collection that a link names. Empty if there is no such link."""
        uri = link(document, *keys)
        return self.client.members(uri, self.can_expand) if uri else []

    def allowed_values(self, action: Json, parameter: str) -> list[str]:
        """They are in the action or in its ActionInfo. Empty if the BMC does not say."""
        offered = action.get(f"{parameter}@Redfish.AllowableValues")
        if not offered and action.get("@Redfish.ActionInfo"):
            entries = self.client.get(action["@Redfish.ActionInfo"]).get("Parameters") or []
            offered = next((entry.get("AllowableValues") for entry in entries if entry.get("Name") == parameter), None)
        return list(offered or [])


def serial_of(system: Json) -> str | None:
    """What the label on the server says. Dell's SerialNumber is the board's."""
    is_dell = (text(system, "Manufacturer") or "").startswith("Dell")
    return (text(system, "SKU") if is_dell else None) or text(system, "SerialNumber")


def find_server(client: Client, expected_serial: str | None) -> Server:
    root = client.get("/redfish/v1/")
    systems_uri = link(root, "Systems")
    systems = client.members(systems_uri, expand=False) if systems_uri else []
    if not systems:
        raise FleetError("The Redfish service at this address has no server. Check that the address is a BMC's.")

    candidates = [system for system in systems if "Bios" in system and dig(system, "Actions", RESET_ACTION)] or systems
    if expected_serial:
        candidates = _with_serial(candidates, expected_serial)
    if len(candidates) > 1:
        raise FleetError(
            f"This BMC has several servers ({_serials(candidates)}). Choose one with node_serial (serial)."
        )
    return Server(client, root, candidates[0], systems)


def _with_serial(systems: list[Json], expected: str) -> list[Json]:
    matching = [system for system in systems if (serial_of(system) or "").casefold() == expected.strip().casefold()]
    if not matching:
        raise WrongSerialError(
            f"This BMC's server has the serial {_serials(systems)}, not {expected}, so it was left alone. "
            "Correct bmc_address or node_serial, or the cabling."
        )
    return matching


def _serials(systems: list[Json]) -> str:
    return ", ".join(serial_of(system) or "(none)" for system in systems)
