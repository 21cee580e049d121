#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: image_pull
short_description: Pull container images into a node's Docker, through the mirrors
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Pulls from each mirror host in turn until one delivers, and gives the image its own name. So C(docker run) finds an
    image of any mirrored registry, though Docker by itself mirrors only Docker Hub.
  - No layer comes from the upstream directly. For an image named by its digest, Docker asks there for the manifest.
  - Running containers are not touched.
options:
  update:
    description: Whether an image that the node has is pulled again if its tag has moved.
    type: bool
    default: true
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.images
"""

EXAMPLES = r"""
- name: Have PyTorch on the nodes, sixteen at a time
  gpufleet.cluster.image_pull:
    images: [nvcr.io/nvidia/pytorch:25.09-py3]
  throttle: 16
"""

RETURN = r"""
images:
  description: By name, whether each has C(changed).
  returned: always
  type: dict
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.images import IMAGE_OPTIONS, exit_after_each_image
from ..module_utils._core import commands
from ..module_utils._core.deadline import Deadline
from ..module_utils._core.image_names import Image
from ..module_utils._core.image_pulling import Puller

ARGUMENT_SPEC: dict[str, Any] = {**IMAGE_OPTIONS, "update": {"type": "bool", "default": True}}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        puller, deadline = Puller.of_this_host(Path("/"), commands.run), Deadline(module.params["timeout"])

        def pull(image: Image) -> dict[str, Any]:
            is_current = puller.is_current(image) if module.params["update"] else puller.is_present(image)
            if not is_current and not module.check_mode:
                puller.pull(image, deadline)
            return {"changed": not is_current}

        exit_after_each_image(module, pull)


if __name__ == "__main__":
    main()
