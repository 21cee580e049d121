#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: image_warm
short_description: Put container images into a mirror host's cache
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Runs on a host of the registry mirror. The caches are not replicated, so run it on every one.
  - Fetches each image's manifests and layers, and checks them against their digests. A warmed image can be pulled
    with the upstream down, from any mirror host that is left.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.images
options:
  platforms:
    description: Which builds of an image that has several.
    type: list
    elements: str
    default: [linux/amd64]
  verify:
    description: Also read the layers that are in the cache already, and fetch a damaged one again.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Have PyTorch on every mirror host
  gpufleet.cluster.image_warm:
    images: [nvcr.io/nvidia/pytorch:25.09-py3]
"""

RETURN = r"""
images:
  description:
    - By name, each image's C(digest), the C(size) of its layers in bytes, and whether it has C(changed).
    - In check mode, an image that the cache does not know has no digest and no size yet.
  returned: always
  type: dict
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.images import IMAGE_OPTIONS, exit_after_each_image
from ..module_utils._core.deadline import Deadline
from ..module_utils._core.image_names import Image
from ..module_utils._mirrors.images.warming import Warmer, open_cache

ARGUMENT_SPEC: dict[str, Any] = {
    **IMAGE_OPTIONS,
    "platforms": {"type": "list", "elements": "str", "default": ["linux/amd64"]},
    "verify": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    options = module.params
    with failing_cleanly(module):
        cache, sources = open_cache(Path("/"), Deadline(options["timeout"]))
        warmer = Warmer(cache, sources, options["platforms"], options["verify"], only_looks=module.check_mode)

        def warm(image: Image) -> dict[str, Any]:
            warmed = warmer.warm(image)
            return {"changed": bool(warmed.fetched), "digest": warmed.digest, "size": warmed.size}

        exit_after_each_image(module, warm)


if __name__ == "__main__":
    main()
