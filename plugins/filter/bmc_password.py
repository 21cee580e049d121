# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: bmc_password
short_description: Derive one BMC's password from the site's secret
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Returns the password that M(gpufleet.cluster.bmc_account) gives the server with this serial.
positional: serial
options:
  _input:
    description: The secret, as in C(bmc_password_secret).
    type: str
    required: true
  serial:
    description: The server's serial, as in C(node_serial).
    type: str
    required: true
"""

EXAMPLES = r"""
password: "{{ bmc_password_secret | gpufleet.cluster.bmc_password(node_serial) }}"
"""

RETURN = r"""
_value:
  description: The password, which has 19 characters.
  type: str
"""

from typing import Any

from ..plugin_utils._access.derivation import derive_password


def bmc_password(secret: object, serial: object) -> str:
    return derive_password(str(secret), str(serial))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"bmc_password": bmc_password}
