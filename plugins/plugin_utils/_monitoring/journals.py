"""The collector of the hosts' journals, as components for `host_component`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._fleet.component_files import public_file, script_file
from .._fleet.service_hosts import ServiceHost
from .client import JOURNAL_TOOLS
from .places import CONFIG, JOURNALS, PORTS, TEMPLATES

_ADDRESSES = f"{CONFIG}/addresses"
_TRIM_SCRIPT = "/usr/local/lib/gpufleet/trim-journals"
_UNITS = ["gpufleet-journals.service", "gpufleet-journals-trim.service", "gpufleet-journals-trim.timer"]
_FILES_FOR_A_HOST = 4
_STEP = 8 << 20


def addresses(hosts: Sequence[ServiceHost]) -> dict[str, Any]:
    """On their own, so that a new host does not restart the collector."""
    lines = "".join(f"{host.name} {host.address}\n" for host in hosts)
    return {"name": "addresses of the journals", "files": [public_file(_ADDRESSES, lines)]}


def collector(listener: ServiceHost, bytes_for_a_host: int) -> dict[str, Any]:
    """The limit is for each host, so that one that floods cannot push out another's last words."""
    values = {
        "listen": listener.at(PORTS["journals"]),
        "directory": JOURNALS,
        "addresses": _ADDRESSES,
        "trim_script": _TRIM_SCRIPT,
        "file_size": bytes_for_a_host // _FILES_FOR_A_HOST // _STEP * _STEP,
        "files": _FILES_FOR_A_HOST,
    }
    return {
        "name": "collector of the journals",
        "packages": [JOURNAL_TOOLS],
        "files": [
            public_file("/etc/systemd/journal-remote.conf.d/gpufleet.conf", TEMPLATES.render("journals/remote.conf")),
            script_file(_TRIM_SCRIPT, TEMPLATES.render("journals/trim-journals", **values)),
            script_file("/usr/local/bin/gpufleet-journal", TEMPLATES.render("journals/gpufleet-journal", **values)),
            *TEMPLATES.unit_files("journals", _UNITS, **values),
        ],
        "services": ["gpufleet-journals.service", "gpufleet-journals-trim.timer"],
    }
