#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: file_mirror_buckets
short_description: Make the buckets of a running file mirror
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Runs on a host that M(gpufleet.cluster.file_mirror) has set up, and takes the buckets from there.
  - Waits until the mirror and this host's filer serve, tries each new or changed upstream's keys, and has each cache
    list its upstream.
  - It removes no bucket, and refuses to point one at another upstream.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  timeout:
    description: Seconds for all of it. Listing millions of objects takes long.
    type: int
    default: 3600
"""

EXAMPLES = r"""
- name: Make the buckets
  gpufleet.cluster.file_mirror_buckets:
  throttle: 1
"""

RETURN = r"""
buckets:
  description: The names of those that were made or changed.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._core.deadline import Deadline
from ..module_utils._mirrors.files.buckets import Buckets
from ..module_utils._mirrors.files.places import MirrorSettings

ARGUMENT_SPEC: dict[str, Any] = {"timeout": {"type": "int", "default": 3600}}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        buckets = Buckets(MirrorSettings.of_this_host(Path("/")), Deadline(module.params["timeout"]))
        names = buckets.converge(only_looks=module.check_mode)
        diff = {"before": "", "after": "".join(f"{name}\n" for name in names)}
        module.exit_json(changed=bool(names), buckets=names, diff=diff)


if __name__ == "__main__":
    main()
