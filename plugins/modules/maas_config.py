#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_config
short_description: Change MAAS's settings
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Sets those that differ, in the order given. A name that MAAS does not know fails the task before anything changes.
  - A setting that names a release, such as C(default_distro_series), needs that image imported first.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  settings:
    description: Values by MAAS's names. A list is joined with spaces, and null empties a setting.
    type: dict
    default: {}
  secret_settings:
    description: Likewise, but kept out of diffs and logs. For a proxy address with a password, say.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Give slow servers an hour, and use the site's clocks
  gpufleet.cluster.maas_config:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    settings:
      node_timeout: 60
      ntp_servers: [ntp1.example.org, ntp2.example.org]
"""

RETURN = r"""
settings:
  description: The named settings, as text.
  returned: success
  type: dict
  sample: {node_timeout: "60"}
"""

from typing import Any

from ..module_utils._ansible.maas_objects import SITE_OPTIONS, manage
from ..module_utils._maas.objects.config import Config

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    "settings": {"type": "dict", "default": {}},
    "secret_settings": {"type": "dict", "default": {}, "no_log": True},
}


def main() -> None:
    manage(Config, "settings", ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
