"""A stateful Redfish BMC that behaves like the iDRAC9 of a PowerEdge XE9680."""

from .simulated import FAULTS, LoggedRequest, SimulatedBmc
from .spec import BmcSpec, Chassis

__all__ = ["FAULTS", "BmcSpec", "Chassis", "LoggedRequest", "SimulatedBmc"]
