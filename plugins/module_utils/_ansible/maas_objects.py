"""The base of the modules for MAAS's site objects: connection, check mode, diff and errors, each defined once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._maas.objects.plan import NotYetError, SiteObject
from .errors import failing_cleanly
from .maas import MAAS_OPTIONS, make_client

SITE_OPTIONS = {name: MAAS_OPTIONS[name] for name in ("url", "api_key", "validate_certs", "ca_path", "timeout")}
STATE_OPTION = {"state": {"type": "str", "default": "present", "choices": ["present", "absent"]}}


def manage(kind: Callable[..., SiteObject], result_name: str, argument_spec: dict[str, Any], **rules: Any) -> None:
    """Run a module whose own options are the fields of `kind`."""
    module = AnsibleModule(argument_spec, supports_check_mode=True, **rules)
    wanted = kind(**{name: module.params[name] for name in argument_spec if name not in SITE_OPTIONS})
    with failing_cleanly(module):
        try:
            plan = wanted.converge(make_client(module), module.check_mode)
        except NotYetError as error:
            if not module.check_mode:
                raise
            module.warn(f"Check mode takes it that an earlier task sees to this: {error}")
            module.exit_json(changed=True, **{result_name: {}})
        result: dict[str, Any] = {"changed": plan.changes, result_name: plan.after}
        if plan.changes:
            headers = {"before_header": plan.subject, "after_header": plan.subject}
            result["diff"] = {**headers, "before": plan.before, "after": plan.after}
        module.exit_json(**result)
