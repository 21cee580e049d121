"""What a watched host is to have, as components for `host_component`."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.prometheus import JOBS_DIRECTORY, TEXTFILE_DIRECTORY
from .._fleet.component_files import UNITS, File, public_file, script_file
from .._fleet.service_hosts import ServiceHost
from .places import PORTS, TEMPLATES

NODE_EXPORTER = "prometheus-node-exporter"
DCGM_EXPORTER = "datacenter-gpu-manager-exporter"
JOURNAL_TOOLS = "systemd-journal-remote"
# With its usual collectors, a server of 224 threads has five times the series.
_COLLECTORS = (
    *("cpu", "diskstats", "edac", "filesystem", "infiniband", "loadavg", "mdadm", "meminfo", "netdev", "pressure"),
    *("stat", "textfile", "time", "timex", "uname", "vmstat"),
)
_JOB_EXPORTER = "gpufleet-job-exporter.service"
_UPLOAD = "gpufleet-journal-upload.service"
_UPLOAD_SCRIPT = "/usr/local/lib/gpufleet/upload-journal"


def node_exporter(listener: ServiceHost, is_mirror: bool) -> dict[str, Any]:
    values = {
        "listener": listener,
        "ports": PORTS,
        "collectors": [*_COLLECTORS, *(["systemd"] if is_mirror else [])],
        "textfiles": TEXTFILE_DIRECTORY,
        "jobs": JOBS_DIRECTORY,
    }
    return {
        "name": "node exporter",
        "packages": [NODE_EXPORTER],
        "files": [_drop_in(NODE_EXPORTER, **values), *TEMPLATES.unit_files("client", [_JOB_EXPORTER], **values)],
        "services": [NODE_EXPORTER, _JOB_EXPORTER],
    }


def dcgm_exporter(listener: ServiceHost) -> dict[str, Any]:
    """A package rather than a container, so that it does not depend on Docker or count as a GPU container."""
    return {
        "name": "DCGM exporter",
        "requires": ["datacenter-gpu-manager-4-core"],
        "packages": [DCGM_EXPORTER],
        "files": [_drop_in("nvidia-dcgm-exporter", listener=listener, ports=PORTS)],
        "services": ["nvidia-dcgm-exporter"],
    }


def journal_upload(server: ServiceHost) -> dict[str, Any]:
    return {
        "name": "upload of the journal",
        "packages": [JOURNAL_TOOLS],
        "files": [
            script_file(_UPLOAD_SCRIPT, TEMPLATES.render("client/upload-journal", to=server.at(PORTS["journals"]))),
            *TEMPLATES.unit_files("client", [_UPLOAD], script=_UPLOAD_SCRIPT),
        ],
        "services": [_UPLOAD],
    }


def _drop_in(unit: str, **values: Any) -> File:
    return public_file(f"{UNITS}/{unit}.service.d/gpufleet.conf", TEMPLATES.render(f"client/{unit}.conf", **values))
