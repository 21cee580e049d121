#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_users
short_description: Set up a list of local users, with their SSH keys and sudo
version_added: 0.1.0
description:
  - Checks the whole list first, and names every problem before it changes anything.
  - New accounts have no password and log in by key. Accounts that are not in the list are left alone.
  - The account that Ansible is logged in with cannot lose its sudo rule, its shell or its last SSH key.
author: The gpufleet.cluster maintainers
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  users:
    description: The users. An empty list does nothing.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The login name.
        type: str
        required: true
      uid:
        description:
          - Give one if the user has files on shared storage. Otherwise each host picks its own.
          - An account that exists with another uid is an error.
        type: int
      groups:
        description: Groups to add the user to. They must exist. The user is never taken out of a group.
        type: list
        elements: str
        default: []
      shell:
        description: The login shell. Without it, a new account gets C(/bin/bash) and an existing one keeps its own.
        type: str
      sudo:
        description: Allow every command without a password, in a file of ours under C(/etc/sudoers.d).
        type: bool
        default: false
      ssh_keys:
        description:
          - Public keys, each a line of C(authorized_keys), with options if you like.
          - They are kept in a marked block of C(~/.ssh/authorized_keys). A key that leaves this list leaves the block.
            Keys outside the block stay.
        type: list
        elements: str
        default: []
      state:
        description:
          - V(absent) expires the account, which refuses every login, and removes our keys and sudo rule.
            The home directory and the uid are kept, and running processes go on. V(present) undoes it.
          - Root, system accounts and the account that Ansible is logged in with cannot be V(absent).
        type: str
        choices: [present, absent]
        default: present
"""

EXAMPLES = r"""
- name: Let Ada in and Charles out
  gpufleet.cluster.host_users:
    users:
      - name: ada
        uid: 2001
        groups: [docker]
        sudo: true
        ssh_keys:
          - "{{ lookup('ansible.builtin.file', 'keys/ada.pub') }}"
      - name: charles
        state: absent
  become: true
"""

RETURN = r"""
pending:
  description: Always empty, because no change to users disturbs a job.
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import exit_with_change
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._node.system import System
from ..module_utils._node.users.plan import plan_users
from ..module_utils._node.users.wishes import User

ARGUMENT_SPEC: dict[str, Any] = {
    "users": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "name": {"type": "str", "required": True},
            "uid": {"type": "int"},
            "groups": {"type": "list", "elements": "str", "default": []},
            "shell": {"type": "str"},
            "sudo": {"type": "bool", "default": False},
            "ssh_keys": {"type": "list", "elements": "str", "default": [], "no_log": False},
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        },
    },
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        system = System()
        users = [User(**entry) for entry in module.params["users"]]
        exit_with_change(module, system, plan_users(system, users))


if __name__ == "__main__":
    main()
