"""What the modules that take a list of images share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._core.fanout import fan_out
from .._core.image_names import Image

IMAGE_OPTIONS: dict[str, Any] = {
    "images": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "int", "default": 3600},
}


def exit_after_each_image(module: AnsibleModule, work: Callable[[Image], dict[str, Any]]) -> None:
    """One image that fails does not stop the others. `work` returns an image's result, with `changed`."""
    images = {name: Image.named(name) for name in module.params["images"]}
    outcomes = fan_out(images, work, width=1)
    changed = [name for name, result in outcomes.results.items() if result["changed"]]
    diff = {"before": "", "after": "".join(f"{name}\n" for name in changed)}
    result: dict[str, Any] = {"changed": bool(changed), "images": outcomes.results, "diff": diff}
    if outcomes.failures:
        module.fail_json(msg="\n".join(f"{name}: {why}" for name, why in outcomes.failures.items()), **result)
    module.exit_json(**result)
