#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_machine
short_description: Enlist, commission, deploy or release machines in MAAS
version_added: 0.1.0
description:
  - Takes one machine, or the whole fleet in one task, from whatever status it has to O(state), and waits for it.
    A run that was interrupted goes on where it stopped.
  - A machine that MAAS has as Deployed is never reinstalled, released or restarted, except by O(state=released)
    or O(replace_installation).
  - A machine that is found in Failed commissioning, Failed deployment or Failed releasing gets one fresh attempt.
    A failure during the run is tried O(retries) more times, then reported with MAAS's last events and failed scripts.
  - Machines that are Broken, in rescue mode or another user's are refused, as is releasing one that is locked or is
    deployed under another name.
  - With O(hosts), each machine is described by its inventory name and the host variables C(node_mac), C(bmc_address),
    C(bmc_username), C(bmc_password), C(node_rack), C(os_distro_series), C(os_root_disk) and C(ansible_host).
author: The gpufleet.cluster maintainers
options:
  state:
    description:
      - V(enlisted) means that MAAS knows the machine, with its name and BMC. Nothing is powered on or off.
      - V(commissioned) means Ready, or any later status.
      - V(deployed) enlists and commissions as needed, and installs the OS.
      - V(released) powers a deployed machine off and makes it Ready, B(whatever runs on it).
      - V(commissioned) and V(deployed) B(restart a server that MAAS does not have as Deployed), and V(deployed)
        wipes its disks, even if it runs an OS from elsewhere.
      - V(password_synced) gives MAAS the BMC's new password and changes nothing else, whatever the machine's status.
        It passes over a machine that MAAS does not know, or powers through another account than O(bmc_username).
    type: str
    choices: [enlisted, commissioned, deployed, released, password_synced]
    default: deployed
  hostname:
    description:
      - The machine's name. Of a full name, only the first label is used. A deployed machine is not renamed.
      - With O(hosts), it is the inventory name.
    type: str
  ip_address:
    description:
      - Made the boot interface's one static address before deploying. Without it, MAAS chooses.
      - It must lie in one of MAAS's subnets on that interface's VLAN, outside the dynamic range.
      - With O(hosts), it is C(ansible_host) if that is an IP address.
    type: str
  bmc_address:
    description:
      - The Redfish BMC through which MAAS powers the machine, as a host, host:port or HTTPS URL.
      - Needed unless MAAS can power the machine already. Without it, MAAS's power settings are left alone.
    type: str
  bmc_username:
    description:
      - The BMC account. With O(hosts), it overrides the host variable.
    type: str
  bmc_password:
    description:
      - Its password. With O(hosts), it overrides the host variable.
    type: str
  bmc_system_id:
    description:
      - The server's Redfish system id, such as V(System.Embedded.1) or V(DGX).
      - Without it MAAS takes the first system that the BMC lists, which can be the GPU baseboard.
    type: str
  bmc_system_ids:
    description:
      - With O(hosts), each host's O(bmc_system_id) by inventory name. M(gpufleet.cluster.bmc_info) reads them.
    type: dict
  architecture:
    description:
      - The architecture with which a machine is enlisted.
    type: str
    default: amd64/generic
  distro_series:
    description:
      - The release to install. MAAS must have its image. With O(hosts), C(os_distro_series) overrides it.
      - If a deployed machine has another release, that is reported in RV(pending).
    type: str
    default: jammy
  hwe_kernel:
    description:
      - The kernel to install, such as V(hwe-22.04). Without it, MAAS chooses.
    type: str
  user_data:
    description:
      - Text for cloud-init to run at first boot. Do not encode it.
    type: str
  ssh_authorized_keys:
    description:
      - Public keys that may log in to the deployed machine as C(ubuntu).
      - Before a deployment they are added to the API key's user in MAAS, whose keys go onto every machine that this
        user deploys from then on. No key is ever removed.
    type: list
    elements: str
  root_disk:
    description:
      - The disk to install on, by C(model), C(serial) or both. Shell-style wildcards work, and letter case is ignored.
        With O(hosts), C(os_root_disk) overrides it.
      - Unless exactly one disk matches, the machine is refused and its disks are listed. A Ready machine with no match
        is first commissioned again, once, in case the drive has been fitted since.
      - Without it MAAS chooses, usually the first disk, which may be a data drive.
    type: dict
  storage_layout:
    description:
      - The layout to put on O(root_disk). One that is already on that disk is left as it is.
    type: str
    choices: [flat, lvm]
    default: flat
  keep_other_disks:
    description:
      - A deployment B(wipes the signatures of every disk) that MAAS has on record. This takes all but the root disk out
        of the record first, so that the installer leaves them alone. Commissioning brings them back.
      - Without O(root_disk), the root disk is the one disk that MAAS's layout uses. Commissioning may have moved
        that to a data drive.
      - With O(hosts), this is always on for a host whose C(reimage) was interrupted.
      - The machine is not released while MAAS's setting C(enable_disk_erasing_on_release) is on.
    type: bool
    default: false
  replace_installation:
    description:
      - With O(state=deployed), release and reinstall the machine, B(whatever runs on it), if this is its
        RV(installation_id). The new installation has another id, so a second run changes nothing.
      - The C(reimage) playbook uses this after making sure that the host is idle. So if an outage of MAAS delays the
        release by ten minutes, the machine fails and is left running.
    type: int
  replace_installations:
    description:
      - With O(hosts), each host's O(replace_installation) by inventory name.
    type: dict
  retries:
    description:
      - How many more attempts a machine gets in all when commissioning or deployment fails or times out in MAAS.
      - There is none after a failure to power on, a failed hardware test or a missing disk.
    type: int
    default: 1
  wait_timeout:
    description:
      - Seconds that a machine may take in all, commissioning, deploying and O(retries) together.
      - Time spent waiting for its turn in the rack does not count.
    type: int
    default: 3600
  poll_interval:
    description:
      - Seconds between two looks at the machines that are not finished.
    type: float
    default: 10
