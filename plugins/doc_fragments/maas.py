# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  url:
    description:
      - Where MAAS is, such as V(https://maas.example.com:5443/MAAS). C(/MAAS) and C(/api/2.0) may be left out.
      - Prefer HTTPS, since the key and the BMC passwords travel in the requests.
      - Defaults to E(MAAS_URL) on the host that runs the task. Not needed when O(hosts) is empty.
    type: str
  api_key:
    description:
      - An administrator's API key, as C(maas apikey --username USER) prints it.
      - Defaults to E(MAAS_API_KEY) on the host that runs the task. Not needed when O(hosts) is empty.
    type: str
  validate_certs:
    description:
      - Whether to verify MAAS's certificate. Prefer O(ca_path) to switching this off.
    type: bool
    default: true
  ca_path:
    description:
      - A PEM file or directory of the authorities to trust, on the host that runs the task.
    type: path
  timeout:
    description:
      - Seconds that one request may take.
    type: float
    default: 60
  mac:
    description:
      - The MAC address from which the one machine network-boots. Machines are always found by it, never by name.
      - Required unless O(hosts) is given, which takes it from the host variable C(node_mac).
    type: str
notes:
  - Proxy settings in the environment are ignored, and redirects are not followed.
"""

    SITE = r"""
options:
  url:
    description: The address of MAAS, such as V(http://maas01:5240/MAAS). Defaults to E(MAAS_URL).
    type: str
  api_key:
    description: What C(maas apikey --username USER) prints for an administrator. Defaults to E(MAAS_API_KEY).
    type: str
  validate_certs:
    description: Whether to verify the certificate of an HTTPS address.
    type: bool
    default: true
  ca_path:
    description: The authorities to trust, as a PEM file or directory on the host that runs the task.
    type: path
  timeout:
    description: Seconds to wait for each of MAAS's answers.
    type: float
    default: 60
notes:
  - Every write is read back. One whose reply is lost is not sent again.
  - In check mode, a missing subnet or range that an earlier task would have made is a warning, not a failure.
"""
