"""Open a connection to a BMC, and decide whether to trust it before anything is sent."""

from __future__ import annotations

import hashlib
import socket
import ssl
import threading
from dataclasses import dataclass
from functools import cache

from .._core.deadline import Deadline
from .._core.errors import FleetError
from .._core.http import tls_context
from .address import Address

# Loading the authorities costs more than a handshake, so all BMCs share the result.
_shared_context = cache(tls_context)
_CONTEXTS_LOCK = threading.Lock()


@dataclass
class Trust:
    """A pin decides alone. Without one, an authority must vouch for the certificate, or else it may be pinned."""

    name: str
    """What the operator calls this BMC."""
    validate: bool = True
    ca_path: str | None = None
    pin: str | None = None
    may_pin: bool = False
    must_pin: bool = False
    """Even if an authority vouches for it, because an old pin is to be replaced."""

    def connect(self, address: Address, deadline: Deadline) -> socket.socket:
        if address.scheme == "http":
            return _connect(address, deadline)
        if not self.validate:
            return _handshake(address, deadline, verify=False)
        if self.pin is None and not self.must_pin:
            try:
                return _handshake(address, deadline, verify=True, ca_path=self.ca_path)
            except ssl.SSLCertVerificationError as error:
                if not self.may_pin:
                    raise FleetError(self._untrusted(error.verify_message)) from None

        connection = _handshake(address, deadline, verify=False)
        fingerprint = hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()
        self.pin = self.pin or fingerprint
        if fingerprint != self.pin:
            connection.close()
            raise FleetError(self._changed(fingerprint))
        return connection

    def _untrusted(self, reason: str) -> str:
        return (
            f"The BMC's certificate is not trusted ({reason.rstrip('.')}). To pin it on first contact, run once with "
            "`-e bmc_pin_new_certs=true` (module option pin_new_certs). If your own authority signed it, set "
            "bmc_ca_path (ca_path)."
        )

    def _changed(self, fingerprint: str) -> str:
        return (
            f"The BMC's certificate has changed since it was pinned, so no credentials were sent: its SHA-256 is "
            f"{fingerprint}, not {self.pin}. If you know why, such as a new board or a reset BMC, run once with "
            f"`-e bmc_repin={self.name}` (module option repin)."
        )


def _connect(address: Address, deadline: Deadline) -> socket.socket:
    if deadline.expired:
        raise socket.timeout
    connection = socket.create_connection((address.host, address.port), timeout=deadline.remaining)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _handshake(address: Address, deadline: Deadline, verify: bool, ca_path: str | None = None) -> ssl.SSLSocket:
    with _CONTEXTS_LOCK:
        context = _shared_context(verify, ca_path)
    return context.wrap_socket(_connect(address, deadline), server_hostname=address.host)
