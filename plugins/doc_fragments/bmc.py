# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  address:
    description:
      - One BMC, as a host, a host:port or a URL. Give this or O(hosts).
      - With O(hosts), it is each host's C(bmc_address), or else what M(gpufleet.cluster.bmc_discovery) has found.
    type: str
  username:
    description:
      - The BMC account. With O(hosts), it overrides every host's C(bmc_username).
    type: str
  password:
    description:
      - The account's password. With O(hosts), it overrides every host's C(bmc_password).
      - Without it, each host's BMC gets the password in force, which M(gpufleet.cluster.bmc_account) may have changed.
      - A wrong one is tried once, and no BMC gets a third within a minute, because that locks the caller out.
    type: str
  serial:
    description:
      - The serial that the server must have, which on a Dell is the service tag. With another, nothing is written.
      - With O(hosts), it is each host's C(node_serial).
    type: str
  validate_certs:
    description:
      - Whether the BMC's certificate must match its pin or, without a pin, be signed by a trusted authority.
      - If it is not given, each host's C(bmc_validate_certs) decides, and failing that it is V(true).
      - For self-signed certificates, use O(pin_new_certs) instead of turning this off.
    type: bool
  ca_path:
    description:
      - A PEM file of the authorities to trust in place of the system's, on the host that runs the task.
      - With O(hosts), it overrides every host's C(bmc_ca_path).
    type: str
  pin_new_certs:
    description:
      - Trust and pin the certificate of a BMC that has no pin yet and that no authority vouches for.
      - Pins are kept on the controller, in C(bmc_pins.json) under C(gpufleet_state_dir). A new one counts as a change.
      - A certificate that differs from its pin is refused all the same, before any credentials are sent.
    type: bool
    default: false
  repin:
    description:
      - Inventory names or addresses of BMCs whose pin is replaced by the certificate that they show now.
    type: list
    elements: str
    default: []
  timeout:
    description:
      - Seconds for one request, from connecting to the last byte. A BMC whose read runs out of them fails at once.
    type: float
    default: 60
requirements:
  - The Python package C(redfish), on the host that runs the task
"""

    SHUTDOWN = r"""
options:
  shutdown_timeout:
    description:
      - Seconds that the operating system gets to shut down after the power button is pressed.
    type: int
    default: 300
  force:
    description:
      - Cut the power of a server that has not shut down within O(shutdown_timeout). Otherwise that server fails.
      - With a O(shutdown_timeout) of V(0), the power is cut without asking first.
    type: bool
    default: false
"""
