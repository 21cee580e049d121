"""Which of a host's passwords its BMC has now."""

from __future__ import annotations

from .._fleet.variables import HostVariables


def password_in_force(host: HostVariables) -> str | None:
    return host.text("bmc_password")
