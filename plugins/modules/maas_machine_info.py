#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_machine_info
short_description: Read what MAAS knows about machines
version_added: 0.1.0
description:
  - Looks up one machine, or the whole fleet in one task, by MAC address.
  - A MAC address that MAAS does not know is no failure. It has RV(exists=false).
author: The gpufleet.cluster maintainers
options:
  gather:
    description:
      - What to return beyond the summary. V(hardware) is RV(serial), RV(disks) and RV(interfaces).
      - V(history) explains a failed boot, with RV(status_message), RV(events), RV(failed_scripts) and RV(enlisted_as).
        It costs MAAS up to three more requests for each machine.
    type: list
    elements: str
    choices: [hardware, history]
    default: []
extends_documentation_fragment:
  - gpufleet.cluster.maas
  - gpufleet.cluster.fleet
  - gpufleet.cluster.to_file
  - gpufleet.cluster.attributes.read_only
seealso:
  - module: gpufleet.cluster.maas_machine
"""

EXAMPLES = r"""
- name: Look up one machine
  gpufleet.cluster.maas_machine_info:
    url: https://maas.example.com:5443/MAAS
    api_key: "{{ maas_api_key }}"
    mac: "b8:3f:d2:00:00:01"
  register: machine

- name: Look up every host of the play
  gpufleet.cluster.maas_machine_info:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    hosts: "{{ ansible_play_hosts }}"
  run_once: true
  delegate_to: localhost
  register: machines
"""

RETURN = r"""
exists:
  description: Whether MAAS knows the MAC address. If not, the values that describe the machine are null.
  returned: without O(hosts)
  type: bool
status:
  description:
    - V(absent), V(new), V(commissioning), V(failed_commissioning), V(testing), V(failed_testing), V(ready),
      V(allocated), V(deploying), V(deployed), V(failed_deployment), V(releasing), V(failed_releasing), V(disk_erasing),
      V(failed_disk_erasing), V(broken), V(rescue_mode), V(entering_rescue_mode), V(failed_entering_rescue_mode),
      V(exiting_rescue_mode), V(failed_exiting_rescue_mode), V(missing), V(reserved), V(retired) or V(unknown).
  returned: without O(hosts)
  type: str
  sample: deployed
system_id:
  description: MAAS's id for the machine.
  returned: without O(hosts)
  type: str
  sample: 4y3h7n
hostname:
  description: Its name in MAAS.
  returned: without O(hosts)
  type: str
mac:
  description: The MAC address of its boot interface.
  returned: without O(hosts)
  type: str
ip_address:
  description: Its address, that of the boot interface if it has several.
  returned: without O(hosts)
  type: str
power_state:
  description: V(on), V(off), V(error) or V(unknown), as MAAS last saw it.
  returned: without O(hosts)
  type: str
distro_series:
  description: The release that is installed or being installed.
  returned: without O(hosts)
  type: str
  sample: jammy
installation_id:
  description: A number that changes with every deployment, and so whenever the SSH host keys do.
  returned: without O(hosts)
  type: int
owner:
  description: The MAAS user who holds it.
  returned: without O(hosts)
  type: str
locked:
  description: Whether it is locked against changes in MAAS.
  returned: without O(hosts)
  type: bool
status_message:
  description: MAAS's latest event.
  returned: with O(gather=history), without O(hosts)
  type: str
events:
  description:
    - Its last 50 events, newest first, without those of level DEBUG. Each has C(type), C(description), C(level) and
      C(created), which is ISO 8601 in UTC.
    - An attempt begins with an event of type V(Commissioning) or V(Deploying).
  returned: with O(gather=history), without O(hosts)
  type: list
  elements: dict
  sample: [{"type": "Performing PXE boot", "description": "", "level": "INFO", "created": "2026-03-02T10:15:00Z"}]
failed_scripts:
  description:
    - The scripts behind a status of V(failed_commissioning), V(failed_testing) or V(failed_deployment).
    - Each has C(name), C(status) and C(output), which is the last 2,000 characters.
  returned: with O(gather=history), without O(hosts)
  type: list
  elements: dict
  sample: [{"name": "20-maas-01-install-lldpd", "status": "failed", "output": "E: Unable to locate package lldpd"}]
disks:
  description:
    - The disks in MAAS's record, each with C(name), C(model), C(serial), C(size) in bytes, and C(in_layout), which
      says whether MAAS puts anything on it.
  returned: with O(gather=hardware), without O(hosts)
  type: list
  elements: dict
interfaces:
  description:
    - Its network ports, each with C(name), C(mac) and C(link).
    - C(link) is what commissioning last saw. MAAS has it as true for a machine that has never booted.
  returned: with O(gather=hardware), without O(hosts)
  type: list
  elements: dict
serial:
  description: The server's serial, as commissioning read it. Null before that.
  returned: with O(gather=hardware), without O(hosts)
  type: str
enlisted_as:
  description:
    - New machines that have the host's C(node_serial) under another MAC address, each with C(hostname), C(system_id)
      and C(mac). A server that boots from the wrong port enlists like that. Always empty without O(hosts).
  returned: with O(gather=history), without O(hosts)
  type: list
  elements: dict
hosts:
  description: The values above, by inventory name.
  returned: with O(hosts)
  type: dict
hosts_file:
  description: The path of the file that holds RV(hosts).
  returned: with O(hosts) and O(to_file)
  type: str
failed_hosts:
  description: Why a host could not be looked up, by inventory name. All fail if MAAS is down or refuses the key.
  returned: with O(hosts)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.fleet import exit_pass, read_targets
from ..module_utils._ansible.maas import MAAS_OPTIONS, connect
from ..module_utils._maas.fleet import describe_machines

ARGUMENT_SPEC = {
    **MAAS_OPTIONS,
    "gather": {"type": "list", "elements": "str", "choices": ["hardware", "history"], "default": []},
    "to_file": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    targets = read_targets(module)
    exit_pass(module, describe_machines(lambda: connect(module, targets), targets, module.params["gather"]))


if __name__ == "__main__":
    main()