extends_documentation_fragment:
  - gpufleet.cluster.maas
  - gpufleet.cluster.fleet
  - gpufleet.cluster.fleet.stagger
  - gpufleet.cluster.attributes
seealso:
  - module: gpufleet.cluster.maas_machine_info
"""

EXAMPLES = r"""
- name: Install Ubuntu 24.04 on one server
  gpufleet.cluster.maas_machine:
    url: https://maas.example.com:5443/MAAS
    api_key: "{{ maas_api_key }}"
    mac: "b8:3f:d2:00:00:01"
    hostname: gpu001
    ip_address: 10.1.0.11
    bmc_address: 10.0.0.11
    bmc_username: root
    bmc_password: "{{ vault_bmc_password }}"
    bmc_system_id: System.Embedded.1
    distro_series: noble
    root_disk:
      model: "*BOSS*"
  delegate_to: localhost

- name: Deploy every host of the play, starting two in each rack at a time
  gpufleet.cluster.maas_machine:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    hosts: "{{ ansible_play_hosts }}"
    stagger_count: 2
  run_once: true
  delegate_to: localhost
  register: deployment

- name: Give MAAS the BMCs' new passwords
  gpufleet.cluster.maas_machine:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    hosts: "{{ ansible_play_hosts }}"
    state: password_synced
  run_once: true
  delegate_to: localhost

- name: Power a machine off and give it back to MAAS
  gpufleet.cluster.maas_machine:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    mac: "{{ node_mac }}"
    state: released
  delegate_to: localhost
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
newly_deployed:
  description: Whether an installation finished during this task, so that the machine has new SSH host keys.
  returned: without O(hosts)
  type: bool
retried:
  description: Why each attempt failed that was followed by another.
  returned: without O(hosts)
  type: list
  elements: str
  sample: ["Failed commissioning: Node operation 'Commissioning' timed out after 30 minutes."]
wiped_disks:
  description: The disks that this task's deployment wipes. In check mode, empty until MAAS has seen them.
  returned: without O(hosts)
  type: list
  elements: str
  sample: ["nvme2n1 (Dell BOSS-N1, serial CN0WW56V, 480 GB)"]
kept_disks:
  description: The disks that this task takes out of MAAS's record for O(keep_other_disks).
  returned: without O(hosts)
  type: list
  elements: str
pending:
  description: Differences that were left alone because the machine is deployed.
  returned: without O(hosts), if there are any
  type: list
  elements: str
  sample: ["install noble (jammy is installed; release the machine first)"]
hosts:
  description: The values above and C(changed), by inventory name. In check mode they describe the machine as it is.
  returned: with O(hosts)
  type: dict
pending_hosts:
  description: RV(pending), by inventory name.
  returned: with O(hosts)
  type: dict
failed_hosts:
  description: Why a host did not reach O(state), by inventory name. All fail if MAAS is down or refuses the key.
  returned: with O(hosts)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.fleet import STAGGER_OPTIONS, exit_pass, read_targets, wait_options
from ..module_utils._ansible.maas import MAAS_OPTIONS, connect
from ..module_utils._maas.fleet import advance_machines
from ..module_utils._maas.wanted import State

ARGUMENT_SPEC = {
    **MAAS_OPTIONS,
    **STAGGER_OPTIONS,
    **wait_options(timeout=3600, poll_interval=10),
    "state": {"type": "str", "choices": [state.value for state in State], "default": "deployed"},
    "hostname": {"type": "str"},
    "ip_address": {"type": "str"},
    "bmc_address": {"type": "str"},
    "bmc_username": {"type": "str"},
    "bmc_password": {"type": "str", "no_log": True},
    "bmc_system_id": {"type": "str"},
    "bmc_system_ids": {"type": "dict"},
    "architecture": {"type": "str", "default": "amd64/generic"},
    "distro_series": {"type": "str", "default": "jammy"},
    "hwe_kernel": {"type": "str"},
    "user_data": {"type": "str", "no_log": True},
    "ssh_authorized_keys": {"type": "list", "elements": "str", "no_log": False},
    "root_disk": {"type": "dict"},
    "storage_layout": {"type": "str", "choices": ["flat", "lvm"], "default": "flat"},
    "keep_other_disks": {"type": "bool", "default": False},
    "replace_installation": {"type": "int"},
    "replace_installations": {"type": "dict"},
    "retries": {"type": "int", "default": 1},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    targets = read_targets(module)
    outcomes = advance_machines(lambda: connect(module, targets), targets, module.params, module.check_mode)
    exit_pass(module, outcomes, finished_word=module.params["state"])


if __name__ == "__main__":
    main()
