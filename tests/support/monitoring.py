"""Prometheus's own programs, a receiver of alerts, and the dashboards' queries."""

import json
import subprocess
from contextlib import contextmanager

from werkzeug.wrappers import Request, Response

from lab.light import unpacked
from tests.support.web_server import serving

_PACKAGES = {"promtool": "prometheus", "amtool": "prometheus-alertmanager"}


def run_tool(name, *arguments, **options):
    program = unpacked.find(f"usr/bin/{name}", _PACKAGES[name])
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False, **options)


def samples_of(text):
    """By series, of a text that Prometheus's own parser accepts."""
    checked = run_tool("promtool", "check", "metrics", input=text)
    assert checked.returncode == 0, checked.stderr
    pairs = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    samples = {series: float(value) for series, _, value in pairs}
    assert len(samples) == len(pairs)
    return samples


@contextmanager
def alert_receiver(address, port):
    """Give the list of the alerts that arrive."""
    alerts = []

    @Request.application
    def application(request):
        alerts.extend(json.loads(request.data)["alerts"])
        return Response()

    with serving(application, address, port):
        yield alerts


OF_THE_FILE_MIRROR = "Age of the oldest checkpoint that is not upstream"
"""The one panel that the scenario `mirrors` checks, since no other has a file mirror."""


def queries_of(dashboard, **variables):
    """Each panel's, as Grafana would send them, by the panel's title."""
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            query = target["expr"].replace("$__rate_interval", "1m")
            for name, value in variables.items():
                query = query.replace(f"${name}", value)
            yield panel["title"], query
