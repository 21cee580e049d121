"""Read the counters that UFM has collected. They are as old as its last sample."""

from __future__ import annotations

import csv
from urllib.parse import urlsplit

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.http import HttpClient
from ..connection import Connection
from ..model import Fabric
from ..port_counters import Counters
from .client import NoDataError, RefusedError, UfmClient
from .ports import PortNames
from .telemetry import Ports, read_csv, read_session

# UFM keeps this session for itself, so nothing has to be created.
_DEFAULT_SESSION = "/monitoring/session/0/data"
_DEFAULT_PAGE = "/labels/csv/metrics"


def counters_with_ufm(connection: Connection, fabric: Fabric) -> Counters:
    try:
        if connection.telemetry_url:
            ports = _from_telemetry(connection, connection.telemetry_url)
        else:
            ports = read_session(UfmClient(connection).read_object(_DEFAULT_SESSION))
    except NoDataError as error:
        return Counters(gaps=[str(error)])
    except RefusedError as error:
        raise FleetError(f"{error} The counters can also be read from its telemetry: set telemetry_url.") from None
    names = PortNames(fabric.port_guids)
    linked = {names.of_node(end): port for end, port in ports.items() if names.of_node(end) in fabric.link_at}
    return Counters(linked, [] if linked else ["UFM gave counters for none of these ports. Check its telemetry."])


def _from_telemetry(connection: Connection, url: str) -> Ports:
    """The endpoint takes no login, so none is sent."""
    client = HttpClient(url, connection.validate_certs, connection.ca_path, ca_variable="ufm_ca_path")
    path = urlsplit(url).path.rstrip("/") or _DEFAULT_PAGE
    try:
        response = client.send("GET", path, {}, None, Deadline(connection.timeout))
    except FleetError as error:
        raise FleetError(f"UFM's telemetry at {error} It may listen only on the loopback of UFM's host.") from None
    if response.status != 200:
        raise FleetError(f"UFM's telemetry answered {path} with {response.status}. Check telemetry_url.")
    try:
        return read_csv(response.text)
    except csv.Error:
        raise FleetError(f"UFM's telemetry answered {path} with something other than CSV.") from None
