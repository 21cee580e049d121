#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_account
short_description: Replace the factory password of BMCs
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Changes the password of the account that it logs in with, and proves the change by logging in with the new one.
  - With O(hosts), the new password is the host's C(bmc_new_password), or else is derived from C(bmc_password_secret)
    and C(node_serial). A host that has neither is not contacted.
  - C(bmc_password) stays the factory's. Every other task with O(hosts) finds out which password is in force.
  - For a later rotation, keep the value that is being replaced in C(bmc_old_password) or C(bmc_old_password_secret).
  - It can be killed at any point and run again. Refused logins are counted in C(bmc_logins.json) under
    C(gpufleet_state_dir), in check mode too, and no BMC is given a third within a minute.
options:
  new_password:
    description:
      - The password that one BMC is to have. With O(hosts), it comes from the inventory, as does O(password).
    type: str
  allow_unconfirmed:
    description:
      - Some BMCs show no serial until their first password has been changed. This lets the change go ahead all the
        same, and the serial is confirmed after it.
    type: bool
    default: false
  poll_interval:
    description:
      - Seconds between the change and the login that proves it. A BMC that is not ready then gets ten times as long.
    type: float
    default: 2
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes
seealso:
  - plugin: gpufleet.cluster.bmc_password
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Give each BMC the password that bmc_password_secret and its serial yield
  gpufleet.cluster.bmc_account:
    hosts: "{{ ansible_play_hosts }}"
  run_once: true
  delegate_to: localhost

- name: Change one BMC's password
  gpufleet.cluster.bmc_account:
    address: 10.0.0.7
    serial: 7XK2M93
    username: root
    password: "{{ vault_factory_password }}"
    new_password: "{{ vault_new_password }}"
  delegate_to: localhost
"""

RETURN = r"""
in_force:
  description: Which password the BMC has, V(new), or in check mode also V(factory) or V(old).
  returned: for one BMC
  type: str
  sample: new
hosts:
  description: The value above, and C(changed), for each host that has a new password and succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {in_force: new, changed: true}}
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC takes passwords of 13 to 20 characters, and the new one is shorter."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, serve_targets
from ..module_utils._bmc.account import account_step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    "new_password": {"type": "str", "no_log": True},
    "allow_unconfirmed": {"type": "bool", "default": False},
    "poll_interval": {"type": "float", "default": 2},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    serve_targets(module, lambda target, timeout: account_step(target, timeout, module.params["allow_unconfirmed"]))


if __name__ == "__main__":
    main()
