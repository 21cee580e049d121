#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_region
short_description: Install and initialise MAAS on this host
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Installs the snap, makes a role and a database in the host's PostgreSQL, initialises MAAS as region and rack
    controller, makes an administrator, and waits for the API. It disables the host's time daemon, as MAAS runs its own.
  - A run that was killed is finished by the next. A MAAS that is set up is never initialised again, upgraded or moved
    to another address. Where the options ask for that, a warning gives the command.
  - The database's password is random, and only MAAS keeps it. No password is on a command line.
requirements:
  - Root, snapd, and a running PostgreSQL on the same host.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  version:
    description: The series to install, from its stable channel. V(3.7) needs PostgreSQL 16, the others 14.
    type: str
    required: true
    choices: ["3.4", "3.5", "3.6", "3.7"]
  internal_url:
    description: Where machines reach MAAS while they boot, such as V(http://10.0.0.2:5240/MAAS).
    type: str
    required: true
  admin_username:
    description: The administrator.
    type: str
    default: admin
  admin_email:
    description: The administrator's address, which MAAS wants to be unique.
    type: str
    default: admin@maas.invalid
  admin_password:
    description: The administrator's first password. It is needed, and used, only to make the account.
    type: str
  database_name:
    description: The database. One that has tables which this module did not cause is refused.
    type: str
    default: maasdb
  database_user:
    description: The role that owns it.
    type: str
    default: maas
  database_port:
    description: PostgreSQL's port.
    type: int
    default: 5432
  snap_proxy:
    description: An HTTP proxy to the snap store, which snapd is given before the install.
    type: str
  snap_files:
    description:
      - Instead of the store, the C(.snap) and C(.assert) files that C(snap download) wrote, on this host.
      - Give those of snapd, of MAAS's base snap and of MAAS, in that order.
    type: list
    elements: path
    default: []
  wait_timeout:
    description: Seconds to wait for a new MAAS to answer.
    type: int
    default: 600
  poll_interval:
    description: Seconds between two tries.
    type: float
    default: 5
"""

EXAMPLES = r"""
- name: Install MAAS
  gpufleet.cluster.maas_region:
    version: "3.7"
    internal_url: http://10.0.0.2:5240/MAAS
    admin_password: "{{ vault_maas_admin_password }}"
  become: true
"""

RETURN = r"""
steps:
  description: What was done, or would be.
  returned: success
  type: list
  elements: str
  sample: [install the snap of MAAS 3.7]
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.fleet import wait_options
from ..module_utils._maas.install.database import Database
from ..module_utils._maas.install.region import OLDEST_POSTGRESQL, Region

ARGUMENT_SPEC: dict[str, Any] = {
    "version": {"type": "str", "required": True, "choices": list(OLDEST_POSTGRESQL)},
    "internal_url": {"type": "str", "required": True},
    "admin_username": {"type": "str", "default": "admin"},
    "admin_email": {"type": "str", "default": "admin@maas.invalid"},
    "admin_password": {"type": "str", "no_log": True},
    "database_name": {"type": "str", "default": "maasdb"},
    "database_user": {"type": "str", "default": "maas"},
    "database_port": {"type": "int", "default": 5432},
    "snap_proxy": {"type": "str"},
    "snap_files": {"type": "list", "elements": "path", "default": []},
    **wait_options(600, 5),
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    options = dict(module.params)
    with failing_cleanly(module):
        database = Database(options.pop("database_name"), options.pop("database_user"), options.pop("database_port"))
        setup = Region(database=database, **options).converge(module.check_mode)
        for warning in setup.warnings:
            module.warn(warning)
        steps = list(setup.steps)
        module.exit_json(changed=bool(steps), steps=steps, diff={"prepared": "\n".join(f"+ {step}" for step in steps)})


if __name__ == "__main__":
    main()
