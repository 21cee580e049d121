"""Power a server through its BMC, with the requests that MAAS's Redfish driver sends."""

import base64
import json
import ssl
from collections.abc import Mapping
from http.client import HTTPException, HTTPSConnection
from typing import Any, Protocol

_TIMEOUT_SECONDS = 20


class PowerError(Exception):
    pass


class StayedOffError(PowerError):
    """The BMC accepted the request, and reports Off."""


class PowerDriver(Protocol):
    def power_on(self, parameters: Mapping[str, str]) -> None: ...

    def power_off(self, parameters: Mapping[str, str]) -> None: ...


class RedfishDriver:
    def power_on(self, parameters: Mapping[str, str]) -> None:
        """This restarts a server that is running."""
        system = _System(parameters)
        system.force_off_and_set_pxe()
        system.reset("On")
        if system.is_off():
            raise StayedOffError

    def power_off(self, parameters: Mapping[str, str]) -> None:
        _System(parameters).force_off_and_set_pxe()


class _System:
    def __init__(self, parameters: Mapping[str, str]) -> None:
        self._address = parameters["power_address"]
        self._login = base64.b64encode(f"{parameters['power_user']}:{parameters['power_pass']}".encode()).decode()
        if node_id := parameters.get("node_id"):
            self._uri = f"/redfish/v1/Systems/{node_id}"
        else:
            self._uri = self._send("GET", "/redfish/v1/Systems")["Members"][0]["@odata.id"].rstrip("/")

    def is_off(self) -> bool:
        return bool(self._send("GET", self._uri)["PowerState"] == "Off")

    def force_off_and_set_pxe(self) -> None:
        if not self.is_off():
            self.reset("ForceOff")
        boot = {"BootSourceOverrideEnabled": "Once", "BootSourceOverrideTarget": "Pxe"}
        self._send("PATCH", self._uri, {"Boot": boot}, etag=self._send("GET", self._uri).get("@odata.etag"))

    def reset(self, reset_type: str) -> None:
        self._send("POST", f"{self._uri}/Actions/ComputerSystem.Reset", {"ResetType": reset_type})

    def _send(self, method: str, uri: str, document: Any = None, etag: str | None = None) -> Any:
        headers = {"User-Agent": "MAAS", "Authorization": f"Basic {self._login}", "Content-Type": "application/json"}
        if etag:
            headers["If-Match"] = etag
        # MAAS does not verify a BMC's certificate.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        connection = HTTPSConnection(self._address, timeout=_TIMEOUT_SECONDS, context=context)
        try:
            connection.request(method, uri, json.dumps(document) if document else None, headers)
            response = connection.getresponse()
            body = response.read()
        except (OSError, HTTPException) as error:
            raise PowerError(f"Failed talking to node's BMC: {error}") from None
        finally:
            connection.close()
        if response.status >= 400:
            raise PowerError(
                f"Failed to complete power action: Redfish request failed with response status code: {response.status}."
            )
        return json.loads(body) if body else None
